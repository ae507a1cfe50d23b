// The vendor's tracer, reading and writing the same buffers as the kernels.

enable wgpu_ray_tracing_pipeline;
enable primitive_index;

struct Ray {
    origin: vec3f,
    t_min: f32,
    direction: vec3f,
    t_max: f32,
}

struct Hit {
    t: u32,
    u: f32,
    v: f32,
    triangle: u32,
    instance: u32,
}

@group(0) @binding(0) var scene: acceleration_structure;
@group(0) @binding(1) var<storage> rays: array<Ray>;
@group(0) @binding(2) var<storage, read_write> hits: array<Hit>;

// The payload is only the ray's index: the hit goes straight to the buffer.
var<ray_payload> outgoing: u32;
var<incoming_ray_payload> incoming: u32;

@ray_generation
fn closest_hits(@builtin(ray_invocation_id) id: vec3u) {
    launch(id.x, RAY_FLAG_FORCE_OPAQUE);
}

@ray_generation
fn any_hits(@builtin(ray_invocation_id) id: vec3u) {
    launch(id.x, RAY_FLAG_FORCE_OPAQUE | RAY_FLAG_TERMINATE_ON_FIRST_HIT);
}

fn launch(index: u32, flags: u32) {
    let ray = rays[index];
    outgoing = index;
    traceRay(scene, RayDesc(flags, 0xffu, ray.t_min, ray.t_max, ray.origin, ray.direction), &outgoing);
}

@closest_hit @incoming_payload(incoming)
fn hit(
    @builtin(ray_t_current_max) t: f32,
    @builtin(hit_barycentrics) uv: vec2f,
    @builtin(primitive_index) triangle: u32,
    @builtin(instance_custom_data) instance: u32,
) {
    hits[incoming] = Hit(bitcast<u32>(t), uv.x, uv.y, triangle, instance);
}

@miss @incoming_payload(incoming)
fn miss() {
    hits[incoming] = Hit(0x7f800000u, 0.0, 0.0, 0xffffffffu, 0xffffffffu);
}
