// The bindings and helpers of the passes that refit and build trees. `bvh_format::gpu::dynamic` plans
// their order. WGSL promises nothing between workgroups, so none ever waits for another.

@group(0) @binding(0) var<uniform> step: Step;
// The scene's two buffers.
@group(0) @binding(1) var<storage, read_write> nodes: array<vec4u>;
@group(0) @binding(2) var<storage, read_write> data: array<vec4u>;
// The binary tree, two vec4s a node: the leaves, and then the inner nodes.
@group(0) @binding(3) var<storage, read_write> binary: array<vec4u>;
@group(0) @binding(4) var<storage, read_write> scratch: array<atomic<u32>>;
// The plan's bytes: jobs, and what is to be copied.
@group(0) @binding(5) var<storage> input: array<vec4u>;
@group(0) @binding(6) var<storage> vertices: array<u32>;
@group(0) @binding(7) var<storage> indices: array<u32>;

// No node, link or leaf.
const NONE = BXW_NO_CHILD;
const SIGN = 0x80000000u;

// Where things start in `scratch`: the centroids' box, the size of each level of the wide tree, and the
// total of each digit. From `LISTS` come four lists of `step.leaf_count`, then the sort's counts.
const BOUNDS = 0u;
const LEVEL_SIZES = 8u;
const DIGIT_TOTALS = LISTS - (1u << DIGIT_BITS);

fn job(index: u32) -> Job {
    let at = step.job + JOB_VEC4S * index;
    let a = input[at];
    let b = input[at + 1u];
    let c = input[at + 2u];
    let d = input[at + 3u];
    return Job(a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w, c.x, c.y, c.z, c.w, bitcast<vec3f>(d.xyz), d.w);
}

// A coordinate must be below this, 2^100. Then no sum or difference overflows.
const LIMIT = 1.2676506e30f;
// The unit roundoff, 2^-24.
const ROUNDOFF = 1.0f / 16777216.0f;

struct Box {
    lower: vec3f,
    upper: vec3f,
}

const EMPTY = Box(vec3f(LIMIT), vec3f(-LIMIT));

fn is_empty(box: Box) -> bool {
    return box.lower.x > box.upper.x;
}

fn merge_boxes(a: Box, b: Box) -> Box {
    return Box(min(a.lower, b.lower), max(a.upper, b.upper));
}

// Half a box's surface area, as bits. Those compare as the floats do, even if the product overflows.
fn area(box: Box) -> u32 {
    let size = clamp(box.upper - box.lower, vec3f(), vec3f(4.6e18f));
    return bitcast<u32>(dot(size, size.yzx)) & 0x7fffffffu;
}

// A triangle pair's box, with the margin that the triangle test needs. It is empty if the pair is one point.
fn pair_box(entry: u32) -> Box {
    let at = step.pairs + BXW_PAIR_VEC4S * entry;
    let corners = transpose(mat3x4f(bitcast<vec4f>(data[at]), bitcast<vec4f>(data[at + 1u]), bitcast<vec4f>(data[at + 2u])));
    let lower = min(min(corners[0], corners[1]), min(corners[2], corners[3]));
    let upper = max(max(corners[0], corners[1]), max(corners[2], corners[3]));
    if all(lower == upper) {
        return EMPTY;
    }
    let size = upper - lower;
    let margin = (max(size.x, max(size.y, size.z)) + max(-lower, upper)) * BXW_BOX_MARGIN;
    return Box(lower - margin, upper + margin);
}

// The boxes of a wide node's children.
fn load_boxes(node: u32) -> array<Box, 4> {
    let lower = planes(node * BXW_WIDE_NODE_VEC4S);
    let upper = planes(node * BXW_WIDE_NODE_VEC4S + 1u);
    var boxes = array(EMPTY, EMPTY, EMPTY, EMPTY);
    for (var slot = 0u; slot < 4u; slot++) {
        if lower[slot].x <= upper[slot].x {
            boxes[slot] = Box(lower[slot], upper[slot]);
        }
    }
    return boxes;
}

fn planes(at: u32) -> mat4x3f {
    return transpose(mat3x4f(bitcast<vec4f>(nodes[at]), bitcast<vec4f>(nodes[at + 2u]), bitcast<vec4f>(nodes[at + 4u])));
}

fn store_boxes(node: u32, given: array<Box, 4>) {
    let boxes = array(to_stored_box(given[0]), to_stored_box(given[1]), to_stored_box(given[2]), to_stored_box(given[3]));
    let lower = transpose(mat4x3f(boxes[0].lower, boxes[1].lower, boxes[2].lower, boxes[3].lower));
    let upper = transpose(mat4x3f(boxes[0].upper, boxes[1].upper, boxes[2].upper, boxes[3].upper));
    for (var axis = 0u; axis < 3u; axis++) {
        nodes[node * BXW_WIDE_NODE_VEC4S + 2u * axis] = bitcast<vec4u>(lower[axis]);
        nodes[node * BXW_WIDE_NODE_VEC4S + 2u * axis + 1u] = bitcast<vec4u>(upper[axis]);
    }
}

// An empty box becomes that of `WideNode::EMPTY`, whose distances do not overflow.
fn to_stored_box(box: Box) -> Box {
    return Box(select(box.lower, vec3f(BXW_EMPTY_PLANE), is_empty(box)), select(box.upper, vec3f(-BXW_EMPTY_PLANE), is_empty(box)));
}

// `values` with one lane replaced. Direct3D's FXC compiler refuses a store to a vector by a run-time index.
fn with_lane(values: vec4u, lane: u32, value: u32) -> vec4u {
    return select(values, vec4u(value), vec4u(lane) == vec4u(0, 1, 2, 3));
}

// A node of the binary tree that PLOC builds. A leaf has height 0, and `left` holds its link for the
// wide tree, or `NONE` if it is to be left out.
struct BinaryNode {
    box: Box,
    left: u32,
    right: u32,
    height: u32,
}

fn load_binary(index: u32) -> BinaryNode {
    let low = binary[BINARY_NODE_VEC4S * index];
    let high = binary[BINARY_NODE_VEC4S * index + 1u];
    return BinaryNode(Box(bitcast<vec3f>(low.xyz), bitcast<vec3f>(high.xyz)), low.w, high.w & (NONE >> HEIGHT_BITS), high.w >> (32u - HEIGHT_BITS));
}

fn store_binary(index: u32, node: BinaryNode) {
    binary[BINARY_NODE_VEC4S * index] = vec4u(bitcast<vec3u>(node.box.lower), node.left);
    binary[BINARY_NODE_VEC4S * index + 1u] = vec4u(bitcast<vec3u>(node.box.upper), node.right | (node.height << (32u - HEIGHT_BITS)));
}

// Each workgroup copies one run of vec4s from `input` into the scene.
@compute @workgroup_size(LANES)
fn copy_runs(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let run = input[step.job + group.x];
    for (var at = lane; at < run.z; at += LANES) {
        var value = vec4u();
        if (run.w & COPY_ZEROS) == 0u {
            value = input[run.x + at];
        }
        if (run.w & COPY_TO_NODES) != 0u {
            nodes[run.y + at] = value;
        } else {
            data[run.y + at] = value;
        }
    }
}
