
// The leaves that a build starts from: a mesh's pairs, or the scene's objects.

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

fn turned(triangle: vec3u, turn: u32) -> vec3u {
    return select(select(triangle, triangle.yzx, turn == 1u), triangle.zxy, turn == 2u);
}

// Fills the entries from the index buffer. An invocation takes four triangles, whose items are one quad.
@compute @workgroup_size(LANES)
fn read_triangles(@builtin(global_invocation_id) id: vec3u) {
    let mesh = job(0u);
    if 4u * id.x < mesh.triangle_count {
        data[mesh.items + id.x] = vec4u(read_two(mesh, 2u * id.x), read_two(mesh, 2u * id.x + 1u));
    }
}

// Exporters write the halves of a quad in a row, so an even triangle is paired with the next if
// they share an edge. Otherwise that one goes in the second half of the entries. Returns their items.
fn read_two(mesh: Job, place: u32) -> vec2u {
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
    for (var turns = 0u; turns < 9u; turns++) {
        let own = turned(a, turns / 3u);
        let other = turned(b, turns % 3u);
        if all(own.xz == other.xy) {
            store_entry(mesh, place, vec4u(own, other.z), vec4u(first, turns / 3u, first + 1u, turns % 3u));
            return vec2u(item, item + 1u);
        }
    }
    store_entry(mesh, spare, b.xyzz, vec4u(first + 1u, 0u, first + 1u, 0u));
    return vec2u(item, 2u * (mesh.first_entry + spare));
}

fn store_entry(mesh: Job, place: u32, corners: vec4u, entry: vec4u) {
    data[mesh.corners + place] = corners;
    data[step.entries + mesh.first_entry + place] = entry | vec4u(0u, mesh.part << 2u, 0u, mesh.part << 2u);
}

// A pair with no box stays in the tree, since a refit may open it up.
@compute @workgroup_size(LANES)
fn box_pairs(@builtin(global_invocation_id) id: vec3u) {
    clear_counters(id.x);
    if id.x < step.size {
        let entry = job(0u).first_entry + id.x;
        let word = select(LEAF + 2u * entry, NONE, data[step.entries + entry].x == NONE);
        store_binary(id.x, Binary(pair_box(entry), word, 0u, 0u));
    }
}

// An object's box is that of its root's children as placed, which is tighter than the root's own.
@compute @workgroup_size(LANES)
fn box_objects(@builtin(global_invocation_id) id: vec3u) {
    clear_counters(id.x);
    if id.x >= step.size {
        return;
    }
    let at = step.placements + 7u * id.x;
    var box = EMPTY;
    if id.x < step.count && data[at].z != 0u {
        let quads = mat3x4f(bitcast<vec4f>(data[at + 4u]), bitcast<vec4f>(data[at + 5u]), bitcast<vec4f>(data[at + 6u]));
        let linear = mat3x3f(quads[0].xyz, vec3f(quads[0].w, quads[1].xy), vec3f(quads[1].zw, quads[2].x));
        let sizes = mat3x3f(abs(linear[0]), abs(linear[1]), abs(linear[2]));
        let record = step.meshes + 4u * data[at].x;
        let boxes = load_boxes(data[record].x);
        // For `bxw_mesh_radius`. Every object of one mesh stores the same value.
        let whole = join(join(boxes[0], boxes[1]), join(boxes[2], boxes[3]));
        let radii = max(max(-whole.least, whole.greatest), vec3f());
        data[record].w = bitcast<u32>(max(radii.x, max(radii.y, radii.z)));
        for (var slot = 0u; slot < 4u; slot++) {
            let own = boxes[slot];
            if !is_empty(own) {
                let middle = linear * (0.5 * own.least + 0.5 * own.greatest) + quads[2].yzw;
                let rounding = (sizes * max(abs(own.least), abs(own.greatest)) + abs(quads[2].yzw)) * (16.0 * ROUNDOFF);
                let reach = sizes * (0.5 * own.greatest - 0.5 * own.least) + rounding;
                box = join(box, Box(max(middle - reach, vec3f(-LIMIT)), min(middle + reach, vec3f(LIMIT))));
            }
        }
    }
    store_binary(id.x, Binary(box, select(PLACEMENT + id.x, NONE, is_empty(box)), 0u, 0u));
}

fn clear_counters(lane: u32) {
    if lane < DIGIT_TOTALS {
        // The first level has the root.
        atomicStore(&words[lane], u32(lane == LEVEL_SIZES));
    }
}
