struct Object {
    centre: vec3f,
    size: f32,
}

@group(0) @binding(0) var<uniform> colour: vec4f;
@group(1) @binding(0) var<storage> objects: array<Object>;
@group(1) @binding(1) var<storage> instances: array<u32>;

@vertex
fn vertex(@location(0) corner: vec2f, @builtin(instance_index) instance: u32) -> @builtin(position) vec4f {
    let object = objects[instances[instance]];
    return vec4f(object.centre + vec3f(corner * object.size, 0.0), 1.0);
}

@fragment
fn fragment() -> @location(0) vec4f {
    return colour;
}
