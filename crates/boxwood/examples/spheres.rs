//! Traces exact spheres as custom primitives, on a floor of triangles.
//!
//! `cargo run --example spheres` writes `spheres.png`.

mod common;

use boxwood::{Aabb, Builder, Geometry, Tracer, Transform, build::Object, wgpu::BufferUsages};
use common::{Binding, Canvas, Gpu, Result, shapes};
use glam::{Vec3, vec3};

fn main() -> Result {
    // The BVH needs only a box around each sphere. The shader intersects the sphere itself.
    let spheres: Vec<_> = (0..400).map(sphere_on_spiral).collect();
    let around =
        |&[x, y, z, radius]: &[f32; 4]| Aabb::new(vec3(x, y, z) - radius, vec3(x, y, z) + radius);
    let boxes: Vec<_> = spheres.iter().map(around).collect();
    let floor = shapes::square();
    let meshes = [Geometry::indexed(&floor.positions, &floor.triangles)?, Geometry::boxes(&boxes)?];
    let objects = [
        Object::new(0, shapes::place([0.0; 3], [100.0; 3], 0.0)),
        Object::new(1, Transform::IDENTITY),
    ];
    let blob = Builder::default().build_scene(&meshes, &objects)?;

    let gpu = Gpu::new()?;
    let tracer = Tracer::new(&gpu.device, &gpu.queue, &blob)?;
    let source = tracer.shader().with_group(1).library() + include_str!("spheres.wgsl");
    let scene_group = (tracer.bind_group_layout().clone(), tracer.bind_group().clone());
    let own_group = gpu.group(&[Binding::Read(&gpu.buffer(&spheres, BufferUsages::STORAGE))]);

    let canvas = Canvas::new(&gpu, vec3(0.0, 9.0, 14.0), Vec3::ZERO);
    canvas.compute(&source, &[&scene_group, &own_group], 8);
    canvas.save("spheres.png")
}

/// A centre and a radius, on a spiral that turns by the golden angle.
fn sphere_on_spiral(index: u16) -> [f32; 4] {
    let distance = 1.7 + 0.3 * f32::from(index).sqrt();
    let angle = 2.399_963 * f32::from(index);
    match index {
        0 => [0.0, 1.6, 0.0, 1.6],
        _ => [distance * angle.cos(), 0.25, distance * angle.sin(), 0.25],
    }
}
