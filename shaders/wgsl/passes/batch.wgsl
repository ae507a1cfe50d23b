// Entry points that trace a buffer of rays. `store_hits.wgsl` or `store_counters.wgsl` writes the results.

// A `Ray` as words, so that infinities and NaN keep their bits.
struct BxwRayBits {
    start: vec4u,
    heading: vec4u,
}

@group(BXW_GROUP + 1u) @binding(1) var<storage> bxw_rays: array<BxwRayBits>;

// A pipeline that will never be asked to cull is a little faster with this false.
override bxw_may_cull = true;

@compute @workgroup_size(BXW_LANES)
fn bxw_closest_hits(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&bxw_rays) {
        bxw_trace_one(id.x, id.x, 0u);
    }
}

@compute @workgroup_size(BXW_LANES)
fn bxw_any_hits(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&bxw_rays) {
        bxw_trace_one(id.x, id.x, BXW_ANY_HIT);
    }
}

fn bxw_trace_one(invocation: u32, index: u32, any_hit: u32) {
    bxw_set_lane(invocation % BXW_LANES);
    let ray = bxw_rays[index];
    let hit = bxw_trace_bits(ray.start, ray.heading, any_hit | bxw_cull_flags(), bxw_query.mask);
    bxw_store_result(invocation, index, hit, bxw_is_cut_short());
}

fn bxw_cull_flags() -> u32 {
    return select(0u, bxw_query.flags & ~BXW_ANY_HIT, bxw_may_cull);
}
