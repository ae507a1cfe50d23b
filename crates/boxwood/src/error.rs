//! One error for programs that use several of the crates.

use std::path::{Path, PathBuf};

/// Any of Boxwood's errors. Each crate's own converts to it, so `?` works on them all.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A blob is invalid, or cannot be used as asked.
    #[error(transparent)]
    Blob(#[from] bvh_format::Error),
    /// A dynamic scene refuses a change.
    #[error(transparent)]
    Dynamic(#[from] bvh_format::dynamic::Error),
    /// There is no shader for a request.
    #[error(transparent)]
    Shader(#[from] boxwood_shaders::Error),
    /// A mesh file cannot be imported. The error names the file.
    #[cfg(feature = "import")]
    #[error(transparent)]
    Import(#[from] mesh_import::Error),
    /// A BVH cannot be built.
    #[cfg(feature = "build")]
    #[error(transparent)]
    Build(#[from] bvh_build::Error),
    /// A scene cannot be uploaded, or rays cannot be traced.
    #[cfg(feature = "gpu")]
    #[error(transparent)]
    Gpu(#[from] gpu_trace::Error),
    /// A draw cannot be sorted or recorded.
    #[cfg(feature = "draw")]
    #[error(transparent)]
    Draw(#[from] draw_sort::Error),
    /// A file cannot be read or written.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// Loading a file failed.
    #[error("{}: {cause}", .path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What went wrong with it.
        cause: Box<Error>,
    },
    /// A blob was to be saved under the name of a mesh file, which it might have replaced.
    #[error("{}: that is the name of a mesh file, and Boxwood writes only blobs; use .bxw", .0.display())]
    MeshFileName(PathBuf),
    /// wgpu finds no adapter at all, or the `gpu` feature is off.
    #[error("wgpu finds no adapter; install a GPU driver, or Mesa's software one (lavapipe)")]
    NoAdapter,
    /// wgpu finds no adapter, or only software ones, which are slower than the CPU tracer.
    #[error("no hardware GPU was found")]
    NoHardwareGpu,
    /// A device that the facade opened has failed, or cannot do the work.
    #[error("{adapter}: {cause}")]
    Device {
        /// The adapter's name and driver.
        adapter: String,
        /// What went wrong.
        cause: Box<dyn std::error::Error + Send + Sync>,
    },
}

impl Error {
    pub(crate) fn in_file(path: &Path, cause: impl Into<Self>) -> Self {
        Self::File { path: path.into(), cause: Box::new(cause.into()) }
    }
}
