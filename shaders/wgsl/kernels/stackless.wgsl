// Stackless traversal of a threaded BVH: a ray that misses a node, or finishes it, follows its skip link.

fn bxw_traverse() {
    var at = 0u;
    // Where the TLAS goes on when the ray leaves the mesh that it is in.
    var resume = 0u;
    while !bxw_is_done() {
        bxw_count(0u, 0u, 1u);
        if at == bxw_tree().y {
            if !BXW_INSTANCED || bxw_is_in_tlas() {
                break;
            }
            bxw_leave_blas();
            at = resume;
            continue;
        }
        let node = bxw_node(bxw_tree().x + at);
        if bxw_node_entry(node) == BXW_MISSED {
            at = node.index;
        } else if node.count == 0u {
            at++;
        } else if bxw_is_in_tlas() {
            resume = node.index;
            at = select(resume, 0u, bxw_enter_tlas_leaf(node.count >> BXW_ESCAPE_COUNT_BITS));
        } else {
            bxw_test_leaf(node.count >> BXW_ESCAPE_COUNT_BITS, node.count & ((1u << BXW_ESCAPE_COUNT_BITS) - 1u));
            at = node.index;
        }
    }
}
