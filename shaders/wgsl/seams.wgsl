// Rays that pass within rounding of a triangle's outline, or start within rounding of its plane.
//
// Double-floats decide them, so no ray is lost at an edge, a T-junction or a triangle without area.
// Placing or merging an object moves it by a rounding error, which may part it from its neighbours.
// So a ray that misses by less than that error is a *near miss*, and counts where it finds no true hit.

// A point on a triangle's outline.
struct BxwOutlinePoint {
    // Its distance from the ray, on whichever of x and y that is greater.
    gap: f32,
    depth: f32,
    uv: vec2f,
}

// Takes the triangle as `bxw_shear` saw it, and whether that depth was too rough.
fn bxw_cross_carefully(triangle: mat3x3f, first_look: BxwSheared, is_rough: bool, item: u32) -> BxwCrossing {
    let frame = bxw_walk.frame;
    var seen = first_look;
    let reach = bxw_most(abs(seen.z));
    let distance = select(reach, min(abs(seen.depth), reach), bxw_has_area(seen));
    // How far the ray and the corners may have moved, on each of the frame's axes.
    var slack = vec3f();
    if BXW_INSTANCED {
        slack = bxw_turn(bxw_ray_error(bxw_walk.placement) * vec2f(1.0, distance / abs(frame.step)), frame.axes.z);
    }
    let merging = 2.0 * BXW_ROUNDOFF * vec3f(bxw_most(abs(triangle[0])), bxw_most(abs(triangle[1])), bxw_most(abs(triangle[2])));
    if !bxw_touches(seen, slack + merging) {
        return BxwCrossing();
    }
    slack += select(vec3f(), merging, bxw_was_transformed(item));
    let outline = bxw_nearest_on_outline(seen);
    let width = dot(seen.error + slack.xy + abs(frame.slope) * slack.z, vec2f(2.0));

    var scale = 1.0;
    if is_rough || !bxw_has_area(seen) || bxw_most(slack) < max(seen.error.x, seen.error.y) {
        scale = bxw_power_of_two_over(max(seen.size.x + seen.error.x, seen.size.y + seen.error.y));
        seen = bxw_shear_precisely(triangle, seen.error, scale);
        if 4.0 * abs(seen.area) <= seen.area_error {
            return BxwCrossing();
        }
        // A tie counts as inside. The very thinnest triangles have no depth to trust but their outline's.
        let weights = select(seen.areas, -seen.areas, seen.area < 0.0);
        if bxw_least(weights) >= -seen.area_error && abs(seen.area) > 2048.0 * seen.area_error {
            let inside = max(weights, vec3f());
            return BxwCrossing(true, seen.depth, inside.yz / bxw_total(inside), seen.area > 0.0, 0.0);
        }
    }

    // A ray that leaves a surface starts within reach of its edges, but has their planes behind it.
    let is_ahead = min(seen.depth / frame.step, outline.depth / frame.step) >= bxw_walk.t_min;
    let is_near = outline.gap <= width && bxw_touches(seen, slack * scale);
    let grace = 8.0 * bxw_most(slack);
    let room = grace + 16.0 * BXW_ROUNDOFF * reach;
    let depth = clamp(seen.depth, outline.depth - room, outline.depth + room);
    return BxwCrossing(is_ahead && is_near, depth, outline.uv, seen.area > 0.0, grace);
}

// Whether the ray is on one side of all three edges, if it may move by `slack` on each axis.
fn bxw_touches(seen: BxwSheared, slack: vec3f) -> bool {
    let slope = bxw_walk.frame.slope;
    let run = seen.x.zxy - seen.x.yzx;
    let rise = seen.y.zxy - seen.y.yzx;
    let rounding = (abs(seen.y.yzx) + abs(seen.y.zxy)) * seen.error.x + (abs(seen.x.yzx) + abs(seen.x.zxy)) * seen.error.y;
    let moving = abs(rise) * slack.x + abs(run) * slack.y + abs(run * slope.y - rise * slope.x) * slack.z;
    let tolerance = rounding + moving + 4.0 * BXW_TINY;
    return all(seen.areas >= -tolerance) | all(seen.areas <= tolerance);
}

