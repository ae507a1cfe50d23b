#![doc = include_str!("../README.md")]
#![no_std]

extern crate alloc;

mod kernel;
mod shader;

pub use kernel::Kernel;
pub use shader::Shader;

/// The version of the packed bytes that these kernels read.
pub const VERSION: u32 = 2;

/// The passes that change a scene on the GPU, as one module. A `bvh_format::gpu::dynamic::Plan`
/// names its entry points, and says what to bind.
pub const DYNAMIC: &str = concat!(
    include_str!("../wgsl/dynamic/common.wgsl"),
    include_str!("../wgsl/dynamic/refit.wgsl"),
    include_str!("../wgsl/dynamic/primitives.wgsl"),
    include_str!("../wgsl/dynamic/sort.wgsl"),
    include_str!("../wgsl/dynamic/cluster.wgsl"),
    include_str!("../wgsl/dynamic/collapse.wgsl"),
);

/// The passes that only `gpu-trace` of the same release knows how to run.
#[doc(hidden)]
pub mod passes {
    pub const GROUPING: &str = include_str!("../wgsl/grouping.wgsl");
    pub const BATCH_GROUPED: &str = include_str!("../wgsl/batch_grouped.wgsl");
}

/// Why there is no shader for a request.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The scene was packed by a `bvh-format` of this other [`VERSION`].
    Version(u32),
    /// The scene was not packed in the layout that this kernel reads.
    Layout(Kernel),
    /// No kernel has this name.
    UnknownKernel(alloc::string::String),
}

impl core::fmt::Display for Error {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        match self {
            Self::Version(packed) => write!(
                f,
                "the scene was packed as version {packed}, and the shaders read version {VERSION}; \
                 use bvh-format and boxwood-shaders of one release"
            ),
            Self::Layout(kernel) => {
                write!(f, "the scene was not packed in the layout that the {kernel} kernel reads")
            }
            Self::UnknownKernel(name) => {
                write!(f, "there is no kernel {name:?}; the kernels are")?;
                Kernel::ALL.iter().try_for_each(|kernel| write!(f, " `{kernel}`"))
            }
        }
    }
}

impl core::error::Error for Error {}
