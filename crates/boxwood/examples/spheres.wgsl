// Spheres as custom primitives: a mirror in the middle, and coloured ones around it.

// Each sphere's centre in `xyz`, and its radius in `w`.
@group(2) @binding(0) var<storage> spheres: array<vec4f>;

const SPHERES = 1u;
const MIRROR = 0u;

// Returns `t`, and two numbers of our choice for the hit's `u` and `v`. A `t`
// outside the ray's range is a miss. The direction need not be unit.
fn bxw_intersect(ray: BxwRay, instance: u32, primitive: u32) -> vec3f {
    let sphere = spheres[primitive];
    let speed_squared = dot(ray.direction, ray.direction);
    let middle = dot(sphere.xyz - ray.origin, ray.direction) / speed_squared;
    let gap = ray.origin + middle * ray.direction - sphere.xyz;
    let chord_squared = (sphere.w * sphere.w - dot(gap, gap)) / speed_squared;
    if chord_squared < 0.0 {
        return vec3f(-1.0);
    }
    let near = middle - sqrt(chord_squared);
    return vec3f(select(middle + sqrt(chord_squared), near, near >= ray.t_min), 0.0, 0.0);
}

struct Surface {
    // Where the next ray starts.
    origin: vec3f,
    normal: vec3f,
    colour: vec3f,
}

fn surface_at(ray: BxwRay, hit: BxwHit) -> Surface {
    if hit.instance != SPHERES {
        return Surface(bxw_spawn_origin(hit, -ray.direction), bxw_normal(hit), vec3f(0.5));
    }
    // `bxw_spawn_origin` and `bxw_normal` work only on triangles, but `bxw_spawn_origin_at` takes any point.
    let sphere = spheres[hit.triangle];
    let normal = normalize(ray.origin + hit.t * ray.direction - sphere.xyz);
    let colour = 0.42 + 0.38 * cos(radians(360.0 / 21.0) * f32(hit.triangle) + vec3f(0.0, 2.0, 4.0));
    return Surface(bxw_spawn_origin_at(sphere.xyz + sphere.w * normal, normal), normal, colour);
}

fn is_unoccluded(origin: vec3f, direction: vec3f) -> bool {
    return !bxw_is_hit(bxw_any_hit(BxwRay(origin, 0.0, direction, BXW_FAR)));
}

fn shade(first: BxwRay) -> vec3f {
    var ray = first;
    for (var bounce = 0; bounce < 2; bounce++) {
        let hit = bxw_closest_hit(ray);
        if !bxw_is_hit(hit) {
            break;
        }
        let surface = surface_at(ray, hit);
        if hit.instance != SPHERES || hit.triangle != MIRROR {
            let around = normalize(surface.normal + 0.999 * random_direction());
            let sun = SUNLIGHT * saturate(dot(surface.normal, SUN)) * f32(is_unoccluded(surface.origin, SUN));
            return surface.colour * (sun + sky(around) * f32(is_unoccluded(surface.origin, around)));
        }
        ray = BxwRay(surface.origin, 0.0, reflect(ray.direction, surface.normal), BXW_FAR);
    }
    return sky(ray.direction);
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    add_sample(id.xy, shade(begin_sample(id.xy)));
}
