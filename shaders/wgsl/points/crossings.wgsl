// The signed crossings of a ray with one mesh, which `inside/crossings.rs` in `bvh-query` explains.
// It borrows the state, the box test and the stack of a traced ray.

// The crossings so far. Each is 1 where the ray leaves a solid, and -1 where it enters.
struct BxwCrossings {
    open_sum: i32,
    closed_sum: i32,
    // The same sum, with each term times a hash of its object. Closed objects are judged singly, and
    // this is not 0 even where one that is inside out cancels another.
    closed_hash: u32,
    is_certain: bool,
    // The triangles that this pass has crossed, in a mesh with spatial splits.
    seen_count: u32,
}

// With spatial splits a triangle may be in several leaves, so those that were crossed are kept. If there are too
// many, the ray is traced in several passes, each for the triangles whose hash starts with certain bits.
const BXW_MAX_SEEN = 32u;
var<private> bxw_seen: array<u32, BXW_MAX_SEEN>;
var<private> bxw_crossings: BxwCrossings;

fn bxw_count_crossings(mesh: u32, solid: BxwSolidRecord, origin: vec3f, direction: vec3f, starts_in_box: bool) -> BxwCrossings {
    let rounding = 16.0 * BXW_ROUNDOFF * bxw_mesh_radius(mesh);
    var frame = bxw_frame(origin, direction, vec3f());
    let room = 2.0 * (solid.seam_width + rounding) * abs(frame.inverse);
    frame.entry_shift -= room;
    frame.exit_shift += room;
    frame.thickness = rounding;
    bxw_state.frame = frame;
    bxw_state.mesh = bxw_mesh(mesh);
    bxw_state.flags = BXW_ANY_HIT;
    bxw_state.t_min = 0.0;
    bxw_state.t_max = BXW_FAR;

    let none = BxwCrossings(0, 0, 0u, true, 0u);
    bxw_crossings = none;
    var bits = 0u;
    var prefix = 0u;
    while starts_in_box && prefix >> bits == 0u {
        bxw_crossings.seen_count = 0u;
        bxw_cross_tree(solid, vec2u(prefix, bits));
        prefix++;
        if bxw_crossings.seen_count > BXW_MAX_SEEN {
            bits = min(bits + firstLeadingBit(bxw_crossings.seen_count / BXW_MAX_SEEN) + 1u, 31u);
            prefix = 0u;
            bxw_crossings = none;
        }
    }
    return bxw_crossings;
}

// One pass. `share` has the prefix of its triangles' hashes, and the bits in that.
fn bxw_cross_tree(solid: BxwSolidRecord, share: vec2u) {
    var link = bxw_state.mesh.nodes;
    var level = 0u;
    loop {
        if bxw_link_is(link, 0u) {
            link = bxw_descend(link, &level);
        }
        if bxw_link_is(link, BXW_LEAF) {
            bxw_cross_triangle(solid, link & BXW_LINK_INDEX, share);
            link = bxw_next_triangle(link);
        }
        if link == BXW_NO_CHILD {
            if level == 0u {
                break;
            }
            link = bxw_pop(&level);
        }
    }
}

