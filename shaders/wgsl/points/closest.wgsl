// The closest point: a branch-and-bound search of the wide layout's BVH4, nearest boxes first.
// `closest_point.rs` in `bvh-query` is the CPU's twin.
//
// The search runs in `f32`, where a distance errs by a few ULP of the triangle's size. If that could
// show, as it does beside a long needle or a vast floor, it runs again in double-floats.

// The state of one search. Its distances are squared, after being multiplied by `scale`.
struct BxwSearch {
    point: vec3f,
    mask: u32,
    // A power of two, which keeps those squares within range.
    scale: f32,
    // The distance to beat.
    limit: f32,
    // The longest vector that a measurement has had to round.
    longest: f32,
    // For boxes: what a gap on each of the tree's axes is worth in the world, and the point times that,
    // rounded down and up.
    gains: vec3f,
    lower: vec3f,
    upper: vec3f,
    // The placement that the search is in.
    placement: u32,
    best: BxwCandidate,
}

var<private> bxw_search: BxwSearch;
// An entry has the keys of a node's children still to visit, from near to far, and then the address of its links.
// A key is a distance's bits, with the child's slot in the lowest two.
var<private> bxw_search_stack: array<vec4u, BXW_STACK>;

// The limit is this share of the best distance. Otherwise a far point would visit every box, as they all tie.
const BXW_IMPROVEMENT = 1.0 - 8.0 * BXW_ROUNDOFF;
// 2^63, whose square is still finite.
const BXW_MAX_RADIUS = 9.223372e18f;

// The closest triangle, which may be a little beyond `radius`, or an item of BXW_NONE.
fn bxw_find_closest(point: vec3f, radius: f32, mask: u32) -> BxwCandidate {
    // The scale is 2^8, and less for a point beyond 2^50.
    let size = bxw_max3(abs(point));
    let scale = bitcast<f32>((312u - max(bitcast<u32>(size) >> 23u, 177u)) << 23u);
    // A radius too large to be scaled takes in everything.
    var scaled_radius = BXW_MAX_RADIUS;
    if radius < BXW_FAR / 256.0 {
        scaled_radius = min(radius * scale, BXW_MAX_RADIUS);
    }
    let first_limit = scaled_radius * scaled_radius * (1.0 + 32.0 * BXW_ROUNDOFF) + BXW_TINY;
    let nothing = BxwCandidate(0.0, vec2f(), BXW_NONE, 0u);
    bxw_search = BxwSearch(point, mask, scale, first_limit, 0.0, vec3f(), vec3f(), vec3f(), 0u, nothing);
    bxw_search_tree(false);

    // The error is small if it is so beside the distance, or beside the rounding of the point itself.
    let distance = sqrt(bxw_search.limit);
    let longest = sqrt(bxw_search.longest);
    var is_accurate = longest <= max(64.0 * distance, 8.0 * size * scale);
    var limit = min(distance + 32.0 * BXW_ROUNDOFF * longest, BXW_MAX_RADIUS);
    limit = min(limit * limit * (1.0 + 64.0 * BXW_ROUNDOFF) + BXW_TINY, first_limit);
    if bxw_search.best.item != BXW_NONE {
        bxw_search.placement = bxw_search.best.placement;
        let stored = bxw_stored_corners(bxw_search.best.item);
        let corners = bxw_from_point(mat4x3f(stored[0], stored[1], stored[2], stored[2]));
        let closest = bxw_closest_on_triangle(corners[0], corners[1], corners[2]);
        bxw_search.best.t = sqrt(closest.x) / scale;
        bxw_search.best.uv = closest.yz;
        // A refit may leave a triangle without area in the tree, and only double-floats can tell.
        if !bxw_surely_has_area(stored) {
            is_accurate = false;
            limit = first_limit;
        }
    }
    if !is_accurate {
        bxw_search.limit = limit;
        bxw_search.best = nothing;
        bxw_search_tree(true);
    }
    return bxw_search.best;
}

// One loop serves the TLAS and the BLAS, as in `bxw_traverse_from`.
fn bxw_search_tree(is_precise: bool) {
    var link = select(bxw_search_root(0u), bxw_scene.top_nodes, BXW_INSTANCED);
    var level = 0u;
    // The stack's height when the search entered the mesh that it is in.
    var mesh_level = BXW_NONE;
    bxw_search_world();
    loop {
        if bxw_link_is(link, 0u) {
            link = bxw_descend_nearest(link, &level);
        }
        if BXW_INSTANCED && bxw_link_is(link, BXW_PLACEMENT) {
            link = bxw_search_placement(link & BXW_LINK_INDEX);
            mesh_level = level;
        }
        if bxw_link_is(link, BXW_LEAF) {
            link = bxw_measure_next(link, is_precise);
        }
        if link == BXW_NO_CHILD {
            if level == 0u {
                break;
            }
            if BXW_INSTANCED && level == mesh_level {
                bxw_search_world();
                mesh_level = BXW_NONE;
            }
            link = bxw_pop_nearest(&level);
        }
    }
}

