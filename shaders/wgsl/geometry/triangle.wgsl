// The watertight ray-triangle test (Woop, Benthin and Wald, 2013), with a bound on each rounding error.
//
// The triangle is moved and sheared so that the ray is the z axis. Each edge function, here called an
// area, then says which side of an edge the ray is on. A compiler may round two neighbours' edge
// functions differently, so a ray within the error bound of an edge is not decided here, but in
// `triangle_precise.wgsl`. The CPU does the same sums in `bvh-query`.
//
// A triangle here is a matrix whose columns hold its three corners' coordinates on each of the frame's axes.
//
// A GPU gives a kernel as many registers as its rarest branch needs, and runs fewer rays at once for it.
// So each rarer step loads the triangle again, and little is kept from one step to the next.

// The result of a triangle test.
struct BxwTriangleHit {
    is_hit: bool,
    // The hit's z in the sheared space. Over the frame's `direction_z`, it is `t`.
    depth: f32,
    // The barycentric coordinates.
    uv: vec2f,
    is_anticlockwise: bool,
    // For a near miss: a true hit up to this much later in `t` is the better answer. Otherwise 0.
    tie_range: f32,
}

// A depth is computed again if the bound on its error passes this share of it.
const BXW_DEPTH_TOLERANCE = 1024.0 * BXW_ROUNDOFF;

// Moves and shears a triangle so that the ray is the z axis.
fn bxw_shear(triangle: mat3x3f) -> mat3x3f {
    let frame = bxw_state.frame;
    let z = bxw_fence(triangle[2] - frame.origin.z);
    let x = fma(vec3f(-frame.slope.x), z, bxw_fence(triangle[0] - frame.origin.x));
    let y = fma(vec3f(-frame.slope.y), z, bxw_fence(triangle[1] - frame.origin.y));
    return mat3x3f(x, y, z);
}

// Tests a triangle. This first step only rejects rays that are well outside it.
fn bxw_test_triangle(item: u32) {
    bxw_count(0u, 1u, 0u);
    let sheared = bxw_shear(bxw_triangle(item));
    let areas = cross(sheared[0], sheared[1]);
    let size = bxw_sum3(abs(sheared[0]) + abs(sheared[1]));
    let tolerance = bxw_tolerance(size, bxw_max3(abs(sheared[2])));
    if bxw_may_be_inside(areas, tolerance) {
        bxw_report_triangle(bxw_intersect_triangle(areas, sheared[2], size, tolerance, item), item);
    }
}

// A bound on the error of the edge functions, including all that a near miss may add.
// `size` is the sum of the sheared corners' magnitudes, and `depth` their greatest depth.
fn bxw_tolerance(size: f32, depth: f32) -> f32 {
    let relative = select(4.0, 20.0, BXW_INSTANCED) * BXW_ROUNDOFF + 2.0 * bxw_scene.vertex_rounding;
    return fma(size, fma(relative, size + depth, bxw_state.frame.thickness), 4.0 * BXW_TINY);
}

fn bxw_may_be_inside(areas: vec3f, tolerance: f32) -> bool {
    return min(-bxw_min3(areas), bxw_max3(areas)) <= tolerance;
}

// The second step: finds the depth and barycentrics, or hands an uncertain ray to `bxw_resolve_uncertain`.
// `areas` has the edge function opposite each corner, and `z` the corners' depths.
fn bxw_intersect_triangle(areas: vec3f, z: vec3f, size: f32, tolerance: f32, item: u32) -> BxwTriangleHit {
    let area = bxw_sum3(areas);
    let per_area = 1.0 / max(abs(area), tolerance);
    let weights = areas * select(per_area, -per_area, area < 0.0);
    let weight_error = tolerance * per_area;
    let rises = z.yz - z.x;
    var result = BxwTriangleHit(true, z.x + dot(weights.yz, rises), weights.yz, area > 0.0, 0.0);

    // Interpolation errs with the triangle's extent along the ray. That matters on a sliver, whose
    // products cancel, and where the ray starts close to a large triangle, as a spawned ray does.
    // So close to the ray's origin, `f32` is also too coarse to say which side of an edge it passes.
    let rise = max(abs(rises.x), abs(rises.y));
    let depth_error = rise * fma(size * per_area, size / 512.0, 6.0 * weight_error);
    // The depth is trusted if it is over its error, with a safety factor, and over 1/64 of the
    // triangle's size. Weights that err by an eighth or more say nothing.
    let is_well_inside = bxw_min3(weights) > weight_error;
    let is_depth_accurate = (64.0 * abs(result.depth) > max(size, 64.0 * depth_error)) & (weight_error < 0.125);
    if !((is_depth_accurate & (bxw_min3(weights) >= 0.0)) | (is_well_inside & (abs(result.depth) > depth_error))) {
        let t = result.depth / bxw_state.frame.direction_z;
        let t_error = 6.0 * rise * weight_error / abs(bxw_state.frame.direction_z);
        let is_behind = (t + 2.0 * t_error < 0.0) & (weight_error < 0.125);
        // At an edge between two triangles, one hit is enough.
        let is_no_better = is_depth_accurate & (bxw_state.best.item != BXW_NONE) & (t * (1.0 + 32.0 * BXW_ROUNDOFF) >= bxw_state.t_max);
        result.is_hit = !(is_behind | is_no_better);
        var is_decided = !result.is_hit;
        if result.is_hit & is_well_inside {
            let plane = bxw_plane_depth(bxw_reload(item));
            let is_exact = (plane.y <= BXW_DEPTH_TOLERANCE * fma(0.125, rise, abs(plane.x))) & (2.0 * plane.y <= abs(plane.x));
            is_decided = is_exact | !bxw_may_be_in_range(plane.x, plane.y);
            result.depth = plane.x;
        }
        if !is_decided {
            result.is_hit = false;
            bxw_resolve_uncertain(item);
        }
    }
    return result;
}

// Loads a triangle again. The hidden zero stops the compiler from keeping the first load in registers.
fn bxw_reload(item: u32) -> mat3x3f {
    return bxw_triangle(item ^ bxw_scene.zero);
}

// The depth of the triangle's plane, and a bound on its error. For a floor or a wall along the axes,
// the error does not grow with the triangle's size.
fn bxw_plane_depth(triangle: mat3x3f) -> vec2f {
    let points = transpose(triangle);
    let a = points[1] - points[0];
    let b = points[2] - points[0];
    let left = a.yzx * b.zxy;
    let right = a.zxy * b.yzx;
    let direction = vec3f(bxw_state.frame.slope, 1.0);
    let approach = dot(left - right, direction);
    // Divided first, since a product of three coordinates may overflow.
    let normal = bxw_fence((left - right) / approach);
    let sizes = bxw_fence((abs(left) + abs(right)) / abs(approach));
    let first = bxw_fence(points[0] - bxw_state.frame.origin);
    let depth = dot(normal, first);
    return vec2f(depth, 8.0 * BXW_ROUNDOFF * dot(sizes, abs(first) + abs(direction * depth)));
}

fn bxw_may_be_in_range(depth: f32, error: f32) -> bool {
    let t = depth / bxw_state.frame.direction_z;
    let t_error = error / abs(bxw_state.frame.direction_z) + 8.0 * BXW_ROUNDOFF * abs(t);
    return t + t_error >= bxw_state.t_min && t - t_error <= bxw_state.t_max;
}
