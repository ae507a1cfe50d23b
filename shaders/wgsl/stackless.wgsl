// Walks the escape layout from left to right, with no stack.

fn bxw_traverse() {
    var at = 0u;
    // Where the top level goes on when the ray leaves the mesh that it is in.
    var resume = 0u;
    while !bxw_is_done() {
        bxw_count(0u, 0u, 1u);
        if at == bxw_tree().y {
            if !BXW_INSTANCED || bxw_is_at_top() {
                break;
            }
            bxw_leave();
            at = resume;
            continue;
        }
        let node = bxw_node(bxw_tree().x + at);
        if bxw_node_entry(node) == BXW_MISSED {
            at = node.index;
        } else if node.count == 0u {
            at++;
        } else if bxw_is_at_top() {
            resume = node.index;
            at = select(resume, 0u, bxw_enter_slot(node.count >> 8u));
        } else {
            bxw_test_leaf(node.count >> 8u, node.count & 0xffu);
            at = node.index;
        }
    }
}
