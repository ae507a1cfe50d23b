// Gives each tile a colour of its own, in sunlight.

const OBJECTS_PER_TILE = 8u;

fn colour(hit: BxwHit) -> vec3f {
    let tile = hit.instance / OBJECTS_PER_TILE;
    if tile == 0u {
        return vec3f(0.9, 0.08, 0.05);
    }
    let is_floor = hit.instance % OBJECTS_PER_TILE == 0u;
    return select(0.6, 0.3, is_floor) + 0.12 * cos(2.4 * f32(tile) + vec3f(0.0, 2.0, 4.0));
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let ray = begin_sample(id.xy);
    let hit = bxw_closest_hit(ray);
    var seen = sky(ray.direction);
    if bxw_is_hit(hit) {
        let normal = faceForward(bxw_normal(hit), ray.direction, bxw_normal(hit));
        let is_shaded = bxw_is_hit(bxw_any_hit(BxwRay(bxw_spawn_origin(hit, SUN), 0.0, SUN, BXW_FAR)));
        seen = colour(hit) * (sky(normal) + SUNLIGHT * select(saturate(dot(normal, SUN)), 0.0, is_shaded));
    }
    add_sample(id.xy, seen);
}
