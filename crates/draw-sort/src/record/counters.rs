//! How many calls were made, and how many were saved.

use core::fmt;

/// Calls of one kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Count {
    /// The calls that reached the encoder.
    pub made: u64,
    /// The extra calls that a loop would make if it set everything for every draw.
    pub saved: u64,
}

impl Count {
    /// Counts what `draws` draws in a row need: one call or none, in place of one each.
    #[inline]
    pub(super) fn add(&mut self, made: bool, draws: u32) {
        self.made += u64::from(made);
        self.saved += u64::from(draws - u32::from(made));
    }
}

/// The calls of a frame, by kind. It prints as a table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// Calls that set a pipeline.
    pub pipelines: Count,
    /// Calls that set the frame's bind group.
    pub frame_groups: Count,
    /// Calls that set a material's bind group.
    pub material_groups: Count,
    /// Calls that set a vertex buffer, one for each slot.
    pub vertex_buffers: Count,
    /// Calls that set an index buffer.
    pub index_buffers: Count,
    /// Calls that set the objects' bind group, with an offset or for all instances.
    pub object_groups: Count,
    /// Calls that set the caller's own state.
    pub custom: Count,
    /// Draw calls. A multi-draw is one call.
    pub draws: Count,
}

impl fmt::Display for Counters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:<16}{:>10}{:>10}", "calls", "made", "saved")?;
        [
            ("pipelines", self.pipelines),
            ("frame groups", self.frame_groups),
            ("material groups", self.material_groups),
            ("vertex buffers", self.vertex_buffers),
            ("index buffers", self.index_buffers),
            ("object groups", self.object_groups),
            ("custom", self.custom),
            ("draws", self.draws),
        ]
        .iter()
        .try_for_each(|(kind, Count { made, saved })| {
            write!(f, "\n{kind:<16}{made:>10}{saved:>10}")
        })
    }
}
