// Nodes and indexed triangles, for the kernels that traverse a binary BVH. Here an item is a
// primitive's number in its mesh.

// The entry distance of a box that is missed. It is above every scaled `t_max`.
const BXW_MISSED = BXW_FAR;

fn bxw_node(index: u32) -> BxwNode {
    let low = bxw_load_node(BXW_NODE_VEC4S * index);
    let high = bxw_load_node(BXW_NODE_VEC4S * index + 1u);
    return BxwNode(bitcast<vec3f>(low.xyz), low.w, bitcast<vec3f>(high.xyz), high.w);
}

// The distance at which the ray enters a node's box, or BXW_MISSED. Stored boxes have no margin, and a
// near miss may pass a few ULP outside a triangle, so each box is widened here.
fn bxw_node_entry(node: BxwNode) -> f32 {
    bxw_count(1u, 0u, 0u);
    let extent = node.max - node.min;
    let margin = (bxw_max3(extent) + max(-node.min, node.max)) * BXW_BOX_MARGIN;
    let lower = node.min - margin;
    let upper = node.max + margin;
    let backwards = bxw_state.frame.inverse < vec3f();
    let span = bxw_slab_test(select(lower, upper, backwards), select(upper, lower, backwards));
    return select(BXW_MISSED, span.x, span.x <= span.y);
}

// The first node and the node count of the tree that the ray is in.
fn bxw_tree() -> vec2u {
    if bxw_is_in_tlas() {
        return vec2u(bxw_scene.top_nodes, bxw_scene.top_node_count);
    }
    return vec2u(bxw_state.mesh.nodes, bxw_state.mesh.node_count);
}

// The largest absolute value of any coordinate in a mesh's tree.
fn bxw_mesh_radius(mesh: u32) -> f32 {
    let root = bxw_node(bxw_mesh(mesh).nodes);
    return bxw_max3(max(-root.min, root.max));
}

// The sides of the box around the scene.
fn bxw_scene_extent() -> vec3f {
    let root = bxw_node(select(bxw_mesh(bxw_placement(0u).mesh).nodes, bxw_scene.top_nodes, BXW_INSTANCED));
    return root.max - root.min;
}

fn bxw_is_in_tlas() -> bool {
    return BXW_INSTANCED && bxw_state.placement == BXW_NONE;
}

fn bxw_enter_tlas_leaf(slot: u32) -> bool {
    return bxw_enter_blas(bxw_table_word(bxw_scene.order, bxw_scene.top_order + slot));
}

fn bxw_test_leaf(first: u32, count: u32) {
    for (var slot = first; slot < first + count && !bxw_is_done(); slot++) {
        let primitive = bxw_table_word(bxw_scene.order, bxw_state.mesh.order + slot);
        if bxw_state.mesh.custom {
            bxw_test_custom(primitive);
            continue;
        }
        bxw_test_triangle(primitive);
    }
}

// Decides at once a triangle that `bxw_intersect_triangle` could not.
fn bxw_resolve_uncertain(item: u32) {
    bxw_report_triangle(bxw_intersect_uncertain(item), item);
}

// The coordinates of an item's triangle on each of the frame's axes.
fn bxw_triangle(item: u32) -> mat3x3f {
    return bxw_corners(bxw_state.mesh, item, bxw_state.frame.axes);
}

// One corner of that triangle.
fn bxw_corner(item: u32, corner: u32) -> vec3f {
    return transpose(bxw_triangle(item))[corner];
}

// A triangle's coordinates on each of `axes`.
fn bxw_corners(mesh: BxwMesh, triangle: u32, axes: vec3u) -> mat3x3f {
    let vertices = bxw_table_words(bxw_scene.triangles, 3u * (mesh.triangles + triangle) + vec3u(0, 1, 2));
    return bxw_gather(3u * (mesh.positions + vertices), axes);
}

fn bxw_identify(mesh: BxwMesh, candidate: BxwCandidate) -> BxwPrimitive {
    return BxwPrimitive(candidate.item, bxw_find_part(mesh, candidate.item), candidate.uv);
}
