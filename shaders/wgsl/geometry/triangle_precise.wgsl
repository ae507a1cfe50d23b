// The watertight test's fallback, for rays that pass within rounding of a triangle's edge, or start
// within rounding of its plane.
//
// Double-floats decide them, so no ray is lost at an edge, a T-junction or a triangle without area.
// Placing or merging an object moves it by a rounding error, which may part it from its neighbours.
// So a ray that misses by less than that error is a *near miss*, and counts where it finds no true hit.

// The fallback's entry point. It repeats the test in `f32` with tighter, costlier error bounds, which
// decides most of the rays that get here.
// One that seems just outside goes on to double-floats, so that no triangle grows by these bounds.
fn bxw_intersect_uncertain(item: u32) -> BxwTriangleHit {
    let frame = bxw_state.frame;
    let triangle = bxw_reload(item);
    let sheared = bxw_shear(triangle);
    let size = bxw_max_abs(sheared);
    let slack = bxw_slack(triangle, size.z);
    let x = sheared[0];
    let y = sheared[1];
    let x_error = 6.0 * BXW_ROUNDOFF * (abs(frame.slope.x * sheared[2]) + abs(x));
    let y_error = 6.0 * BXW_ROUNDOFF * (abs(frame.slope.y * sheared[2]) + abs(y));
    let rounding = x_error.yzx * abs(y.zxy) + x_error.zxy * abs(y.yzx) + y_error.yzx * abs(x.zxy) + y_error.zxy * abs(x.yzx);
    let tolerance = rounding + bxw_slack_areas(x, y, slack) + 4.0 * BXW_TINY;
    // Past a sharp corner, the edges alone would reach too far.
    let room = vec2f(bxw_max3(x_error), bxw_max3(y_error)) + slack.xy + abs(frame.slope) * slack.z;
    let is_beside = any(vec2f(max(bxw_min3(x), -bxw_max3(x)), max(bxw_min3(y), -bxw_max3(y))) > room);
    let areas = cross(x, y);

    var result = BxwTriangleHit();
    if (all(areas >= -tolerance) | all(areas <= tolerance)) & !is_beside {
        let signed_area = bxw_sum3(areas);
        let area_error = bxw_max3(tolerance);
        let per_area = 1.0 / max(abs(signed_area), area_error);
        let weights = select(areas, -areas, signed_area < 0.0) * per_area;
        let rises = sheared[2].yz - sheared[2].x;
        let depth = clamp(sheared[2].x + dot(weights.yz, rises), bxw_min3(sheared[2]), bxw_max3(sheared[2]));
        // This `tie_range` is never used: it is not 0 only for a ray outside, whose result is replaced
        // below. It stays because NVIDIA's compiler makes the whole kernel 4% slower without it.
        let inside = max(weights, vec3f());
        let tie_range = select(0.0, 8.0 * bxw_max3(slack) / abs(frame.direction_z), bxw_min3(weights) < 0.0);
        result = BxwTriangleHit(true, depth, inside.yz / max(bxw_sum3(inside), 1.0), signed_area > 0.0, tie_range);

        // Close to the ray's origin, `f32` is too coarse to say which side of an edge the ray passes.
        let rise = max(abs(rises.x), abs(rises.y));
        let depth_error = max(rise * ((size.x * size.y / 128.0 + 6.0 * area_error) * per_area), max(rise, max(size.x, size.y)) / 32.0);
        if any(weights < vec3f()) | (depth_error > abs(depth)) | (area_error * per_area > 1.0 / 16.0) {
            result = bxw_intersect_in_doubles(item);
        }
    }
    return result;
}

// The largest absolute coordinate of a triangle's corners, on each axis.
fn bxw_max_abs(triangle: mat3x3f) -> vec3f {
    return vec3f(bxw_max3(abs(triangle[0])), bxw_max3(abs(triangle[1])), bxw_max3(abs(triangle[2])));
}

// A bound on the error in x and y of a sheared triangle of this size.
fn bxw_shear_error(size: vec3f) -> vec2f {
    return 6.0 * BXW_ROUNDOFF * (abs(bxw_state.frame.slope) * size.z + size.xy);
}

