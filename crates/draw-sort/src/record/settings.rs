//! How a recorder is set up.

use alloc::vec::Vec;

/// How far draws that follow each other are merged. Merging never changes their order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Batching {
    /// A call for each draw, after setting the objects' group at the object's offset.
    #[default]
    None,
    /// A call for each run of one state. The shader finds its object in a table, by `instance_index`.
    Instanced,
    /// As `Instanced`, and runs that differ only in their range of the same buffers are one multi-draw.
    Indirect,
}

/// What a change of pipeline does to the groups that are set.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rule {
    /// All bind groups stay set, as in WebGPU.
    #[default]
    WebGpu,
    /// Bind groups stay set up to the first slot at which the pipelines' layouts differ, as in Vulkan.
    ///
    /// For each pipeline, this holds a number for the group layout at each slot. Equal numbers
    /// mean identical layouts. Where push constants differ, make slot 0's numbers differ.
    LayoutPrefix(Vec<Vec<u32>>),
}

/// How a [`Recorder`](crate::Recorder) is set up.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// How far draws are merged.
    pub batching: Batching,
    /// What a change of pipeline does to the bind groups.
    pub rule: Rule,
    /// The slot of the frame's group, if there is one. By default 0.
    ///
    /// wgpu sets every slot above a changed one again, so what changes most should go highest.
    pub frame_slot: Option<u32>,
    /// The slot of a material's group. By default 1. Where draws have none, another group may use it.
    pub material_slot: u32,
    /// The slot of the objects' group, if there is one. By default 2.
    pub object_slot: Option<u32>,
    /// An object's dynamic offset is its number times this. By default 256.
    pub object_stride: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            batching: Batching::default(),
            rule: Rule::default(),
            frame_slot: Some(0),
            material_slot: 1,
            object_slot: Some(2),
            object_stride: 256,
        }
    }
}

impl From<Batching> for Settings {
    fn from(batching: Batching) -> Self {
        Self { batching, ..Self::default() }
    }
}
