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
    if BXW_INSTANCED {
        bxw_leave();
    } else {
        bxw_walk.frame = bxw_frame(bxw_walk.origin, bxw_walk.direction, vec3f());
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
    frame.entry_shift = shift;
    frame.exit_shift = shift;
    // In a flat scene the boxes' margins make up for the shift's rounding, which saves three registers.
    if BXW_INSTANCED {
        let room = (slack + 8.0 * BXW_ROUNDOFF * abs(origin)) * abs(frame.inverse);
        frame.entry_shift -= room;
        frame.exit_shift += room;
    }
    frame.thickness = 2.0 * bxw_most(slack + bxw_scene.vertex_rounding * abs(origin));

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
    bxw_walk.frame = bxw_frame_in(index);
    bxw_walk.placement = index;
    bxw_walk.mesh = bxw_mesh(placement.mesh);
    return true;
}

fn bxw_frame_in(index: u32) -> BxwFrame {
    let local = bxw_to_mesh(index);
    // A cheaper bound than `bxw_ray_error`, taken at the far side of the mesh. A ray that was only moved
    // and scaled has no error but what the box test allows anyway.
    let rows = bxw_to_mesh_rows(index);
    let sizes = vec3f(1.0) * bxw_sizes_of(rows);
    let translation = transpose(rows)[3];
    let radius = bxw_mesh_radius(bxw_placement(index).mesh);
    let far_side = (bxw_most(abs(local.origin)) + radius) / bxw_most(abs(local.direction));
    let distance = bxw_most(abs(bxw_walk.origin - translation)) + 2.0 * far_side;
    let rounding = select(8.0 * BXW_ROUNDOFF * distance, 0.0, all(sizes == vec3f(rows[0].x, rows[1].y, rows[2].z)));
    let slack = sizes * rounding + min(sizes * (2.0 * BXW_ROUNDOFF * bxw_most(abs(translation))), vec3f(bxw_placing_cap(radius)));
    return bxw_frame(local.origin, local.direction, slack);
}

// Takes the ray back to the world.
fn bxw_leave() {
    // The top level has only boxes.
    let frame = bxw_frame(bxw_walk.origin, bxw_walk.direction, vec3f());
    bxw_walk.frame.inverse = frame.inverse;
    bxw_walk.frame.entry_shift = frame.entry_shift;
    bxw_walk.frame.exit_shift = frame.exit_shift;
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
    let cap = bxw_placing_cap(bxw_mesh_radius(bxw_placement(placement).mesh));
    let placing = min(2.0 * BXW_ROUNDOFF * (abs(translation) * sizes), vec3f(cap));
    return mat2x3f(rounding + placing, 8.0 * BXW_ROUNDOFF * (abs(bxw_walk.direction) * sizes));
}

// The most that the rounding of a translation may swell a mesh. A lone one has no neighbour to part from.
fn bxw_placing_cap(radius: f32) -> f32 {
    return select(0.0, radius / 1024.0, bxw_scene.top_node_count > 1u);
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
