//! A blob converted to a kernel's layout, and divided among buffers.

use super::arena::{Arena, BufferPlan, padded_size};
use super::contract::wide::WideNode;
use super::contract::{Layout, SceneUniform, Shape, Vec4};
use super::layouts::escape;
use super::layouts::wide::{self, Wide};
use super::layouts::wide_leaves::{LeafFormat, Leaves};
use crate::{Blob, Error};
use alloc::vec::Vec;
use bytemuck::Zeroable;

/// What the device can bind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// The largest storage buffer that can be made and bound whole.
    pub binding_bytes: u64,
    /// The number of storage buffers that the scene may take. It takes 2, or if it must, 4 or 6.
    pub storage_buffers: u32,
}

impl Default for Limits {
    /// WebGPU's default limits, less two buffers for rays and hits.
    fn default() -> Self {
        Self { binding_bytes: 128 << 20, storage_buffers: 6 }
    }
}

/// A scene ready to upload. Binding 0 is [`Self::uniform`], and [`Self::buffers`] follow it.
#[derive(Clone)]
pub struct Packed<'a> {
    pub(super) uniform: SceneUniform,
    pub(super) nodes: Arena<'a>,
    pub(super) data: Arena<'a>,
    pub(super) plan: BufferPlan,
    pub(super) shape: Shape,
}

/// The contents of one read-only storage buffer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Buffer<'a> {
    /// Its size in bytes, which is never 0.
    pub size: u64,
    /// Offsets, and the bytes to write at each. Both are multiples of 4.
    pub writes: Vec<(u64, &'a [u8])>,
}

impl<'a> Packed<'a> {
    /// Converts `blob` to `layout`, or refuses a scene that does not fit `limits`.
    pub fn new(blob: &'a Blob<'_>, layout: Layout, limits: Limits) -> Result<Self, Error> {
        if !blob.has_geometry() {
            return Err(Error::NoGeometry);
        }
        let sections = blob.sections();
        let mut data = Arena::default();
        let uniform = SceneUniform {
            parts: data.push_slice(&sections.parts),
            placements: data.push_slice(&sections.placements),
            instances: data.push_slice(&sections.instances),
            instance_count: sections.instances.len() as u32,
            top_node_count: sections.scene.top.nodes.count,
            vertex_rounding: SceneUniform::vertex_rounding_of(&sections.parts),
            ..SceneUniform::zeroed()
        };
        let mut tables = Tables { uniform, nodes: Arena::default(), data };
        let (stack_size, format) = match layout {
            Layout::Wide => tables.add_wide(blob, limits)?,
            _ => (tables.add_binary(blob, layout)?, LeafFormat::Indexed),
        };
        let Tables { mut uniform, nodes, data } = tables;
        let plan = BufferPlan::choose(nodes.bytes, data.bytes, limits)?;
        uniform.page_bits = plan.page_bits();
        uniform.data_start = (nodes.bytes / size_of::<Vec4>() as u64) as u32;

        let shape = Shape {
            layout,
            storage: plan.storage(),
            // Rounded up, so that more scenes share a pipeline.
            stack_size: stack_size.max(1).next_multiple_of(4),
            is_instanced: !sections.is_flat(),
            is_indexed: format != LeafFormat::Paired,
            has_custom: blob.meshes().any(|mesh| mesh.is_custom()),
            has_unhittable: blob
                .meshes()
                .any(|mesh| mesh.is_deformable() && mesh.record().unhittable > 0),
        };
        Ok(Self { uniform, nodes, data, plan, shape })
    }

    /// What a shader must know about the scene. Give it to `boxwood_shaders::Shader::new`.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The contents of the uniform buffer.
    pub fn uniform(&self) -> &[u8] {
        bytemuck::bytes_of(&self.uniform)
    }

    /// The contents of the storage buffers.
    pub fn buffers(&self) -> Vec<Buffer<'_>> {
        self.plan.buffers(&self.nodes, &self.data)
    }
}

/// A scene's arrays while they are being added.
struct Tables<'a> {
    uniform: SceneUniform,
    nodes: Arena<'a>,
    data: Arena<'a>,
}

impl<'a> Tables<'a> {
    /// Adds binary nodes and indexed triangles. Returns the stack size that a ray needs.
    fn add_binary(&mut self, blob: &'a Blob<'_>, layout: Layout) -> Result<u32, Error> {
        let Self { uniform, nodes, data } = self;
        let sections = blob.sections();
        let top = sections.scene.top;
        uniform.top_nodes = top.nodes.first;
        uniform.top_order = top.order.first;
        uniform.order = data.push_slice(&sections.order);
        uniform.positions = data.push_slice(&sections.positions);
        uniform.triangles = data.push_slice(&sections.triangles);
        uniform.meshes = data.push_slice(&sections.meshes);
        if layout == Layout::Escape {
            nodes.push_vec(escape::convert(blob)?);
            return Ok(0);
        }
        nodes.push_slice(&sections.nodes);
        Ok(top.depth + blob.meshes().map(|mesh| mesh.tree().max_depth()).max().unwrap_or(0))
    }

    /// Adds wide nodes and their leaves. Returns the stack size that a ray needs, and the format
    /// of the leaves.
    fn add_wide(&mut self, blob: &'a Blob<'_>, limits: Limits) -> Result<(u32, LeafFormat), Error> {
        let Self { uniform, nodes, data } = self;
        let Wide { nodes: wide_nodes, leaves, meshes, top, stack, .. } =
            fit_wide(blob, data.bytes, limits)?;
        nodes.push_vec(wide_nodes);
        uniform.top_nodes = top;
        uniform.meshes = data.push_vec(meshes);
        uniform.entries = data.push_vec(leaves.entries);
        uniform.pairs = data.push_vec(leaves.pairs);
        uniform.order = data.push_vec(leaves.items);
        if leaves.format != LeafFormat::Paired {
            uniform.positions = data.push_slice(&blob.sections().positions);
        }
        Ok((stack, leaves.format))
    }
}

/// The wide layout in the fastest leaf format that fits beside `taken` bytes of other data.
/// Triangle pairs are used only in two buffers: pages cost more than pairs gain.
fn fit_wide(blob: &Blob<'_>, taken: u64, limits: Limits) -> Result<Wide, Error> {
    let sections = blob.sections();
    let attempt = |format: LeafFormat, limits: Limits| {
        let wide = wide::convert(blob, format);
        let Leaves { entries, pairs, items, .. } = &wide.leaves;
        let positions =
            if format == LeafFormat::Paired { 0 } else { padded_size(&sections.positions) };
        let data = padded_size(&wide.meshes)
            + padded_size(entries)
            + padded_size(pairs)
            + padded_size(items);
        let needed = padded_size(&wide.nodes);
        BufferPlan::choose(needed, taken + data + positions, limits)?;
        let limit = (WideNode::MAX_COUNT * size_of::<WideNode>()) as u64;
        if needed <= limit { Ok(wide) } else { Err(Error::TooLarge { needed, limit }) }
    };
    // Even if every triangle found a partner, each would take 32 bytes.
    let may_pair = 32 * sections.order.len() as u64 <= limits.binding_bytes;
    let paired =
        may_pair.then(|| attempt(LeafFormat::Paired, Limits { storage_buffers: 2, ..limits }));
    match paired {
        Some(Ok(wide)) => Ok(wide),
        _ => attempt(LeafFormat::Indexed, limits).or_else(|_| attempt(LeafFormat::Merged, limits)),
    }
}

impl core::fmt::Debug for Packed<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Packed").field("shape", &self.shape).finish_non_exhaustive()
    }
}
