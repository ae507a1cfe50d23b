// Stands in where the scene has no custom primitives.
fn bxw_intersect(ray: BxwRay, instance: u32, primitive: u32) -> vec3f {
    return vec3f(-1.0);
}
