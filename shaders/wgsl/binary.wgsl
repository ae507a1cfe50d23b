// The 32-byte node and indexed triangles, for the kernels that walk a binary tree.

// The entry distance of a box that is missed. It is above every scaled `t_max`.
const BXW_MISSED = BXW_FAR;

struct BxwNode {
    least: vec3f,
    index: u32,
    greatest: vec3f,
    count: u32,
}

fn bxw_node(index: u32) -> BxwNode {
    let low = bxw_node_quad(2u * index);
    let high = bxw_node_quad(2u * index + 1u);
    return BxwNode(bitcast<vec3f>(low.xyz), low.w, bitcast<vec3f>(high.xyz), high.w);
}

// A near miss may pass a few bits of a triangle's size or coordinates outside it, so each box grows by as much of its own.
fn bxw_node_entry(node: BxwNode) -> f32 {
    bxw_count(1u, 0u, 0u);
    let extent = node.greatest - node.least;
    let margin = (bxw_most(extent) + max(-node.least, node.greatest)) * (8.0 * BXW_ROUNDOFF);
    let least = node.least - margin;
    let greatest = node.greatest + margin;
    let backwards = bxw_walk.frame.inverse < vec3f();
    let span = bxw_box_span(select(least, greatest, backwards), select(greatest, least, backwards));
    return select(BXW_MISSED, span.x, span.x <= span.y);
}

// The first node and the node count of the tree that the ray is in.
fn bxw_tree() -> vec2u {
    if bxw_is_at_top() {
        return vec2u(bxw_scene.top_nodes, bxw_scene.top_node_count);
    }
    return vec2u(bxw_walk.mesh.nodes, bxw_walk.mesh.node_count);
}

// The greatest magnitude of any coordinate in a mesh's tree.
fn bxw_mesh_radius(mesh: u32) -> f32 {
    let root = bxw_node(bxw_mesh(mesh).nodes);
    return bxw_most(max(-root.least, root.greatest));
}

// The sides of the box around the scene.
fn bxw_scene_extent() -> vec3f {
    let root = bxw_node(select(bxw_mesh(bxw_placement(0u).mesh).nodes, bxw_scene.top_nodes, BXW_INSTANCED));
    return root.greatest - root.least;
}

fn bxw_is_at_top() -> bool {
    return BXW_INSTANCED && bxw_walk.placement == BXW_NONE;
}

fn bxw_enter_slot(slot: u32) -> bool {
    return bxw_enter(bxw_word(bxw_scene.order, bxw_scene.top_order + slot));
}

fn bxw_test_leaf(first: u32, count: u32) {
    for (var slot = first; slot < first + count && !bxw_is_done(); slot++) {
        let primitive = bxw_word(bxw_scene.order, bxw_walk.mesh.order + slot);
        if bxw_walk.mesh.custom {
            bxw_test_custom(primitive);
            continue;
        }
        bxw_test_triangle(primitive);
    }
}

// Decides a triangle that `bxw_cross` could not.
fn bxw_settle(item: u32) {
    bxw_offer_crossing(bxw_cross_carefully(item), item);
}

// The coordinates of an item's triangle on each of the frame's axes.
fn bxw_triangle(item: u32) -> mat3x3f {
    return bxw_corners(bxw_walk.mesh, item, bxw_walk.frame.axes);
}

// One corner of that triangle.
fn bxw_corner(item: u32, corner: u32) -> vec3f {
    return transpose(bxw_triangle(item))[corner];
}

// A triangle's coordinates on each of `axes`.
fn bxw_corners(mesh: BxwMesh, triangle: u32, axes: vec3u) -> mat3x3f {
    let vertices = bxw_words(bxw_scene.triangles, 3u * (mesh.triangles + triangle) + vec3u(0, 1, 2));
    return bxw_gather(3u * (mesh.positions + vertices), axes);
}

fn bxw_identify(mesh: BxwMesh, found: BxwFound) -> BxwPrimitive {
    return BxwPrimitive(found.item, bxw_find_part(mesh, found.item), found.uv);
}
