// What the passes that change a scene share. `bvh-format` plans their order, in
// `gpu/dynamic/`. No workgroup ever waits for another.

// One dispatch's numbers. It mirrors `Step` in `steps.rs`.
struct Step {
    // Where the scene's tables start in `data`.
    meshes: u32,
    placements: u32,
    entries: u32,
    pairs: u32,
    // Where the first job, or what is to be copied, starts in `input`.
    job: u32,
    // The leaves of the tree that is being built.
    size: u32,
    // What the pass works on: how many, where they are, and where its results go.
    count: u32,
    source: u32,
    destination: u32,
    // The level of the wide tree, or the shift of the digit that is sorted.
    level: u32,
    // The greatest height that a binary subtree may have.
    height: u32,
    // The first binary node that the pass may make.
    first_inner: u32,
}

// One mesh to work on. It mirrors `Job` in `steps.rs`.
struct Job {
    root: u32,
    // In `data`: a quad for each level of the tree, with its first node and its count.
    levels: u32,
    first_entry: u32,
    entry_count: u32,
    // In `data`: each entry's four vertices, and each triangle's item.
    corners: u32,
    items: u32,
    part: u32,
    triangle_count: u32,
    // In words, then in indices.
    vertex_offset: u32,
    vertex_stride: u32,
    vertex_count: u32,
    index_offset: u32,
    index_bits: u32,
    // What to subtract from each vertex, for a mesh that is stored about a pivot.
    pivot: vec3f,
}

@group(0) @binding(0) var<uniform> step: Step;
@group(0) @binding(1) var<storage, read_write> nodes: array<vec4u>;
@group(0) @binding(2) var<storage, read_write> data: array<vec4u>;
// The binary tree, two quads a node: the leaves, and then the inner nodes.
@group(0) @binding(3) var<storage, read_write> binary: array<vec4u>;
@group(0) @binding(4) var<storage, read_write> words: array<atomic<u32>>;
@group(0) @binding(5) var<storage> input: array<vec4u>;
@group(0) @binding(6) var<storage> vertices: array<u32>;
@group(0) @binding(7) var<storage> indices: array<u32>;

const LANES = 256u;
const NONE = 0xffffffffu;
const LEAF = 0x80000000u;
const PLACEMENT = 0x40000000u;
const NODE_QUADS = 7u;

// The places in `words`. From `LISTS` come four lists of `step.size`, then the sort's counts.
const BOUNDS = 0u;
const LEVEL_SIZES = 8u;
const DIGIT_TOTALS = 128u;
const LISTS = 384u;

fn job(index: u32) -> Job {
    let at = step.job + 4u * index;
    let a = input[at];
    let b = input[at + 1u];
    let c = input[at + 2u];
    let d = input[at + 3u];
    return Job(a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w, c.x, c.y, c.z, c.w, d.x, bitcast<vec3f>(d.yzw));
}

// A coordinate must be below this, 2^100. Then no sum or difference overflows.
const LIMIT = 1.2676506e30f;
// The unit roundoff, 2^-24.
const ROUNDOFF = 1.0f / 16777216.0f;

struct Box {
    least: vec3f,
    greatest: vec3f,
}

const EMPTY = Box(vec3f(LIMIT), vec3f(-LIMIT));

fn is_empty(box: Box) -> bool {
    return box.least.x > box.greatest.x;
}

fn join(a: Box, b: Box) -> Box {
    return Box(min(a.least, b.least), max(a.greatest, b.greatest));
}

// Half the area, as bits, which always compare.
fn area(box: Box) -> u32 {
    let size = clamp(box.greatest - box.least, vec3f(), vec3f(4.6e18f));
    return bitcast<u32>(dot(size, size.yzx)) & 0x7fffffffu;
}

// A pair's box, with the margin that the triangle test needs. A single point has none.
fn pair_box(entry: u32) -> Box {
    let at = step.pairs + 3u * entry;
    let corners = transpose(mat3x4f(bitcast<vec4f>(data[at]), bitcast<vec4f>(data[at + 1u]), bitcast<vec4f>(data[at + 2u])));
    let least = min(min(corners[0], corners[1]), min(corners[2], corners[3]));
    let greatest = max(max(corners[0], corners[1]), max(corners[2], corners[3]));
    if all(least == greatest) {
        return EMPTY;
    }
    let size = greatest - least;
    let margin = (max(size.x, max(size.y, size.z)) + max(-least, greatest)) * (8.0 * ROUNDOFF);
    return Box(least - margin, greatest + margin);
}

// The boxes of a wide node's children.
fn load_boxes(node: u32) -> array<Box, 4> {
    let least = planes(node * NODE_QUADS);
    let greatest = planes(node * NODE_QUADS + 1u);
    var boxes = array(EMPTY, EMPTY, EMPTY, EMPTY);
    for (var slot = 0u; slot < 4u; slot++) {
        if least[slot].x <= greatest[slot].x {
            boxes[slot] = Box(least[slot], greatest[slot]);
        }
    }
    return boxes;
}

fn planes(at: u32) -> mat4x3f {
    return transpose(mat3x4f(bitcast<vec4f>(nodes[at]), bitcast<vec4f>(nodes[at + 2u]), bitcast<vec4f>(nodes[at + 4u])));
}

fn store_boxes(node: u32, given: array<Box, 4>) {
    let boxes = array(storable(given[0]), storable(given[1]), storable(given[2]), storable(given[3]));
    let least = transpose(mat4x3f(boxes[0].least, boxes[1].least, boxes[2].least, boxes[3].least));
    let greatest = transpose(mat4x3f(boxes[0].greatest, boxes[1].greatest, boxes[2].greatest, boxes[3].greatest));
    for (var axis = 0u; axis < 3u; axis++) {
        nodes[node * NODE_QUADS + 2u * axis] = bitcast<vec4u>(least[axis]);
        nodes[node * NODE_QUADS + 2u * axis + 1u] = bitcast<vec4u>(greatest[axis]);
    }
}

// An empty box becomes that of `WideNode::EMPTY`, whose distances do not overflow.
fn storable(box: Box) -> Box {
    return Box(select(box.least, vec3f(7e13), is_empty(box)), select(box.greatest, vec3f(-7e13), is_empty(box)));
}

// `values` with one lane replaced. Direct3D's FXC compiler refuses a store to a vector by a run-time index.
fn with_lane(values: vec4u, lane: u32, value: u32) -> vec4u {
    return select(values, vec4u(value), vec4u(lane) == vec4u(0, 1, 2, 3));
}

// A leaf has height 0, and its word on the left: `NONE` if it is to be left out.
struct Binary {
    box: Box,
    left: u32,
    right: u32,
    height: u32,
}

fn load_binary(index: u32) -> Binary {
    let low = binary[2u * index];
    let high = binary[2u * index + 1u];
    return Binary(Box(bitcast<vec3f>(low.xyz), bitcast<vec3f>(high.xyz)), low.w, high.w & 0x3ffffffu, high.w >> 26u);
}

fn store_binary(index: u32, node: Binary) {
    binary[2u * index] = vec4u(bitcast<vec3u>(node.box.least), node.left);
    binary[2u * index + 1u] = vec4u(bitcast<vec3u>(node.box.greatest), node.right | (node.height << 26u));
}

// Copies `step.count` quads from `input` to `data`.
@compute @workgroup_size(LANES)
fn copy(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    for (var at = id.x; at < step.count; at += groups.x * LANES) {
        data[step.destination + at] = input[step.job + at];
    }
}
