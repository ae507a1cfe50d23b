// The triangle test, in the sheared space of Woop, Benthin and Wald (2013), with a bound on each error.
// `seams.wgsl` takes the few rays that 32 bits cannot settle. `crossing.rs` in `bvh-query` is the twin.
//
// A triangle here is a matrix whose columns hold its three corners' coordinates on each of the frame's axes.

// A triangle seen along the ray, which is then the z axis. Each vector has a value for each corner.
struct BxwSheared {
    x: vec3f,
    y: vec3f,
    z: vec3f,
    // Twice the signed area between the ray and the edge opposite each corner, and their sum.
    areas: vec3f,
    area: f32,
    // The depth at which the ray meets the triangle's plane.
    depth: f32,
    // The greatest magnitudes in `x` and `y`, and bounds on the error of those and of each area.
    size: vec2f,
    error: vec2f,
    area_error: f32,
}

// Where a ray crosses a triangle, if it does.
struct BxwCrossing {
    is_hit: bool,
    depth: f32,
    uv: vec2f,
    is_anticlockwise: bool,
    // For a near miss: a true hit up to this much deeper is the better answer. Otherwise 0.
    grace: f32,
}

// A depth is computed again if its error may pass this share of it.
const BXW_DEPTH_TOLERANCE = 256.0 * BXW_ROUNDOFF;

fn bxw_cross(triangle: mat3x3f, item: u32) -> BxwCrossing {
    let origin = bxw_walk.frame.origin;
    let corners = mat3x3f(bxw_fence(triangle[0] - origin.x), bxw_fence(triangle[1] - origin.y), bxw_fence(triangle[2] - origin.z));
    let seen = bxw_shear(corners);
    let weights = select(seen.areas, -seen.areas, seen.area < 0.0);
    let area = max(abs(seen.area), seen.area_error);
    let is_inside = bxw_has_area(seen) && bxw_least(weights) >= 0.0;
    let is_on_edge = bxw_least(weights) <= seen.area_error;

    // Interpolation errs with the triangle's extent along the ray. That matters on a sliver, whose
    // products cancel, and where the ray starts close to a large triangle, as a spawned ray does.
    let rise = max(abs(seen.z.y - seen.z.x), abs(seen.z.z - seen.z.x));
    let likely_error = 8.0 * BXW_ROUNDOFF * rise * (seen.size.x * seen.size.y / area + 1.0);
    let worst_error = 6.0 * rise * (seen.area_error / area);
    let distance = abs(seen.depth);
    let is_close = max(seen.size.x, seen.size.y) > 32.0 * distance;
    var is_rough = likely_error > BXW_DEPTH_TOLERANCE * distance || worst_error > distance || (is_on_edge && is_close);

    var depth = seen.depth;
    if is_inside && is_rough {
        if !bxw_may_be_in_range(depth, worst_error) {
            return BxwCrossing();
        }
        let plane = bxw_plane_depth(triangle, transpose(corners)[0]);
        if !bxw_may_be_in_range(plane.x, plane.y) {
            return BxwCrossing();
        }
        depth = plane.x;
        is_rough = is_on_edge || plane.y > BXW_DEPTH_TOLERANCE * abs(depth);
    }
    if is_inside && !is_rough {
        return BxwCrossing(true, depth, weights.yz / area, seen.area > 0.0, 0.0);
    }
    return bxw_cross_carefully(triangle, seen, is_rough, item);
}

// Takes corners that count from the ray's origin.
fn bxw_shear(corners: mat3x3f) -> BxwSheared {
    let slope = bxw_walk.frame.slope;
    var seen: BxwSheared;
    seen.z = corners[2];
    seen.x = fma(vec3f(-slope.x), seen.z, corners[0]);
    seen.y = fma(vec3f(-slope.y), seen.z, corners[1]);
    seen.areas = cross(seen.x, seen.y);
    seen.area = bxw_total(seen.areas);
    seen.size = vec2f(bxw_most(abs(seen.x)), bxw_most(abs(seen.y)));
    seen.error = 6.0 * BXW_ROUNDOFF * (abs(slope) * bxw_most(abs(seen.z)) + seen.size);
    seen.area_error = bxw_area_error(seen);
    let shares = seen.areas.yz / max(abs(seen.area), seen.area_error);
    seen.depth = seen.z.x + dot(select(shares, -shares, seen.area < 0.0), seen.z.yz - seen.z.x);
    return seen;
}

fn bxw_area_error(seen: BxwSheared) -> f32 {
    return 2.0 * dot(seen.error, seen.size.yx) + 4.0 * BXW_TINY;
}

// Whether the triangle, as the ray sees it, has an area that rounding cannot account for.
fn bxw_has_area(seen: BxwSheared) -> bool {
    return abs(seen.area) > 8.0 * seen.area_error;
}

// The depth of the triangle's plane, and a bound on its error, given the first corner as seen from the
// ray's origin. For a floor or a wall along the axes, the error does not grow with the triangle's size.
fn bxw_plane_depth(triangle: mat3x3f, first: vec3f) -> vec2f {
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
    let depth = dot(normal, first);
    return vec2f(depth, 8.0 * BXW_ROUNDOFF * dot(sizes, abs(first) + abs(direction * depth)));
}

fn bxw_may_be_in_range(depth: f32, error: f32) -> bool {
    let t = depth / bxw_walk.frame.step;
    let t_error = error / abs(bxw_walk.frame.step) + 8.0 * BXW_ROUNDOFF * abs(t);
    return t + t_error >= bxw_walk.t_min && t - t_error <= bxw_walk.t_max;
}
