// An object is its centre and its size.
@group(0) @binding(0) var<uniform> zoom: vec4f;
@group(1) @binding(0) var<uniform> colour: vec4f;
@group(2) @binding(0) var<uniform> object: vec4f;
@group(2) @binding(1) var<storage> objects: array<array<vec4f, 16>>;
@group(2) @binding(2) var<storage> instances: array<u32>;

fn place(object: vec4f, corner: vec2f) -> vec4f {
    return vec4f(object.xyz + vec3f(corner * object.w, 0.0), 1.0) * zoom;
}

@vertex
fn single(@location(0) corner: vec2f) -> @builtin(position) vec4f {
    return place(object, corner);
}

@vertex
fn instanced(@location(0) corner: vec2f, @builtin(instance_index) instance: u32) -> @builtin(position) vec4f {
    return place(objects[instances[instance]][0], corner);
}

@fragment
fn coloured() -> @location(0) vec4f {
    return colour;
}

@fragment
fn plain() -> @location(0) vec4f {
    return vec4f(0.5, 0.5, 0.5, 1.0);
}
