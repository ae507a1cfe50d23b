// Ordered traversal of the blob's binary BVH: the nearer child first. The TLAS and the BLAS share one stack.

fn bxw_traverse() {
    var level = 0u;
    // The stack's height when the ray entered the mesh that it is in.
    var mesh_level = BXW_NONE;
    var at = bxw_root();
    loop {
        bxw_count(0u, 0u, 1u);
        if at != BXW_NONE {
            let node = bxw_node(at);
            if node.count == 0u {
                at = bxw_descend(at + 1u, bxw_tree().x + node.index, &level);
            } else if bxw_is_in_tlas() {
                at = BXW_NONE;
                if bxw_enter_tlas_leaf(node.index) {
                    at = bxw_root();
                    mesh_level = level;
                }
            } else {
                bxw_test_leaf(node.index, node.count);
                at = BXW_NONE;
            }
        }
        if at == BXW_NONE {
            if level == 0u || bxw_is_done() {
                break;
            }
            if BXW_INSTANCED && level == mesh_level {
                bxw_leave_blas();
                mesh_level = BXW_NONE;
            }
            level--;
            at = bxw_stack_load(level);
        }
    }
}

fn bxw_root() -> u32 {
    return select(BXW_NONE, bxw_tree().x, bxw_tree().y != 0u);
}

// Returns the nearer child that is hit, and stacks the other if that is hit too.
fn bxw_descend(left: u32, right: u32, level: ptr<function, u32>) -> u32 {
    let left_entry = bxw_node_entry(bxw_node(left));
    let right_entry = bxw_node_entry(bxw_node(right));
    let right_first = right_entry < left_entry;
    if max(left_entry, right_entry) < BXW_MISSED {
        bxw_stack_store(*level, select(right, left, right_first));
        *level += 1u;
    }
    return select(BXW_NONE, select(left, right, right_first), min(left_entry, right_entry) < BXW_MISSED);
}
