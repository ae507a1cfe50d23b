//! Why a dynamic scene refuses a change.

/// Why a dynamic scene cannot be made or changed. It is then as it was before.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant and fields mean")]
pub enum Error {
    #[error(transparent)]
    Blob(#[from] crate::Error),
    #[error("the mesh is not one of this scene's")]
    NoMesh,
    #[error("the blob has {0} meshes, not one; use `add_meshes`")]
    NotOneMesh(usize),
    #[error("the mesh came from a blob; only a reserved one is built on the GPU, or read back")]
    NotReserved,
    #[error(
        "object {instance} was merged into object {first}, and changes only with it; bake with no merging"
    )]
    Merged { instance: u32, first: u32 },
    #[error(
        "some of the objects merged into object {0} were baked opaque, and stay so; bake with no merging"
    )]
    BakedOpaque(u32),
    #[error("one mesh is changed twice in one update")]
    ChangedTwice,
    #[error("the scene has room for {0} objects; make it with more to spare")]
    Full(u32),
    #[error("two objects have the instance number {0}")]
    RepeatedInstance(u32),
    #[error("the objects numbered from {0} reach 0xffffffff, which means a miss")]
    InstanceOverflow(u32),
    #[error("the blob has another origin than the first; join them with `Builder::assemble`")]
    OtherOrigin,
    #[error("{count} {what} are more than the limit of {limit}")]
    TooMany { what: &'static str, count: u64, limit: u64 },
    #[error("a depth cap of {max_depth} does not suit {count} primitives; use from {needed} to 62")]
    DepthCap { count: u32, max_depth: u32, needed: u32 },
    #[error("the {buffer} buffer has {actual} bytes, and the mesh needs {needed}")]
    ShortBuffer { buffer: &'static str, needed: u64, actual: u64 },
    #[error("{0}")]
    Misaligned(&'static str),
}
