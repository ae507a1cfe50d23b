// Lights a scene by the sun and the sky. The example defines `colour`.

fn visibility(hit: BxwHit, direction: vec3f) -> f32 {
    return f32(!bxw_is_hit(bxw_any_hit(BxwRay(bxw_spawn_origin(hit, direction), 0.0, direction, BXW_FAR))));
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let ray = begin_sample(id.xy);
    let hit = bxw_closest_hit(ray);
    if !bxw_is_hit(hit) {
        add_sample(id.xy, sky(ray.direction));
        return;
    }
    let normal = faceForward(bxw_normal(hit), ray.direction, bxw_normal(hit));
    let around = normalize(normal + 0.999 * random_direction());
    let sun = SUNLIGHT * saturate(dot(normal, SUN)) * visibility(hit, SUN);
    add_sample(id.xy, colour(hit) * (sun + sky(around) * visibility(hit, around)));
}
