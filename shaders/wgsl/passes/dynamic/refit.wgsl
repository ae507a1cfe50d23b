// Refits a BLAS to moved vertices, from the leaves up. Each row of workgroups takes one job.

struct Vertex {
    bits: vec3u,
    is_usable: bool,
}

// Loads a vertex, and checks its range by its bits, since WGSL leaves infinities and NaN undefined.
fn vertex(mesh: Job, index: u32) -> Vertex {
    if index >= mesh.vertex_count {
        return Vertex();
    }
    let at = mesh.vertex_offset + index * mesh.vertex_stride;
    let bits = vec3u(vertices[at], vertices[at + 1u], vertices[at + 2u]);
    if any((bits & vec3u(0x7fffffff)) >= vec3u((127 + 100) << 23)) {
        return Vertex();
    }
    return Vertex(bitcast<vec3u>(bitcast<vec3f>(bits) - mesh.pivot), true);
}

// Copies the vertices into the pairs. A triangle with a bad one collapses, and its partner stays.
@compute @workgroup_size(LANES)
fn refit_pairs(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let mesh = job(id.y);
    for (var entry = id.x; entry < mesh.entry_count; entry += groups.x * LANES) {
        let corners = data[mesh.corners + entry];
        let a = vertex(mesh, corners.x);
        let b = vertex(mesh, corners.y);
        let c = vertex(mesh, corners.z);
        let d = vertex(mesh, corners.w);
        let first = select(a.bits, b.bits, b.is_usable);
        let second = select(c.bits, d.bits, d.is_usable);
        for (var axis = 0u; axis < 3u; axis++) {
            let row = vec4u(a.bits[axis], first[axis], c.bits[axis], second[axis]);
            data[step.pairs + BXW_PAIR_VEC4S * (mesh.first_entry + entry) + axis] = select(vec4u(), row, a.is_usable && c.is_usable);
        }
    }
}

// Fits the nodes of one level to their children, which an earlier dispatch has fitted.
@compute @workgroup_size(LANES)
fn refit_nodes(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let mesh = job(id.y);
    let level = data[mesh.levels + step.level];
    for (var at = id.x; at < level.y; at += groups.x * LANES) {
        let node = mesh.root + level.x + at;
        let children = nodes[node * BXW_WIDE_NODE_VEC4S + BXW_WIDE_NODE_CHILDREN];
        store_boxes(node, array(child_box(children.x), child_box(children.y), child_box(children.z), child_box(children.w)));
    }
}

fn child_box(link: u32) -> Box {
    if link == NONE {
        return EMPTY;
    }
    if link >= BXW_LEAF {
        return pair_box((link - BXW_LEAF) / 2u);
    }
    let boxes = load_boxes(link);
    return merge_boxes(merge_boxes(boxes[0], boxes[1]), merge_boxes(boxes[2], boxes[3]));
}
