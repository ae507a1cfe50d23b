// The names that a user's shader may rely on, with those in `surface.wgsl` and
// `spawn.wgsl`. Every other name that starts with `bxw_`, `Bxw` or `BXW_` is reserved.

// The points `origin + t * direction` with `t_min <= t <= t_max`.
struct BxwRay {
    origin: vec3f,
    t_min: f32,
    direction: vec3f,
    t_max: f32,
}

// `u` and `v` are barycentric coordinates: the weights of the second and third corner.
// On a miss, `t` is `BXW_FAR` and both numbers are `BXW_NONE`.
struct BxwHit {
    t: f32,
    u: f32,
    v: f32,
    triangle: u32,
    instance: u32,
}

// The `t_max` of a ray without end. WGSL has no infinity.
const BXW_FAR = 3.40282346638528859e38f;
const BXW_NONE = 0xffffffffu;
// The mask that sees every instance.
const BXW_ALL = 0xffffffffu;

// Flags for `bxw_trace`.
const BXW_ANY_HIT = 1u;
const BXW_CULL_BACK = 2u;
const BXW_CULL_FRONT = 4u;

fn bxw_closest_hit(ray: BxwRay) -> BxwHit {
    return bxw_trace(ray, 0u, BXW_ALL);
}

fn bxw_any_hit(ray: BxwRay) -> BxwHit {
    return bxw_trace(ray, BXW_ANY_HIT, BXW_ALL);
}

// Sees the instances whose mask shares a bit with `mask`.
fn bxw_trace(ray: BxwRay, flags: u32, mask: u32) -> BxwHit {
    let start = bitcast<vec4u>(vec4f(ray.origin, ray.t_min));
    let heading = bitcast<vec4u>(vec4f(ray.direction, ray.t_max));
    return bxw_trace_bits(start, heading, flags, mask);
}

// The same for a ray's eight words, which may hold infinities and NaN. `start` is the origin
// and `t_min`, and `heading` is the direction and `t_max`.
fn bxw_trace_bits(start: vec4u, heading: vec4u, flags: u32, mask: u32) -> BxwHit {
    if bxw_begin_ray(start, heading, flags, mask) {
        bxw_traverse();
        return bxw_best_hit();
    }
    return BXW_MISS;
}

fn bxw_is_hit(hit: BxwHit) -> bool {
    return hit.triangle != BXW_NONE;
}

// The boxes and the triangles that this invocation's rays have tested so far.
// Both are 0 unless the shader was made with counters.
fn bxw_tests() -> vec2u {
    return vec2u(bxw_counters.boxes, bxw_counters.primitives);
}

// With the `workgroup` kernel, call this first with `local_invocation_index`.
// The other kernels ignore it.
fn bxw_set_lane(lane: u32) {
    bxw_lane = lane;
}