// The root of a placement's BLAS. Custom primitives are passed over.
fn bxw_search_root(placement: u32) -> u32 {
    let record = bxw_placement(placement);
    let mesh = bxw_mesh(record.mesh);
    return select(mesh.nodes, BXW_NO_CHILD, mesh.custom || (record.mask & bxw_search.mask) == 0u);
}

fn bxw_search_world() {
    bxw_search.gains = vec3f(bxw_search.scale);
    bxw_search.lower = bxw_fence(bxw_search.point * bxw_search.scale);
    bxw_search.upper = bxw_search.lower;
}

// Takes the point into a placement's mesh, and returns the link to its root.
fn bxw_search_placement(placement: u32) -> u32 {
    let root = bxw_search_root(placement);
    if root == BXW_NO_CHILD {
        return root;
    }
    let to_world = bxw_to_world(placement);
    let rows = bxw_to_mesh_rows(placement);
    let offset = bxw_fence(bxw_search.point * bxw_search.scale - to_world[3] * bxw_search.scale);
    let local = offset * mat3x3f(rows[0].xyz, rows[1].xyz, rows[2].xyz);
    let slack = 16.0 * BXW_ROUNDOFF * (abs(offset) * bxw_abs_linear(rows));

    // Without shear, a gap grows by its column's length. A shear may shorten it, by no more than either
    // of two bounds on the least singular value of the unit columns: Gershgorin's, and the inverse's norm.
    let lengths = vec3f(bxw_length(to_world[0]), bxw_length(to_world[1]), bxw_length(to_world[2]));
    let units = mat3x3f(to_world[0] / lengths.x, to_world[1] / lengths.y, to_world[2] / lengths.z);
    let cosines = abs(vec3f(dot(units[1], units[2]), dot(units[2], units[0]), dot(units[0], units[1])));
    let inverse = mat3x3f(rows[0].xyz * lengths.x, rows[1].xyz * lengths.y, rows[2].xyz * lengths.z);
    let inverse_norm = dot(inverse[0], inverse[0]) + dot(inverse[1], inverse[1]) + dot(inverse[2], inverse[2]);
    let shortening = sqrt(max(1.0 - bxw_max3(cosines + cosines.yzx), 1.0 / inverse_norm));
    let gains = lengths * shortening;
    bxw_search.gains = gains * bxw_search.scale;
    bxw_search.lower = (local - slack) * gains;
    bxw_search.upper = (local + slack) * gains;
    bxw_search.placement = placement;
    bxw_search.longest = max(bxw_search.longest, dot(offset, offset));
    return root;
}

// Returns the nearest child within the limit, and leaves the others in one stack entry.
fn bxw_descend_nearest(node: u32, level: ptr<function, u32>) -> u32 {
    let at = node * BXW_WIDE_NODE_VEC4S;
    let x = bxw_gaps(at, 0u);
    let y = bxw_gaps(at, 1u);
    let z = bxw_gaps(at, 2u);
    let children = bxw_load_node(at + BXW_WIDE_NODE_CHILDREN);
    var keys = (bitcast<vec4u>(x * x + y * y + z * z) & vec4u(~3u)) | vec4u(0, 1, 2, 3);
    keys = vec4u(min(keys.xz, keys.yw), max(keys.xz, keys.yw));
    keys = vec4u(min(keys.xz, keys.yw), max(keys.xz, keys.yw));
    let second = min(keys.y, keys.z);
    let limit = bitcast<u32>(bxw_search.limit);
    if second < limit {
        bxw_search_stack[*level] = vec4u(second, max(keys.y, keys.z), keys.w, at + BXW_WIDE_NODE_CHILDREN);
        *level += 1u;
    }
    let two = select(children.xy, children.zw, (keys.x & 2u) != 0u);
    return select(BXW_NO_CHILD, select(two.x, two.y, (keys.x & 1u) != 0u), keys.x < limit);
}

