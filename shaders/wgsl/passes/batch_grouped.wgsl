// The entry points of `batch.wgsl`, for rays in the order that `grouping.wgsl` gave them.

@group(BXW_GROUP + 1u) @binding(3) var<storage> bxw_grouped: array<u32>;

@compute @workgroup_size(BXW_LANES)
fn bxw_closest_hits_grouped(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&bxw_rays) {
        bxw_trace_one(id.x, bxw_grouped[id.x], 0u);
    }
}

@compute @workgroup_size(BXW_LANES)
fn bxw_any_hits_grouped(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&bxw_rays) {
        bxw_trace_one(id.x, bxw_grouped[id.x], BXW_ANY_HIT);
    }
}
