//! Path traces a mesh file, with its materials and smooth normals, in a compute shader of its own.
//!
//! `cargo run --example path_tracer [MESH]` writes `path_tracer.png`.

mod common;

use boxwood::import::{Attribute, Material, Mesh, Object};
use boxwood::{Quality, Scene, Tracer, gpu::Options, wgpu::BufferUsages};
use bytemuck::{Pod, Zeroable};
use common::shapes::{self, place};
use common::{Binding, Canvas, Gpu, Group, Result};
use glam::{Vec3, vec3};

const SAMPLES: u32 = 16;

fn main() -> Result {
    let scene = match std::env::args_os().nth(1) {
        Some(path) => boxwood::import(path)?,
        None => still_life(),
    };
    let blob = boxwood::bake(&scene, Quality::Balanced)?;
    let bounds = blob.bounds().ok_or("the scene is empty")?;

    let gpu = Gpu::new()?;
    // The shader has four storage buffers of its own. A scene always leaves two free, so ask for
    // two more.
    let mut options = Options::default();
    options.spare_storage_buffers = 2;
    let tracer = Tracer::with_options(&gpu.device, &gpu.queue, &blob, options)?;
    let source = tracer.shader().with_group(1).library() + include_str!("path_tracer.wgsl");
    let scene_group = (tracer.bind_group_layout().clone(), tracer.bind_group().clone());

    let min = Vec3::from(bounds.min);
    let max = Vec3::from(bounds.max);
    let target = min.midpoint(max);
    let canvas = Canvas::new(&gpu, target + min.distance(max) * vec3(0.6, 0.4, 1.1), target);
    canvas.compute(&source, &[&scene_group, &upload_surfaces(&gpu, &scene)], SAMPLES);
    canvas.save("path_tracer.png")
}

/// The layout of both `Object` and `Triangle` in the shader: a `mat3x3f` and a `u32`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Record {
    vectors: [[f32; 4]; 3],
    number: [u32; 4],
}

impl Record {
    fn new(vectors: [[f32; 3]; 3], number: usize) -> Self {
        Self { vectors: vectors.map(|[x, y, z]| [x, y, z, 0.0]), number: [number as u32, 0, 0, 0] }
    }
}

/// The tables that lead from a hit's `instance` and `triangle` to its normals and material.
fn upload_surfaces(gpu: &Gpu, scene: &Scene) -> Group {
    let grey = Material::new([0.6, 0.6, 0.6, 1.0]);
    let materials = scene.materials.iter().chain([&grey]).map(|material| {
        let [r, g, b, _] = material.base_color;
        let [x, y, z] = material.emissive;
        [r, g, b, material.metallic, x, y, z, material.roughness]
    });

    let mut triangles = Vec::new();
    let mut first_triangles = Vec::new();
    for mesh in &scene.meshes {
        first_triangles.push(triangles.len());
        let mut normals = mesh.corner_normals();
        for group in &mesh.groups {
            let material = group.material.unwrap_or(scene.materials.len());
            let normals = normals.by_ref().take(group.triangles.len());
            triangles.extend(normals.map(|normals| Record::new(normals, material)));
        }
    }
    let objects = scene.objects.iter();
    let objects = objects.map(|it| Record::new(it.normal_transform(), first_triangles[it.mesh]));

    gpu.group(&[
        Binding::Read(&gpu.buffer(&objects.collect::<Vec<_>>(), BufferUsages::STORAGE)),
        Binding::Read(&gpu.buffer(&triangles, BufferUsages::STORAGE)),
        Binding::Read(&gpu.buffer(&materials.collect::<Vec<_>>(), BufferUsages::STORAGE)),
    ])
}

fn still_life() -> Scene {
    let matt = |r, g, b| Material::new([r, g, b, 1.0]);
    let metal = |mut material: Material, roughness| {
        material.metallic = 1.0;
        material.roughness = roughness;
        material
    };
    let mut lamp = matt(0.0, 0.0, 0.0);
    lamp.emissive = [3.0, 1.6, 0.5];

    let mut scene = Scene::default();
    for (shape, material, transform) in [
        (shapes::square(), matt(0.3, 0.32, 0.3), place([0.0; 3], [3.0, 1.0, 2.1], 0.0)),
        (shapes::ring(), metal(matt(0.9, 0.6, 0.2), 0.4), place([-1.6, 1.3, -0.6], [1.0; 3], 0.7)),
        (shapes::ball(), metal(matt(0.8, 0.8, 0.8), 0.0), place([1.2, 1.1, -0.9], [1.1; 3], 0.0)),
        (shapes::ball(), matt(0.7, 0.1, 0.06), place([0.0, 0.4, 1.3], [0.8, 0.4, 0.6], 0.4)),
        (shapes::ball(), lamp, place([2.0, 0.3, 0.7], [0.3; 3], 0.0)),
    ] {
        let mut mesh = Mesh::new(shape.positions, shape.triangles);
        mesh.normals = Some(Attribute::new(shape.normals));
        mesh.groups[0].material = Some(scene.materials.len());
        let mut object = Object::new(scene.meshes.len());
        object.transform = transform;
        scene.materials.push(material);
        scene.meshes.push(mesh);
        scene.objects.push(object);
    }
    scene
}
