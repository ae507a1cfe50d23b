// Traces a ray with the driver's ray queries. The driver has a BLAS for each mesh, and a TLAS instance for each
// placement, whose custom data is the placement's index. All else is read from the wide layout.
//
// The driver decides which triangles a ray passes through. Where along the ray that is, and whether the hit counts,
// is decided here as in any kernel: the driver's range is open and its distances are rough, its masks have
// eight bits, and it has one winding for a whole instance.

@group(BXW_GROUP) @binding(BXW_TLAS_BINDING) var bxw_tlas: acceleration_structure;

// The ray flags of `SPV_KHR_ray_query`.
const BXW_DRIVER_OPAQUE = 1u;
const BXW_DRIVER_NO_OPAQUE = 2u;
const BXW_DRIVER_FIRST_HIT = 4u;

fn bxw_traverse() {
    var ray = bxw_driver_ray();
    let t_max = bxw_state.t_max;
    // At first the driver accepts triangles without asking, unless they may be filtered out or culled.
    // If its answer does not count, it is asked again, and then every triangle comes here.
    var asks_about_all = (bxw_state.flags & (BXW_CULL_BACK | BXW_CULL_FRONT)) != 0u;
    loop {
        ray.flags = select(0u, BXW_DRIVER_FIRST_HIT, (bxw_state.flags & BXW_ANY_HIT) != 0u);
        ray.flags |= select(select(BXW_DRIVER_OPAQUE, 0u, BXW_FILTER), BXW_DRIVER_NO_OPAQUE, asks_about_all);
        var query: ray_query;
        rayQueryInitialize(&query, bxw_tlas, ray);
        while rayQueryProceed(&query) {
            if bxw_keep_driver_hit(rayQueryGetCandidateIntersection(&query)) {
                rayQueryConfirmIntersection(&query);
            }
        }
        let found = rayQueryGetCommittedIntersection(&query);
        if asks_about_all || found.kind == RAY_QUERY_INTERSECTION_NONE || bxw_keep_driver_hit(found) {
            return;
        }
        asks_about_all = true;
        bxw_state.best.item = BXW_NONE;
        bxw_state.t_max = t_max;
    }
}

// The ray, with a range a little wider than its own, and its mask folded to eight bits as the instances' are.
fn bxw_driver_ray() -> RayDesc {
    const SHARE = 1.0 / 65536.0;
    let size = bxw_max3(abs(bxw_state.origin));
    let slack = max(4.0 * BXW_ROUNDOFF * size, BXW_MIN_DIRECTION);
    let near = bxw_state.t_min * (1.0 - SHARE) - slack;
    let far = bxw_state.t_max * (1.0 + SHARE) + 2.0 * slack;
    // The range cannot start below 0, so the origin steps back instead. That rounds it, which matters in a far scene.
    let step = select(0.0, min(near, 0.0), size <= 16.0 * bxw_max3(bxw_scene_extent()));
    let halves = bxw_state.mask | (bxw_state.mask >> 16u);
    let mask = (halves | (halves >> 8u)) & 0xffu;
    return RayDesc(0u, mask, max(near, 0.0), far, bxw_state.origin + step * bxw_state.direction, bxw_state.direction);
}

// Reports a triangle that the driver has found, and returns whether it is now the best hit.
fn bxw_keep_driver_hit(found: RayIntersection) -> bool {
    if BXW_INSTANCED && !bxw_enter_blas(found.instance_custom_data) {
        return false;
    }
    let item = bxw_table_word(bxw_scene.order, bxw_state.mesh.triangles + found.primitive_index);
    if !bxw_is_best(item) {
        bxw_report_triangle(bxw_place_hit(item), item);
    }
    return bxw_is_best(item);
}

fn bxw_is_best(item: u32) -> bool {
    return bxw_state.best.item == item && bxw_state.best.placement == bxw_state.placement;
}

// Where the ray meets a triangle. If it passes just outside, that is on the outline, since the driver
// will not offer the triangle next to it.
fn bxw_place_hit(item: u32) -> BxwTriangleHit {
    let sheared = bxw_shear(bxw_triangle(item));
    let size = bxw_sum3(abs(sheared[0]) + abs(sheared[1]));
    let tolerance = bxw_tolerance(size, bxw_max3(abs(sheared[2])));
    let areas = cross(sheared[0], sheared[1]);
    var result = bxw_intersect_triangle(areas, sheared[2], size, tolerance, item);
    if !result.is_hit {
        let edges = bxw_precise_edges(item);
        result = bxw_intersect_inside(edges);
        if !result.is_hit {
            result = bxw_hit_on_outline(edges, bxw_nearest_on_outline(sheared), 16.0 * BXW_ROUNDOFF * bxw_max3(abs(sheared[2])));
        }
    }
    return result;
}
