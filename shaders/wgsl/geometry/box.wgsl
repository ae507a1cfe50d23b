// The ray-box test, which every kernel shares. It is conservative: it keeps every ray that the
// triangle test would accept. `docs/architecture.md` lists its allowances.

// Where the ray enters a box, and where it leaves, given the planes that face the
// ray and those that face away. It misses the box if the first is the greater.
fn bxw_slab_test(near: vec3f, far: vec3f) -> vec2f {
    // Distances are compared as integers, which GPUs do three at a time. That misorders only
    // negative numbers: as entries they lose to `t_min`, and any one of them as the exit is a miss.
    let frame = bxw_state.frame;
    let entries = bitcast<vec3i>(fma(near, frame.inverse, frame.entry_shift));
    let exits = bitcast<vec3i>(fma(far, frame.inverse, frame.exit_shift));
    let entry = max(max(max(entries.x, entries.y), entries.z), bitcast<i32>(bxw_state.t_min));
    let exit = min(min(min(exits.x, exits.y), exits.z), bitcast<i32>(bxw_state.t_max));
    return vec2f(bitcast<f32>(entry) * (1.0 - 32.0 * BXW_ROUNDOFF), bitcast<f32>(exit));
}
