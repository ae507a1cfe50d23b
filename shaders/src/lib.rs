#![doc = include_str!("../README.md")]
#![no_std]

extern crate alloc;

/// The text of these files of `wgsl/`, joined.
macro_rules! wgsl {
    ($($name:literal),+) => { concat!($(include_str!(concat!("../wgsl/", $name, ".wgsl")), "\n"),+) };
}

pub mod batch;
pub mod grouping;
mod kernel;
mod prefix;
mod shader;

pub use bvh_format::gpu::Shape;
pub use kernel::Kernel;
pub use shader::Shader;

/// The passes that refit and build trees on the GPU, as one module. A
/// [`Plan`](bvh_format::gpu::dynamic::Plan) names its entry points, and says what to bind.
pub const DYNAMIC: &str = wgsl!(
    "storage/contract",
    "storage/unpack",
    "passes/dynamic/contract",
    "passes/dynamic/common",
    "passes/dynamic/refit",
    "passes/dynamic/leaves",
    "passes/dynamic/morton_sort",
    "passes/dynamic/ploc",
    "passes/dynamic/collapse"
);

/// Why there is no shader for a request.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The scene was not packed in the layout that this kernel reads.
    Layout(Kernel),
    /// Closest points and inside tests were asked of this kernel, and only `wide` has them.
    NoPointQueries(Kernel),
    /// This prefix or module path is not made of WGSL identifiers.
    BadName(alloc::string::String),
    /// No kernel has this name.
    UnknownKernel(alloc::string::String),
}

impl core::fmt::Display for Error {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        match self {
            Self::Layout(kernel) => {
                write!(f, "the scene was not packed in the layout that the {kernel} kernel reads")
            }
            Self::NoPointQueries(kernel) => {
                write!(f, "the {kernel} kernel has no point queries; use the wide kernel")
            }
            Self::BadName(name) => {
                write!(
                    f,
                    "{name:?} cannot be a name in a shader; use a letter, and then letters, digits and `_`"
                )
            }
            Self::UnknownKernel(name) => {
                write!(f, "there is no kernel {name:?}; the kernels are")?;
                Kernel::ALL.iter().try_for_each(|kernel| write!(f, " `{kernel}`"))
            }
        }
    }
}

impl core::error::Error for Error {}
