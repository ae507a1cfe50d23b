// Lights a dynamic scene, which is traced like any other.

const FLAG = 0u;
const FIRST_RING = 3u;

fn colour(hit: BxwHit) -> vec3f {
    if hit.instance == FLAG {
        // A row of the flag has 126 triangles.
        return select(vec3f(0.1, 0.35, 0.12), vec3f(0.85), hit.triangle / 126u / 21u == 1u);
    }
    let rainbow = 0.42 + 0.38 * cos(0.7 * f32(hit.instance) + vec3f(0.0, 2.0, 4.0));
    return select(vec3f(0.5), rainbow, hit.instance >= FIRST_RING);
}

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
