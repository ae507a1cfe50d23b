// The scene's tables, which are the blob's records as they are.

// Where each table starts in the data, counted in quads of four words.
struct BxwScene {
    // The top level's first node and first slot, and how many nodes it has as a binary tree.
    top_nodes: u32,
    top_node_count: u32,
    top_order: u32,
    order: u32,
    positions: u32,
    triangles: u32,
    meshes: u32,
    parts: u32,
    placements: u32,
    instances: u32,
    instance_count: u32,
    // The size that `Contents::set_size` gave, or 0.
    size: f32,
    // The wide layout's primitives. With it, `order` holds each triangle's item.
    entries: u32,
    pairs: u32,
    // For a scene in pages: the bits of an address within one, and where the data follow the nodes.
    page_bits: u32,
    data_start: u32,
    // How far merging may have moved a vertex, as a share of its coordinates. 0 if no object was moved.
    vertex_rounding: f32,
    // Always 0, for `bxw_fence`.
    zero: u32,
    padding: vec2u,
}

@group(BXW_GROUP) @binding(0) var<uniform> bxw_scene: BxwScene;

// Where a mesh starts in each section.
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

struct BxwPlacement {
    mesh: u32,
    instance: u32,
    mask: u32,
    flags: u32,
}

struct BxwPart {
    first: u32,
    instance: u32,
    flags: u32,
}

// What a layout's item stands for.
struct BxwPrimitive {
    number: u32,
    part: u32,
    uv: vec2f,
}

// A hit as the caller sees it, with the flags of its placement and part.
struct BxwNamed {
    hit: BxwHit,
    flags: u32,
}

const BXW_OPAQUE = 1u;
const BXW_MIRRORED = 2u;

fn bxw_mesh(index: u32) -> BxwMesh {
    let at = bxw_scene.meshes + 4u * index;
    let tree = bxw_quad(at);
    let parts = bxw_quad(at + 1u).zw;
    let geometry = bxw_quad(at + 2u);
    let custom = BXW_CUSTOM && (bxw_quad(at + 3u).z & 2u) != 0u;
    return BxwMesh(tree.x, tree.y, tree.z, parts.x, parts.y, geometry.x, geometry.z, custom);
}

fn bxw_placement(index: u32) -> BxwPlacement {
    let words = bxw_quad(bxw_scene.placements + 7u * index);
    return BxwPlacement(words.x, words.y, words.z, words.w);
}

// Each row of the inverse, with that row of the translation last.
fn bxw_to_mesh_rows(placement: u32) -> mat3x4f {
    let at = bxw_scene.placements + 7u * placement;
    return mat3x4f(bxw_floats(at + 1u), bxw_floats(at + 2u), bxw_floats(at + 3u));
}

fn bxw_part(index: u32) -> BxwPart {
    let words = bxw_quad(bxw_scene.parts + 4u * index);
    return BxwPart(words.x, words.z, words.w);
}

// What was applied to a part's vertices to store them.
fn bxw_part_transform(index: u32) -> mat4x3f {
    return bxw_columns(bxw_scene.parts + 4u * index + 1u);
}

fn bxw_to_world(placement: u32) -> mat4x3f {
    return bxw_columns(bxw_scene.placements + 7u * placement + 4u);
}

// The transform in the three quads from `at`.
fn bxw_columns(at: u32) -> mat4x3f {
    let quads = mat3x4f(bxw_floats(at), bxw_floats(at + 1u), bxw_floats(at + 2u));
    return mat4x3f(quads[0].xyz, vec3f(quads[0].w, quads[1].xy), vec3f(quads[1].zw, quads[2].x), quads[2].yzw);
}

// The part that holds a primitive: the last that starts at or before it.
fn bxw_find_part(mesh: BxwMesh, primitive: u32) -> u32 {
    var part = mesh.parts;
    for (var count = mesh.part_count; count > 1u; count -= count / 2u) {
        part += select(0u, count / 2u, bxw_part(part + count / 2u).first <= primitive);
    }
    return part;
}

fn bxw_name(found: BxwFound) -> BxwNamed {
    let placement = bxw_placement(select(0u, found.placement, BXW_INSTANCED));
    let primitive = bxw_identify(bxw_mesh(placement.mesh), found);
    let part = bxw_part(primitive.part);
    let triangle = primitive.number - part.first;
    let instance = placement.instance + part.instance;
    let hit = BxwHit(found.t * bxw_walk.unit, primitive.uv.x, primitive.uv.y, triangle, instance);
    return BxwNamed(hit, placement.flags | part.flags);
}

fn bxw_floats(address: u32) -> vec4f {
    return bitcast<vec4f>(bxw_quad(address));
}

// The word at `index` in the table that starts at quad `table`.
fn bxw_word(table: u32, index: u32) -> u32 {
    return bxw_lane_of(table + index / 4u, index % 4u);
}

fn bxw_words(table: u32, at: vec3u) -> vec3u {
    return vec3u(bxw_word(table, at.x), bxw_word(table, at.y), bxw_word(table, at.z));
}

// The corners' coordinates on each of `axes`, given where each corner starts among the positions.
fn bxw_gather(corners: vec3u, axes: vec3u) -> mat3x3f {
    let xs = bxw_words(bxw_scene.positions, corners + axes.x);
    let ys = bxw_words(bxw_scene.positions, corners + axes.y);
    let zs = bxw_words(bxw_scene.positions, corners + axes.z);
    let size = vec3u(~BXW_SIGN);
    if BXW_DIRTY && any(max(xs & size, max(ys & size, zs & size)) >= vec3u(BXW_INFINITY)) {
        return mat3x3f();
    }
    return mat3x3f(bitcast<vec3f>(xs), bitcast<vec3f>(ys), bitcast<vec3f>(zs));
}
