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
    flags: u32,
    mask: u32,
    frame: BxwFrame,
    // The placement that the ray is in, or BXW_NONE at the top level.
    placement: u32,
    mesh: BxwMesh,
    // The best hit so far. Its `t` starts as the ray's `t_max`.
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
    bxw_walk.origin = bitcast<vec3f>(start.xyz);
    bxw_walk.direction = bitcast<vec3f>(heading.xyz) * bxw_walk.unit;
    bxw_walk.t_min = bxw_scale(t_min, power);
    bxw_walk.flags = flags;
    bxw_walk.mask = mask;
    bxw_walk.found = BxwFound(bxw_scale(t_max, power), vec2f(), BXW_NONE, 0u);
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

fn bxw_frame(origin: vec3f, direction: vec3f) -> BxwFrame {
    var frame: BxwFrame;
    let size = abs(direction);
    // The floor keeps both the inverse and the shift finite.
    let least = max(vec3f(0x1p-80f), abs(origin) * 0x1p-120f);
    frame.inverse = select(vec3f(1.0), vec3f(-1.0), direction < vec3f()) / max(size, least);
    let shift = -origin * frame.inverse;
    let rounding = abs(shift) * 0x1.4p-22f;
    frame.entry_shift = shift - rounding;
    frame.exit_shift = shift + rounding;

    let along_x = size.x >= max(size.y, size.z);
    let along_y = size.y >= size.z;
    frame.axes = select(select(vec3u(0, 1, 2), vec3u(2, 0, 1), along_y), vec3u(1, 2, 0), along_x);
    frame.origin = select(select(origin, origin.zxy, along_y), origin.yzx, along_x);
    let turned = select(select(direction, direction.zxy, along_y), direction.yzx, along_x);
    frame.slope = turned.xy / turned.z;
    frame.step = turned.z;
    return frame;
}

// Takes the ray into a placement's mesh, unless its mask hides it.
fn bxw_enter(index: u32) -> bool {
    let placement = bxw_placement(index);
    if (placement.mask & bxw_walk.mask) == 0u {
        return false;
    }
    let local = bxw_to_mesh(index);
    bxw_walk.frame = bxw_frame(local.origin, local.direction);
    bxw_walk.placement = index;
    bxw_walk.mesh = bxw_mesh(placement.mesh);
    return true;
}

// Takes the ray back to the world.
fn bxw_leave() {
    bxw_walk.frame = bxw_frame(bxw_walk.origin, bxw_walk.direction);
    bxw_walk.placement = BXW_NONE;
}

// The ray in a placement's mesh, where each `t` names the same point as in the world.
fn bxw_to_mesh(placement: u32) -> BxwRay {
    let rows = bxw_to_mesh_rows(placement);
    let linear = mat3x3f(rows[0].xyz, rows[1].xyz, rows[2].xyz);
    let offset = bxw_walk.origin - vec3f(rows[0].w, rows[1].w, rows[2].w);
    return BxwRay(offset * linear, bxw_walk.t_min, bxw_walk.direction * linear, bxw_walk.found.t);
}

fn bxw_count(boxes: u32, primitives: u32, steps: u32) {
    if BXW_COUNT {
        bxw_work += vec3u(boxes, primitives, steps);
    }
}
