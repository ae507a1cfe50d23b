//! A blob converted to a kernel's layout, and divided among buffers.

use super::Packer;
use super::arena::{Arena, BufferPlan};
use super::contract::{Layout, SceneUniform, Shape};
use crate::{Blob, Error};
use alloc::vec::Vec;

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
        Packer::new(blob, layout, limits)?.into_packed()
    }

    /// Converts `blob` to the wide layout, with the [solids](crate::solid) that inside tests and signed distances read.
    #[cfg(feature = "std")]
    pub fn with_solids(blob: &'a Blob<'_>, limits: Limits) -> Result<Self, Error> {
        Packer::with_solids(blob, limits)?.into_packed()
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

impl core::fmt::Debug for Packed<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Packed").field("shape", &self.shape).finish_non_exhaustive()
    }
}
