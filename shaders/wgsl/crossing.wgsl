// The triangle test, in the sheared space of Woop, Benthin and Wald (2013), with a bound on each error.
// `seams.wgsl` takes the few rays that 32 bits cannot settle. `crossing.rs` in `bvh-query` is the twin.
//
// A triangle here is a matrix whose columns hold its three corners' coordinates on each of the frame's axes.
//
// A GPU gives a kernel as many registers as its rarest branch needs, and runs fewer rays at once for it.
// So each rarer step loads the triangle again, and little is kept from one step to the next.

// Where a ray crosses a triangle, if it does.
struct BxwCrossing {
    is_hit: bool,
    depth: f32,
    uv: vec2f,
    is_anticlockwise: bool,
    // For a near miss: a true hit up to this much later in `t` is the better answer. Otherwise 0.
    grace: f32,
}

// A depth is computed again if the bound on its error passes this share of it.
const BXW_DEPTH_TOLERANCE = 1024.0 * BXW_ROUNDOFF;

// Moves and shears a triangle so that the ray is the z axis.
fn bxw_shear(triangle: mat3x3f) -> mat3x3f {
    let frame = bxw_walk.frame;
    let z = bxw_fence(triangle[2] - frame.origin.z);
    let x = fma(vec3f(-frame.slope.x), z, bxw_fence(triangle[0] - frame.origin.x));
    let y = fma(vec3f(-frame.slope.y), z, bxw_fence(triangle[1] - frame.origin.y));
    return mat3x3f(x, y, z);
}

// Takes twice the signed area between the ray and the edge opposite each corner, the corners' depths,
// and the `size` and the result of `bxw_tolerance`.
fn bxw_cross(areas: vec3f, z: vec3f, size: f32, tolerance: f32, item: u32) -> BxwCrossing {
    let area = bxw_total(areas);
    let per_area = 1.0 / max(abs(area), tolerance);
    let weights = areas * select(per_area, -per_area, area < 0.0);
    let weight_error = tolerance * per_area;
    let rises = z.yz - z.x;
    var crossing = BxwCrossing(true, z.x + dot(weights.yz, rises), weights.yz, area > 0.0, 0.0);

    // Interpolation errs with the triangle's extent along the ray. That matters on a sliver, whose
    // products cancel, and where the ray starts close to a large triangle, as a spawned ray does.
    // There the ray can also tell an edge's place more finely than 32 bits hold it.
    let rise = max(abs(rises.x), abs(rises.y));
    let doubt = rise * fma(size * per_area, size / 512.0, 6.0 * weight_error);
    let is_well_inside = bxw_least(weights) > weight_error;
    let is_clear = (64.0 * abs(crossing.depth) > max(size, 64.0 * doubt)) & (weight_error < 0.125);
    if !((is_clear & (bxw_least(weights) >= 0.0)) | (is_well_inside & (abs(crossing.depth) > doubt))) {
        let t = crossing.depth / bxw_walk.frame.step;
        let t_error = 6.0 * rise * weight_error / abs(bxw_walk.frame.step);
        let is_behind = (t + 2.0 * t_error < 0.0) & (weight_error < 0.125);
        // At an edge between two triangles, one hit is enough.
        let is_no_better = is_clear & (bxw_walk.found.item != BXW_NONE) & (t * (1.0 + 32.0 * BXW_ROUNDOFF) >= bxw_walk.t_max);
        crossing.is_hit = !(is_behind | is_no_better);
        var is_settled = !crossing.is_hit;
        if crossing.is_hit & is_well_inside {
            let plane = bxw_plane_depth(bxw_reload(item));
            let is_exact = (plane.y <= BXW_DEPTH_TOLERANCE * fma(0.125, rise, abs(plane.x))) & (2.0 * plane.y <= abs(plane.x));
            is_settled = is_exact | !bxw_may_be_in_range(plane.x, plane.y);
            crossing.depth = plane.x;
        }
        if !is_settled {
            crossing.is_hit = false;
            bxw_settle(item);
        }
    }
    return crossing;
}

// A triangle's corners again, from an address that no compiler knows to be the one it has loaded.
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
    let direction = vec3f(bxw_walk.frame.slope, 1.0);
    let approach = dot(left - right, direction);
    // Divided first, since a product of three coordinates may overflow.
    let normal = bxw_fence((left - right) / approach);
    let sizes = bxw_fence((abs(left) + abs(right)) / abs(approach));
    let first = bxw_fence(points[0] - bxw_walk.frame.origin);
    let depth = dot(normal, first);
    return vec2f(depth, 8.0 * BXW_ROUNDOFF * dot(sizes, abs(first) + abs(direction * depth)));
}

fn bxw_may_be_in_range(depth: f32, error: f32) -> bool {
    let t = depth / bxw_walk.frame.step;
    let t_error = error / abs(bxw_walk.frame.step) + 8.0 * BXW_ROUNDOFF * abs(t);
    return t + t_error >= bxw_walk.t_min && t - t_error <= bxw_walk.t_max;
}
