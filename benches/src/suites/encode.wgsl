// Only the CPU's time is measured, so this needs only to use every binding.
@group(0) @binding(0) var<uniform> camera: mat4x4f;
@group(1) @binding(0) var<uniform> colour: vec4f;
@group(2) @binding(0) var<storage> objects: array<mat4x4f>;

@vertex
fn vertex(@location(0) position: vec3f, @builtin(instance_index) instance: u32) -> @builtin(position) vec4f {
    return camera * objects[instance] * vec4f(position, 1.0);
}

@fragment
fn fragment() -> @location(0) vec4f {
    return colour;
}
