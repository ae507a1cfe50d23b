// What happens to a hit: the range check, culling, the user's filter, and the numbers that the caller gets.

// A primitive's number in its mesh, its part, and the hit's barycentrics in the mesh's own corner order.
struct BxwPrimitive {
    number: u32,
    part: u32,
    uv: vec2f,
}

// A hit as the caller sees it, with the flags of its placement and part.
struct BxwResolvedHit {
    hit: BxwHit,
    flags: u32,
}

// Reports the result of a triangle test, if it is a hit within the ray's range.
fn bxw_report_triangle(result: BxwTriangleHit, item: u32) {
    let direction_z = bxw_state.frame.direction_z;
    let t = bxw_divide(result.depth, direction_z);
    let limit = abs(t) + result.tie_range;
    let is_best = select(limit, t, bxw_state.best.item == BXW_NONE) <= bxw_state.t_max;
    if result.is_hit & (t >= bxw_state.t_min) & is_best {
        let side = select(BXW_CULL_BACK, BXW_CULL_FRONT, result.is_anticlockwise == (direction_z < 0.0));
        bxw_report_hit(BxwCandidate(abs(t), result.uv, item, bxw_state.placement), side, limit);
    }
}

// Tests a custom primitive with the user's `bxw_intersect`, which gets the ray unscaled.
fn bxw_test_custom(item: u32) {
    bxw_count(0u, 1u, 0u);
    let t_scale = bxw_state.t_scale;
    let local = bxw_to_mesh(bxw_state.placement);
    let t_max = min(local.t_max, BXW_FAR / max(t_scale, 1.0)) * t_scale;
    let ray = BxwRay(local.origin, local.t_min * t_scale, local.direction / t_scale, t_max);
    let resolved = bxw_resolve_hit(BxwCandidate(0.0, vec2f(), item, bxw_state.placement)).hit;
    let tuv = bxw_intersect(ray, resolved.instance, resolved.triangle);
    if tuv.x >= ray.t_min && tuv.x <= ray.t_max && tuv.x < BXW_FAR {
        let t = abs(tuv.x / t_scale);
        bxw_report_hit(BxwCandidate(t, tuv.yz, item, bxw_state.placement), 0u, t);
    }
}

// Keeps a hit, unless it is culled or filtered out. `side` is the flag that culls it.
// The search goes on for hits up to `limit`.
fn bxw_report_hit(candidate: BxwCandidate, side: u32, limit: f32) {
    const CULL = BXW_CULL_BACK | BXW_CULL_FRONT;
    if BXW_FILTER || (bxw_state.flags & CULL) != 0u {
        let resolved = bxw_resolve_hit(candidate);
        let mirrored = (resolved.flags & BXW_MIRRORED) != 0u && side != 0u;
        if (bxw_state.flags & select(side, side ^ CULL, mirrored)) != 0u {
            return;
        }
        if BXW_FILTER && (resolved.flags & BXW_OPAQUE) == 0u && !bxw_filter(resolved.hit) {
            return;
        }
    }
    bxw_state.best = candidate;
    bxw_state.t_max = min(bxw_state.t_max, limit);
}

const BXW_MISS = BxwHit(BXW_FAR, 0.0, 0.0, BXW_NONE, BXW_NONE);

// The answer for a ray that is finished.
fn bxw_best_hit() -> BxwHit {
    if bxw_state.best.item == BXW_NONE {
        return BXW_MISS;
    }
    return bxw_resolve_hit(bxw_state.best).hit;
}

// Looks up the instance and triangle numbers of a hit.
fn bxw_resolve_hit(candidate: BxwCandidate) -> BxwResolvedHit {
    let placement = bxw_placement(select(0u, candidate.placement, BXW_INSTANCED));
    let primitive = bxw_identify(bxw_mesh(placement.mesh), candidate);
    let part = bxw_part(primitive.part);
    let triangle = primitive.number - part.primitives.first;
    let instance = placement.instance + part.instance;
    let hit = BxwHit(candidate.t * bxw_state.t_scale, primitive.uv.x, primitive.uv.y, triangle, instance);
    return BxwResolvedHit(hit, placement.flags | part.flags);
}

// Whether traversal can stop early: an any-hit ray has found a hit.
fn bxw_is_done() -> bool {
    return (bxw_state.flags & BXW_ANY_HIT) != 0u && bxw_state.best.item != BXW_NONE;
}
