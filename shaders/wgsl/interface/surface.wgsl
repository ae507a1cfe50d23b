// From a hit on a triangle to its point, its normal and its object's transform.
// A user's shader may rely on the first three names.

// Where a hit is. This is closer to the surface than `origin + t * direction`.
fn bxw_position(hit: BxwHit) -> vec3f {
    return bxw_surface(hit).position;
}

// The unit normal of a hit's triangle in the world, out of its front face.
fn bxw_normal(hit: BxwHit) -> vec3f {
    return bxw_surface(hit).normal;
}

// From the space of an object's own mesh to the world, whether or not it was merged.
fn bxw_transform(instance: u32) -> mat4x3f {
    let record = bxw_find_instance(instance);
    let inner = bxw_part_transform(record.part);
    let outer = bxw_to_world(record.placement);
    return outer * mat4x4f(vec4f(inner[0], 0.0), vec4f(inner[1], 0.0), vec4f(inner[2], 0.0), vec4f(inner[3], 1.0));
}

struct BxwSurface {
    position: vec3f,
    normal: vec3f,
    placement: u32,
    // A column for each corner, in the mesh's space.
    corners: mat3x3f,
}

// The CPU does the same sums in `surface.rs` in `bvh-format`.
fn bxw_surface(hit: BxwHit) -> BxwSurface {
    let record = bxw_find_instance(hit.instance);
    let part = bxw_part(record.part);
    let corners = transpose(bxw_corners(bxw_mesh(bxw_placement(record.placement).mesh), part.primitives.first + hit.triangle, vec3u(0, 1, 2)));
    let first = bxw_exact_sum(corners[1], -corners[0]);
    let second = bxw_exact_sum(corners[2], -corners[0]);
    let point = bxw_fence(corners[0] + bxw_fence(first.high * hit.u + second.high * hit.v));
    let to_world = bxw_to_world(record.placement);
    let position = bxw_fence(mat3x3f(to_world[0], to_world[1], to_world[2]) * point) + to_world[3];

    // The cross product is taken in double-floats, because on a sliver its terms cancel.
    let span = bxw_double_cross(first, second).high;
    let facing = bxw_fence(select(span, -span, (part.flags & BXW_MIRRORED) != 0u) / bxw_length(span));
    let normal = (bxw_to_mesh_rows(record.placement) * facing).xyz;
    return BxwSurface(position, normal / bxw_length(normal), record.placement, corners);
}
