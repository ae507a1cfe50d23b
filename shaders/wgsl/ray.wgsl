// Ray set-up. `bvh-query` does the same sums in `frame.rs`.

// A ray in one space, the world's or a mesh's, as the box and triangle tests want it.
struct BxwFrame {
    // A plane at `p` is crossed at `p * inverse + shift`. The two shifts err
    // towards an early entry and a late exit.
    inverse: vec3f,
    entry_shift: vec3f,
    exit_shift: vec3f,
    // The axes, turned so that the ray runs mostly along the last.
    axes: vec3u,
    // The origin, the slopes and the step along the ray, in those axes.
    origin: vec3f,
    slope: vec2f,
    step: f32,
    // A bound on how far the ray may be from its place in the sheared space, before any error that grows with distance.
    thickness: f32,
}

// A hit as the traversal keeps it.
struct BxwFound {
    t: f32,
    uv: vec2f,
    // What the layout needs to find the primitive again.
    item: u32,
    placement: u32,
}

// The state of one ray. Its direction is scaled by a power of two to a length
// near 1, and its distances by the inverse, so that no length overflows a test.
struct BxwWalk {
    origin: vec3f,
    direction: vec3f,
    // Multiplies a distance back to the caller's.
    unit: f32,
    t_min: f32,
    // It shrinks to each hit, or to just past a near miss.
    t_max: f32,
    flags: u32,
    mask: u32,
    frame: BxwFrame,
    // The placement that the ray is in, or BXW_NONE at the top level.
    placement: u32,
    mesh: BxwMesh,
    // The best hit so far.
    found: BxwFound,
}

var<private> bxw_walk: BxwWalk;
var<private> bxw_lane: u32;
// The boxes and primitives tested, and the rounds of the loop, if BXW_COUNT is set.
var<private> bxw_work: vec3u;

const BXW_SIGN = 0x80000000u;
const BXW_INFINITY = 0x7f800000u;

// Starts a ray, unless it can hit nothing. WGSL leaves infinities and NaN
// undefined, so the words are judged by their bits before they become floats.
fn bxw_begin(start: vec4u, heading: vec4u, flags: u32, mask: u32) -> bool {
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
    bxw_walk.unit = bitcast<f32>(u32(127 - power) << 23u);
    bxw_walk.origin = bxw_fence(bitcast<vec3f>(start.xyz));
    bxw_walk.direction = bxw_fence(bitcast<vec3f>(heading.xyz) * bxw_walk.unit);
    bxw_walk.t_min = bxw_scale(t_min, power);
    bxw_walk.t_max = bxw_scale(t_max, power);
    bxw_walk.flags = flags;
    bxw_walk.mask = mask;
    bxw_walk.found = BxwFound(0.0, vec2f(), BXW_NONE, 0u);
    bxw_leave();
    if !BXW_INSTANCED {
        bxw_walk.placement = 0u;
        bxw_walk.mesh = bxw_mesh(bxw_placement(0u).mesh);
    }
    return true;
}

// A distance times two to the `power`, stopped at 0 and short of overflow.
fn bxw_scale(bits: u32, power: i32) -> f32 {
    let exponent = i32(bits >> 23u) + power;
    let scaled = (u32(min(exponent, 250)) << 23u) | (bits & 0x7fffffu);
    return bitcast<f32>(select(scaled, 0u, bits < 0x800000u || exponent <= 0));
}

// 2^-80 and 2^-120.
const BXW_LEAST_STEP = 8.271806e-25f;
const BXW_LEAST_RELATIVE_STEP = 7.523164e-37f;

