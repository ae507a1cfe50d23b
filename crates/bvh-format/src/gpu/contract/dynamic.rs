//! The compute passes that refit and build trees, and their inputs.

use bytemuck::{Pod, Zeroable};

/// The workgroup size of every pass.
pub const LANES: u32 = 256;
/// The keys that one workgroup of the radix sort takes.
pub const SORT_BLOCK: u32 = 4 * LANES;
/// The bits of a Morton code that one round of the radix sort orders.
pub const DIGIT_BITS: u32 = 8;
/// How far along the Morton curve PLOC looks for a neighbour, each way.
pub const SEARCH_RADIUS: u32 = 12;
/// One round of PLOC divides the number of clusters by this.
pub const CLUSTER_RATIO: u32 = 4;
/// The size of a node of the binary tree that PLOC builds, in vec4s.
pub const BINARY_NODE_VEC4S: u32 = 2;
/// The bits in which such a node keeps its height, which bounds the depth cap.
pub const HEIGHT_BITS: u32 = 6;
/// Where the lists start in the scratch words. Counters come first.
pub const LISTS: u32 = 384;
/// The number of lists, each of a word for every leaf. The sort's counts follow them.
pub const LIST_COUNT: u32 = 4;

/// Flags a run that is copied to the nodes, and not to the other data.
pub const COPY_TO_NODES: u32 = 1;
/// Flags a run of zeros, which has no source.
pub const COPY_ZEROS: u32 = 2;

/// An entry point of `boxwood_shaders::DYNAMIC`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Pass {
    /// Copies runs of the plan's bytes into the scene. A run is a vec4: its source, its destination,
    /// its length, and its flags.
    CopyRuns,
    /// Pairs up the triangles of an index buffer.
    PairTriangles,
    /// Copies vertices into the triangle pairs.
    RefitPairs,
    /// Fits the boxes of one level of a wide tree to their children.
    RefitNodes,
    /// Makes a binary leaf for each triangle pair, to start a BLAS.
    BoundPairs,
    /// Makes a binary leaf for each object, to start the TLAS.
    BoundObjects,
    /// Finds the box around the leaves' centroids.
    BoundCentroids,
    /// Shrinks that box to leave out far outliers.
    TrimOutliers,
    /// Gives each leaf its Morton code.
    MortonCodes,
    /// Radix sort: counts each digit in each block.
    CountDigits,
    /// Radix sort: turns the counts into prefix sums.
    SumDigits,
    /// Radix sort: moves the keys to their places.
    Scatter,
    /// One round of PLOC, which leaves a quarter as many clusters.
    Cluster,
    /// Collapses the binary tree into one level of wide nodes.
    Collapse,
}

impl Pass {
    /// Every pass.
    pub const ALL: &[Self] = &[
        Self::CopyRuns,
        Self::PairTriangles,
        Self::RefitPairs,
        Self::RefitNodes,
        Self::BoundPairs,
        Self::BoundObjects,
        Self::BoundCentroids,
        Self::TrimOutliers,
        Self::MortonCodes,
        Self::CountDigits,
        Self::SumDigits,
        Self::Scatter,
        Self::Cluster,
        Self::Collapse,
    ];

    /// The name of its function in WGSL.
    pub fn entry_point(self) -> &'static str {
        match self {
            Self::CopyRuns => "copy_runs",
            Self::PairTriangles => "pair_triangles",
            Self::RefitPairs => "refit_pairs",
            Self::RefitNodes => "refit_nodes",
            Self::BoundPairs => "bound_pairs",
            Self::BoundObjects => "bound_objects",
            Self::BoundCentroids => "bound_centroids",
            Self::TrimOutliers => "trim_outliers",
            Self::MortonCodes => "morton_codes",
            Self::CountDigits => "count_digits",
            Self::SumDigits => "sum_digits",
            Self::Scatter => "scatter",
            Self::Cluster => "cluster",
            Self::Collapse => "collapse",
        }
    }
}

/// The uniform of one dispatch. Each pass reads the fields that it needs.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Step {
    /// The address of the scene's mesh records.
    pub meshes: u32,
    /// The address of its placement records.
    pub placements: u32,
    /// The address of its leaf entries.
    pub entries: u32,
    /// The address of its triangle pairs.
    pub pairs: u32,
    /// The address, in the plan's bytes, of the first [`Job`] or run to copy.
    pub job: u32,
    /// The number of leaves in the tree that is being built.
    pub leaf_count: u32,
    /// How many things the pass works on: objects, blocks of keys or clusters.
    pub count: u32,
    /// Where the pass reads, in the scratch words.
    pub source: u32,
    /// Where it writes, in the scratch words.
    pub destination: u32,
    /// The level of the wide tree, or the shift of the digit that is sorted.
    pub level: u32,
    /// The greatest height that a binary subtree may have.
    pub max_height: u32,
    /// The first inner binary node that the pass may make.
    pub first_inner: u32,
}

/// One tree to refit or build, and where its vertices and indices come from.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Job {
    /// The index of its root among the wide nodes.
    pub root: u32,
    /// The address of a vec4 for each level of the tree, with its first node and its count.
    pub levels: u32,
    /// The index of its first leaf entry.
    pub first_entry: u32,
    /// The number of its leaf entries.
    pub entry_count: u32,
    /// The address of each entry's four vertex indices.
    pub corners: u32,
    /// The address of each triangle's item.
    pub items: u32,
    /// The index of its first part record.
    pub part: u32,
    /// The number of its triangles.
    pub triangle_count: u32,
    /// Where the first position starts in the caller's buffer, in words.
    pub vertex_offset: u32,
    /// The words from one position to the next.
    pub vertex_stride: u32,
    /// The number of its vertices.
    pub vertex_count: u32,
    /// Where the first index is in the caller's buffer, counted in indices.
    pub index_offset: u32,
    /// What to subtract from each vertex, for a far mesh that is stored about a pivot.
    pub pivot: [f32; 3],
    /// The width of an index: 16 or 32.
    pub index_bits: u32,
}
