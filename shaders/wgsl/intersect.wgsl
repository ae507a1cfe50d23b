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
// argument holds the three corners' coordinates on one of the frame's axes.
fn bxw_test_triangle(xs: vec3f, ys: vec3f, zs: vec3f, item: u32) {
    bxw_count(0u, 1u);
    let frame = bxw_walk.frame;
    // Shear the corners so that the ray is the z axis.
    let z = zs - frame.origin.z;
    let x = fma(vec3f(-frame.slope.x), z, xs - frame.origin.x);
    let y = fma(vec3f(-frame.slope.y), z, ys - frame.origin.y);

    // Compare the products: a driver may fuse `a * b - c * d`, and then two
    // triangles disagree about the side of their shared edge.
    let left = x.yzx * y.zxy;
    let right = y.yzx * x.zxy;
    let anticlockwise = all(left >= right);
    if anticlockwise == all(left <= right) {
        return;
    }

    let weights = abs(left - right);
    let total = weights.x + weights.y + weights.z;
    let uv = weights.yz / max(total, 0x1p-126f);
    let depth = z.x + dot(uv, z.yz - z.x);
    // Division may be a few bits off, and one correction makes an exact quotient
    // exact. Clearing bits stops a driver from simplifying the correction away.
    let rough = bitcast<f32>(bitcast<u32>(depth / frame.step) & 0xfffff000u);
    let t = rough + fma(-rough, frame.step, depth) / frame.step;

    // Seen edge-on, a triangle's products can tie though the ray passes beside it.
    let least = vec2f(min(x.x, min(x.y, x.z)), min(y.x, min(y.y, y.z)));
    let greatest = vec2f(max(x.x, max(x.y, x.z)), max(y.x, max(y.y, y.z)));
    let between = all(least <= vec2f()) && all(greatest >= vec2f());
    if between && t >= bxw_walk.t_min && t <= bxw_walk.found.t {
        let front = anticlockwise == (frame.step < 0.0);
        bxw_offer(BxwFound(t, uv, item, bxw_walk.placement), select(BXW_CULL_BACK, BXW_CULL_FRONT, front));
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
