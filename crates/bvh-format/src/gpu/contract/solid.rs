//! The table that leads to a scene's solids.

use bytemuck::{Pod, Zeroable};

/// Where one mesh's solid is. The first record is the whole scene's, whose nodes are over its placements,
/// and each mesh's follows. Addresses count [`Vec4`](super::Vec4)s from the first record.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct SolidRecord {
    /// The minimum corner of its box.
    pub min: [f32; 3],
    /// The width of its widest seam.
    pub seam_width: f32,
    /// The maximum corner of its box.
    pub max: [f32; 3],
    /// The number of its nodes.
    pub node_count: u32,
    /// The address of its nodes.
    pub nodes: u32,
    /// The address of its caps.
    pub caps: u32,
    /// The address of its triangles' flags, a byte each.
    pub faces: u32,
    /// 1 if a triangle may be in several leaves of its BLAS, or else 0.
    pub is_split: u32,
}
