// Gives each instance a colour, and lights it with a shadow ray.

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    add_sample(id.xy, shade(begin_sample(id.xy)));
}

fn shade(ray: BxwRay) -> vec3f {
    let hit = bxw_closest_hit(ray);
    if !bxw_is_hit(hit) {
        return sky(ray.direction);
    }
    let front = bxw_normal(hit);
    let normal = faceForward(front, ray.direction, front);
    let shadow = bxw_any_hit(BxwRay(bxw_spawn_origin(hit, normal), 0.0, SUN, BXW_FAR));
    let sun = select(saturate(dot(normal, SUN)), 0.0, bxw_is_hit(shadow));
    let colour = 0.42 + 0.38 * cos(0.4 * f32(hit.instance) + vec3f(0.0, 2.0, 4.0));
    return colour * (0.4 * sky(normal) + sun * SUNLIGHT);
}
