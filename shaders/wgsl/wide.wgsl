// Walks the wide layout, which `bvh-format` describes in `gpu/wide.rs` and `gpu/leaves.rs`.

// The top two bits of a child's word give its kind, and the rest its address.
const BXW_NODE = 0u;
const BXW_PLACEMENT = 1u;
const BXW_LEAF = 2u;
const BXW_ADDRESS = 0x3fffffffu;
// Marks the last primitive of a leaf.
const BXW_LAST = 0x80000000u;

// One loop serves nodes, placements and leaves, so that lanes at different
// kinds of step wait for each other as little as they can.
fn bxw_traverse() {
    var level = 0u;
    // The stack's height when the ray entered the mesh that it is in.
    var mesh_level = BXW_NONE;
    var word = select(bxw_walk.mesh.nodes, bxw_scene.top_nodes, BXW_INSTANCED);
    loop {
        if word >> 30u == BXW_NODE {
            word = bxw_descend(word, &level);
        }
        if BXW_INSTANCED && word >> 30u == BXW_PLACEMENT {
            if bxw_enter(word & BXW_ADDRESS) {
                word = bxw_walk.mesh.nodes;
                mesh_level = level;
            } else {
                word = BXW_NONE;
            }
        }
        if word >> 30u == BXW_LEAF {
            word = bxw_test_next(word);
            if bxw_is_done() {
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
            level--;
            word = bxw_stack_load(level);
        }
    }
}

// Returns the nearest child that is hit, and stacks the others from far to near.
fn bxw_descend(node: u32, level: ptr<function, u32>) -> u32 {
    bxw_count(4u, 0u);
    let near = vec3u(0, 2, 4) + vec3u(bxw_walk.frame.inverse < vec3f());
    let fronts = bxw_planes(node + near);
    let backs = bxw_planes(node + (near ^ vec3u(1)));
    let children = bxw_node_quad(node + 6u);

    var a = BxwChild(bxw_box_entry(fronts[0], backs[0]), children.x);
    var b = BxwChild(bxw_box_entry(fronts[1], backs[1]), children.y);
    var c = BxwChild(bxw_box_entry(fronts[2], backs[2]), children.z);
    var d = BxwChild(bxw_box_entry(fronts[3], backs[3]), children.w);
    bxw_sort(&a, &b);
    bxw_sort(&c, &d);
    bxw_sort(&a, &c);
    bxw_sort(&b, &d);
    bxw_sort(&b, &c);
    bxw_push(d, level);
    bxw_push(c, level);
    bxw_push(b, level);
    return select(BXW_NONE, a.word, a.entry < BXW_MISSED);
}

struct BxwChild {
    entry: f32,
    word: u32,
}

// One corner of each child's box, from the three quads at `at`.
fn bxw_planes(at: vec3u) -> mat4x3f {
    let x = bitcast<vec4f>(bxw_node_quad(at.x));
    let y = bitcast<vec4f>(bxw_node_quad(at.y));
    let z = bitcast<vec4f>(bxw_node_quad(at.z));
    return transpose(mat3x4f(x, y, z));
}

fn bxw_sort(near: ptr<function, BxwChild>, far: ptr<function, BxwChild>) {
    let a = *near;
    let b = *far;
    let swap = b.entry < a.entry;
    *near = BxwChild(min(a.entry, b.entry), select(a.word, b.word, swap));
    *far = BxwChild(max(a.entry, b.entry), select(b.word, a.word, swap));
}

fn bxw_push(child: BxwChild, level: ptr<function, u32>) {
    if child.entry < BXW_MISSED {
        bxw_stack_store(*level, child.word);
        *level += 1u;
    }
}

// Tests the first primitive of a leaf, and returns the word for the rest of it.
fn bxw_test_next(word: u32) -> u32 {
    let at = bxw_slot_address(word & BXW_ADDRESS);
    let axes = bxw_walk.frame.axes;
    // Any of its quads tells, and this one is about to be loaded.
    let last = bxw_quad(at + select(axes.z, 0u, BXW_INDEXED)).w >= BXW_LAST;
    if bxw_walk.mesh.custom {
        bxw_test_custom(at);
    } else {
        bxw_test_triangle(bxw_slot_corners(at, axes), at);
    }
    return select(word + 1u, BXW_NONE, last);
}

fn bxw_slot_address(slot: u32) -> u32 {
    return bxw_scene.primitives + slot * select(3u, 1u, BXW_INDEXED);
}

fn bxw_slot_corners(at: u32, axes: vec3u) -> mat3x3f {
    if BXW_INDEXED {
        return bxw_gather(bxw_quad(at).xyz, axes);
    }
    return mat3x3f(bxw_floats(at + axes.x).xyz, bxw_floats(at + axes.y).xyz, bxw_floats(at + axes.z).xyz);
}

// A triangle's coordinates on each of `axes`.
fn bxw_corners(mesh: BxwMesh, triangle: u32, axes: vec3u) -> mat3x3f {
    return bxw_slot_corners(bxw_slot_address(bxw_word(bxw_scene.order, mesh.triangles + triangle)), axes);
}

// The primitive that an item stands for, and its part.
fn bxw_identify(mesh: BxwMesh, item: u32) -> vec2u {
    let primitive = bxw_quad(item).w & ~BXW_LAST;
    if BXW_INDEXED || mesh.custom {
        return vec2u(primitive, bxw_find_part(mesh, primitive));
    }
    return vec2u(primitive, bxw_quad(item + 1u).w & ~BXW_LAST);
}
