// Offsets the origin of a secondary ray, so that it avoids self-intersection. A user's shader may rely on the first two names.
// The CPU does the same sums in `spawn.rs` in `bvh-format`, which explains each term.

// The origin for a ray that leaves a hit in `direction`. That ray needs no `t_min`: it neither hits
// the same surface, nor starts behind a triangle that meets this one at an edge.
fn bxw_spawn_origin(hit: BxwHit, direction: vec3f) -> vec3f {
    let surface = bxw_surface(hit);
    let error = bxw_surface_error(surface);
    let first = error.linear * (surface.corners[1] - surface.corners[0]);
    let second = error.linear * (surface.corners[2] - surface.corners[0]);
    let lengths = vec3f(bxw_length(second - first), bxw_length(second), bxw_length(first));
    let area_normal = cross(first, second);
    let heights = bxw_length(area_normal) / lengths;

    let longest = bxw_max3(lengths);
    let aspect = longest / max(bxw_min3(heights), 16.0 * BXW_ROUNDOFF * longest);
    var normal_offset = bxw_error_along(error, surface.normal) + longest * aspect * (BXW_ROUNDOFF / 65536.0);
    if BXW_HARDWARE {
        normal_offset += bxw_driver_lift(max(bxw_max3(abs(surface.position)), longest));
    }

    let up = select(surface.normal, -surface.normal, dot(area_normal, surface.normal) < 0.0);
    let inward = mat3x3f(cross(up, second - first) / lengths.x, cross(second, up) / lengths.y, cross(up, first) / lengths.z);
    let errors = vec3f(bxw_error_along(error, inward[0]), bxw_error_along(error, inward[1]), bxw_error_along(error, inward[2]));
    let incentre = lengths / bxw_sum3(lengths);
    let inradius = max(incentre.x * heights.x, BXW_TINY);
    let margins = min(errors + 16.0 * normal_offset, vec3f(inradius));

    let weights = vec3f(1.0 - hit.u - hit.v, hit.u, hit.v);
    let push = inward * max(margins - weights * heights, vec3f());
    let distances = weights * heights + push * inward;
    let pull_fraction = bxw_max3(max(0.5 * margins - distances, vec3f()) / max(inradius - distances, vec3f(0.5 * inradius + BXW_TINY)));
    let to_incentre = mat2x3f(first, second) * (incentre - weights).yz - push;
    let pull = to_incentre * min(pull_fraction * bxw_length(to_incentre), 16.0 * bxw_max3(margins)) / bxw_length(to_incentre);

    let side = select(surface.normal, -surface.normal, dot(surface.normal, direction) < 0.0);
    return bxw_fence(surface.position) + bxw_fence(push + pull + normal_offset * side);
}

// The origin for a ray that leaves any point of the scene's surface on the side of `normal`, a unit
// vector. It moves by the rounding error that such a point may have along that normal.
fn bxw_spawn_origin_at(position: vec3f, normal: vec3f) -> vec3f {
    let extent = bxw_scene_extent();
    let size = bxw_max3(extent);
    let rounding = BXW_ROUNDOFF * dot(abs(normal), 16.0 * abs(position) + select(4.0, 8.0, BXW_INSTANCED) * extent);
    let minimum = clamp(1.0 / 65536.0, 0.25 * BXW_ROUNDOFF * size, 128.0 * BXW_ROUNDOFF * size);
    let for_driver = select(0.0, bxw_driver_lift(bxw_max3(abs(position))), BXW_HARDWARE);
    return position + (for_driver + rounding + max(minimum, 128.0 * BXW_ROUNDOFF * bxw_scene.spawn_scale)) * normal;
}

// The further lift that a driver needs among coordinates of this size. It rounds more than our triangle
// test does, and `bxw_driver_ray` steps back from the origin.
fn bxw_driver_lift(size: f32) -> f32 {
    return 32.0 * BXW_ROUNDOFF * size;
}

// Bounds on the rounding error of a point on a triangle, as a later ray will see it.
struct BxwSurfaceError {
    // Takes a direction from the mesh to the world.
    linear: mat3x3f,
    // The errors along the mesh's axes, and along the world's.
    in_mesh: vec3f,
    in_world: vec3f,
}

fn bxw_surface_error(surface: BxwSurface) -> BxwSurfaceError {
    let to_world = bxw_to_world(surface.placement);
    let sizes = max(abs(surface.corners[0]), max(abs(surface.corners[1]), abs(surface.corners[2])));
    var error = BxwSurfaceError(mat3x3f(to_world[0], to_world[1], to_world[2]), 8.0 * BXW_ROUNDOFF * sizes, vec3f());
    if BXW_INSTANCED {
        let offset = 12.0 * abs(surface.position - to_world[3]) + 2.0 * abs(to_world[3]);
        error.in_mesh += BXW_ROUNDOFF * (offset * bxw_abs_linear(bxw_to_mesh_rows(surface.placement)));
        let terms = mat3x3f(abs(to_world[0]), abs(to_world[1]), abs(to_world[2])) * sizes;
        error.in_world = BXW_ROUNDOFF * (3.0 * terms + 2.0 * abs(surface.position));
    }
    return error;
}

fn bxw_error_along(error: BxwSurfaceError, direction: vec3f) -> f32 {
    return dot(abs(direction), error.in_world) + dot(abs(direction * error.linear), error.in_mesh);
}
