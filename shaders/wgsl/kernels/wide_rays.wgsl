// Traces a ray with the loop of `wide.wgsl`. `hardware.wgsl` takes this file's place for the driver's ray queries.

fn bxw_traverse() {
    var cursor = bxw_start_cursor();
    loop {
        bxw_blocking = BXW_NONE;
        cursor = bxw_traverse_from(cursor, 0u);
        var item = bxw_blocking;
        if item == BXW_NONE {
            if bxw_postponed.x == BXW_NONE || bxw_is_done() {
                break;
            }
            item = bxw_take_postponed();
        }
        bxw_report_triangle(bxw_intersect_uncertain(item), item);
        if bxw_is_done() {
            break;
        }
    }
}
