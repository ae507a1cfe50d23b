// A stack in workgroup memory. Lanes are adjacent, so they use different banks.

var<workgroup> bxw_stack: array<u32, BXW_STACK * BXW_LANES>;

fn bxw_stack_store(level: u32, entry: u32) {
    bxw_stack[level * BXW_LANES + bxw_lane] = entry;
}

fn bxw_stack_load(level: u32) -> u32 {
    return bxw_stack[level * BXW_LANES + bxw_lane];
}
