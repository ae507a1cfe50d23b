// Adds one path to each pixel. Surfaces are matt or metal, under a sun and a sky.

struct Object {
    normal_transform: mat3x3f,
    first_triangle: u32,
}

struct Triangle {
    normals: mat3x3f,
    material: u32,
}

struct Material {
    colour: vec3f,
    metallic: f32,
    emissive: vec3f,
    roughness: f32,
}

@group(2) @binding(0) var<storage> objects: array<Object>;
@group(2) @binding(1) var<storage> triangles: array<Triangle>;
@group(2) @binding(2) var<storage> materials: array<Material>;

const BOUNCES = 5;

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    add_sample(id.xy, radiance(begin_sample(id.xy)));
}

fn radiance(first: BxwRay) -> vec3f {
    var ray = first;
    var light = vec3f();
    var throughput = vec3f(1.0);
    for (var bounce = 0; bounce < BOUNCES; bounce++) {
        let hit = bxw_closest_hit(ray);
        if !bxw_is_hit(hit) {
            return light + throughput * sky(ray.direction);
        }
        let object = objects[hit.instance];
        let triangle = triangles[object.first_triangle + hit.triangle];
        let material = materials[triangle.material];
        light += throughput * material.emissive;
        throughput *= material.colour;

        // Both normals are turned to the side that the ray came from, and new rays start there.
        let front = bxw_normal(hit);
        let side = faceForward(front, ray.direction, front);
        let weights = vec3f(1.0 - hit.u - hit.v, hit.u, hit.v);
        let blend = normalize(object.normal_transform * (triangle.normals * weights));
        let normal = faceForward(blend, -side, blend);
        let origin = bxw_spawn_origin(hit, side);

        // A rough metal scatters much as a matt surface does.
        let spread = material.roughness * material.roughness;
        var direction = normal + 0.999 * random_direction();
        if random() < material.metallic * (1.0 - spread * spread) {
            direction = reflect(ray.direction, normal) + spread * random_direction();
        } else {
            let sun = normalize(SUN + 0.03 * random_direction());
            if dot(normal, sun) > 0.0 && !bxw_is_hit(bxw_any_hit(BxwRay(origin, 0.0, sun, BXW_FAR))) {
                light += throughput * SUNLIGHT * dot(normal, sun);
            }
        }
        // A smooth normal can send a ray into the triangle, so fold such a ray back out.
        direction -= 2.0 * min(dot(direction, side), 0.0) * side;
        ray = BxwRay(origin, 0.0, normalize(direction), BXW_FAR);
    }
    return light;
}
