// The entry point that finds the closest triangle to each of a buffer of points. `store_hits.wgsl` writes the results.

// Three words for each point, so that infinities and NaN keep their bits.
@group(BXW_GROUP + 1u) @binding(1) var<storage> bxw_points: array<u32>;

@compute @workgroup_size(BXW_LANES)
fn bxw_distances(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&bxw_points) / 3u {
        let hit = bxw_closest_point_bits(bxw_query_sphere(id.x), bxw_query.mask);
        bxw_store_result(id.x, id.x, hit, bxw_is_cut_short());
    }
}

fn bxw_query_sphere(index: u32) -> vec4u {
    return vec4u(bxw_points[3u * index], bxw_points[3u * index + 1u], bxw_points[3u * index + 2u], bxw_query.radius);
}
