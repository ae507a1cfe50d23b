// Where a ray crosses a triangle that it is known to pass through.

// `u`, `v` and the depth, from the corners' weights and depths.
fn bxw_interpolate(weights: vec3f, z: vec3f) -> vec3f {
    let uv = weights.yz / max(weights.x + weights.y + weights.z, 0x1p-126f);
    return vec3f(uv, z.x + dot(uv, z.yz - z.x));
}

// A bound on the error of that depth, when the weights are `left - right`. It
// grows with the triangle's length, times how much of the products cancels.
fn bxw_blur(left: vec3f, right: vec3f, z: vec3f) -> f32 {
    let total = dot(abs(left - right), vec3f(1.0));
    let noise = (dot(abs(left), vec3f(1.0)) + total) * 0x1p-21f;
    return max(abs(z.y - z.x), abs(z.z - z.x)) * (noise / max(max(total, noise), 0x1p-126f));
}

// As `bxw_interpolate`, for a sliver, or a triangle far larger than its distance.
fn bxw_cross_finely(x: vec3f, y: vec3f, corners: mat3x3f) -> vec3f {
    let left = bxw_product(x.yzx, y.zxy);
    let right = bxw_product(y.yzx, x.zxy);
    // A ray that tied may be a hair outside, so a weight may be negative.
    let areas = (left[0] - right[0]) + (left[1] - right[1]);
    let total = areas.x + areas.y + areas.z;
    let weights = select(areas, -areas, total < 0.0);
    let inside = bxw_interpolate(max(weights, vec3f()), corners[2]);
    if abs(total) <= -bxw_least(weights) * 0x1p-12f {
        return inside;
    }
    var depth = bxw_interpolate(weights, corners[2]).z;

    // The shear has still moved the corners by a few bits of their distance. Within
    // that much, trust the triangle's plane, which is exact for a floor or a wall.
    let points = transpose(corners);
    let area = cross(points[1] - points[0], points[2] - points[0]);
    let normal = area / max(-bxw_least(-abs(area)), 0x1p-126f);
    let approach = dot(normal, vec3f(bxw_walk.frame.slope, 1.0));
    let range = vec2f(bxw_least(corners[2]), -bxw_least(-corners[2]));
    if abs(approach) > 0x1p-40f {
        let room = max(-range.x, range.y) * 0x1p-21f;
        depth = clamp(dot(normal, points[0]) / approach, depth - room, depth + room);
    }
    return vec3f(inside.xy, clamp(depth, range.x, range.y));
}

// A product, and what rounding took from it (Dekker, 1971).
fn bxw_product(a: vec3f, b: vec3f) -> mat2x3f {
    let product = bxw_truncate(a * b, 1u);
    let high = mat2x3f(bxw_truncate(a, 12u), bxw_truncate(b, 12u));
    let low = mat2x3f(a, b) - high;
    return mat2x3f(product, high[0] * high[1] - product + high[0] * low[1] + low[0] * high[1] + low[0] * low[1]);
}

// WGSL's division may be a few bits off. One correction makes an exact quotient exact.
fn bxw_divide(dividend: f32, divisor: f32) -> f32 {
    let rough = bxw_truncate(vec3f(dividend / divisor), 12u).x;
    return rough + fma(-rough, divisor, dividend) / divisor;
}

// Clears the low bits. No driver's algebra can see through that, and cancel a correction.
fn bxw_truncate(values: vec3f, bits: u32) -> vec3f {
    return bitcast<vec3f>(bitcast<vec3u>(values) & vec3u(0xffffffffu << bits));
}

fn bxw_least(values: vec3f) -> f32 {
    return min(values.x, min(values.y, values.z));
}
