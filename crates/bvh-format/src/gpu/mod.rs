//! A blob as the bytes that the kernels bind, with no graphics library.
//!
//! [`Packed`] gives the buffers and a [`Packed::shape`]; `boxwood-shaders` turns that shape into
//! WGSL that reads them. `gpu-trace` joins the two on wgpu, and an engine on any other WebGPU can
//! do the same.

pub mod dynamic;
mod escape;
mod heap;
mod leaves;
mod wide;

pub use escape::{EscapeNode, escape_nodes};

use crate::records::PartRecord;
use crate::{Blob, Error, Transform};
use alloc::vec::Vec;
use bytemuck::{Pod, Zeroable};
use heap::{Binding, Heap, padded};
use leaves::{Form, Leaves};
use wide::{Wide, WideNode};

/// The version of the packed bytes, the wide layout's included. The shaders must have the same.
pub const VERSION: u32 = 2;

/// Four words: the unit in which kernels load, and count their addresses.
type Quad = [u32; 4];

/// How the trees are arranged for a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// Four children a node, and triangles copied in pairs. For the `wide` kernel.
    Wide = 0,
    /// The blob's sections as they are. For the `ordered` and `workgroup` kernels.
    Binary = 1,
    /// The nodes of [`escape_nodes`]. For the `stackless` kernel.
    Escape = 2,
}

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

/// Where each table starts, in quads. It mirrors `BxwScene` in the shaders.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Uniform {
    top_nodes: u32,
    top_node_count: u32,
    top_order: u32,
    order: u32,
    positions: u32,
    triangles: u32,
    meshes: u32,
    parts: u32,
    placements: u32,
    instances: u32,
    instance_count: u32,
    size: f32,
    entries: u32,
    pairs: u32,
    page_bits: u32,
    data_start: u32,
    vertex_rounding: f32,
    zero: u32,
    padding: [u32; 2],
}

/// How far merging may have moved a vertex, as a share of its coordinates: one rounding of the
/// object's transform, and one of the result.
fn vertex_rounding(parts: &[PartRecord]) -> f32 {
    if parts.iter().all(|part| part.transform == Transform::IDENTITY) { 0.0 } else { f32::EPSILON }
}

