// Sunlight with a traced shadow, and skylight with traced ambient occlusion.

import bevy_pbr::render::forward_io::VertexOutput;
import boxwood::trace::{BxwRay, BXW_FAR, bxw_any_hit, bxw_is_hit};

@group(constants::MATERIAL_BIND_GROUP) @binding(0) var<uniform> color: vec4f;
@group(constants::MATERIAL_BIND_GROUP) @binding(1) var<uniform> sun: vec3f;

const SKY_RAYS = 12u;
const GOLDEN_ANGLE = 2.39996323;
// A rasterized position is rougher than a traced one, so rays start this far off the surface.
const LIFT = 0.002;

fn is_clear(origin: vec3f, direction: vec3f, reach: f32) -> f32 {
    return f32(!bxw_is_hit(bxw_any_hit(BxwRay(origin, 0.0, direction, reach))));
}

@fragment
fn fragment(in: VertexOutput) -> @location(0) vec4f {
    let normal = normalize(in.world_normal);
    let origin = in.world_position.xyz + LIFT * normal;
    let sunlight = max(dot(normal, sun), 0.0) * is_clear(origin, sun, BXW_FAR);

    // A normal plus a point of the unit sphere is a cosine-weighted direction. Each pixel turns the spiral of points.
    let turn = 6.2831853 * fract(52.9829189 * fract(dot(in.position.xy, vec2f(0.06711056, 0.00583715))));
    var skylight = 0.0;
    for (var index = 0u; index < SKY_RAYS; index++) {
        let y = 1.0 - (2.0 * f32(index) + 1.0) / f32(SKY_RAYS);
        let angle = turn + GOLDEN_ANGLE * f32(index);
        let across = sqrt(1.0 - y * y) * vec2f(cos(angle), sin(angle));
        skylight += is_clear(origin, normalize(1.01 * normal + vec3f(across.x, y, across.y)), 3.0) / f32(SKY_RAYS);
    }
    return vec4f(color.rgb * (sunlight * vec3f(0.85, 0.76, 0.6) + skylight * vec3f(0.22, 0.28, 0.4)), 1.0);
}
