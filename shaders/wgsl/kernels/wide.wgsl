// Traverses the wide layout's BVH4. `bvh_format::gpu::contract::wide` describes its nodes and links.
// The TLAS and the BLAS share one loop and one stack.

const BXW_LINK_INDEX = (1u << BXW_LINK_INDEX_BITS) - 1u;
const BXW_PENDING = (1u << BXW_PENDING_BITS) - 1u;

// Whether a link is of this kind: 0 for a node, BXW_PLACEMENT or BXW_LEAF.
fn bxw_link_is(link: u32, kind: u32) -> bool {
    return link >> BXW_LINK_INDEX_BITS == kind >> BXW_LINK_INDEX_BITS;
}

// Where a traversal has got to, so that it can be resumed.
struct BxwCursor {
    link: u32,
    // The stack's height, now and when the ray entered the mesh that it is in.
    level: u32,
    mesh_level: u32,
}

// The item and the placement of an uncertain triangle, whose precise test waits until traversal ends.
var<private> bxw_postponed: vec2u;
// A second uncertain triangle. There is no room to keep it, so traversal pauses for its test.
var<private> bxw_blocking: u32;

// Defers a triangle that `bxw_intersect_triangle` could not decide. The precise test needs many
// registers, so inside the traversal loop it would slow every ray.
fn bxw_resolve_uncertain(item: u32) {
    if bxw_postponed.x == BXW_NONE {
        bxw_postponed = vec2u(item, bxw_state.placement);
    } else {
        bxw_blocking = item;
    }
}

// The cursor for a ray that has just begun.
fn bxw_start_cursor() -> BxwCursor {
    bxw_postponed.x = BXW_NONE;
    return BxwCursor(select(bxw_state.mesh.nodes, bxw_scene.top_nodes, BXW_INSTANCED), 0u, BXW_NONE);
}

// Returns the postponed triangle, and takes the ray back into its mesh.
fn bxw_take_postponed() -> u32 {
    let item = bxw_postponed.x;
    bxw_postponed.x = BXW_NONE;
    if BXW_INSTANCED {
        _ = bxw_enter_blas(bxw_postponed.y);
    }
    return item;
}

// Traverses to the end, or to a blocking triangle, or for this many `rounds` unless that is 0. One loop serves
// nodes, placements and leaves, so that lanes at different kinds of step wait for each other as little as they can.
fn bxw_traverse_from(start: BxwCursor, rounds: u32) -> BxwCursor {
    var link = start.link;
    var level = start.level;
    var mesh_level = start.mesh_level;
    var round = 0u;
    loop {
        bxw_count(0u, 0u, 1u);
        if bxw_link_is(link, 0u) {
            link = bxw_descend(link, &level);
        }
        if BXW_INSTANCED && bxw_link_is(link, BXW_PLACEMENT) {
            if bxw_enter_blas(link & BXW_LINK_INDEX) {
                link = bxw_state.mesh.nodes;
                mesh_level = level;
            } else {
                link = BXW_NO_CHILD;
            }
        }
        // Only scattered rays go in rounds. Few of them are at a leaf at once, so more node steps come first.
        if rounds != 0u {
            if BXW_INSTANCED && bxw_link_is(link, 0u) {
                link = bxw_descend(link, &level);
            }
            if link == BXW_NO_CHILD && level != 0u && (!BXW_INSTANCED || level != mesh_level) {
                link = bxw_pop(&level);
            }
            if bxw_link_is(link, 0u) {
                link = bxw_descend(link, &level);
            }
        }
        if bxw_link_is(link, BXW_LEAF) {
            link = bxw_test_next(link);
            if bxw_is_done() | (bxw_blocking != BXW_NONE) {
                break;
            }
        }
        if link == BXW_NO_CHILD {
            if level == 0u {
                break;
            }
            if BXW_INSTANCED && level == mesh_level {
                bxw_leave_blas();
                mesh_level = BXW_NONE;
            }
            link = bxw_pop(&level);
        }
        round++;
        if rounds != 0u && round == rounds {
            break;
        }
    }
    return BxwCursor(link, level, mesh_level);
}

// Returns the first child that is hit, and leaves the others in one stack entry.
// WGSL zeroes the whole stack for every ray, so a short one is worth the extra load.
fn bxw_descend(node: u32, level: ptr<function, u32>) -> u32 {
    bxw_count(4u, 0u, 0u);
    let at = node * BXW_WIDE_NODE_VEC4S;
    let near = vec3u(0, 2, 4) + vec3u(bxw_state.frame.inverse < vec3f());
    let fronts = bxw_planes(at + near);
    let backs = bxw_planes(at + (near ^ vec3u(1)));
    let children = bxw_load_node(at + BXW_WIDE_NODE_CHILDREN);
    let spans = transpose(mat4x2f(
        bxw_slab_test(fronts[0], backs[0]),
        bxw_slab_test(fronts[1], backs[1]),
        bxw_slab_test(fronts[2], backs[2]),
        bxw_slab_test(fronts[3], backs[3]),
    ));

    let queue = bxw_order_children(spans[0], spans[0] <= spans[1]);
    if (queue.y & 1u) != 0u {
        bxw_stack_store(*level, (node << BXW_PENDING_BITS) | (queue.y >> 1u));
        *level += 1u;
    }
    let two = select(children.xy, children.zw, (queue.x & 4u) != 0u);
    return select(BXW_NO_CHILD, select(two.x, two.y, (queue.x & 2u) != 0u), (queue.x & 1u) != 0u);
}

// Returns the first child to visit, and a queue of the rest from the low bits up. Each child takes
// three bits: its slot, above a 1 that says it is there. Any-hit rays do not sort, since the nearest
// box is no likelier to block them than the others.
fn bxw_order_children(entries: vec4f, hit: vec4<bool>) -> vec2u {
    const TAGS = vec4u(1, 3, 5, 7);
    if (bxw_state.flags & BXW_ANY_HIT) != 0u {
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
        bxw_stack_store(*level - 1u, (entry & ~BXW_PENDING) | ((entry & BXW_PENDING) >> 3u));
    }
    return bxw_load_node_word((entry >> BXW_PENDING_BITS) * BXW_WIDE_NODE_VEC4S + BXW_WIDE_NODE_CHILDREN, entry & 3u);
}

// One corner of each child's box, from the three vec4s at `at`.
fn bxw_planes(at: vec3u) -> mat4x3f {
    let x = bitcast<vec4f>(bxw_load_node(at.x));
    let y = bitcast<vec4f>(bxw_load_node(at.y));
    let z = bitcast<vec4f>(bxw_load_node(at.z));
    return transpose(mat3x4f(x, y, z));
}

// The largest absolute value of any coordinate in a mesh's tree.
fn bxw_mesh_radius(mesh: u32) -> f32 {
    return bxw_load_floats(bxw_scene.meshes + BXW_MESH_VEC4S * mesh)[BXW_MESH_RADIUS_WORD];
}

// The sides of the box around the scene.
fn bxw_scene_extent() -> vec3f {
    let at = select(bxw_mesh(bxw_placement(0u).mesh).nodes, bxw_scene.top_nodes, BXW_INSTANCED) * BXW_WIDE_NODE_VEC4S;
    let lows = bxw_planes(at + vec3u(0, 2, 4));
    let highs = bxw_planes(at + vec3u(1, 3, 5));
    let lower = min(min(lows[0], lows[1]), min(lows[2], lows[3]));
    return max(max(max(highs[0], highs[1]), max(highs[2], highs[3])) - lower, vec3f());
}
