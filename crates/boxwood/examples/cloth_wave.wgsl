// Waves a flag, more strongly away from its pole.

const SIDE = 64u;

@group(0) @binding(0) var<uniform> time: f32;
@group(0) @binding(1) var<storage, read_write> positions: array<vec4f>;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let at = vec2f(id.xy) / f32(SIDE - 1u);
    let ripple = sin(11.0 * at.x - 3.0 * at.y - 5.0 * time) + 0.4 * sin(19.0 * at.x + 7.0 * at.y - 8.0 * time);
    positions[id.y * SIDE + id.x] = vec4f(4.5 * at.x, 2.7 * at.y - 0.5 * at.x * at.x, 0.35 * sqrt(at.x) * ripple, 1.0);
}
