
// Traces a shadow ray and four occlusion rays from each pixel's surface, and then shades it.

@group(1) @binding(0) var places: texture_2d<u32>;
@group(1) @binding(1) var looks: texture_2d<u32>;
// See `glass_bits` in `light.rs`.
@group(1) @binding(2) var<storage> glass: array<u32>;
@group(1) @binding(3) var<storage, read_write> ray_count: atomic<u32>;
// For each pixel, how much it sees of the sun and of the sky.
@group(1) @binding(4) var<storage, read_write> traced: array<u32>;
@group(1) @binding(5) var<storage, read_write> picture: array<u32>;

const OCCLUSION_RAYS = 4u;
// The mask that passes over objects of glass.
const SOLID = 1u;
// The boxes tested that the heat map shows as white.
const HOTTEST = 200.0;

var<workgroup> group_rays: atomic<u32>;

// Light passes through the glass parts of other objects too.
fn bxw_filter(hit: BxwHit) -> bool {
    return extractBits(glass[glass[hit.instance] + hit.triangle / 32u], hit.triangle % 32u, 1u) == 0u;
}

struct Surface {
    is_there: bool,
    position: vec3f,
    facing: vec3f,
    normal: vec3f,
    color: vec3f,
}

fn surface_at(pixel: vec2u) -> Surface {
    let place = textureLoad(places, pixel, 0);
    let look = textureLoad(looks, pixel, 0);
    let root = unpack4x8unorm(look.x);
    return Surface(root.a > 0.0, bitcast<vec3f>(place.xyz), unpack4x8snorm(place.w).xyz, unpack4x8snorm(look.y).xyz, root.rgb * root.rgb);
}

fn direction_at(pixel: vec2u) -> vec3f {
    return normalize(frame.corner + frame.right * (f32(pixel.x) + 0.5) + frame.down * (f32(pixel.y) + 0.5));
}

fn show(pixel: vec2u, color: vec3f) {
    picture[pixel.y * frame.size.x + pixel.x] = pack4x8unorm(vec4f(sqrt(color), 1.0));
}

// Each tile of 4 by 4 pixels shares out 64 directions of a spiral, as likely as their cosine.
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
    if all(id.xy < frame.size) && surface.is_there {
        let facing = normalize(surface.facing + vec3f(1e-9));
        let origin = bxw_spawn_origin_at(surface.position, facing);
        var seen = vec2f();
        // The first ray is the sun's.
        for (var ray = 0u; ray <= OCCLUSION_RAYS; ray++) {
            let direction = select(occlusion_direction(id.xy, max(ray, 1u) - 1u, facing), frame.sun, ray == 0u);
            if dot(direction, facing) > 0.0 {
                let hit = bxw_trace(BxwRay(origin, 0.0, direction, select(frame.reach, BXW_FAR, ray == 0u)), BXW_ANY_HIT, SOLID);
                seen += f32(!bxw_is_hit(hit)) * select(vec2f(0.0, 1.0 / f32(OCCLUSION_RAYS)), vec2f(1.0, 0.0), ray == 0u);
            }
        }
        traced[id.y * frame.size.x + id.x] = pack2x16unorm(seen);
        atomicAdd(&group_rays, OCCLUSION_RAYS + u32(dot(frame.sun, facing) > 0.0));
    }
    workgroupBarrier();
    if lane == 0u {
        atomicAdd(&ray_count, atomicLoad(&group_rays));
    }
}

// Averages the occlusion over a tile's worth of neighbours that lie in the same plane.
@compute @workgroup_size(8, BXW_LANES / 8u)
fn shade(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= frame.size) {
        return;
    }
    let own = surface_at(id.xy);
    if !own.is_there {
        show(id.xy, sky(direction_at(id.xy)));
        return;
    }
    let seen = unpack2x16unorm(traced[id.y * frame.size.x + id.x]);
    let tolerance = 4.0 * length(frame.right) * distance(own.position, frame.eye);
    var open = vec2f(seen.y, 1.0) * 1e-3;
    for (var tap = 0u; tap < 16u; tap++) {
        let pixel = min(max(id.xy + vec2u(tap % 4u, tap / 4u), vec2u(1)) - 1u, frame.size - 1u);
        let other = surface_at(pixel);
        if other.is_there && dot(other.facing, own.facing) > 0.5 && abs(dot(other.position - own.position, own.facing)) < tolerance {
            open += vec2f(unpack2x16unorm(traced[pixel.y * frame.size.x + pixel.x]).y, 1.0);
        }
    }
    show(id.xy, develop(own.color * daylight(own.normal, seen.x, open.x / open.y)));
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
        show(id.xy, glow * glow);
    }
}