// Whether a bake transformed this triangle's corners, and so rounded them.
fn bxw_was_transformed(item: u32) -> bool {
    let placement = bxw_placement(select(0u, bxw_walk.placement, BXW_INSTANCED));
    let part = bxw_identify(bxw_mesh(placement.mesh), BxwFound(0.0, vec2f(), item, 0u)).part;
    let columns = bxw_part_transform(part);
    return any(columns[0] != vec3f(1, 0, 0)) | any(columns[1] != vec3f(0, 1, 0)) | any(columns[2] != vec3f(0, 0, 1)) | any(columns[3] != vec3f());
}

fn bxw_nearest_on_outline(seen: BxwSheared) -> BxwOutlinePoint {
    // Each lane has the edge from one corner to the next.
    let run = seen.x.yzx - seen.x;
    let rise = seen.y.yzx - seen.y;
    let lengths = max(run * run + rise * rise, vec3f(BXW_TINY));
    let along = clamp(-(seen.x * run + seen.y * rise), vec3f(), lengths) / lengths;
    let gaps = max(abs(seen.x + along * run), abs(seen.y + along * rise));

    var gap = gaps.x;
    var uv = vec2f(along.x, 0.0);
    uv = select(uv, vec2f(1.0 - along.y, along.y), gaps.y < gap);
    gap = min(gap, gaps.y);
    uv = select(uv, vec2f(0.0, 1.0 - along.z), gaps.z < gap);
    return BxwOutlinePoint(min(gap, gaps.z), seen.z.x + dot(uv, seen.z.yz - seen.z.x), saturate(uv));
}

// The power of two that brings `size` to between 1 and 2.
fn bxw_power_of_two_over(size: f32) -> f32 {
    return bitcast<f32>((254u - clamp(bitcast<u32>(size) >> 23u, 27u, 253u)) << 23u);
}

// As `bxw_shear`, which made `rough_error`, in double-floats. To keep their products from vanishing,
// `x` and `y` are multiplied by `scale`.
fn bxw_shear_precisely(triangle: mat3x3f, rough_error: vec2f, scale: f32) -> BxwSheared {
    let frame = bxw_walk.frame;
    let across = bxw_exact_sum(triangle[0], -frame.origin.xxx);
    let up = bxw_exact_sum(triangle[1], -frame.origin.yyy);
    let z = bxw_exact_sum(triangle[2], -frame.origin.zzz);
    let x = bxw_shear_axis(across, z, frame.slope.x, scale);
    let y = bxw_shear_axis(up, z, frame.slope.y, scale);
    let areas = bxw_double_cross(x, y);

    var seen = BxwSheared(x.high, y.high, z.high, areas.high, bxw_double_total(areas), 0.0, vec2f(), vec2f(), 0.0);
    seen.size = vec2f(bxw_most(abs(seen.x)), bxw_most(abs(seen.y)));
    seen.error = bxw_fence(vec3f(rough_error * scale, 0.0)).xy * (32.0 * BXW_ROUNDOFF);
    seen.area_error = bxw_area_error(seen);

    let volume = bxw_double_total(bxw_double_product(areas, z));
    let starts_on_plane = 64.0 * abs(volume) <= seen.area_error * bxw_most(abs(seen.z));
    seen.depth = select(volume, 0.0, starts_on_plane) / select(seen.area, 1.0, 4.0 * abs(seen.area) <= seen.area_error);
    // A floor or a wall along the axes may be too large even for double-floats.
    if all(triangle[2] == triangle[2].yzx) {
        seen.depth = seen.z.x;
    } else if all(triangle[0] == triangle[0].yzx) && frame.slope.x != 0.0 {
        seen.depth = across.high.x / frame.slope.x;
    } else if all(triangle[1] == triangle[1].yzx) && frame.slope.y != 0.0 {
        seen.depth = up.high.x / frame.slope.y;
    }
    return seen;
}

fn bxw_shear_axis(values: BxwDoubles, z: BxwDoubles, slope: f32, scale: f32) -> BxwDoubles {
    let sheared = bxw_double_difference(values, bxw_double_product(z, BxwDoubles(vec3f(slope), vec3f())));
    return BxwDoubles(bxw_fence(sheared.high * scale), bxw_fence(sheared.low * scale));
}
