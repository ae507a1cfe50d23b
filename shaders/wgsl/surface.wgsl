// From a hit on a triangle to its point, its normal, and a place to start the
// next ray. A user's shader may rely on the first five names.

// Where a hit is. This is closer to the surface than `origin + t * direction`.
fn bxw_position(hit: BxwHit) -> vec3f {
    return bxw_surface(hit).position;
}

// The unit normal of a hit's triangle in the world, out of its front face.
fn bxw_normal(hit: BxwHit) -> vec3f {
    return bxw_surface(hit).normal;
}

// The origin for a ray that leaves a hit in `direction`, and must not hit the
// same surface. That ray needs no `t_min`.
fn bxw_spawn_origin(hit: BxwHit, direction: vec3f) -> vec3f {
    let surface = bxw_surface(hit);
    let lift = select(surface.error, -surface.error, dot(surface.normal, direction) < 0.0);
    return surface.position + lift * surface.normal;
}

// The origin for a ray that leaves any point of the scene's surface on the side
// of `normal`, a unit vector. It moves by about 1e-5 of the scene's size.
fn bxw_spawn_origin_at(position: vec3f, normal: vec3f) -> vec3f {
    return position + BXW_ROUNDING * (2.0 * dot(abs(normal), abs(position)) + 16.0 * bxw_scene.size) * normal;
}

// From the space of an object's own mesh to the world, whether or not it was merged.
fn bxw_transform(instance: u32) -> mat4x3f {
    let place = bxw_find_instance(instance);
    let inner = bxw_columns(bxw_scene.parts + 4u * place.y + 1u);
    let outer = bxw_to_world(place.x);
    return outer * mat4x4f(vec4f(inner[0], 0.0), vec4f(inner[1], 0.0), vec4f(inner[2], 0.0), vec4f(inner[3], 1.0));
}

// A bound on the relative error of a few operations.
const BXW_ROUNDING = 0x1p-21f;

struct BxwSurface {
    position: vec3f,
    normal: vec3f,
    // How far along the normal a test may misplace the surface.
    error: f32,
}

// The twin of `surface.rs` in `bvh-format`, which explains the error's terms.
fn bxw_surface(hit: BxwHit) -> BxwSurface {
    let place = bxw_find_instance(hit.instance);
    let part = bxw_part(place.y);
    let corners = transpose(bxw_corners(bxw_mesh(bxw_placement(place.x).mesh), part.first + hit.triangle, vec3u(0, 1, 2)));
    let edges = mat2x3f(corners[1] - corners[0], corners[2] - corners[0]);
    let point = corners[0] + edges * vec2f(hit.u, hit.v);

    let longest = max(bxw_length(edges[1] - edges[0]), max(bxw_length(edges[0]), bxw_length(edges[1])));
    let left = bxw_product(edges[0].yzx, edges[1].zxy);
    let right = bxw_product(edges[0].zxy, edges[1].yzx);
    let span = (left[0] - right[0]) + (left[1] - right[1]);
    let area = bxw_length(span);
    let facing = span / select(area, -area, (part.flags & BXW_MIRRORED) != 0u);
    let tilt = -bxw_least(-min(abs(facing), abs(facing.yzx)));
    let reach = longest * (min(4.0, 32.0 * tilt * (longest / area * longest)) + 0x1p-20f);

    let to_world = bxw_to_world(place.x);
    let rows = bxw_to_mesh_rows(place.x);
    let position = to_world * vec4f(point, 1.0);
    let normal = (rows * facing).xyz;
    let squeeze = bxw_length(normal);
    let sizes = abs(corners[0]) + mat2x3f(abs(edges[0]), abs(edges[1])) * vec2f(hit.u, hit.v);
    let out = mat3x3f(abs(to_world[0]), abs(to_world[1]), abs(to_world[2])) * sizes + abs(position);
    let back = abs(position - to_world[3]) * mat3x3f(abs(rows[0].xyz), abs(rows[1].xyz), abs(rows[2].xyz));
    let error = (dot(abs(normal), out) + dot(abs(facing), back) + reach) / squeeze;
    return BxwSurface(position, normal / squeeze, BXW_ROUNDING * error);
}

// The placement and the part of the object with this number.
fn bxw_find_instance(number: u32) -> vec2u {
    // Numbers rise, and most scenes leave no gaps between them.
    var at = min(number, bxw_scene.instance_count - 1u);
    if bxw_word(bxw_scene.instances, 3u * at) != number {
        var count = at + 1u;
        for (at = 0u; count > 1u; count -= count / 2u) {
            at += select(0u, count / 2u, bxw_word(bxw_scene.instances, 3u * (at + count / 2u)) <= number);
        }
    }
    return bxw_words(bxw_scene.instances, 3u * at + vec3u(0, 1, 2)).yz;
}

fn bxw_to_world(placement: u32) -> mat4x3f {
    return bxw_columns(bxw_scene.placements + 7u * placement + 4u);
}

// The transform in the three quads from `at`.
fn bxw_columns(at: u32) -> mat4x3f {
    let quads = mat3x4f(bxw_floats(at), bxw_floats(at + 1u), bxw_floats(at + 2u));
    return mat4x3f(quads[0].xyz, vec3f(quads[0].w, quads[1].xy), vec3f(quads[1].zw, quads[2].x), quads[2].yzw);
}

// As `length`, but never 0, and for vectors whose squares would overflow or vanish.
fn bxw_length(vector: vec3f) -> f32 {
    let scale = max(-bxw_least(-abs(vector)), 0x1p-126f);
    return scale * max(length(vector / scale), 1.0);
}
