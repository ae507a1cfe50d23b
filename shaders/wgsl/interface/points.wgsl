// The closest point of the scene. A user's shader may rely on the first name.

// A hit on the triangle that is closest to `point`, whose `t` is the distance. It is a miss if none is
// within `radius`. It sees the instances whose mask shares a bit with `mask`.
fn bxw_closest_point(point: vec3f, radius: f32, mask: u32) -> BxwHit {
    return bxw_closest_point_bits(bitcast<vec4u>(vec4f(point, radius)), mask);
}

// The same for the words of a point and a radius, which may hold infinities and NaN.
fn bxw_closest_point_bits(sphere: vec4u, mask: u32) -> BxwHit {
    if bxw_is_finite(sphere.xyz) && (sphere.w <= BXW_INFINITY || sphere.w == BXW_SIGN) {
        let radius = bitcast<f32>(min(sphere.w & ~BXW_SIGN, BXW_INFINITY - 1u));
        let best = bxw_find_closest(bitcast<vec3f>(sphere.xyz), radius, mask);
        if best.item != BXW_NONE && best.t <= radius {
            bxw_state.t_scale = 1.0;
            return bxw_resolve_hit(best).hit;
        }
    }
    return BXW_MISS;
}

fn bxw_is_finite(bits: vec3u) -> bool {
    return all((bits & vec3u(~BXW_SIGN)) < vec3u(BXW_INFINITY));
}