// `slack` is how far the ray may be from its place, on each axis.
fn bxw_frame(origin: vec3f, direction: vec3f, slack: vec3f) -> BxwFrame {
    var frame: BxwFrame;
    let size = abs(direction);
    // The floor keeps both the inverse and the shift finite.
    let least = max(vec3f(BXW_LEAST_STEP), (abs(origin) + slack) * BXW_LEAST_RELATIVE_STEP);
    frame.inverse = select(vec3f(1.0), vec3f(-1.0), direction < vec3f()) / max(size, least);
    let shift = -origin * frame.inverse;
    let room = slack + 8.0 * BXW_ROUNDOFF * abs(origin);
    frame.entry_shift = shift - room * abs(frame.inverse);
    frame.exit_shift = shift + room * abs(frame.inverse);
    frame.thickness = 2.0 * bxw_most(room);

    let along_x = size.x >= max(size.y, size.z);
    let along_y = size.y >= size.z;
    frame.axes = select(select(vec3u(0, 1, 2), vec3u(2, 0, 1), along_y), vec3u(1, 2, 0), along_x);
    frame.origin = bxw_turn(origin, frame.axes.z);
    let turned = bxw_turn(direction, frame.axes.z);
    frame.slope = bxw_fence(turned / turned.z).xy;
    frame.step = turned.z;
    return frame;
}

// A vector in the axes of a frame whose ray runs mostly along axis `last`.
fn bxw_turn(vector: vec3f, last: u32) -> vec3f {
    return select(select(vector, vector.zxy, last == 1u), vector.yzx, last == 0u);
}

// Takes the ray into a placement's mesh, unless its mask hides it.
fn bxw_enter(index: u32) -> bool {
    let placement = bxw_placement(index);
    if (placement.mask & bxw_walk.mask) == 0u {
        return false;
    }
    let local = bxw_to_mesh(index);
    // The box test allows for an error in proportion to each component of the direction. What is
    // left comes from terms that cancelled, and is taken at the far side of the mesh.
    let error = bxw_ray_error(index);
    let drift = max(error[1] - 8.0 * BXW_ROUNDOFF * abs(local.direction), vec3f()) / bxw_most(abs(local.direction));
    let slack = error[0] + drift * (bxw_most(abs(local.origin)) + bxw_mesh_radius(placement.mesh));
    bxw_walk.frame = bxw_frame(local.origin, local.direction, slack);
    bxw_walk.placement = index;
    bxw_walk.mesh = bxw_mesh(placement.mesh);
    return true;
}

// Takes the ray back to the world.
fn bxw_leave() {
    bxw_walk.frame = bxw_frame(bxw_walk.origin, bxw_walk.direction, vec3f());
    bxw_walk.placement = BXW_NONE;
}

// The ray in a placement's mesh, where each `t` names the same point as in the world.
fn bxw_to_mesh(placement: u32) -> BxwRay {
    let rows = bxw_to_mesh_rows(placement);
    let linear = mat3x3f(rows[0].xyz, rows[1].xyz, rows[2].xyz);
    let offset = bxw_fence(bxw_walk.origin - transpose(rows)[3]);
    return BxwRay(bxw_fence(offset * linear), bxw_walk.t_min, bxw_walk.direction * linear, bxw_walk.t_max);
}

// How far `bxw_to_mesh` may misplace the ray, on each of the mesh's axes: at its origin, and then
// for each unit of `t`. `Scaled::error_in` in `bvh-query` explains the terms.
fn bxw_ray_error(placement: u32) -> mat2x3f {
    let rows = bxw_to_mesh_rows(placement);
    let sizes = bxw_sizes_of(rows);
    let translation = transpose(rows)[3];
    let moved = abs(translation) + abs(bxw_to_mesh(placement).origin - bxw_walk.origin);
    let rounding = select(vec3f(), 8.0 * BXW_ROUNDOFF * (abs(bxw_walk.origin - translation) * sizes), moved > vec3f());
    let cap = select(0.0, bxw_mesh_radius(bxw_placement(placement).mesh) / 1024.0, bxw_scene.top_node_count > 1u);
    let placing = min(2.0 * BXW_ROUNDOFF * (abs(translation) * sizes), vec3f(cap));
    return mat2x3f(rounding + placing, 8.0 * BXW_ROUNDOFF * (abs(bxw_walk.direction) * sizes));
}

// The magnitudes of the entries of a placement's inverse.
fn bxw_sizes_of(rows: mat3x4f) -> mat3x3f {
    return mat3x3f(abs(rows[0].xyz), abs(rows[1].xyz), abs(rows[2].xyz));
}

fn bxw_count(boxes: u32, primitives: u32, steps: u32) {
    if BXW_COUNT {
        bxw_work += vec3u(boxes, primitives, steps);
    }
}
