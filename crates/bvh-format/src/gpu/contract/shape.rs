//! What a shader must know about a packed scene.

/// Everything about a packed scene that its WGSL depends on. Scenes of equal shape share pipelines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Shape {
    /// How the nodes are stored.
    pub layout: Layout,
    /// How many storage buffers hold the scene.
    pub storage: Storage,
    /// The most entries that a ray's traversal stack needs, for the TLAS and a BLAS together.
    pub stack_size: u32,
    /// Whether rays start at a top-level tree (TLAS), and not at the one mesh.
    pub is_instanced: bool,
    /// Whether leaves index the blob's vertices. Otherwise they hold copies, in triangle pairs.
    pub is_indexed: bool,
    /// Whether any mesh has custom primitives.
    pub has_custom: bool,
    /// Whether a tree holds triangles that cannot be hit, whose vertices may be NaN or infinite.
    pub has_unhittable: bool,
    /// Whether the scene was packed with its solids, which inside tests and signed distances read.
    pub has_solids: bool,
}

/// How the trees are arranged for a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// A BVH4, with triangles copied in pairs. For the `wide` kernel.
    Wide,
    /// The blob's sections as they are. For the `ordered` and `workgroup` kernels.
    Binary,
    /// The nodes of [`escape_nodes`](crate::gpu::escape_nodes). For the `stackless` kernel.
    Escape,
}

/// How a scene is divided among storage buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Storage {
    /// One buffer for the nodes, and one for all other data.
    TwoBuffers,
    /// The nodes and then the data, cut into four equal pages.
    FourPages,
    /// The same in six pages.
    SixPages,
}

impl Storage {
    /// The number of storage buffers.
    pub fn buffer_count(self) -> u32 {
        match self {
            Self::TwoBuffers => 2,
            Self::FourPages => 4,
            Self::SixPages => 6,
        }
    }
}
