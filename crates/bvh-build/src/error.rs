//! Why a build fails.

use bvh_format::dynamic;

/// Why a build fails.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant and fields mean")]
pub enum Error {
    #[error("the setting `{name}` must be {allowed}")]
    Setting { name: &'static str, allowed: &'static str },
    #[error(
        "{count} {what}s do not fit {max_depth} levels with leaves of {max_leaf}; \
         use a depth cap of {needed} or more"
    )]
    DepthCap { count: usize, what: &'static str, max_depth: u32, max_leaf: u32, needed: u32 },
    #[error("triangle {triangle} uses vertex {vertex}, but there are {vertices}")]
    VertexOutOfRange { triangle: usize, vertex: u32, vertices: usize },
    #[error("{0} corners do not make whole triangles")]
    PartialTriangle(usize),
    #[error("{bytes} bytes are not vertices that start every {stride} bytes with three `f32`")]
    Stride { bytes: usize, stride: usize },
    #[error("object {object} uses mesh {mesh}, but there are {meshes}")]
    MeshOutOfRange { object: usize, mesh: usize, meshes: usize },
    #[error("{count} {what} are more than the limit of {limit}")]
    TooMany { what: &'static str, count: u64, limit: u64 },
    #[error("two objects have the instance number {0}")]
    RepeatedInstance(u32),
    #[error("the objects numbered from {0} reach 0xffffffff, which means a miss")]
    InstanceOverflow(u32),
    #[error("object {0} was merged with others, so it cannot change alone; bake with no merging")]
    Merged(u32),
    #[error("object {0} has custom primitives, which cannot be scaled flat; keep some thickness")]
    FlatCustom(u32),
    #[error(transparent)]
    Dynamic(dynamic::Error),
    #[error("the build was cancelled")]
    Cancelled,
    #[error(transparent)]
    Blob(#[from] bvh_format::Error),
}

impl Error {
    /// The most primitives, vertices or objects in one build. Node indices then still fit in `u32`.
    pub(crate) const LIMIT: u64 = 1 << 30;

    pub(crate) fn check_count(what: &'static str, count: u64) -> Result<(), Self> {
        match count <= Self::LIMIT {
            true => Ok(()),
            false => Err(Self::TooMany { what, count, limit: Self::LIMIT }),
        }
    }
}

impl From<dynamic::Error> for Error {
    /// A fault that a build can have too is the same error either way.
    fn from(error: dynamic::Error) -> Self {
        match error {
            dynamic::Error::Blob(error) => Self::Blob(error),
            dynamic::Error::RepeatedInstance(number) => Self::RepeatedInstance(number),
            dynamic::Error::InstanceOverflow(number) => Self::InstanceOverflow(number),
            _ => Self::Dynamic(error),
        }
    }
}
