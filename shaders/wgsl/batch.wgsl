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

// A pipeline that will never be asked to cull is a little faster for knowing it.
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
    let cull = select(0u, bxw_batch.flags & ~BXW_ANY_HIT, bxw_may_cull);
    let hit = bxw_trace_bits(ray[0], ray[1], any_hit | cull, bxw_batch.mask);
    let t = select(BXW_INFINITY, bitcast<u32>(hit.t), bxw_is_hit(hit));
    if bxw_may_be_cut_short && !bxw_loops_still_run() {
        bxw_hits[index] = array(BXW_NAN, 0u, 0u, BXW_NONE, BXW_NONE);
    } else if BXW_COUNT {
        bxw_hits[index] = array(t, bxw_work.x, bxw_work.y, bxw_work.z, invocation);
    } else {
        bxw_hits[index] = array(t, bitcast<u32>(hit.u), bitcast<u32>(hit.v), hit.triangle, hit.instance);
    }
}

// The `t` of a ray that the driver did not let finish.
const BXW_NAN = 0x7fc00000u;

// Mesa's lavapipe gives a shader 65,535 rounds for all its loops, and then leaves each after one round.
fn bxw_loops_still_run() -> bool {
    var rounds = 0u;
    while rounds < 2u + bxw_scene.zero {
        rounds++;
    }
    return rounds > 1u;
}
