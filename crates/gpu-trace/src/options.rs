//! Choices made when a scene is uploaded.

use boxwood_shaders::Kernel;

/// How a [`Tracer`](crate::Tracer) is set up.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The way to walk the tree.
    pub kernel: Kernel,
    /// The storage buffers that the scene must leave for your own shader or hooks, besides two for
    /// rays and hits. It matters only to a scene too large for two.
    pub spare_storage_buffers: u32,
}

impl From<Kernel> for Options {
    fn from(kernel: Kernel) -> Self {
        Self { kernel, ..Self::default() }
    }
}