/// A scene ready to upload. Binding 0 is [`Self::uniform`], and [`Self::buffers`] follow it.
#[derive(Clone)]
pub struct Packed<'a> {
    uniform: Uniform,
    nodes: Heap<'a>,
    data: Heap<'a>,
    binding: Binding,
    shape: [u32; 8],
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
        let (sections, mut data) = (blob.sections(), Heap::default());
        let uniform = Uniform {
            parts: data.borrow(&sections.parts),
            placements: data.borrow(&sections.placements),
            instances: data.borrow(&sections.instances),
            instance_count: sections.instances.len() as u32,
            top_node_count: sections.scene.top.nodes.count,
            vertex_rounding: vertex_rounding(&sections.parts),
            ..Uniform::zeroed()
        };
        let mut packed =
            Self { uniform, nodes: Heap::default(), data, binding: Binding::Apart, shape: [0; 8] };
        let (stack, form) = match layout {
            Layout::Wide => packed.add_wide(blob, limits)?,
            _ => (packed.add_binary(blob, layout)?, Form::Indexed),
        };
        let binding = Binding::choose(packed.nodes.bytes, packed.data.bytes, limits)?;
        packed.uniform.page_bits = binding.page_bits();
        packed.uniform.data_start = (packed.nodes.bytes / size_of::<Quad>() as u64) as u32;

        // Rounded up, so that more scenes share a pipeline.
        let stack = stack.max(1).next_multiple_of(4);
        let custom = blob.meshes().any(|mesh| mesh.is_custom());
        let [instanced, custom, indexed] =
            [!sections.is_flat(), custom, form != Form::Paired].map(u32::from);
        let dirty =
            blob.meshes().any(|mesh| mesh.is_deformable() && mesh.record.unhittable > 0).into();
        let shape =
            [VERSION, layout as u32, stack, binding.count(), instanced, custom, indexed, dirty];
        Ok(Self { binding, shape, ..packed })
    }

    /// Returns the stack that a ray needs.
    fn add_binary(&mut self, blob: &'a Blob<'_>, layout: Layout) -> Result<u32, Error> {
        let (Self { uniform, nodes, data, .. }, sections) = (self, blob.sections());
        let top = sections.scene.top;
        uniform.top_nodes = top.nodes.first;
        uniform.top_order = top.order.first;
        uniform.order = data.borrow(&sections.order);
        uniform.positions = data.borrow(&sections.positions);
        uniform.triangles = data.borrow(&sections.triangles);
        uniform.meshes = data.borrow(&sections.meshes);
        if layout == Layout::Escape {
            nodes.own(escape::convert(blob)?);
            return Ok(0);
        }
        nodes.borrow(&sections.nodes);
        Ok(top.depth + blob.meshes().map(|mesh| mesh.tree().max_depth()).max().unwrap_or(0))
    }

    /// Returns the stack that a ray needs, and the form of the triangles.
    fn add_wide(&mut self, blob: &'a Blob<'_>, limits: Limits) -> Result<(u32, Form), Error> {
        let Self { uniform, nodes, data, .. } = self;
        let Wide { nodes: wide_nodes, leaves, meshes, top, stack, .. } =
            fit_wide(blob, data.bytes, limits)?;
        nodes.own(wide_nodes);
        uniform.top_nodes = top;
        uniform.meshes = data.own(meshes);
        uniform.entries = data.own(leaves.entries);
        uniform.pairs = data.own(leaves.pairs);
        uniform.order = data.own(leaves.items);
        if leaves.form != Form::Paired {
            uniform.positions = data.borrow(&blob.sections().positions);
        }
        Ok((stack, leaves.form))
    }

    /// All that a shader must know of the scene. Scenes of equal shape can share pipelines.
    ///
    /// The words are only for `boxwood-shaders` of the same release to read.
    pub fn shape(&self) -> &[u32] {
        &self.shape
    }

    /// The contents of the uniform buffer.
    pub fn uniform(&self) -> &[u8] {
        bytemuck::bytes_of(&self.uniform)
    }

    /// The contents of the storage buffers.
    pub fn buffers(&self) -> Vec<Buffer<'_>> {
        self.binding.buffers(&self.nodes, &self.data)
    }
}

/// The fastest wide layout that fits beside `taken` bytes of other data. Pairs are not worth pages.
fn fit_wide(blob: &Blob<'_>, taken: u64, limits: Limits) -> Result<Wide, Error> {
    let sections = blob.sections();
    let attempt = |form: Form, limits: Limits| {
        let wide = wide::convert(blob, form);
        let Leaves { entries, pairs, items, .. } = &wide.leaves;
        let positions = if form == Form::Paired { 0 } else { padded(&sections.positions) };
        let data = padded(&wide.meshes) + padded(entries) + padded(pairs) + padded(items);
        let needed = padded(&wide.nodes);
        Binding::choose(needed, taken + data + positions, limits)?;
        let limit = (WideNode::MAX_COUNT * size_of::<WideNode>()) as u64;
        if needed <= limit { Ok(wide) } else { Err(Error::TooLarge { needed, limit }) }
    };
    // Even if every triangle found a partner, each would take 32 bytes.
    let may_pair = 32 * sections.order.len() as u64 <= limits.binding_bytes;
    let paired = may_pair.then(|| attempt(Form::Paired, Limits { storage_buffers: 2, ..limits }));
    match paired {
        Some(Ok(wide)) => Ok(wide),
        _ => attempt(Form::Indexed, limits).or_else(|_| attempt(Form::Merged, limits)),
    }
}

impl core::fmt::Debug for Packed<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Packed").field("shape", &self.shape).finish_non_exhaustive()
    }
}