// How far placing and merging may have moved a triangle and the ray at this depth, on each of the frame's axes.
fn bxw_slack(triangle: mat3x3f, depth: f32) -> vec3f {
    var slack = bxw_scene.vertex_rounding * bxw_max_abs(triangle);
    if BXW_INSTANCED {
        let error = bxw_ray_error(bxw_state.placement ^ bxw_scene.zero) * vec2f(1.0, abs(depth / bxw_state.frame.direction_z));
        slack += bxw_permute(error, bxw_state.frame.axes.z);
    }
    return slack;
}

// How much that slack may change each edge function.
fn bxw_slack_areas(x: vec3f, y: vec3f, slack: vec3f) -> vec3f {
    let run = x.zxy - x.yzx;
    let rise = y.zxy - y.yzx;
    let slope = bxw_state.frame.slope;
    return abs(rise) * slack.x + abs(run) * slack.y + abs(run * slope.y - rise * slope.x) * slack.z;
}

// A triangle's edge functions and depth, computed in double-floats.
struct BxwPreciseEdges {
    // The edge function opposite each corner, their sum, and a bound on each one's error.
    areas: vec3f,
    area: f32,
    area_error: f32,
    // The depth at which the ray meets the triangle's plane.
    depth: f32,
    // What x and y were multiplied by, to keep those areas from vanishing.
    scale: f32,
}

// The last step: decides in double-floats.
fn bxw_intersect_in_doubles(item: u32) -> BxwTriangleHit {
    let edges = bxw_precise_edges(item);
    var result = bxw_intersect_inside(edges);
    if !result.is_hit && 4.0 * abs(edges.area) > edges.area_error {
        result = bxw_near_miss(item, edges);
    }
    return result;
}

// A hit, if the ray is inside all three edges.
fn bxw_intersect_inside(edges: BxwPreciseEdges) -> BxwTriangleHit {
    var result = BxwTriangleHit(false, edges.depth, vec2f(), edges.area > 0.0, 0.0);
    // A ray on an edge is inside both triangles. On the very thinnest ones the interpolated depth is
    // unreliable, so those take the depth of their outline, as a near miss does.
    let weights = select(edges.areas, -edges.areas, edges.area < 0.0);
    if bxw_min3(weights) >= -edges.area_error && abs(edges.area) > 2048.0 * edges.area_error {
        let inside = max(weights, vec3f());
        result.is_hit = true;
        result.uv = inside.yz / bxw_sum3(inside);
    }
    return result;
}

// A hit on the outline, if the ray misses the triangle by no more than the slack.
fn bxw_near_miss(item: u32, edges: BxwPreciseEdges) -> BxwTriangleHit {
    let frame = bxw_state.frame;
    let triangle = bxw_triangle(bxw_load_after(edges.depth, item));
    let slack = bxw_slack(triangle, min(abs(edges.depth), bxw_max3(abs(triangle[2] - frame.origin.z))));
    let sideways = slack.xy + abs(frame.slope) * slack.z;
    let tie_range = 8.0 * bxw_max3(slack);

    // The ray must be on one side of all three edges, once it has moved by the slack.
    let sheared = bxw_shear(bxw_triangle(bxw_load_after(tie_range, item)));
    let size = bxw_max_abs(sheared);
    let error = bxw_shear_error(size);
    let moving = bxw_slack_areas(sheared[0] * edges.scale, sheared[1] * edges.scale, slack) + 2.0 * dot(error * edges.scale, sideways.yx);
    let tolerance = edges.area_error + moving * edges.scale;
    let touches = all(edges.areas >= -tolerance) | all(edges.areas <= tolerance);
    let width = select(-1.0, dot(error + sideways, vec2f(2.0)), touches);
    let room = tie_range + 16.0 * BXW_ROUNDOFF * size.z;

    let outline = bxw_nearest_on_outline(bxw_shear(bxw_triangle(bxw_load_after(width, item))));
    var result = bxw_hit_on_outline(edges, outline, room);
    result.is_hit = result.is_hit && outline.gap <= width;
    result.tie_range = tie_range / abs(frame.direction_z);
    return result;
}

// A hit at a point of the outline, whose depth is the plane's if that is within `room` of it.
fn bxw_hit_on_outline(edges: BxwPreciseEdges, outline: BxwOutlinePoint, room: f32) -> BxwTriangleHit {
    let direction_z = bxw_state.frame.direction_z;
    // A ray that leaves a surface starts within reach of its edges, but has their planes behind it.
    let is_ahead = min(edges.depth / direction_z, outline.depth / direction_z) >= bxw_state.t_min;
    let depth = clamp(edges.depth, outline.depth - room, outline.depth + room);
    return BxwTriangleHit(is_ahead, depth, outline.uv, edges.area > 0.0, 0.0);
}

