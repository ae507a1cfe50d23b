@group(2) @binding(0) var<storage> spheres: array<vec4f>;

fn bxw_intersect(ray: BxwRay, instance: u32, primitive: u32) -> vec3f {
    let sphere = spheres[primitive];
    let to_centre = sphere.xyz - ray.origin;
    let speed = dot(ray.direction, ray.direction);
    let middle = dot(to_centre, ray.direction) / speed;
    let aside = to_centre - middle * ray.direction;
    let inside = sphere.w * sphere.w - dot(aside, aside);
    if inside < 0.0 {
        return vec3f(-1.0);
    }
    return vec3f(middle - sqrt(inside / speed), sphere.w, 0.5);
}
