// The wide layout's primitives, which `bvh-format` describes in `gpu/leaves.rs`.

// Marks the last of a leaf's lone primitives.
const BXW_LAST = 0x80000000u;

// Tests the start of a leaf, and returns the word for the rest of it.
fn bxw_test_next(word: u32) -> u32 {
    let item = word & BXW_INDEX;
    if !BXW_INDEXED && !bxw_walk.mesh.custom {
        return select(BXW_NONE, word + 1u, bxw_test_pair(item));
    }
    let entry = bxw_entry(item);
    if bxw_walk.mesh.custom {
        bxw_test_custom(item);
    } else {
        bxw_test_triangle(item);
    }
    return select(word + 2u, BXW_NONE, entry.w >= BXW_LAST);
}

// As `bxw_test_triangle`, for two triangles with four corners and five edges. If the
// ray may be inside both, it crosses the first, and returns true to be called for the second.
fn bxw_test_pair(item: u32) -> bool {
    bxw_count(0u, 2u, 0u);
    let frame = bxw_walk.frame;
    let corners = bxw_pair(item, frame.axes);
    let z = bxw_fence_four(corners[2] - frame.origin.z);
    let x = fma(vec4f(-frame.slope.x), z, bxw_fence_four(corners[0] - frame.origin.x));
    let y = fma(vec4f(-frame.slope.y), z, bxw_fence_four(corners[1] - frame.origin.y));

    let areas = x * y.yzwx - y * x.yzwx;
    let diagonal = x.z * y.x - y.z * x.x;
    let size = dot(abs(x) + abs(y), vec4f(1.0));
    let tolerance = bxw_tolerance(size, max(bxw_most(abs(z.xyz)), abs(z.w)));
    let first = bxw_may_be_inside(vec3f(areas.xy, diagonal), tolerance) & ((item & 1u) == 0u);
    let second = bxw_may_be_inside(vec3f(areas.zw, -diagonal), tolerance);
    if first | second {
        let half = item | u32(!first);
        let own = select(vec3f(areas.zw, -diagonal), vec3f(areas.y, diagonal, areas.x), first);
        bxw_offer_crossing(bxw_cross(own, bxw_half(z, first), size, tolerance, half), half);
    }
    return first & second;
}

// The coordinates of an item's triangle on each of the frame's axes.
fn bxw_triangle(item: u32) -> mat3x3f {
    if BXW_INDEXED {
        return bxw_gather(bxw_entry(item).xyz, bxw_walk.frame.axes);
    }
    return bxw_halves(bxw_pair(item, bxw_walk.frame.axes), (item & 1u) == 0u);
}

// One corner of that triangle.
fn bxw_corner(item: u32, corner: u32) -> vec3f {
    if BXW_INDEXED {
        return transpose(bxw_triangle(item))[corner];
    }
    let at = bxw_scene.pairs + item / 2u * 3u + bxw_walk.frame.axes;
    let lane = corner + min(corner, item & 1u);
    return bitcast<vec3f>(vec3u(bxw_lane_of(at.x, lane), bxw_lane_of(at.y, lane), bxw_lane_of(at.z, lane)));
}

fn bxw_entry(item: u32) -> vec4u {
    return bxw_quad(bxw_scene.entries + item / 2u);
}

// The coordinates of a pair's corners on each of `axes`.
fn bxw_pair(item: u32, axes: vec3u) -> mat3x4f {
    let at = bxw_scene.pairs + item / 2u * 3u + axes;
    return mat3x4f(bxw_floats(at.x), bxw_floats(at.y), bxw_floats(at.z));
}

// From a pair's four corners, those of one triangle.
fn bxw_half(corners: vec4f, first: bool) -> vec3f {
    return select(corners.xzw, corners.xyz, first);
}

fn bxw_halves(corners: mat3x4f, first: bool) -> mat3x3f {
    return mat3x3f(bxw_half(corners[0], first), bxw_half(corners[1], first), bxw_half(corners[2], first));
}

// A paired triangle's number, and its part above two bits that say how it was turned.
fn bxw_label(item: u32) -> vec2u {
    let entry = bxw_entry(item);
    return select(entry.zw, entry.xy, (item & 1u) == 0u);
}

// Puts a value for each corner back in the mesh's own order.
fn bxw_turn_back(values: vec3f, label: vec2u) -> vec3f {
    return select(select(values, values.zxy, (label.y & 1u) != 0u), values.yzx, (label.y & 2u) != 0u);
}

// A triangle's coordinates on each of `axes`.
fn bxw_corners(mesh: BxwMesh, triangle: u32, axes: vec3u) -> mat3x3f {
    let item = bxw_word(bxw_scene.order, mesh.triangles + triangle);
    if BXW_INDEXED {
        return bxw_gather(bxw_entry(item).xyz, axes);
    }
    let turned = bxw_halves(bxw_pair(item, axes), (item & 1u) == 0u);
    let label = bxw_label(item);
    return mat3x3f(bxw_turn_back(turned[0], label), bxw_turn_back(turned[1], label), bxw_turn_back(turned[2], label));
}

fn bxw_identify(mesh: BxwMesh, found: BxwFound) -> BxwPrimitive {
    if BXW_INDEXED || mesh.custom {
        let number = bxw_entry(found.item).w & ~BXW_LAST;
        return BxwPrimitive(number, bxw_find_part(mesh, number), found.uv);
    }
    let label = bxw_label(found.item);
    let weights = vec3f(max(1.0 - found.uv.x - found.uv.y, 0.0), found.uv);
    return BxwPrimitive(label.x, label.y >> 2u, bxw_turn_back(weights, label).yz);
}
