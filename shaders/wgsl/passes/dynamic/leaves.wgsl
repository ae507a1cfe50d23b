// Makes the leaves that a build starts from: triangle pairs for a BLAS, or objects for the TLAS.

fn index_at(mesh: Job, place: u32) -> u32 {
    let at = mesh.index_offset + place;
    if mesh.index_bits == 32u {
        return indices[at];
    }
    return extractBits(indices[at / 2u], at % 2u * 16u, 16u);
}

fn triangle_at(mesh: Job, number: u32) -> vec3u {
    return vec3u(index_at(mesh, 3u * number), index_at(mesh, 3u * number + 1u), index_at(mesh, 3u * number + 2u));
}

fn rotated(triangle: vec3u, rotation: u32) -> vec3u {
    return select(select(triangle, triangle.yzx, rotation == 1u), triangle.zxy, rotation == 2u);
}

// Fills the entries from the index buffer. An invocation takes four triangles, whose items are one vec4.
@compute @workgroup_size(LANES)
fn pair_triangles(@builtin(global_invocation_id) id: vec3u) {
    let mesh = job(0u);
    if 4u * id.x < mesh.triangle_count {
        data[mesh.items + id.x] = vec4u(pair_two(mesh, 2u * id.x), pair_two(mesh, 2u * id.x + 1u));
    }
}

// Exporters write the halves of a quad in a row, so an even triangle is paired with the next if
// they share an edge. Otherwise that one goes in the second half of the entries. Returns their items.
fn pair_two(mesh: Job, place: u32) -> vec2u {
    let first = 2u * place;
    if first >= mesh.triangle_count {
        return vec2u();
    }
    let a = triangle_at(mesh, first);
    let spare = mesh.entry_count / 2u + place;
    let item = 2u * (mesh.first_entry + place);
    store_entry(mesh, place, a.xyzz, vec4u(first, 0u, first, 0u));
    store_entry(mesh, spare, vec4u(NONE), vec4u(NONE));
    if first + 1u == mesh.triangle_count {
        return vec2u(item);
    }
    let b = triangle_at(mesh, first + 1u);
    for (var rotations = 0u; rotations < 9u; rotations++) {
        let own = rotated(a, rotations / 3u);
        let other = rotated(b, rotations % 3u);
        if all(own.xz == other.xy) {
            store_entry(mesh, place, vec4u(own, other.z), vec4u(first, rotations / 3u, first + 1u, rotations % 3u));
            return vec2u(item, item + 1u);
        }
    }
    store_entry(mesh, spare, b.xyzz, vec4u(first + 1u, 0u, first + 1u, 0u));
    return vec2u(item, 2u * (mesh.first_entry + spare));
}

fn store_entry(mesh: Job, place: u32, corners: vec4u, entry: vec4u) {
    data[mesh.corners + place] = corners;
    data[step.entries + mesh.first_entry + place] = entry | vec4u(0u, mesh.part << BXW_ROTATION_BITS, 0u, mesh.part << BXW_ROTATION_BITS);
}

// A pair with an empty box stays in the tree, since a refit may open it up.
@compute @workgroup_size(LANES)
fn bound_pairs(@builtin(global_invocation_id) id: vec3u) {
    clear_counters(id.x);
    if id.x < step.leaf_count {
        let entry = job(0u).first_entry + id.x;
        let link = select(BXW_LEAF + 2u * entry, NONE, data[step.entries + entry].x == NONE);
        store_binary(id.x, BinaryNode(pair_box(entry), link, 0u, 0u));
    }
}

// An object's box is the union of its root's children, each transformed. That is tighter than
// the transformed root.
@compute @workgroup_size(LANES)
fn bound_objects(@builtin(global_invocation_id) id: vec3u) {
    clear_counters(id.x);
    if id.x >= step.leaf_count {
        return;
    }
    let at = step.placements + BXW_PLACEMENT_VEC4S * id.x;
    let placement = bxw_unpack_placement(data[at]);
    var box = EMPTY;
    if id.x < step.count && placement.mask != 0u {
        let columns = at + BXW_PLACEMENT_TO_WORLD;
        let to_world = bxw_unpack_transform(bitcast<vec4f>(data[columns]), bitcast<vec4f>(data[columns + 1u]), bitcast<vec4f>(data[columns + 2u]));
        let linear = mat3x3f(to_world[0], to_world[1], to_world[2]);
        let sizes = mat3x3f(abs(linear[0]), abs(linear[1]), abs(linear[2]));
        let record = step.meshes + BXW_MESH_VEC4S * placement.mesh;
        let mesh = bxw_unpack_mesh(data[record], data[record + 1u], data[record + 2u], data[record + 3u]);
        let boxes = load_boxes(mesh.tree.nodes.first);
        // For `bxw_mesh_radius`. Every object of one mesh stores the same value.
        let whole = merge_boxes(merge_boxes(boxes[0], boxes[1]), merge_boxes(boxes[2], boxes[3]));
        let radii = max(max(-whole.lower, whole.upper), vec3f());
        data[record][BXW_MESH_RADIUS_WORD] = bitcast<u32>(max(radii.x, max(radii.y, radii.z)));
        for (var slot = 0u; slot < 4u; slot++) {
            let own = boxes[slot];
            if !is_empty(own) {
                let middle = linear * (0.5 * own.lower + 0.5 * own.upper) + to_world[3];
                let rounding = (sizes * max(abs(own.lower), abs(own.upper)) + abs(to_world[3])) * (16.0 * ROUNDOFF);
                let reach = sizes * (0.5 * own.upper - 0.5 * own.lower) + rounding;
                box = merge_boxes(box, Box(max(middle - reach, vec3f(-LIMIT)), min(middle + reach, vec3f(LIMIT))));
            }
        }
    }
    store_binary(id.x, BinaryNode(box, select(BXW_PLACEMENT + id.x, NONE, is_empty(box)), 0u, 0u));
}

fn clear_counters(lane: u32) {
    if lane < DIGIT_TOTALS {
        // The first level has the root.
        atomicStore(&scratch[lane], u32(lane == LEVEL_SIZES));
    }
}
