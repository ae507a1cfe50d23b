//! Why a dynamic scene refuses a change.

/// Why a dynamic scene cannot be made or changed. It is then as it was before.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant and fields mean")]
pub enum Error {
    #[error(transparent)]
    Blob(#[from] crate::Error),
    #[error("the mesh is not one of this scene's, or has been removed")]
    NoMesh,
    #[error("only an asset of one mesh can be refitted or built; add this blob with `add_meshes`")]
    NotOneMesh,
    #[error("the mesh is still placed by {0} objects; remove those first")]
    StillPlaced(u32),
    #[error("the scene has changed since it was last updated; call `update` first")]
    NotUpdated,
    #[error(
        "the scene's shader is fixed, and {0}; remove that mesh, or make the scene with room for it"
    )]
    FixedShader(&'static str),
    #[error("the mesh came from a blob; only a reserved one is built on the GPU, or read back")]
    NotReserved,
    #[error(
        "object {instance} is part of object {first}, and changes only with it; \
         to change it alone, bake with no merging and add the blob with `add_scene`"
    )]
    Merged { instance: u32, first: u32 },
    #[error(
        "some of the objects merged into object {0} were baked opaque, and stay so; bake with no merging"
    )]
    BakedOpaque(u32),
    #[error("one mesh is changed twice in one update")]
    ChangedTwice,
    #[error("two objects have the instance number {0}")]
    RepeatedInstance(u32),
    #[error("the objects numbered from {0} reach 0xffffffff, which means a miss")]
    InstanceOverflow(u32),
    #[error("{count} {what} are more than the limit of {limit}")]
    TooMany { what: &'static str, count: u64, limit: u64 },
    #[error("a depth cap of {max_depth} does not suit {count} primitives; use from {needed} to 62")]
    DepthCap { count: u32, max_depth: u32, needed: u32 },
    #[error("the {buffer} buffer has {actual} bytes, and the mesh needs {needed}")]
    ShortBuffer { buffer: &'static str, needed: u64, actual: u64 },
    #[error("{0}")]
    Misaligned(&'static str),
}

impl Error {
    /// The most leaves of a tree that the GPU builds: WebGPU promises 65,535 workgroups of 256.
    const MAX_LEAVES: u32 = 65_535 * 256;

    /// Refuses a tree that the GPU cannot build. Each of its rounds leaves a quarter as many
    /// clusters, and may take two levels.
    pub fn check_build(leaves: u32, max_depth: u32, what: &'static str) -> Result<(), Self> {
        if leaves > Self::MAX_LEAVES {
            return Err(Self::TooMany {
                what,
                count: leaves.into(),
                limit: Self::MAX_LEAVES.into(),
            });
        }
        let needed = leaves.next_power_of_two().ilog2().next_multiple_of(2);
        match (needed..=62).contains(&max_depth) {
            true => Ok(()),
            false => Err(Self::DepthCap { count: leaves.max(1), max_depth, needed }),
        }
    }
}
