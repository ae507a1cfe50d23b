// Takes a ray between the TLAS, in world space, and a BLAS, in the space of its mesh.

// Takes the ray into a placement's mesh, unless its mask hides it.
fn bxw_enter_blas(index: u32) -> bool {
    let placement = bxw_placement(index);
    if (placement.mask & bxw_state.mask) == 0u {
        return false;
    }
    bxw_state.frame = bxw_frame_in(index);
    bxw_state.placement = index;
    bxw_state.mesh = bxw_mesh(placement.mesh);
    return true;
}

// The ray's frame in a placement's mesh, widened by the rounding of the transform.
fn bxw_frame_in(index: u32) -> BxwFrame {
    let local = bxw_to_mesh(index);
    // A cheaper bound than `bxw_ray_error`, taken at the far side of the mesh. A ray that was only moved
    // and scaled has no error but what the box test allows anyway.
    let rows = bxw_to_mesh_rows(index);
    let sizes = vec3f(1.0) * bxw_abs_linear(rows);
    let translation = transpose(rows)[3];
    let radius = bxw_mesh_radius(bxw_placement(index).mesh);
    let far_side = (bxw_max3(abs(local.origin)) + radius) / bxw_max3(abs(local.direction));
    let distance = bxw_max3(abs(bxw_state.origin - translation)) + 2.0 * far_side;
    let rounding = select(8.0 * BXW_ROUNDOFF * distance, 0.0, all(sizes == vec3f(rows[0].x, rows[1].y, rows[2].z)));
    let slack = sizes * rounding + min(sizes * (2.0 * BXW_ROUNDOFF * bxw_max3(abs(translation))), vec3f(bxw_max_translation_error(radius)));
    return bxw_frame(local.origin, local.direction, slack);
}

// Takes the ray back to the world.
fn bxw_leave_blas() {
    // The TLAS has only boxes, so only the slab test's fields are set.
    let frame = bxw_frame(bxw_state.origin, bxw_state.direction, vec3f());
    bxw_state.frame.inverse = frame.inverse;
    bxw_state.frame.entry_shift = frame.entry_shift;
    bxw_state.frame.exit_shift = frame.exit_shift;
    bxw_state.placement = BXW_NONE;
}

// The ray in a placement's mesh, where each `t` names the same point as in the world.
fn bxw_to_mesh(placement: u32) -> BxwRay {
    let rows = bxw_to_mesh_rows(placement);
    let linear = mat3x3f(rows[0].xyz, rows[1].xyz, rows[2].xyz);
    let offset = bxw_fence(bxw_state.origin - transpose(rows)[3]);
    return BxwRay(bxw_fence(offset * linear), bxw_state.t_min, bxw_state.direction * linear, bxw_state.t_max);
}

// How far `bxw_to_mesh` may misplace the ray, on each of the mesh's axes: at its origin, and then
// for each unit of `t`. `error_in` in `bvh-query` explains the terms.
fn bxw_ray_error(placement: u32) -> mat2x3f {
    let rows = bxw_to_mesh_rows(placement);
    let sizes = bxw_abs_linear(rows);
    let translation = transpose(rows)[3];
    let moved = abs(translation) + abs(bxw_to_mesh(placement).origin - bxw_state.origin);
    let rounding = select(vec3f(), 8.0 * BXW_ROUNDOFF * (abs(bxw_state.origin - translation) * sizes), moved > vec3f());
    let cap = bxw_max_translation_error(bxw_mesh_radius(bxw_placement(placement).mesh));
    let placing = min(2.0 * BXW_ROUNDOFF * (abs(translation) * sizes), vec3f(cap));
    return mat2x3f(rounding + placing, 8.0 * BXW_ROUNDOFF * (abs(bxw_state.direction) * sizes));
}

// Limits how far a mesh is widened for the rounding of its translation. A lone placement has no
// neighbour from which rounding could part it, so it is not widened.
fn bxw_max_translation_error(radius: f32) -> f32 {
    return select(0.0, radius / 1024.0, bxw_scene.top_node_count > 1u);
}

// The absolute values of the linear part of `bxw_to_mesh_rows`.
fn bxw_abs_linear(rows: mat3x4f) -> mat3x3f {
    return mat3x3f(abs(rows[0].xyz), abs(rows[1].xyz), abs(rows[2].xyz));
}
