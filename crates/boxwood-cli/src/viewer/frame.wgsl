// The per-frame uniforms, and the lighting functions that all passes share.

struct Frame {
    camera: mat4x4f,
    eye: vec3f,
    // The direction through the top left corner, and its change for a pixel right and one down.
    corner: vec3f,
    right: vec3f,
    down: vec3f,
    sun: vec3f,
    up: vec3f,
    @align(16) size: vec2u,
    // The length of an ambient occlusion ray.
    ao_radius: f32,
    picked: u32,
}

@group(0) @binding(0) var<uniform> frame: Frame;

const SUNLIGHT = vec3f(1.25, 1.12, 0.92);

fn sky(direction: vec3f) -> vec3f {
    let height = dot(direction, frame.up);
    return mix(vec3f(0.72, 0.77, 0.84), select(vec3f(0.5, 0.52, 0.55), vec3f(0.3, 0.48, 0.85), height > 0.0), sqrt(abs(height)));
}

// The light on a matt surface, given how much of the sun and of the sky it sees.
fn daylight(normal: vec3f, sun_visibility: f32, sky_visibility: f32) -> vec3f {
    let ambient = mix(vec3f(0.5, 0.47, 0.42), vec3f(0.62, 0.7, 0.85), 0.5 + 0.5 * dot(normal, frame.up));
    return SUNLIGHT * saturate(dot(normal, frame.sun)) * sun_visibility + ambient * (0.1 + 0.9 * sky_visibility);
}

// Compresses bright colours by one factor for all channels, so that they keep their hue.
fn tone_map(light: vec3f) -> vec3f {
    return light / pow(1.0 + pow(max(max(light.r, light.g), max(light.b, 1e-6)), 3.0), 1.0 / 3.0);
}