fn bxw_cross_triangle(solid: BxwSolidRecord, item: u32, share: vec2u) {
    let frame = bxw_state.frame;
    let triangle = bxw_triangle(item);
    let sheared = bxw_shear_alike(triangle);
    let x = sheared[0];
    let y = sheared[1];
    let areas = bxw_edge_functions(x, y);
    let lengths = abs(x.zxy - x.yzx) + abs(y.zxy - y.yzx);
    if !bxw_passes_within(areas, (2.0 * solid.seam_width + frame.thickness) * lengths) || bxw_max3(sheared[2]) < 0.0 {
        return;
    }
    let primitive = bxw_identify(bxw_state.mesh, BxwCandidate(0.0, vec2f(), item, 0u));
    let flags = extractBits(bxw_table_word(solid.faces, primitive.number / 4u), 8u * (primitive.number % 4u), 8u);
    let level = flags >> BXW_FACE_SEAM_SHIFT;
    let width = select(0.0, ldexp(solid.seam_width, 2 - i32(level)) + frame.thickness, level > 0u);
    if (flags & BXW_FACE_COUNTS) == 0u || !bxw_passes_within(areas, width * lengths) {
        return;
    }
    bxw_crossings.is_certain = bxw_crossings.is_certain && all(abs(areas) > width * lengths);
    let is_leaving = (bxw_sum3(areas) > 0.0) == (frame.direction_z > 0.0);
    let is_crossed = bxw_min3(areas) > 0.0 || bxw_max3(areas) < 0.0;
    if !is_crossed || (bxw_min3(sheared[2]) <= 0.0 && !bxw_is_plane_ahead(triangle, is_leaving)) {
        return;
    }
    if solid.is_split != 0u && !bxw_is_new_crossing(primitive.number, share) {
        return;
    }
    let count = select(1, -1, is_leaving == ((flags & BXW_FACE_FLIPPED) != 0u));
    if (flags & BXW_FACE_CLOSED) != 0u {
        bxw_crossings.closed_sum += count;
        bxw_crossings.closed_hash += bitcast<u32>(count) * bxw_hash(primitive.part);
    } else {
        bxw_crossings.open_sum += count;
    }
}

// Moves and shears a triangle so that the ray is the positive z axis. Each step is fenced, so that a
// vertex comes out the same in all its triangles.
fn bxw_shear_alike(triangle: mat3x3f) -> mat3x3f {
    let frame = bxw_state.frame;
    let z = bxw_fence(triangle[2] - frame.origin.z);
    let x = bxw_fence(triangle[0] - frame.origin.x) - bxw_fence(frame.slope.x * z);
    let y = bxw_fence(triangle[1] - frame.origin.y) - bxw_fence(frame.slope.y * z);
    return mat3x3f(bxw_fence(x), bxw_fence(y), z * frame.direction_z);
}

// The edge function opposite each corner. An edge gets the same value, negated, in the triangle across it.
fn bxw_edge_functions(x: vec3f, y: vec3f) -> vec3f {
    return bxw_fence(x.yzx * y.zxy) - bxw_fence(x.zxy * y.yzx);
}

fn bxw_passes_within(areas: vec3f, tolerances: vec3f) -> bool {
    return all(areas >= -tolerances) | all(areas <= tolerances);
}

// Whether the ray meets a triangle's plane ahead of its origin, given the side that it meets.
fn bxw_is_plane_ahead(triangle: mat3x3f, is_leaving: bool) -> bool {
    let corners = transpose(triangle);
    let span = bxw_double_cross(bxw_exact_sum(corners[1], -corners[0]), bxw_exact_sum(corners[2], -corners[0])).high;
    let offset = bxw_fence(corners[0] - bxw_state.frame.origin);
    let height = dot(bxw_fence(span / bxw_length(span)), offset);
    let size = bxw_max3(max(abs(offset), max(abs(corners[1] - bxw_state.frame.origin), abs(corners[2] - bxw_state.frame.origin))));
    bxw_crossings.is_certain = bxw_crossings.is_certain && abs(height) > 8.0 * BXW_ROUNDOFF * size;
    return (height > 0.0) == is_leaving;
}

// Whether a crossed triangle is in this pass's share, and not yet seen.
fn bxw_is_new_crossing(triangle: u32, share: vec2u) -> bool {
    if (bxw_hash(triangle) >> 1u) >> (31u - share.y) != share.x {
        return false;
    }
    let count = bxw_crossings.seen_count;
    for (var at = 0u; at < count && count <= BXW_MAX_SEEN; at++) {
        if bxw_seen[at] == triangle {
            return false;
        }
    }
    bxw_seen[count % BXW_MAX_SEEN] = triangle;
    bxw_crossings.seen_count++;
    return true;
}

// Mixes the bits of a number, and never gives two the same result.
fn bxw_hash(number: u32) -> u32 {
    let spread = (number + 1u) * 0x9e3779b1u;
    return (spread ^ (spread >> 15u)) * 0x9e3779b1u;
}
