// Reads the scene's tables of meshes, placements, parts and instances, which are the blob's own records.

@group(BXW_GROUP) @binding(BXW_BINDING) var<uniform> bxw_scene: BxwScene;

// What traversal needs of a mesh record: where its BLAS and its geometry start in each table.
struct BxwMesh {
    nodes: u32,
    node_count: u32,
    order: u32,
    parts: u32,
    part_count: u32,
    triangles: u32,
    positions: u32,
    custom: bool,
}

fn bxw_mesh(index: u32) -> BxwMesh {
    let at = bxw_scene.meshes + BXW_MESH_VEC4S * index;
    let mesh = bxw_unpack_mesh(bxw_load(at), bxw_load(at + 1u), bxw_load(at + 2u), bxw_load(at + 3u));
    let nodes = mesh.tree.nodes;
    let custom = BXW_CUSTOM && (mesh.flags & BXW_MESH_CUSTOM) != 0u;
    return BxwMesh(nodes.first, nodes.count, mesh.tree.order.first, mesh.parts.first, mesh.parts.count, mesh.triangles.first, mesh.positions.first, custom);
}

fn bxw_placement(index: u32) -> BxwPlacement {
    return bxw_unpack_placement(bxw_load(bxw_scene.placements + BXW_PLACEMENT_VEC4S * index));
}

// From the world to a placement's mesh: each row of the inverse, with that row of the translation last.
fn bxw_to_mesh_rows(placement: u32) -> mat3x4f {
    let at = bxw_scene.placements + BXW_PLACEMENT_VEC4S * placement + BXW_PLACEMENT_TO_MESH;
    return mat3x4f(bxw_load_floats(at), bxw_load_floats(at + 1u), bxw_load_floats(at + 2u));
}

fn bxw_to_world(placement: u32) -> mat4x3f {
    return bxw_load_transform(bxw_scene.placements + BXW_PLACEMENT_VEC4S * placement + BXW_PLACEMENT_TO_WORLD);
}

fn bxw_part(index: u32) -> BxwPart {
    let words = bxw_load(bxw_scene.parts + BXW_PART_VEC4S * index);
    return BxwPart(BxwSpan(words.x, words.y), words.z, words.w);
}

// The transform that was applied to a part's vertices to store them.
fn bxw_part_transform(index: u32) -> mat4x3f {
    return bxw_load_transform(bxw_scene.parts + BXW_PART_VEC4S * index + BXW_PART_TRANSFORM);
}

fn bxw_load_transform(at: u32) -> mat4x3f {
    return bxw_unpack_transform(bxw_load_floats(at), bxw_load_floats(at + 1u), bxw_load_floats(at + 2u));
}

fn bxw_instance(index: u32) -> BxwInstance {
    let words = bxw_table_words(bxw_scene.instances, BXW_INSTANCE_WORDS * index + vec3u(0, 1, 2));
    return BxwInstance(words.x, words.y, words.z);
}

// The record of the object with this number, by binary search.
fn bxw_find_instance(number: u32) -> BxwInstance {
    // Numbers rise, and most scenes leave no gaps between them.
    var at = min(number, bxw_scene.instance_count - 1u);
    if bxw_instance(at).number != number {
        var count = at + 1u;
        for (at = 0u; count > 1u; count -= count / 2u) {
            at += select(0u, count / 2u, bxw_instance(at + count / 2u).number <= number);
        }
    }
    return bxw_instance(at);
}

// The part that holds a primitive: the last that starts at or before it.
fn bxw_find_part(mesh: BxwMesh, primitive: u32) -> u32 {
    var part = mesh.parts;
    for (var count = mesh.part_count; count > 1u; count -= count / 2u) {
        part += select(0u, count / 2u, bxw_part(part + count / 2u).primitives.first <= primitive);
    }
    return part;
}

fn bxw_load_floats(address: u32) -> vec4f {
    return bitcast<vec4f>(bxw_load(address));
}

// The word at `index` in the table that starts at vec4 `table`.
fn bxw_table_word(table: u32, index: u32) -> u32 {
    return bxw_load_word(table + index / 4u, index % 4u);
}

fn bxw_table_words(table: u32, at: vec3u) -> vec3u {
    return vec3u(bxw_table_word(table, at.x), bxw_table_word(table, at.y), bxw_table_word(table, at.z));
}

// The corners' coordinates on each of `axes`, given where each corner starts among the positions.
fn bxw_gather(corners: vec3u, axes: vec3u) -> mat3x3f {
    let xs = bxw_table_words(bxw_scene.positions, corners + axes.x);
    let ys = bxw_table_words(bxw_scene.positions, corners + axes.y);
    let zs = bxw_table_words(bxw_scene.positions, corners + axes.z);
    // A deformable tree may hold triangles that are not finite. Those collapse to a point.
    let size = vec3u(~BXW_SIGN);
    if BXW_UNHITTABLE && any(max(xs & size, max(ys & size, zs & size)) >= vec3u(BXW_INFINITY)) {
        return mat3x3f();
    }
    return mat3x3f(bitcast<vec3f>(xs), bitcast<vec3f>(ys), bitcast<vec3f>(zs));
}
