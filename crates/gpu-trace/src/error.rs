//! Why tracing fails.

use bvh_format::gpu::dynamic;

/// Why a scene cannot be uploaded, or rays cannot be traced.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant and fields mean")]
pub enum Error {
    #[error(transparent)]
    Blob(#[from] bvh_format::Error),
    #[error(transparent)]
    Dynamic(dynamic::Error),
    #[error(transparent)]
    Shader(#[from] boxwood_shaders::Error),
    #[error("the device's `{name}` is {actual}, and tracing needs {needed}")]
    Limit { name: &'static str, actual: u64, needed: u64 },
    #[error("the {buffer} buffer {problem}")]
    Buffer { buffer: &'static str, problem: &'static str },
    #[error("the hit buffer has {actual} bytes, and {rays} rays or points need {needed}")]
    TooFewHits { rays: u64, needed: u64, actual: u64 },
    #[error("signed distances need the scene's solids; upload a blob with `Options::solids` set")]
    NoSolids,
    #[error("the shader is fixed to hardware rays, which cannot serve this update: {0}")]
    HardwareFixed(crate::HardwareFallback),
    #[error("the hooks do not compile: {0}")]
    Hooks(String),
    #[error("the device refused the work: {0}")]
    Device(String),
    #[error(
        "the driver stopped a ray or a point before it was done, as lavapipe does after 65,535 steps; \
         trace on a hardware GPU or on the CPU"
    )]
    CutShort,
    #[error("the results could not be read back, and the device may be lost: {0}")]
    Readback(String),
}

impl From<dynamic::Error> for Error {
    /// A scene that is too large, say, is the same error whether it is dynamic or not.
    fn from(error: dynamic::Error) -> Self {
        match error {
            dynamic::Error::Blob(error) => Self::Blob(error),
            _ => Self::Dynamic(error),
        }
    }
}
