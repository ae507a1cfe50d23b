// Entry points that trace a buffer of rays. `store_hits.wgsl` or `store_counters.wgsl` writes the results.

// `Query` in `batch.rs`.
struct BxwQuery {
    // BXW_CULL_BACK or BXW_CULL_FRONT, or 0.
    flags: u32,
    mask: u32,
    padding: vec2u,
}

// A `Ray` as words, so that infinities and NaN keep their bits.
struct BxwRayBits {
    start: vec4u,
    heading: vec4u,
}

@group(BXW_GROUP + 1u) @binding(0) var<uniform> bxw_query: BxwQuery;
@group(BXW_GROUP + 1u) @binding(1) var<storage> bxw_rays: array<BxwRayBits>;

// A pipeline that will never be asked to cull is a little faster with this false.
override bxw_may_cull = true;
// So is one that is known not to run on a software driver.
override bxw_may_be_cut_short = true;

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
    let cull = select(0u, bxw_query.flags & ~BXW_ANY_HIT, bxw_may_cull);
    let hit = bxw_trace_bits(ray.start, ray.heading, any_hit | cull, bxw_query.mask);
    bxw_store_result(invocation, index, hit, bxw_may_be_cut_short && !bxw_loops_still_run());
}

// Mesa's lavapipe gives a shader 65,535 rounds for all its loops, and then leaves each after one round.
fn bxw_loops_still_run() -> bool {
    var rounds = 0u;
    while rounds < 2u + bxw_scene.zero {
        rounds++;
    }
    return rounds > 1u;
}
