// The names that a user's shader may rely on, with those in `types.wgsl`, `surface.wgsl` and
// `spawn.wgsl`. Every other name that starts with `bxw_`, `Bxw` or `BXW_` is reserved.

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
