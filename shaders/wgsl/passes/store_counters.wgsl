// Makes `batch.wgsl` write what each ray cost, and not its hit.

// `RayCost` in `batch.rs`.
struct BxwRayCost {
    is_cut_short: u32,
    boxes: u32,
    primitives: u32,
    steps: u32,
    invocation: u32,
}

@group(BXW_GROUP + 1u) @binding(2) var<storage, read_write> bxw_costs: array<BxwRayCost>;

fn bxw_store_result(invocation: u32, index: u32, hit: BxwHit, is_cut_short: bool) {
    bxw_costs[index] = BxwRayCost(u32(is_cut_short), bxw_counters.boxes, bxw_counters.primitives, bxw_counters.steps, invocation);
}
