// The structs and constants of a scene's solids, which Rust defines in `bvh_format::solid` and
// `bvh_format::gpu::contract`. The comments are there. `shaders/tests/contract.rs` compares them.

struct BxwSolidRecord {
    min: vec3f,
    seam_width: f32,
    max: vec3f,
    node_count: u32,
    nodes: u32,
    caps: u32,
    faces: u32,
    is_split: u32,
}

const BXW_SOLID_VEC4S = 3u;

// The first two vec4s of a `SolidNode`, which say whether to open it.
struct BxwSolidBox {
    center: vec3f,
    reach: f32,
    half_size: vec3f,
    size: u32,
}

// The other four.
struct BxwSolidSeries {
    dipole: vec3f,
    area: f32,
    moment_x: vec3f,
    first: u32,
    moment_y: vec3f,
    count: u32,
    moment_z: vec3f,
    owner: u32,
}

const BXW_SOLID_NODE_VEC4S = 6u;
const BXW_CAP_VEC4S = 3u;

// `FaceFlags`.
const BXW_FACE_COUNTS = 1u;
const BXW_FACE_FLIPPED = 2u;
const BXW_FACE_CLOSED = 4u;
const BXW_FACE_SEAM_SHIFT = 3u;
