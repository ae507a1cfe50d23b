// Shades each pixel from a camera ray and a shadow ray.

struct Camera {
    eye: vec3f,
    // The direction through the top left corner, and its change for a pixel right and one down.
    corner: vec3f,
    right: vec3f,
    down: vec3f,
    @align(16) shows_normals: f32,
}

@group(1) @binding(0) var<uniform> camera: Camera;

const SUN = vec3f(-0.42, 0.84, 0.34);
const CLAY = vec3f(0.66, 0.58, 0.49);

@vertex
fn vertex(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(vec2u(corner & 1u, corner >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let direction = normalize(camera.corner + camera.right * pixel.x + camera.down * pixel.y);
    let hit = bxw_closest_hit(BxwRay(camera.eye, 0.0, direction, BXW_FAR));
    if !bxw_is_hit(hit) {
        return vec4f(mix(vec3f(0.87, 0.9, 0.93), vec3f(0.55, 0.7, 0.92), saturate(direction.y)) * (1.0 - camera.shows_normals), 1.0);
    }
    let outward = bxw_normal(hit);
    let normal = faceForward(outward, direction, outward);
    if camera.shows_normals > 0.0 {
        return vec4f(0.5 + 0.5 * normal, 1.0);
    }
    var sun = saturate(dot(normal, SUN));
    if sun > 0.0 && bxw_is_hit(bxw_any_hit(BxwRay(bxw_spawn_origin(hit, SUN), 0.0, SUN, BXW_FAR))) {
        sun = 0.0;
    }
    let ambient = vec3f(0.85, 0.93, 1.1) * (0.22 + 0.1 * normal.y - 0.2 * dot(normal, direction));
    return vec4f(pow(CLAY * (sun + ambient), vec3f(1.0 / 2.2)), 1.0);
}
