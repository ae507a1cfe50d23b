// The structs and constants of `bvh_format::gpu::contract::dynamic`, which has their comments.
// `shaders/tests/contract.rs` compares every offset and value in this file.

const LANES = 256u;
const SORT_BLOCK = 1024u;
const DIGIT_BITS = 8u;
const SEARCH_RADIUS = 12u;
const CLUSTER_RATIO = 4u;
const BINARY_NODE_VEC4S = 2u;
const HEIGHT_BITS = 6u;
const LISTS = 384u;
const LIST_COUNT = 4u;

// The uniform of one dispatch.
struct Step {
    meshes: u32,
    placements: u32,
    entries: u32,
    pairs: u32,
    job: u32,
    leaf_count: u32,
    count: u32,
    source: u32,
    destination: u32,
    level: u32,
    max_height: u32,
    first_inner: u32,
}

// One tree to refit or build.
struct Job {
    root: u32,
    levels: u32,
    first_entry: u32,
    entry_count: u32,
    corners: u32,
    items: u32,
    part: u32,
    triangle_count: u32,
    vertex_offset: u32,
    vertex_stride: u32,
    vertex_count: u32,
    index_offset: u32,
    pivot: vec3f,
    index_bits: u32,
}

const COPY_TO_NODES = 1u;
const COPY_ZEROS = 2u;
const JOB_VEC4S = 4u;
