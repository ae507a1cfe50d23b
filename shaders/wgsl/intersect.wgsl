// The box and triangle tests, which every kernel shares.
// `docs/architecture.md` shows why together they lose no hit.

// The entry distance of a box that is missed. It is above every scaled `t_max`.
const BXW_MISSED = BXW_FAR;

// The distance at which the ray enters a box, given the planes that face the
// ray and those that face away.
fn bxw_box_entry(near: vec3f, far: vec3f) -> f32 {
    let frame = bxw_walk.frame;
    let entries = fma(near, frame.inverse, frame.entry_shift);
    let exits = fma(far, frame.inverse, frame.exit_shift);
    let entry = max(max(entries.x, entries.y), max(entries.z, bxw_walk.t_min));
    let exit = min(min(exits.x, exits.y), min(exits.z, bxw_walk.found.t));
    return select(BXW_MISSED, entry, entry <= exit * (1.0 + 0x1p-19f));
}

// Tests a triangle, by the method of Woop, Benthin and Wald (2013). Each
// column holds the three corners' coordinates on one of the frame's axes.
fn bxw_test_triangle(triangle: mat3x3f, item: u32) {
    bxw_count(0u, 1u);
    let frame = bxw_walk.frame;
    // Shear the corners so that the ray is the z axis.
    let corners = triangle - mat3x3f(frame.origin.xxx, frame.origin.yyy, frame.origin.zzz);
    let z = corners[2];
    let x = fma(vec3f(-frame.slope.x), z, corners[0]);
    let y = fma(vec3f(-frame.slope.y), z, corners[1]);

    // Compare the products: a driver may fuse `a * b - c * d`, and then two
    // triangles disagree about the side of their shared edge.
    let left = x.yzx * y.zxy;
    let right = y.yzx * x.zxy;
    let anticlockwise = all(left >= right);
    if anticlockwise == all(left <= right) {
        return;
    }
    // Seen edge-on, a triangle's products can tie though the ray passes beside it.
    if max(bxw_least(x), bxw_least(y)) > 0.0 || max(bxw_least(-x), bxw_least(-y)) > 0.0 {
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
        let front = anticlockwise == (frame.step < 0.0);
        bxw_offer(BxwFound(t, crossing.xy, item, bxw_walk.placement), select(BXW_CULL_BACK, BXW_CULL_FRONT, front));
    }
}

// Hands a custom primitive to the user's function, in the user's units.
fn bxw_test_custom(item: u32) {
    bxw_count(0u, 1u);
    let unit = bxw_walk.unit;
    let local = bxw_to_mesh(bxw_walk.placement);
    let t_max = min(local.t_max, BXW_FAR / max(unit, 1.0)) * unit;
    let ray = BxwRay(local.origin, local.t_min * unit, local.direction / unit, t_max);
    let named = bxw_name(BxwFound(0.0, vec2f(), item, bxw_walk.placement)).hit;
    let tuv = bxw_intersect(ray, named.instance, named.triangle);
    if tuv.x >= ray.t_min && tuv.x <= ray.t_max && tuv.x < BXW_FAR {
        bxw_offer(BxwFound(tuv.x / unit, tuv.yz, item, bxw_walk.placement), 0u);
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
