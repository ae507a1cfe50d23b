// Entry points that trace a buffer of rays into a buffer of hits.

struct BxwBatch {
    // BXW_CULL_BACK or BXW_CULL_FRONT, or 0.
    flags: u32,
    mask: u32,
}

// Rays and hits travel as words, so that infinities and NaN keep their bits.
@group(BXW_GROUP + 1u) @binding(0) var<uniform> bxw_batch: BxwBatch;
@group(BXW_GROUP + 1u) @binding(1) var<storage> bxw_rays: array<array<vec4u, 2>>;
@group(BXW_GROUP + 1u) @binding(2) var<storage, read_write> bxw_hits: array<array<u32, 5>>;

@compute @workgroup_size(BXW_LANES)
fn bxw_closest_hits(@builtin(global_invocation_id) id: vec3u) {
    bxw_trace_one(id.x, 0u);
}

@compute @workgroup_size(BXW_LANES)
fn bxw_any_hits(@builtin(global_invocation_id) id: vec3u) {
    bxw_trace_one(id.x, BXW_ANY_HIT);
}

fn bxw_trace_one(index: u32, any_hit: u32) {
    if index >= arrayLength(&bxw_rays) {
        return;
    }
    bxw_set_lane(index % BXW_LANES);
    let ray = bxw_rays[index];
    let flags = any_hit | (bxw_batch.flags & ~BXW_ANY_HIT);
    let hit = bxw_trace_bits(ray[0], ray[1], flags, bxw_batch.mask);
    let t = select(BXW_INFINITY, bitcast<u32>(hit.t), bxw_is_hit(hit));
    // When counting, the counts take the place of `u` and `v`.
    let uv = select(bitcast<vec2u>(vec2f(hit.u, hit.v)), bxw_work, BXW_COUNT);
    bxw_hits[index] = array(t, uv.x, uv.y, hit.triangle, hit.instance);
}
