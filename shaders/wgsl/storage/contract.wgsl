// The structs and constants that Rust defines, in `bvh_format::gpu::contract` and `bvh_format::records`.
// The comments are there. `shaders/tests/contract.rs` compares every offset and value in this file.
//
// Buffers are arrays of `vec4u`, so addresses and sizes count vec4s of 16 bytes.

// `SceneUniform`: where each table starts in the scene's data.
struct BxwScene {
    top_nodes: u32,
    top_node_count: u32,
    top_order: u32,
    order: u32,
    positions: u32,
    triangles: u32,
    meshes: u32,
    parts: u32,
    placements: u32,
    instances: u32,
    instance_count: u32,
    spawn_scale: f32,
    entries: u32,
    pairs: u32,
    page_bits: u32,
    data_start: u32,
    vertex_rounding: f32,
    zero: u32,
    solids: u32,
    padding: u32,
}

// `Node`, of a binary BVH. An `EscapeNode` has its skip link in `index`, and its slots in `count`.
struct BxwNode {
    min: vec3f,
    index: u32,
    max: vec3f,
    count: u32,
}

const BXW_NODE_VEC4S = 2u;
const BXW_ESCAPE_COUNT_BITS = 8u;
const BXW_BOX_MARGIN = 1.0f / 2097152.0f;

struct BxwSpan {
    first: u32,
    count: u32,
}

struct BxwTreeRecord {
    nodes: BxwSpan,
    order: BxwSpan,
    depth: u32,
    max_leaf: u32,
}

struct BxwMeshRecord {
    tree: BxwTreeRecord,
    parts: BxwSpan,
    triangles: BxwSpan,
    positions: BxwSpan,
    primitives: u32,
    unhittable: u32,
    flags: u32,
    reserved: u32,
}

const BXW_MESH_VEC4S = 4u;
const BXW_MESH_CUSTOM = 2u;
const BXW_MESH_DEFORMABLE = 4u;

// The first vec4 of a `PlacementRecord`. Its two transforms follow.
struct BxwPlacement {
    mesh: u32,
    instance: u32,
    mask: u32,
    flags: u32,
}

const BXW_PLACEMENT_VEC4S = 7u;
const BXW_PLACEMENT_TO_MESH = 1u;
const BXW_PLACEMENT_TO_WORLD = 4u;

// The first vec4 of a `PartRecord`. Its transform follows.
struct BxwPart {
    primitives: BxwSpan,
    instance: u32,
    flags: u32,
}

const BXW_PART_VEC4S = 4u;
const BXW_PART_TRANSFORM = 1u;
// The flags of a part. A placement has the first too.
const BXW_OPAQUE = 1u;
const BXW_MIRRORED = 2u;

// `InstanceRecord`.
struct BxwInstance {
    number: u32,
    placement: u32,
    part: u32,
}

const BXW_INSTANCE_WORDS = 3u;

// The wide layout, from `contract::wide`.
const BXW_WIDE_NODE_VEC4S = 7u;
const BXW_WIDE_NODE_CHILDREN = 6u;
const BXW_PAIR_VEC4S = 3u;
const BXW_LINK_INDEX_BITS = 30u;
const BXW_PLACEMENT = 0x40000000u;
const BXW_LEAF = 0x80000000u;
const BXW_NO_CHILD = 0xffffffffu;
const BXW_EMPTY_PLANE = 7e13f;
const BXW_PENDING_BITS = 8u;
const BXW_ROTATION_BITS = 2u;
const BXW_LAST_IN_LEAF = 0x80000000u;
const BXW_MESH_RADIUS_WORD = 3u;
