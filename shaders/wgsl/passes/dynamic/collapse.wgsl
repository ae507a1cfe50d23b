// Collapses the binary BVH into a BVH4, a level at each dispatch. The binary root is at
// `step.source`, and the list at `step.destination` has the binary node of each later wide one.

var<workgroup> level_span: vec2u;

@compute @workgroup_size(LANES)
fn collapse(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
    let mesh = job(0u);
    if lane == 0u {
        var first = 0u;
        for (var level = 0u; level < step.level; level++) {
            first += atomicLoad(&scratch[LEVEL_SIZES + level]);
        }
        level_span = vec2u(first, atomicLoad(&scratch[LEVEL_SIZES + step.level]));
    }
    let span = workgroupUniformLoad(&level_span);
    if id.x == 0u {
        data[mesh.levels + step.level] = vec4u(span, 0u, 0u);
    }
    for (var at = span.x + id.x; at < span.x + span.y; at += groups.x * LANES) {
        let top = atomicLoad(&scratch[select(step.destination + at, step.source, step.level == 0u)]);
        let children = open_largest(load_cluster(top).node);
        var boxes = array(EMPTY, EMPTY, EMPTY, EMPTY);
        var links = vec4u(NONE);
        var inner = 0u;
        for (var slot = 0u; slot < 4u && children[slot] != NONE; slot++) {
            let child = load_binary(children[slot]);
            boxes[slot] = child.box;
            links = with_lane(links, slot, select(child.left, inner, child.height > 0u));
            inner += u32(child.height > 0u);
        }
        let first_child = span.x + span.y + atomicAdd(&scratch[LEVEL_SIZES + step.level + 1u], inner);
        for (var slot = 0u; slot < 4u; slot++) {
            if links[slot] < inner {
                atomicStore(&scratch[step.destination + first_child + links[slot]], children[slot]);
                links = with_lane(links, slot, links[slot] + mesh.root + first_child);
            }
        }
        store_boxes(mesh.root + at, boxes);
        nodes[(mesh.root + at) * BXW_WIDE_NODE_VEC4S + BXW_WIDE_NODE_CHILDREN] = links;
    }
}

// Up to four binary nodes that cover `top`. Any that is too tall for the levels left is opened
// first, and otherwise the largest. A wide node can always take two levels, so the tree fits.
fn open_largest(top: u32) -> vec4u {
    var children = vec4u(top, NONE, NONE, NONE);
    for (var count = 1u; count < 4u && top != NONE; count++) {
        var best = NONE;
        var best_priority = 0u;
        for (var slot = 0u; slot < count; slot++) {
            let node = load_binary(children[slot]);
            let priority = select(area(node.box) + 1u, NONE, node.height > step.max_height);
            if node.height > 0u && priority > best_priority {
                best = slot;
                best_priority = priority;
            }
        }
        if best == NONE {
            break;
        }
        let node = load_binary(children[best]);
        children = with_lane(with_lane(children, best, node.left), count, node.right);
    }
    return children;
}
