//! The scene's uniform buffer.

use crate::Transform;
use crate::records::PartRecord;
use bytemuck::{Pod, Zeroable};

/// Where each table of a scene starts, and a few facts about the whole. It is `BxwScene` in WGSL.
///
/// Addresses count [`Vec4`](super::Vec4)s from the start of the data, which excludes the nodes.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct SceneUniform {
    /// The index of the TLAS's root node.
    pub top_nodes: u32,
    /// The number of nodes that the TLAS has as a binary tree.
    pub top_node_count: u32,
    /// The TLAS's first slot in `order`.
    pub top_order: u32,
    /// The address of the leaves' slots. In the wide layout, that of each triangle's item.
    pub order: u32,
    /// The address of the vertices.
    pub positions: u32,
    /// The address of the triangles' vertex indices.
    pub triangles: u32,
    /// The address of the mesh records.
    pub meshes: u32,
    /// The address of the part records.
    pub parts: u32,
    /// The address of the placement records.
    pub placements: u32,
    /// The address of the instance records.
    pub instances: u32,
    /// The number of instance records.
    pub instance_count: u32,
    /// The size that [`Contents::set_size`](crate::gpu::dynamic::Contents::set_size) gave, or 0.
    /// `bxw_spawn_origin_at` offsets a point by at least 2^-17 of it.
    pub spawn_scale: f32,
    /// The address of the wide layout's leaf entries.
    pub entries: u32,
    /// The address of the wide layout's triangle pairs.
    pub pairs: u32,
    /// For a scene in pages: the bits of an address within one page.
    pub page_bits: u32,
    /// For a scene in pages: where the data follows the nodes.
    pub data_start: u32,
    /// How far merging may have moved a vertex, as a share of its coordinates.
    pub vertex_rounding: f32,
    /// Always 0, which a shader compiler cannot know. `bxw_fence` uses it to block optimizations.
    pub zero: u32,
    /// The address of the [`SolidRecord`](super::SolidRecord)s, if the scene has them.
    pub solids: u32,
    /// Fills the last 16 bytes.
    pub padding: u32,
}

impl SceneUniform {
    /// The `vertex_rounding` of a scene with these parts. Merging an object that has a transform
    /// rounds twice: the transform, and then each vertex.
    pub(in super::super) fn vertex_rounding_of(parts: &[PartRecord]) -> f32 {
        let is_exact = parts.iter().all(|part| part.transform == Transform::IDENTITY);
        if is_exact { 0.0 } else { f32::EPSILON }
    }
}
