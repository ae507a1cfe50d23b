// The camera, the pixels, the daylight and the random numbers that the examples share.

struct Camera {
    eye: vec3f,
    right: vec3f,
    down: vec3f,
    forward: vec3f,
    @align(16) size: vec2f,
}

@group(0) @binding(0) var<uniform> camera: Camera;
// For each pixel: the sum of its samples in `xyz`, and their count in `w`.
@group(0) @binding(1) var<storage, read_write> pixels: array<vec4f>;

const SUN = vec3f(-0.48, 0.64, 0.6);
const SUNLIGHT = vec3f(1.0, 0.9, 0.72);

fn sky(direction: vec3f) -> vec3f {
    return mix(vec3f(0.62, 0.68, 0.75), vec3f(0.2, 0.35, 0.65), sqrt(saturate(direction.y)));
}

fn camera_ray(point: vec2f) -> BxwRay {
    let offset = 0.7 * (point - 0.5 * camera.size) / camera.size.y;
    let direction = camera.forward + offset.x * camera.right + offset.y * camera.down;
    return BxwRay(camera.eye, 0.0, normalize(direction), BXW_FAR);
}

// A ray through a new random point of the pixel.
fn begin_sample(pixel: vec2u) -> BxwRay {
    let index = pixel.y * u32(camera.size.x) + pixel.x;
    seed = index + u32(pixels[index].w) * arrayLength(&pixels);
    return camera_ray(vec2f(pixel) + vec2f(random(), random()));
}

fn add_sample(pixel: vec2u, colour: vec3f) {
    pixels[pixel.y * u32(camera.size.x) + pixel.x] += vec4f(colour, 1.0);
}

var<private> seed: u32;

// A random number from 0 to 1, by O'Neill's PCG.
fn random() -> f32 {
    seed = seed * 747796405u + 2891336453u;
    let word = (seed ^ (seed >> (4u + (seed >> 28u)))) * 277803737u;
    return f32((word ^ (word >> 22u)) >> 8u) / 16777216.0;
}

fn random_direction() -> vec3f {
    let y = 2.0 * random() - 1.0;
    let angle = radians(360.0) * random();
    let radius = sqrt(1.0 - y * y);
    return vec3f(radius * cos(angle), y, radius * sin(angle));
}
