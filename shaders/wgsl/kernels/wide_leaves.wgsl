// The wide layout's leaves: triangle pairs, or lone primitives. `bvh_format::gpu::contract::wide`
// describes their entries, items and tags.

// Tests the start of a leaf, and returns the link for the rest of it.
fn bxw_test_next(link: u32) -> u32 {
    let item = link & BXW_LINK_INDEX;
    if !BXW_INDEXED && !bxw_state.mesh.custom {
        return select(BXW_NO_CHILD, link + 1u, bxw_test_pair(item));
    }
    let entry = bxw_entry(item);
    if bxw_state.mesh.custom {
        bxw_test_custom(item);
    } else {
        bxw_test_triangle(item);
    }
    return select(link + 2u, BXW_NO_CHILD, entry.w >= BXW_LAST_IN_LEAF);
}

// As `bxw_test_triangle`, for two triangles with four corners and five edges. If the
// ray may be inside both, it intersects the first, and returns true to be called for the second.
fn bxw_test_pair(item: u32) -> bool {
    bxw_count(0u, 2u, 0u);
    let frame = bxw_state.frame;
    let corners = bxw_pair(item, frame.axes);
    let z = bxw_fence_four(corners[2] - frame.origin.z);
    let x = fma(vec4f(-frame.slope.x), z, bxw_fence_four(corners[0] - frame.origin.x));
    let y = fma(vec4f(-frame.slope.y), z, bxw_fence_four(corners[1] - frame.origin.y));

    let areas = x * y.yzwx - y * x.yzwx;
    let diagonal = x.z * y.x - y.z * x.x;
    let size = dot(abs(x) + abs(y), vec4f(1.0));
    let tolerance = bxw_tolerance(size, max(bxw_max3(abs(z.xyz)), abs(z.w)));
    let first = bxw_may_be_inside(vec3f(areas.xy, diagonal), tolerance) & ((item & 1u) == 0u);
    let second = bxw_may_be_inside(vec3f(areas.zw, -diagonal), tolerance);
    if first | second {
        let half = item | u32(!first);
        let own = select(vec3f(areas.zw, -diagonal), vec3f(areas.y, diagonal, areas.x), first);
        bxw_report_triangle(bxw_intersect_triangle(own, bxw_triangle_of_pair(z, first), size, tolerance, half), half);
    }
    return first & second;
}

// The coordinates of an item's triangle on each of the frame's axes.
fn bxw_triangle(item: u32) -> mat3x3f {
    return bxw_item_triangle(item, bxw_state.frame.axes);
}

// The same on each of `axes`.
fn bxw_item_triangle(item: u32, axes: vec3u) -> mat3x3f {
    if BXW_INDEXED {
        return bxw_gather(bxw_entry(item).xyz, axes);
    }
    return bxw_corners_of_pair(bxw_pair(item, axes), (item & 1u) == 0u);
}

// One corner of that triangle.
fn bxw_corner(item: u32, corner: u32) -> vec3f {
    if BXW_INDEXED {
        return transpose(bxw_triangle(item))[corner];
    }
    let at = bxw_scene.pairs + item / 2u * BXW_PAIR_VEC4S + bxw_state.frame.axes;
    let lane = corner + min(corner, item & 1u);
    return bitcast<vec3f>(vec3u(bxw_load_word(at.x, lane), bxw_load_word(at.y, lane), bxw_load_word(at.z, lane)));
}

fn bxw_entry(item: u32) -> vec4u {
    return bxw_load(bxw_scene.entries + item / 2u);
}

// The coordinates of a pair's corners on each of `axes`.
fn bxw_pair(item: u32, axes: vec3u) -> mat3x4f {
    let at = bxw_scene.pairs + item / 2u * BXW_PAIR_VEC4S + axes;
    return mat3x4f(bxw_load_floats(at.x), bxw_load_floats(at.y), bxw_load_floats(at.z));
}

// From a pair's four corners, those of one triangle.
fn bxw_triangle_of_pair(corners: vec4f, first: bool) -> vec3f {
    return select(corners.xzw, corners.xyz, first);
}

fn bxw_corners_of_pair(corners: mat3x4f, first: bool) -> mat3x3f {
    return mat3x3f(bxw_triangle_of_pair(corners[0], first), bxw_triangle_of_pair(corners[1], first), bxw_triangle_of_pair(corners[2], first));
}

// A paired triangle's number in its mesh, and its tag.
fn bxw_number_and_tag(item: u32) -> vec2u {
    let entry = bxw_entry(item);
    return select(entry.zw, entry.xy, (item & 1u) == 0u);
}

// Puts a value for each corner back in the mesh's own order.
fn bxw_unrotate(values: vec3f, tag: u32) -> vec3f {
    return select(select(values, values.zxy, (tag & 1u) != 0u), values.yzx, (tag & 2u) != 0u);
}

// A triangle's coordinates on each of `axes`.
fn bxw_corners(mesh: BxwMesh, triangle: u32, axes: vec3u) -> mat3x3f {
    let item = bxw_table_word(bxw_scene.order, mesh.triangles + triangle);
    let rotated = bxw_item_triangle(item, axes);
    if BXW_INDEXED {
        return rotated;
    }
    let tag = bxw_number_and_tag(item).y;
    return mat3x3f(bxw_unrotate(rotated[0], tag), bxw_unrotate(rotated[1], tag), bxw_unrotate(rotated[2], tag));
}

fn bxw_identify(mesh: BxwMesh, candidate: BxwCandidate) -> BxwPrimitive {
    if BXW_INDEXED || mesh.custom {
        let number = bxw_entry(candidate.item).w & ~BXW_LAST_IN_LEAF;
        return BxwPrimitive(number, bxw_find_part(mesh, number), candidate.uv);
    }
    let label = bxw_number_and_tag(candidate.item);
    let weights = vec3f(max(1.0 - candidate.uv.x - candidate.uv.y, 0.0), candidate.uv);
    return BxwPrimitive(label.x, label.y >> BXW_ROTATION_BITS, bxw_unrotate(weights, label.y).yz);
}
