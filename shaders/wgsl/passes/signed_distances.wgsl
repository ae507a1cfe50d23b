// As `distances.wgsl`, with a sign, for a scene that has its solids.

@compute @workgroup_size(BXW_LANES)
fn bxw_signed_distances(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&bxw_points) / 3u {
        let hit = bxw_signed_distance_bits(bxw_query_sphere(id.x), bxw_query.mask);
        bxw_store_result(id.x, id.x, hit, bxw_is_cut_short());
    }
}
