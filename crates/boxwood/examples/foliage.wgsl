// Alpha-tested leaves and their shadows.

@group(2) @binding(0) var leaf_texture: texture_2d<f32>;
@group(2) @binding(1) var leaf_sampler: sampler;

const GROUND = 0u;
const TRUNK = 1u;

// The alpha test, like an any-hit shader: camera and shadow rays pass through a hit for which it returns false.
fn bxw_filter(hit: BxwHit) -> bool {
    return leaf(hit).a >= 0.5;
}

fn leaf(hit: BxwHit) -> vec4f {
    // A card's two triangles start at opposite corners.
    let uv = select(vec2f(hit.u, hit.v), 1.0 - vec2f(hit.u, hit.v), hit.triangle == 1u);
    return textureSampleLevel(leaf_texture, leaf_sampler, uv, 0.0);
}

fn colour(hit: BxwHit) -> vec3f {
    switch hit.instance {
        case GROUND: { return vec3f(0.55, 0.48, 0.36); }
        case TRUNK: { return vec3f(0.2, 0.11, 0.06); }
        default: { return leaf(hit).rgb; }
    }
}

fn shade(ray: BxwRay) -> vec3f {
    let hit = bxw_closest_hit(ray);
    if !bxw_is_hit(hit) {
        return sky(ray.direction);
    }
    let shadow = bxw_any_hit(BxwRay(bxw_spawn_origin(hit, SUN), 0.0, SUN, BXW_FAR));
    // The sun shines through a leaf, so either side may face it.
    let sun = select(abs(dot(bxw_normal(hit), SUN)), 0.0, bxw_is_hit(shadow));
    return colour(hit) * (0.5 * sky(ray.direction) + sun * SUNLIGHT);
}

// One triangle that covers the picture.
@vertex
fn cover(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(4.0 * vec2f(vec2u(corner & 1u, corner >> 1u)) - 1.0, 0.0, 1.0);
}

@fragment
fn main(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    var sum = vec3f();
    for (var quarter = 0u; quarter < 4u; quarter++) {
        let offset = 0.5 * vec2f(vec2u(quarter & 1u, quarter >> 1u)) - 0.25;
        sum += shade(camera_ray(pixel.xy + offset));
    }
    return vec4f(sum / 4.0, 1.0);
}
