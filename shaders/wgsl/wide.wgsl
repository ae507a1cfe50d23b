// Walks the wide layout's nodes, which `bvh-format` describes in `gpu/wide.rs`.

// The top two bits of a child's word give its kind, and the rest its index.
const BXW_NODE = 0u;
const BXW_PLACEMENT = 1u;
const BXW_LEAF = 2u;
const BXW_INDEX = 0x3fffffffu;
const BXW_NODE_QUADS = 7u;

// Where a walk has got to.
struct BxwCursor {
    word: u32,
    // The stack's height, now and when the ray entered the mesh that it is in.
    level: u32,
    mesh_level: u32,
}

// The item and the placement of a triangle that is left until the walk is over.
var<private> bxw_postponed: vec2u;
// A second such item, for which the walk stops.
var<private> bxw_urgent: u32;

// Takes a triangle that `bxw_cross` could not decide. Deciding it within the walk's loop would slow every ray.
fn bxw_settle(item: u32) {
    if bxw_postponed.x == BXW_NONE {
        bxw_postponed = vec2u(item, bxw_walk.placement);
    } else {
        bxw_urgent = item;
    }
}

fn bxw_traverse() {
    var cursor = BxwCursor(select(bxw_walk.mesh.nodes, bxw_scene.top_nodes, BXW_INSTANCED), 0u, BXW_NONE);
    bxw_postponed.x = BXW_NONE;
    loop {
        bxw_urgent = BXW_NONE;
        cursor = bxw_walk_from(cursor);
        var item = bxw_urgent;
        if item == BXW_NONE {
            item = bxw_postponed.x;
            bxw_postponed.x = BXW_NONE;
            if item == BXW_NONE || bxw_is_done() {
                break;
            }
            if BXW_INSTANCED {
                _ = bxw_enter(bxw_postponed.y);
            }
        }
        bxw_offer_crossing(bxw_cross_carefully(item), item);
        if bxw_is_done() {
            break;
        }
    }
}

// Walks to the end, or to an urgent triangle. One loop serves nodes, placements and leaves, so that
// lanes at different kinds of step wait for each other as little as they can.
fn bxw_walk_from(start: BxwCursor) -> BxwCursor {
    var word = start.word;
    var level = start.level;
    var mesh_level = start.mesh_level;
    loop {
        bxw_count(0u, 0u, 1u);
        if word >> 30u == BXW_NODE {
            word = bxw_descend(word, &level);
        }
        if BXW_INSTANCED && word >> 30u == BXW_PLACEMENT {
            if bxw_enter(word & BXW_INDEX) {
                word = bxw_walk.mesh.nodes;
                mesh_level = level;
            } else {
                word = BXW_NONE;
            }
        }
        if word >> 30u == BXW_LEAF {
            word = bxw_test_next(word);
            if bxw_is_done() | (bxw_urgent != BXW_NONE) {
                break;
            }
        }
        if word == BXW_NONE {
            if level == 0u {
                break;
            }
            if BXW_INSTANCED && level == mesh_level {
                bxw_leave();
                mesh_level = BXW_NONE;
            }
            word = bxw_pop(&level);
        }
    }
    return BxwCursor(word, level, mesh_level);
}

// Returns the first child that is hit, and leaves the others in one stack entry.
// WGSL zeroes the whole stack for every ray, so a short one is worth the extra load.
fn bxw_descend(node: u32, level: ptr<function, u32>) -> u32 {
    bxw_count(4u, 0u, 0u);
    let at = node * BXW_NODE_QUADS;
    let near = vec3u(0, 2, 4) + vec3u(bxw_walk.frame.inverse < vec3f());
    let fronts = bxw_planes(at + near);
    let backs = bxw_planes(at + (near ^ vec3u(1)));
    let children = bxw_node_quad(at + 6u);
    let spans = transpose(mat4x2f(
        bxw_box_span(fronts[0], backs[0]),
        bxw_box_span(fronts[1], backs[1]),
        bxw_box_span(fronts[2], backs[2]),
        bxw_box_span(fronts[3], backs[3]),
    ));

    let queue = bxw_queue(spans[0], spans[0] <= spans[1]);
    if (queue.y & 1u) != 0u {
        bxw_stack_store(*level, (node << 8u) | (queue.y >> 1u));
        *level += 1u;
    }
    let two = select(children.xy, children.zw, (queue.x & 4u) != 0u);
    return select(BXW_NONE, select(two.x, two.y, (queue.x & 2u) != 0u), (queue.x & 1u) != 0u);
}

// The children to visit: the first, and the rest from the low bits up. Each
// takes three bits, its slot above a 1.
fn bxw_queue(entries: vec4f, hit: vec4<bool>) -> vec2u {
    const TAGS = vec4u(1, 3, 5, 7);
    if (bxw_walk.flags & BXW_ANY_HIT) != 0u {
        var tags = select(0u, TAGS.w, hit.w);
        tags = select(tags, tags * 8u + TAGS.z, hit.z);
        tags = select(tags, tags * 8u + TAGS.y, hit.y);
        tags = select(tags, tags * 8u + TAGS.x, hit.x);
        return vec2u(tags, tags >> 3u);
    }
    // Near to far, by a sorting network on the distances' bits.
    var keys = select(vec4u(BXW_SIGN), (bitcast<vec4u>(entries) & vec4u(~7u)) | TAGS, hit);
    keys = vec4u(min(keys.xz, keys.yw), max(keys.xz, keys.yw));
    keys = vec4u(min(keys.xz, keys.yw), max(keys.xz, keys.yw));
    let rest = vec3u(min(keys.y, keys.z), max(keys.y, keys.z), keys.w) & vec3u(7);
    return vec2u(keys.x, rest.x | (rest.y << 3u) | (rest.z << 6u));
}

// Takes the next child from the top entry, and drops the entry if that was its last.
fn bxw_pop(level: ptr<function, u32>) -> u32 {
    let entry = bxw_stack_load(*level - 1u);
    if (entry & 4u) == 0u {
        *level -= 1u;
    } else {
        bxw_stack_store(*level - 1u, (entry & ~0xffu) | ((entry & 0xffu) >> 3u));
    }
    return bxw_node_lane((entry >> 8u) * BXW_NODE_QUADS + 6u, entry & 3u);
}

// One corner of each child's box, from the three quads at `at`.
fn bxw_planes(at: vec3u) -> mat4x3f {
    let x = bitcast<vec4f>(bxw_node_quad(at.x));
    let y = bitcast<vec4f>(bxw_node_quad(at.y));
    let z = bitcast<vec4f>(bxw_node_quad(at.z));
    return transpose(mat3x4f(x, y, z));
}

// The greatest magnitude of any coordinate in a mesh's tree. This layout keeps it in place of the count of slots.
fn bxw_mesh_radius(mesh: u32) -> f32 {
    return bxw_floats(bxw_scene.meshes + 4u * mesh).w;
}

// The sides of the box around the scene.
fn bxw_scene_extent() -> vec3f {
    let at = select(bxw_mesh(bxw_placement(0u).mesh).nodes, bxw_scene.top_nodes, BXW_INSTANCED) * BXW_NODE_QUADS;
    let lows = bxw_planes(at + vec3u(0, 2, 4));
    let highs = bxw_planes(at + vec3u(1, 3, 5));
    let least = min(min(lows[0], lows[1]), min(lows[2], lows[3]));
    return max(max(max(highs[0], highs[1]), max(highs[2], highs[3])) - least, vec3f());
}
