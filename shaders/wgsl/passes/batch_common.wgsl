// What the passes for rays and for points share.

// `Query` in `batch.rs`.
struct BxwQuery {
    // BXW_CULL_BACK or BXW_CULL_FRONT, or 0.
    flags: u32,
    mask: u32,
    // The bits of an `f32`, which may be infinite.
    radius: u32,
    padding: u32,
}

@group(BXW_GROUP + 1u) @binding(0) var<uniform> bxw_query: BxwQuery;

// A pipeline that is known not to run on a software driver is a little faster with this false.
override bxw_may_be_cut_short = true;

fn bxw_is_cut_short() -> bool {
    return bxw_may_be_cut_short && !bxw_loops_still_run();
}

// Mesa's lavapipe gives a shader 65,535 rounds for all its loops, and then leaves each after one round.
fn bxw_loops_still_run() -> bool {
    var rounds = 0u;
    while rounds < 2u + bxw_scene.zero {
        rounds++;
    }
    return rounds > 1u;
}
