// Ray set-up, and the state of a traversal. The CPU does the same sums in `bvh-query`.

// A ray in one space, the world's or a mesh's, with all that the box and triangle tests precompute.
struct BxwFrame {
    // For the slab test: a plane at `p` is crossed at `p * inverse + shift`. The two shifts err
    // towards an early entry and a late exit.
    inverse: vec3f,
    entry_shift: vec3f,
    exit_shift: vec3f,
    // For the triangle test: the axes, permuted so that the ray's dominant axis is z.
    axes: vec3u,
    // In those axes: the origin, the direction's x and y over its z, and that z.
    origin: vec3f,
    slope: vec2f,
    direction_z: f32,
    // A bound on how far the ray may be from its place in the sheared space, before any error that grows with distance.
    thickness: f32,
}

// A hit during traversal, before its instance and triangle numbers are looked up.
struct BxwCandidate {
    t: f32,
    uv: vec2f,
    // The primitive, as the layout names it: its number in the mesh, or the wide layout's item.
    item: u32,
    placement: u32,
}

// The state of one ray. Its direction is scaled by a power of two to a length
// near 1, and its distances by the inverse, so that no length overflows a test.
struct BxwTraversal {
    origin: vec3f,
    direction: vec3f,
    // Converts a scaled distance back to the caller's `t`.
    t_scale: f32,
    t_min: f32,
    // It shrinks to each hit, or to just past a near miss.
    t_max: f32,
    flags: u32,
    mask: u32,
    frame: BxwFrame,
    // The placement that the ray is in, or BXW_NONE in the TLAS.
    placement: u32,
    mesh: BxwMesh,
    // The best hit so far.
    best: BxwCandidate,
}

// What an invocation's rays have cost so far, if BXW_COUNT is set.
struct BxwCounters {
    boxes: u32,
    primitives: u32,
    // The rounds of the traversal loop.
    steps: u32,
}

var<private> bxw_state: BxwTraversal;
var<private> bxw_lane: u32;
var<private> bxw_counters: BxwCounters;

const BXW_SIGN = 0x80000000u;
const BXW_INFINITY = 0x7f800000u;

// Starts a ray, unless it can hit nothing. WGSL leaves infinities and NaN
// undefined, so the words are judged by their bits before they become floats.
fn bxw_begin_ray(start: vec4u, heading: vec4u, flags: u32, mask: u32) -> bool {
    let start_size = start & vec4u(~BXW_SIGN);
    let heading_size = heading & vec4u(~BXW_SIGN);
    let sizes = max(start_size, heading_size);
    let exponent = max(heading_size.x, max(heading_size.y, heading_size.z)) >> 23u;
    let t_min = select(start.w, 0u, start.w >= BXW_SIGN);
    let t_max = min(heading_size.w, BXW_INFINITY - 1u);
    let finite = all(sizes < vec4u(vec3u(BXW_INFINITY), BXW_INFINITY + 1u));
    if !finite || exponent == 0u || heading.w > BXW_SIGN || t_min > t_max || mask == 0u {
        return false;
    }

    let power = min(i32(exponent) - 127, 126);
    bxw_state.t_scale = bitcast<f32>(u32(127 - power) << 23u);
    bxw_state.origin = bxw_fence(bitcast<vec3f>(start.xyz));
    bxw_state.direction = bxw_fence(bitcast<vec3f>(heading.xyz) * bxw_state.t_scale);
    bxw_state.t_min = bxw_scale_distance(t_min, power);
    bxw_state.t_max = bxw_scale_distance(t_max, power);
    bxw_state.flags = flags;
    bxw_state.mask = mask;
    bxw_state.best = BxwCandidate(0.0, vec2f(), BXW_NONE, 0u);
    if BXW_INSTANCED {
        bxw_leave_blas();
    } else {
        bxw_state.frame = bxw_frame(bxw_state.origin, bxw_state.direction, vec3f());
        bxw_state.placement = 0u;
        bxw_state.mesh = bxw_mesh(bxw_placement(0u).mesh);
    }
    return true;
}

// A distance, given as bits, times two to the `power`. It is clamped to 0 and short of overflow.
fn bxw_scale_distance(bits: u32, power: i32) -> f32 {
    let exponent = i32(bits >> 23u) + power;
    let scaled = (u32(min(exponent, 250)) << 23u) | (bits & 0x7fffffu);
    return bitcast<f32>(select(scaled, 0u, bits < 0x800000u || exponent <= 0));
}

// 2^-80 and 2^-120.
const BXW_MIN_DIRECTION = 8.271806e-25f;
const BXW_MIN_RELATIVE_DIRECTION = 7.523164e-37f;

// `slack` bounds the error of the ray's position, on each axis.
fn bxw_frame(origin: vec3f, direction: vec3f, slack: vec3f) -> BxwFrame {
    var frame: BxwFrame;
    let size = abs(direction);
    // A zero component is replaced by a tiny one, which keeps both the inverse and the shift finite.
    let smallest = max(vec3f(BXW_MIN_DIRECTION), (abs(origin) + slack) * BXW_MIN_RELATIVE_DIRECTION);
    frame.inverse = select(vec3f(1.0), vec3f(-1.0), direction < vec3f()) / max(size, smallest);
    let shift = -origin * frame.inverse;
    frame.entry_shift = shift;
    frame.exit_shift = shift;
    // In a flat scene the boxes' margins make up for the shift's rounding, which saves three registers.
    if BXW_INSTANCED {
        let room = (slack + 8.0 * BXW_ROUNDOFF * abs(origin)) * abs(frame.inverse);
        frame.entry_shift -= room;
        frame.exit_shift += room;
    }
    frame.thickness = 2.0 * bxw_max3(slack + bxw_scene.vertex_rounding * abs(origin));

    let along_x = size.x >= max(size.y, size.z);
    let along_y = size.y >= size.z;
    frame.axes = select(select(vec3u(0, 1, 2), vec3u(2, 0, 1), along_y), vec3u(1, 2, 0), along_x);
    frame.origin = bxw_permute(origin, frame.axes.z);
    let permuted = bxw_permute(direction, frame.axes.z);
    frame.slope = bxw_fence(permuted / permuted.z).xy;
    frame.direction_z = permuted.z;
    return frame;
}

// Permutes a vector's components cyclically, so that axis `last` becomes z.
fn bxw_permute(vector: vec3f, last: u32) -> vec3f {
    return select(select(vector, vector.zxy, last == 1u), vector.yzx, last == 0u);
}

fn bxw_count(boxes: u32, primitives: u32, steps: u32) {
    if BXW_COUNT {
        bxw_counters.boxes += boxes;
        bxw_counters.primitives += primitives;
        bxw_counters.steps += steps;
    }
}