// A point on a triangle's outline.
struct BxwOutlinePoint {
    // Its distance from the ray, on whichever of x and y that is greater.
    gap: f32,
    depth: f32,
    uv: vec2f,
}

fn bxw_nearest_on_outline(sheared: mat3x3f) -> BxwOutlinePoint {
    let x = sheared[0];
    let y = sheared[1];
    // Each component has the edge from one corner to the next.
    let run = x.yzx - x;
    let rise = y.yzx - y;
    let lengths = max(run * run + rise * rise, vec3f(BXW_TINY));
    let along = clamp(-(x * run + y * rise), vec3f(), lengths) / lengths;
    let gaps = max(abs(x + along * run), abs(y + along * rise));

    var uv = vec2f(along.x, 0.0);
    uv = select(uv, vec2f(1.0 - along.y, along.y), gaps.y < gaps.x);
    uv = select(uv, vec2f(0.0, 1.0 - along.z), gaps.z < min(gaps.x, gaps.y));
    return BxwOutlinePoint(bxw_min3(gaps), sheared[2].x + dot(uv, sheared[2].yz - sheared[2].x), saturate(uv));
}

// Takes a corner at a time, in a loop that the hidden zero keeps from being unrolled, to save registers.
fn bxw_precise_edges(item: u32) -> BxwPreciseEdges {
    let frame = bxw_state.frame;
    let size = bxw_max_abs(bxw_shear(bxw_reload(item + bxw_scene.zero)));
    let rough_error = bxw_shear_error(size);
    // The power of two that brings the triangle to a size near 1.
    let exponent = bitcast<u32>(max(size.x + rough_error.x, size.y + rough_error.y)) >> 23u;
    let scale = bitcast<f32>((254u - clamp(exponent, 27u, 253u)) << 23u);
    let scaled = bxw_fence_four(vec4f(size.xy + rough_error, rough_error) * scale);
    let area_error = 64.0 * BXW_ROUNDOFF * dot(scaled.xy, scaled.wz) + 4.0 * BXW_TINY;

    var areas = vec3f();
    // The sum of the areas, and then that of each times its corner's depth.
    var sums = BxwDoubles();
    var previous = BxwDoubles();
    for (var corner = 0u; corner < 4u + bxw_scene.zero; corner++) {
        let moved = bxw_exact_sum(bxw_corner(item, select(corner, 0u, corner == 3u)), -frame.origin);
        let shift = bxw_double_product(BxwDoubles(moved.high.zzz, moved.low.zzz), BxwDoubles(frame.slope.xyy, vec3f()));
        let sheared = bxw_double_difference(moved, shift);
        let current = BxwDoubles(bxw_fence(sheared.high * scale), bxw_fence(sheared.low * scale));
        let span = bxw_double_cross(previous, current);
        let next_z = bxw_corner(item, (corner + 1u) % 3u).z;
        let opposite = bxw_exact_sum(vec3f(1.0, next_z, 0.0), vec3f(0.0, -frame.origin.zz));
        sums = bxw_double_difference(sums, bxw_double_product(BxwDoubles(-span.high.zzz, -span.low.zzz), opposite));
        areas = vec3f(areas.yz, span.high.z);
        previous = current;
    }

    var edges = BxwPreciseEdges(areas.yzx, sums.high.x, area_error, 0.0, scale);
    let triangle = bxw_triangle(bxw_load_after(sums.high.y, item));
    let offsets = transpose(triangle)[0] - frame.origin;
    let starts_on_plane = 64.0 * abs(sums.high.y) <= edges.area_error * bxw_max3(abs(triangle[2] - frame.origin.z));
    edges.depth = select(sums.high.y, 0.0, starts_on_plane) / select(edges.area, 1.0, 4.0 * abs(edges.area) <= edges.area_error);
    // A floor or a wall along the axes may be too large even for double-floats.
    if all(triangle[2] == triangle[2].yzx) {
        edges.depth = offsets.z;
    } else if all(triangle[0] == triangle[0].yzx) && frame.slope.x != 0.0 {
        edges.depth = offsets.x / frame.slope.x;
    } else if all(triangle[1] == triangle[1].yzx) && frame.slope.y != 0.0 {
        edges.depth = offsets.y / frame.slope.y;
    }
    return edges;
}
