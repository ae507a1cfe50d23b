// The box and triangle tests, which every kernel shares.
// `docs/architecture.md` shows why together they lose no hit.

// Where the ray enters a box, and where it leaves, given the planes that face the
// ray and those that face away. It misses the box if the first is the greater.
fn bxw_box_span(near: vec3f, far: vec3f) -> vec2f {
    // As integers, which GPUs compare three at a time. That misorders only negative
    // numbers: as entries they lose to `t_min`, and any one of them as the exit is a miss.
    let frame = bxw_walk.frame;
    let entries = bitcast<vec3i>(fma(near, frame.inverse, frame.entry_shift));
    let exits = bitcast<vec3i>(fma(far, frame.inverse, frame.exit_shift));
    let entry = max(max(max(entries.x, entries.y), entries.z), bitcast<i32>(bxw_walk.t_min));
    let exit = min(min(min(exits.x, exits.y), exits.z), bitcast<i32>(bxw_walk.found.t));
    return vec2f(bitcast<f32>(entry), bitcast<f32>(exit) * (1.0 + 0x1p-19f));
}

// Tests a triangle, by the method of Woop, Benthin and Wald (2013). Each
// column holds the three corners' coordinates on one of the frame's axes.
fn bxw_test_triangle(triangle: mat3x3f, item: u32) {
    bxw_count(0u, 1u, 0u);
    let frame = bxw_walk.frame;
    // Shear the corners so that the ray is the z axis.
    let corners = triangle - mat3x3f(frame.origin.xxx, frame.origin.yyy, frame.origin.zzz);
    let x = fma(vec3f(-frame.slope.x), corners[2], corners[0]);
    let y = fma(vec3f(-frame.slope.y), corners[2], corners[1]);
    if bxw_is_inside(x.yzx * y.zxy, y.yzx * x.zxy) {
        bxw_cross(x, y, corners, item);
    }
}

// Whether the ray is on one side of all three edges, each of which has the sign of
// `left - right`. Compare the products: a driver may fuse `a * b - c * d`, and then
// two triangles disagree about the side of their shared edge.
fn bxw_is_inside(left: vec3f, right: vec3f) -> bool {
    return all(left >= right) != all(left <= right);
}

// Offers the hit on a triangle that the ray is inside of, given its sheared corners.
fn bxw_cross(x: vec3f, y: vec3f, corners: mat3x3f, item: u32) {
    let frame = bxw_walk.frame;
    let z = corners[2];
    let left = x.yzx * y.zxy;
    let right = y.yzx * x.zxy;
    // Seen edge-on, a triangle's products can tie though the ray passes beside it.
    if any(left == right) && max(max(bxw_least(x), bxw_least(y)), max(bxw_least(-x), bxw_least(-y))) > 0.0 {
        return;
    }

    var crossing = bxw_interpolate(abs(left - right), z);
    let blur = bxw_blur(left, right, z);
    let nearest = (crossing.z - blur * sign(frame.step)) / frame.step;
    let farthest = (crossing.z + blur * sign(frame.step)) / frame.step;
    if blur > abs(crossing.z) * 0x1p-16f && farthest >= bxw_walk.t_min && nearest <= bxw_walk.found.t {
        crossing = bxw_cross_finely(x, y, corners);
    }
    let t = bxw_divide(crossing.z, frame.step);
    if t >= bxw_walk.t_min && t <= bxw_walk.found.t {
        let front = all(left >= right) == (frame.step < 0.0);
        bxw_offer(BxwFound(abs(t), crossing.xy, item, bxw_walk.placement), select(BXW_CULL_BACK, BXW_CULL_FRONT, front));
    }
}

// Hands a custom primitive to the user's function, in the user's units.
fn bxw_test_custom(item: u32) {
    bxw_count(0u, 1u, 0u);
    let unit = bxw_walk.unit;
    let local = bxw_to_mesh(bxw_walk.placement);
    let t_max = min(local.t_max, BXW_FAR / max(unit, 1.0)) * unit;
    let ray = BxwRay(local.origin, local.t_min * unit, local.direction / unit, t_max);
    let named = bxw_name(BxwFound(0.0, vec2f(), item, bxw_walk.placement)).hit;
    let tuv = bxw_intersect(ray, named.instance, named.triangle);
    if tuv.x >= ray.t_min && tuv.x <= ray.t_max && tuv.x < BXW_FAR {
        bxw_offer(BxwFound(abs(tuv.x / unit), tuv.yz, item, bxw_walk.placement), 0u);
    }
}

// Keeps a hit, unless it is culled or filtered out. `side` is the flag that culls it.
fn bxw_offer(found: BxwFound, side: u32) {
    const CULL = BXW_CULL_BACK | BXW_CULL_FRONT;
    if BXW_FILTER || (bxw_walk.flags & CULL) != 0u {
        let named = bxw_name(found);
        let mirrored = (named.flags & BXW_MIRRORED) != 0u && side != 0u;
        if (bxw_walk.flags & select(side, side ^ CULL, mirrored)) != 0u {
            return;
        }
        if BXW_FILTER && (named.flags & BXW_OPAQUE) == 0u && !bxw_filter(named.hit) {
            return;
        }
    }
    bxw_walk.found = found;
}

// Whether the ray has its answer before the tree is exhausted.
fn bxw_is_done() -> bool {
    return (bxw_walk.flags & BXW_ANY_HIT) != 0u && bxw_walk.found.item != BXW_NONE;
}
