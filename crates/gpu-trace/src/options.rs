//! Choices made when a scene is uploaded.

use boxwood_shaders::Kernel;

/// How a [`Tracer`](crate::Tracer) is set up.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The way to walk the tree.
    pub kernel: Kernel,
}

impl From<Kernel> for Options {
    fn from(kernel: Kernel) -> Self {
        Self { kernel }
    }
}
