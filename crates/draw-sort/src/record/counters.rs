//! How many calls were made, and how many were saved.

use core::fmt;

/// Calls of one kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Count {
    /// Those that reached the encoder.
    pub made: u64,
    /// The further ones that a loop would make if it set everything for every draw.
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
    /// Pipelines set.
    pub pipelines: Count,
    /// The frame's group set.
    pub frame_groups: Count,
    /// Materials' groups set.
    pub material_groups: Count,
    /// Vertex buffers set, slot by slot.
    pub vertex_buffers: Count,
    /// Index buffers set.
    pub index_buffers: Count,
    /// The objects' group set, with an offset or for all instances.
    pub object_groups: Count,
    /// The caller's own state set.
    pub custom: Count,
    /// Draws. A multi-draw is one call.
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
