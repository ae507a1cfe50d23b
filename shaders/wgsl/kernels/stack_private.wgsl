// A stack in each invocation's own memory.

var<private> bxw_stack: array<u32, BXW_STACK>;

fn bxw_stack_store(level: u32, entry: u32) {
    bxw_stack[level] = entry;
}

fn bxw_stack_load(level: u32) -> u32 {
    return bxw_stack[level];
}