// Takes the next child from the top entry, or BXW_NO_CHILD if that is now too far. It looks at one
// entry only, since lanes that loop here keep the others waiting.
fn bxw_pop_nearest(level: ptr<function, u32>) -> u32 {
    let entry = bxw_search_stack[*level - 1u];
    let limit = bitcast<u32>(bxw_search.limit);
    if entry.y < limit {
        bxw_search_stack[*level - 1u] = vec4u(entry.yz, BXW_NONE, entry.w);
    } else {
        *level -= 1u;
    }
    if entry.x < limit {
        return bxw_load_node_word(entry.w, entry.x & 3u);
    }
    return BXW_NO_CHILD;
}

// How far the point is outside each child of the node at `at`, on one axis.
fn bxw_gaps(at: u32, axis: u32) -> vec4f {
    let gain = vec4f(bxw_search.gains[axis]);
    let below = fma(bitcast<vec4f>(bxw_load_node(at + 2u * axis)), gain, vec4f(-bxw_search.upper[axis]));
    let above = fma(bitcast<vec4f>(bxw_load_node(at + 2u * axis + 1u)), -gain, vec4f(bxw_search.lower[axis]));
    return max(max(below, above), vec4f());
}

// Measures the start of a leaf, and returns the link for the rest of it.
fn bxw_measure_next(link: u32, is_precise: bool) -> u32 {
    let item = link & BXW_LINK_INDEX;
    if is_precise {
        let closest = bxw_closest_in_doubles(bxw_stored_corners(item));
        let distance = min(closest.x * closest.x, BXW_FAR);
        if closest.x >= 0.0 && distance < bxw_search.limit {
            bxw_search.limit = distance * BXW_IMPROVEMENT;
            bxw_search.best = BxwCandidate(closest.x / bxw_search.scale, closest.yz, item, bxw_search.placement);
        }
    } else if BXW_INDEXED {
        let stored = bxw_stored_corners(item);
        bxw_measure_pair(mat4x3f(stored[0], stored[1], stored[2], stored[2]), item);
    } else {
        bxw_measure_pair(transpose(bxw_pair(item, vec3u(0, 1, 2))), item);
    }
    return select(BXW_NO_CHILD, bxw_next_triangle(link), BXW_INDEXED || is_precise);
}

// Both triangles are measured from the diagonal that they share, so a compiler does that part once.
fn bxw_measure_pair(stored: mat4x3f, item: u32) {
    let corners = bxw_from_point(stored);
    let first = bxw_closest_on_triangle(corners[0], corners[2], corners[1]).x;
    var second = BXW_FAR;
    if !BXW_INDEXED {
        second = select(bxw_closest_on_triangle(corners[0], corners[2], corners[3]).x, BXW_FAR, all(stored[3] == stored[2]));
    }
    let sides = mat3x3f(corners[1] - corners[0], corners[2] - corners[0], corners[3] - corners[0]);
    let longest = bxw_max3(vec3f(dot(sides[0], sides[0]), dot(sides[1], sides[1]), dot(sides[2], sides[2])));
    bxw_search.longest = max(bxw_search.longest, longest);
    if min(first, second) < bxw_search.limit {
        bxw_search.limit = min(first, second) * BXW_IMPROVEMENT;
        bxw_search.best.item = item | u32(second < first);
        bxw_search.best.placement = bxw_search.placement;
    }
}

// The link to the triangle after this one in its leaf, or BXW_NO_CHILD.
fn bxw_next_triangle(link: u32) -> u32 {
    if BXW_INDEXED {
        return select(link + 2u, BXW_NO_CHILD, bxw_entry(link & BXW_LINK_INDEX).w >= BXW_LAST_IN_LEAF);
    }
    return select(link + 1u, BXW_NO_CHILD, (link & 1u) != 0u);
}

// A column for each corner of an item's triangle, in its mesh's space.
fn bxw_stored_corners(item: u32) -> mat3x3f {
    return transpose(bxw_item_triangle(item, vec3u(0, 1, 2)));
}

// The scaled offsets from the point to four corners of the mesh that the search is in.
fn bxw_from_point(stored: mat4x3f) -> mat4x3f {
    var offset = -bxw_search.lower;
    var corners = stored * bxw_search.scale;
    if BXW_INSTANCED {
        let to_world = bxw_to_world(bxw_search.placement);
        offset = bxw_fence(to_world[3] * bxw_search.scale - bxw_search.point * bxw_search.scale);
        corners = mat3x3f(to_world[0], to_world[1], to_world[2]) * corners;
    }
    return corners + mat4x3f(offset, offset, offset, offset);
}
