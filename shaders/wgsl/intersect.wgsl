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
    let exit = min(min(min(exits.x, exits.y), exits.z), bitcast<i32>(bxw_walk.t_max));
    return vec2f(bitcast<f32>(entry) * (1.0 - 32.0 * BXW_ROUNDOFF), bitcast<f32>(exit));
}

// Tests a triangle. This first look only drops those that the ray is well clear of.
fn bxw_test_triangle(item: u32) {
    bxw_count(0u, 1u, 0u);
    let sheared = bxw_shear(bxw_triangle(item));
    let areas = cross(sheared[0], sheared[1]);
    let size = bxw_total(abs(sheared[0]) + abs(sheared[1]));
    let tolerance = bxw_tolerance(size, bxw_most(abs(sheared[2])));
    if bxw_may_be_inside(areas, tolerance) {
        bxw_offer_crossing(bxw_cross(areas, sheared[2], size, tolerance, item), item);
    }
}

// A bound on the error of the areas between the ray and a triangle's edges, with all that a near miss may add.
// `size` is the sum of the sheared corners' magnitudes, and `reach` their greatest depth.
fn bxw_tolerance(size: f32, reach: f32) -> f32 {
    let relative = select(4.0, 20.0, BXW_INSTANCED) * BXW_ROUNDOFF + 2.0 * bxw_scene.vertex_rounding;
    return fma(size, fma(relative, size + reach, bxw_walk.frame.thickness), 4.0 * BXW_TINY);
}

fn bxw_may_be_inside(areas: vec3f, tolerance: f32) -> bool {
    return min(-bxw_least(areas), bxw_most(areas)) <= tolerance;
}

fn bxw_offer_crossing(crossing: BxwCrossing, item: u32) {
    let step = bxw_walk.frame.step;
    let t = bxw_divide(crossing.depth, step);
    let limit = abs(t) + crossing.grace;
    let is_best = select(limit, t, bxw_walk.found.item == BXW_NONE) <= bxw_walk.t_max;
    if crossing.is_hit & (t >= bxw_walk.t_min) & is_best {
        let side = select(BXW_CULL_BACK, BXW_CULL_FRONT, crossing.is_anticlockwise == (step < 0.0));
        bxw_offer(BxwFound(abs(t), crossing.uv, item, bxw_walk.placement), side, limit);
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
        let t = abs(tuv.x / unit);
        bxw_offer(BxwFound(t, tuv.yz, item, bxw_walk.placement), 0u, t);
    }
}

// Keeps a hit, unless it is culled or filtered out. `side` is the flag that culls it.
// The search goes on for hits up to `limit`.
fn bxw_offer(found: BxwFound, side: u32, limit: f32) {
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
    bxw_walk.t_max = min(bxw_walk.t_max, limit);
}

// Whether the ray has its answer before the tree is exhausted.
fn bxw_is_done() -> bool {
    return (bxw_walk.flags & BXW_ANY_HIT) != 0u && bxw_walk.found.item != BXW_NONE;
}
