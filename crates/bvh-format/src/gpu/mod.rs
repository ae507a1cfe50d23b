//! A blob as the bytes that the kernels bind, with no graphics library.
//!
//! [`Packed`] gives the buffers and a [`Packed::shape`]; `boxwood-shaders` turns that shape into
//! WGSL that reads them. `gpu-trace` joins the two on wgpu, and an engine on any other WebGPU can
//! do the same.

mod escape;
mod wide;

pub use escape::escape_nodes;

use crate::{Blob, Error};
use alloc::borrow::Cow;
use alloc::vec::Vec;
use bytemuck::{Pod, Zeroable, cast_slice};

/// The version of the packed bytes, the wide layout's included. The shaders must have the same.
pub const VERSION: u32 = 1;

/// Four words: the unit in which kernels load, and count their addresses.
type Quad = [u32; 4];

/// How the trees are arranged for a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// Four children a node, and triangles copied into leaf order. For the `wide` kernel.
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
    /// The number of storage buffers that the scene may take.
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
}

/// Arrays laid end to end, each from the start of a quad.
#[derive(Clone, Default)]
struct Heap<'a> {
    arrays: Vec<(u64, Cow<'a, [u32]>)>,
    quads: u64,
}

impl<'a> Heap<'a> {
    /// Adds an array and returns its address.
    fn push(&mut self, words: Cow<'a, [u32]>) -> u32 {
        let address = self.quads;
        self.quads += words.len().div_ceil(4) as u64;
        self.arrays.push((address, words));
        address as u32
    }

    fn borrow(&mut self, items: &'a [impl Pod]) -> u32 {
        self.push(Cow::Borrowed(cast_slice(items)))
    }

    fn own(&mut self, items: Vec<impl Pod>) -> u32 {
        self.push(Cow::Owned(bytemuck::cast_vec(items)))
    }

    fn bytes(&self) -> u64 {
        self.quads * size_of::<Quad>() as u64
    }
}

/// A scene ready to upload. Binding 0 is [`Self::uniform`], and [`Self::buffers`] follow it.
#[derive(Clone)]
pub struct Packed<'a> {
    uniform: Uniform,
    nodes: Heap<'a>,
    data: Heap<'a>,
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
        let sections = blob.sections();
        let top = sections.scene.top;
        let (mut nodes, mut data) = (Heap::default(), Heap::default());
        let mut uniform = Uniform {
            top_nodes: top.nodes.first,
            top_node_count: top.nodes.count,
            top_order: top.order.first,
            instance_count: sections.instances.len() as u32,
            size: blob.size(),
            ..Uniform::zeroed()
        };
        let mut stack =
            top.depth + blob.meshes().map(|mesh| mesh.tree().depth()).max().unwrap_or(0);
        if layout == Layout::Wide {
            let wide = wide::convert(blob);
            (uniform.top_nodes, stack) = (wide.top, wide.stack);
            nodes.own(wide.nodes);
            data.own(wide.leaves);
            uniform.meshes = data.own(wide.meshes);
        } else {
            match layout {
                Layout::Escape => nodes.own(escape::convert(blob)?),
                _ => nodes.borrow(&sections.nodes),
            };
            uniform.order = data.borrow(&sections.order);
            uniform.positions = data.borrow(&sections.positions);
            uniform.triangles = data.borrow(&sections.triangles);
            uniform.meshes = data.borrow(&sections.meshes);
        }
        uniform.parts = data.borrow(&sections.parts);
        uniform.placements = data.borrow(&sections.placements);
        uniform.instances = data.borrow(&sections.instances);

        // Kernels count words in 32 bits.
        let (needed, limit) = (nodes.bytes().max(data.bytes()), limits.binding_bytes.min(1 << 34));
        if needed > limit {
            return Err(Error::TooLarge { needed, limit });
        }
        // Rounded up, so that more scenes share a pipeline.
        let stack = if layout == Layout::Escape { 0 } else { stack.max(1).next_multiple_of(8) };
        let instanced = !sections.is_flat();
        let custom = blob.meshes().any(|mesh| mesh.is_custom());
        let shape = [VERSION, layout as u32, stack, 2, instanced.into(), custom.into(), 0, 0];
        Ok(Self { uniform, nodes, data, shape })
    }

    /// All that a shader must know of the scene. Scenes of equal shape can share pipelines.
    pub fn shape(&self) -> [u32; 8] {
        self.shape
    }

    /// The contents of the uniform buffer.
    pub fn uniform(&self) -> &[u8] {
        bytemuck::bytes_of(&self.uniform)
    }

    /// The contents of the storage buffers.
    pub fn buffers(&self) -> Vec<Buffer<'_>> {
        let mut buffers = Vec::new();
        for heap in [&self.nodes, &self.data] {
            let arrays = heap.arrays.iter().filter(|(_, words)| !words.is_empty());
            let writes = arrays.map(|(address, words)| (address * 16, cast_slice(words))).collect();
            buffers.push(Buffer { size: heap.bytes().max(16), writes });
        }
        buffers
    }
}

impl core::fmt::Debug for Packed<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Packed").field("shape", &self.shape).finish_non_exhaustive()
    }
}
