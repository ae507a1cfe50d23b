// Adds one path to each pixel's sum: clay, lit by a sun and a sky.

struct View {
    eye: vec3f,
    // The samples that the sums hold so far.
    samples: f32,
    // The direction through the top left corner, and its change for a pixel right and one down.
    corner: vec3f,
    width: f32,
    right: vec3f,
    shows_normals: f32,
    down: vec3f,
    // The centre and the radius of the spot on what was picked.
    spot: vec4f,
}

@group(1) @binding(0) var<uniform> view: View;
@group(1) @binding(1) var<storage, read_write> sums: array<vec3f>;

const SUN = vec3f(-0.42, 0.84, 0.34);
const SUNLIGHT = vec3f(1.5, 1.4, 1.2);
const CLAY = vec3f(0.6, 0.48, 0.36);
const SPOT = vec3f(1.0, 0.12, 0.0);
const BOUNCES = 4;

var<private> seed: u32;

// From 0 to 1, by O'Neill's PCG.
fn random() -> f32 {
    seed = seed * 747796405u + 2891336453u;
    let mixed = ((seed >> ((seed >> 28u) + 4u)) ^ seed) * 277803737u;
    return f32((mixed ^ (mixed >> 22u)) >> 8u) / 16777216.0;
}

fn on_sphere() -> vec3f {
    let z = 2.0 * random() - 1.0;
    let angle = 6.2831853 * random();
    return vec3f(sqrt(1.0 - z * z) * vec2f(cos(angle), sin(angle)), z);
}

fn sky(direction: vec3f) -> vec3f {
    return mix(vec3f(0.8, 0.85, 0.92), vec3f(0.35, 0.52, 0.9), saturate(direction.y));
}

// Shadow rays and bounces take turns in one loop, so that the kernel is compiled in only once.
fn radiance(heading: vec3f) -> vec3f {
    var ray = BxwRay(view.eye, 0.0, heading, BXW_FAR);
    var bounce = ray;
    var light = vec3f(0.0);
    var throughput = vec3f(1.0);
    var sunlight = vec3f(0.0);
    for (var turn = 0; turn < 2 * BOUNCES; turn++) {
        let is_shadow = turn % 2 == 1;
        let hit = bxw_trace(ray, select(0u, BXW_ANY_HIT, is_shadow), BXW_ALL);
        if is_shadow {
            light += select(sunlight, vec3f(0.0), bxw_is_hit(hit));
            ray = bounce;
            continue;
        }
        if !bxw_is_hit(hit) {
            return (light + throughput * sky(ray.direction)) * (1.0 - view.shows_normals);
        }
        let outward = bxw_normal(hit);
        let normal = faceForward(outward, ray.direction, outward);
        if view.shows_normals > 0.0 {
            return 0.5 + 0.5 * normal;
        }
        let origin = bxw_spawn_origin(hit, normal);
        if turn == 0 && distance(origin, view.spot.xyz) < view.spot.w {
            return SPOT;
        }
        throughput *= CLAY;
        let to_sun = SUN + 0.02 * on_sphere();
        sunlight = throughput * SUNLIGHT * saturate(dot(normal, to_sun));
        ray = BxwRay(origin, 0.0, to_sun, BXW_FAR);
        bounce = BxwRay(origin, 0.0, normalize(normal + 0.999 * on_sphere()), BXW_FAR);
    }
    return light;
}

@vertex
fn vertex(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(vec2u(corner & 1u, corner >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let index = u32(pixel.y) * u32(view.width) + u32(pixel.x);
    seed = index * 2654435761u + u32(view.samples) * 40503u;
    let is_first = view.samples == 0.0;
    let at = pixel.xy + select(vec2f(random(), random()) - 0.5, vec2f(0.0), is_first);
    let color = radiance(normalize(view.corner + view.right * at.x + view.down * at.y));
    if view.shows_normals > 0.0 {
        return vec4f(color, 1.0);
    }
    let sum = color + select(sums[index], vec3f(0.0), is_first);
    sums[index] = sum;
    return vec4f(pow(1.0 - exp(-1.2 * sum / (view.samples + 1.0)), vec3f(1.0 / 2.2)), 1.0);
}
