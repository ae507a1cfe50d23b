// Rays, hits and flags. All the scenes in one shader share these names, which `prefix.rs` lists.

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

fn bxw_is_hit(hit: BxwHit) -> bool {
    return hit.triangle != BXW_NONE;
}
