// Follows a ray to its hit, and two more rays from there.

struct Probe {
    ray: BxwRay,
    // The direction in which to leave.
    out: vec4f,
    position: vec4f,
    normal: vec4f,
    // Where the two further rays start.
    origins: array<vec4f, 2>,
    transform: mat4x3f,
    // The instance and the triangle of each of the three rays' hits.
    hits: array<vec2u, 4>,
}

@group(0) @binding(0) var<storage, read_write> probes: array<Probe>;

fn follow(index: u32) {
    let probe = &probes[index];
    let hit = bxw_closest_hit((*probe).ray);
    (*probe).hits[0] = vec2u(hit.instance, hit.triangle);
    if !bxw_is_hit(hit) {
        return;
    }
    let out = (*probe).out.xyz;
    let normal = bxw_normal(hit);
    (*probe).position = vec4f(bxw_position(hit), 0.0);
    (*probe).normal = vec4f(normal, 0.0);
    (*probe).transform = bxw_transform(hit.instance);
    let origins = array(bxw_spawn_origin(hit, out), bxw_spawn_origin_at(bxw_position(hit), faceForward(normal, -out, normal)));
    for (var each = 0u; each < 2u; each++) {
        let next = bxw_closest_hit(BxwRay(origins[each], 0.0, out, BXW_FAR));
        (*probe).origins[each] = vec4f(origins[each], 0.0);
        (*probe).hits[1u + each] = vec2u(next.instance, next.triangle);
    }
}

@compute @workgroup_size(BXW_LANES)
fn compute(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    bxw_set_lane(lane);
    if id.x < arrayLength(&probes) {
        follow(id.x);
    }
}

@vertex
fn vertex(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(vec2u(corner & 1u, corner >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    follow(u32(pixel.x));
    return vec4f();
}
