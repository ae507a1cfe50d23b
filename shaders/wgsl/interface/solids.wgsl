// Inside tests and signed distances, for a scene that was packed with its solids. A user's shader may
// rely on the first three names.

// As `bxw_closest_point`, but `t` is negative inside a solid, even on a miss.
fn bxw_signed_distance(point: vec3f, radius: f32, mask: u32) -> BxwHit {
    return bxw_signed_distance_bits(bitcast<vec4u>(vec4f(point, radius)), mask);
}

// Whether a point is inside any solid whose mask shares a bit with `mask`.
fn bxw_is_inside(point: vec3f, mask: u32) -> bool {
    let scene = bxw_solid(0u);
    if !bxw_is_finite(bitcast<vec3u>(point)) || any(point < scene.min) || any(point > scene.max) {
        return false;
    }
    // Each try opens nodes from farther away, until the sum is clearly on one side of a half.
    var is_inside = false;
    for (var attempt = 0u; attempt < 3u; attempt++) {
        let winding = bxw_wind(point, mask, BXW_REACH_SCALES[attempt]);
        let excess = abs(winding.open.value) - BXW_INSIDE_THRESHOLD;
        is_inside = winding.is_in_closed || excess > 0.0;
        if winding.is_in_closed || abs(excess) >= bxw_estimate_error(winding.open) {
            break;
        }
    }
    return is_inside;
}

// How many times those solids wrap around a point: 1 inside one, 0 outside, and a fraction near a hole.
fn bxw_winding_number(point: vec3f, mask: u32) -> f32 {
    if !bxw_is_finite(bitcast<vec3u>(point)) {
        return 0.0;
    }
    let winding = bxw_wind(point, mask, BXW_REACH_SCALES.y);
    return f32(winding.closed_sum) + winding.open.value;
}

fn bxw_signed_distance_bits(sphere: vec4u, mask: u32) -> BxwHit {
    let is_inside = bxw_is_finite(sphere.xyz) && bxw_is_inside(bitcast<vec3f>(sphere.xyz), mask);
    var hit = bxw_closest_point_bits(sphere, mask);
    hit.t = select(hit.t, -hit.t, is_inside && hit.t > 0.0);
    return hit;
}
