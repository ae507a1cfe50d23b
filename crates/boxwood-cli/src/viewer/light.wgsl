
// Deferred lighting: traces a shadow ray and four ambient occlusion rays from each pixel's surface, and then shades it.

// The G-buffer. `Surface` in `raster.wgsl` describes its texels.
@group(1) @binding(0) var gbuffer_geometry: texture_2d<u32>;
@group(1) @binding(1) var gbuffer_shading: texture_2d<u32>;
// See `glass_bits` in `light.rs`.
@group(1) @binding(2) var<storage> glass: array<u32>;
@group(1) @binding(3) var<storage, read_write> ray_count: atomic<u32>;
// Each pixel's visibility of the sun and of the sky.
@group(1) @binding(4) var<storage, read_write> traced: array<u32>;
@group(1) @binding(5) var<storage, read_write> picture: array<u32>;

const OCCLUSION_RAYS = 4u;
// The ray mask that skips objects made wholly of glass.
const SOLID = 1u;
// The number of box tests that the heat map shows as white.
const HOTTEST = 200.0;

var<workgroup> group_rays: atomic<u32>;

// Lets rays through the glass triangles of objects that are only partly glass.
fn bxw_filter(hit: BxwHit) -> bool {
    return extractBits(glass[glass[hit.instance] + hit.triangle / 32u], hit.triangle % 32u, 1u) == 0u;
}

struct Surface {
    exists: bool,
    position: vec3f,
    geometric_normal: vec3f,
    normal: vec3f,
    color: vec3f,
}

fn surface_at(pixel: vec2u) -> Surface {
    let geometry = textureLoad(gbuffer_geometry, pixel, 0);
    let shading = textureLoad(gbuffer_shading, pixel, 0);
    let sqrt_color = unpack4x8unorm(shading.x);
    return Surface(sqrt_color.a > 0.0, bitcast<vec3f>(geometry.xyz), unpack4x8snorm(geometry.w).xyz, unpack4x8snorm(shading.y).xyz, sqrt_color.rgb * sqrt_color.rgb);
}

fn direction_at(pixel: vec2u) -> vec3f {
    return normalize(frame.corner + frame.right * (f32(pixel.x) + 0.5) + frame.down * (f32(pixel.y) + 0.5));
}

fn store_pixel(pixel: vec2u, color: vec3f) {
    picture[pixel.y * frame.size.x + pixel.x] = pack4x8unorm(vec4f(sqrt(color), 1.0));
}

// Interleaved sampling: each tile of 4 by 4 pixels shares out 64 cosine-weighted directions on a spiral.
fn occlusion_direction(pixel: vec2u, ray: u32, normal: vec3f) -> vec3f {
    let index = f32(16u * ray + 4u * (pixel.y % 4u) + pixel.x % 4u);
    let area = (index + 0.5) / f32(16u * OCCLUSION_RAYS);
    let across = normalize(cross(normal, select(vec3f(1, 0, 0), vec3f(0, 1, 0), abs(normal.x) > 0.6)));
    let angle = 2.399963 * index;
    return sqrt(area) * (across * cos(angle) + cross(normal, across) * sin(angle)) + normal * sqrt(1.0 - area);
}

@compute @workgroup_size(8, BXW_LANES / 8u)
fn trace(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    bxw_set_lane(lane);
    let surface = surface_at(min(id.xy, frame.size - 1u));
    if all(id.xy < frame.size) && surface.exists {
        let geometric_normal = normalize(surface.geometric_normal + vec3f(1e-9));
        let origin = bxw_spawn_origin_at(surface.position, geometric_normal);
        var visibility = vec2f();
        // The first ray is the sun's.
        for (var ray = 0u; ray <= OCCLUSION_RAYS; ray++) {
            let direction = select(occlusion_direction(id.xy, max(ray, 1u) - 1u, geometric_normal), frame.sun, ray == 0u);
            if dot(direction, geometric_normal) > 0.0 {
                let hit = bxw_trace(BxwRay(origin, 0.0, direction, select(frame.ao_radius, BXW_FAR, ray == 0u)), BXW_ANY_HIT, SOLID);
                visibility += f32(!bxw_is_hit(hit)) * select(vec2f(0.0, 1.0 / f32(OCCLUSION_RAYS)), vec2f(1.0, 0.0), ray == 0u);
            }
        }
        traced[id.y * frame.size.x + id.x] = pack2x16unorm(visibility);
        atomicAdd(&group_rays, OCCLUSION_RAYS + u32(dot(frame.sun, geometric_normal) > 0.0));
    }
    workgroupBarrier();
    if lane == 0u {
        atomicAdd(&ray_count, atomicLoad(&group_rays));
    }
}

// Shades a pixel. Its ambient occlusion is averaged over those of 4 by 4 neighbours that lie in the same plane.
@compute @workgroup_size(8, BXW_LANES / 8u)
fn shade(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= frame.size) {
        return;
    }
    let own = surface_at(id.xy);
    if !own.exists {
        store_pixel(id.xy, sky(direction_at(id.xy)));
        return;
    }
    let visibility = unpack2x16unorm(traced[id.y * frame.size.x + id.x]);
    let tolerance = 4.0 * length(frame.right) * distance(own.position, frame.eye);
    var sky_sum = vec2f(visibility.y, 1.0) * 1e-3;
    for (var tap = 0u; tap < 16u; tap++) {
        let pixel = min(max(id.xy + vec2u(tap % 4u, tap / 4u), vec2u(1)) - 1u, frame.size - 1u);
        let other = surface_at(pixel);
        if other.exists && dot(other.geometric_normal, own.geometric_normal) > 0.5 && abs(dot(other.position - own.position, own.geometric_normal)) < tolerance {
            sky_sum += vec2f(unpack2x16unorm(traced[pixel.y * frame.size.x + pixel.x]).y, 1.0);
        }
    }
    store_pixel(id.xy, tone_map(own.color * daylight(own.normal, visibility.x, sky_sum.x / sky_sum.y)));
}

@compute @workgroup_size(8, BXW_LANES / 8u)
fn heat(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    bxw_set_lane(lane);
    if all(id.xy == vec2u()) {
        atomicStore(&ray_count, frame.size.x * frame.size.y);
    }
    if all(id.xy < frame.size) {
        _ = bxw_closest_hit(BxwRay(frame.eye, 0.0, direction_at(id.xy), BXW_FAR));
        let level = 3.0 * f32(bxw_tests().x) / HOTTEST;
        let glow = saturate(vec3f(level, level - 1.0, max(level - 2.0, min(0.35, 1.2 - level) * min(4.0 * level, 1.0))));
        store_pixel(id.xy, glow * glow);
    }
}
