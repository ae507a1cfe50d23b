//! Cuts leaves out of square cards with a hit filter, and traces them in a fragment shader.
//!
//! `cargo run --example foliage` writes `foliage.png`.

mod common;

use boxwood::wgpu::{self, util::DeviceExt};
use boxwood::{Builder, Geometry, Tracer, build::Object};
use common::shapes::{self, place};
use common::{Binding, Canvas, Gpu, Group, Result};
use fastrand::Rng;
use glam::{Affine3A, Quat, Vec3, vec3};
use std::f32::consts::TAU;

fn main() -> Result {
    let shapes = [shapes::square(), shapes::tube()];
    let meshes = shapes.iter().map(|shape| Geometry::indexed(&shape.positions, &shape.triangles));
    let meshes = meshes.collect::<std::result::Result<Vec<_>, _>>()?;
    let blob = Builder::default().build_scene(&meshes, &sapling())?;

    let gpu = Gpu::new()?;
    let tracer = Tracer::new(&gpu.device, &gpu.queue, &blob)?;
    let library = tracer.shader().with_group(1).with_filter().library();
    let scene_group = (tracer.bind_group_layout().clone(), tracer.bind_group().clone());

    let canvas = Canvas::new(&gpu, vec3(2.2, 2.6, 4.2), vec3(0.3, 1.15, 0.0));
    canvas.draw(&(library + include_str!("foliage.wgsl")), &[&scene_group, &leaf_texture(&gpu)]);
    canvas.save("foliage.png")
}

/// The ground, the trunk, and then the leaves. The filter would cut a leaf out of the first two
/// as well, but they are opaque and never reach it.
fn sapling() -> Vec<Object> {
    const SQUARE: usize = 0;
    const TUBE: usize = 1;
    let ground = Object::new(SQUARE, place([0.0; 3], [500.0; 3], 0.0)).with_opaque(true);
    let trunk = Object::new(TUBE, place([0.0; 3], [0.06, 2.0, 0.06], 0.0)).with_opaque(true);

    let mut rng = Rng::with_seed(1);
    let leaves = (0..300).map(|_| {
        let outwards =
            Quat::from_rotation_y(TAU * rng.f32()) * Quat::from_rotation_z(1.9 * rng.f32() - 0.5);
        let position = vec3(0.0, 1.55, 0.0) + outwards * Vec3::X * (0.4 + 0.6 * rng.f32());
        let droop = Quat::from_rotation_z(-0.9) * Quat::from_rotation_x(rng.f32() - 0.5);
        let size = vec3(0.19, 1.0, 0.11);
        let card = Affine3A::from_scale_rotation_translation(size, outwards * droop, position);
        Object::new(SQUARE, card.to_cols_array_2d())
    });
    [ground, trunk].into_iter().chain(leaves).collect()
}

/// A toothed leaf with pale veins, whose outline is in the alpha channel.
fn leaf_texture(gpu: &Gpu) -> Group {
    const SIDE: u32 = 128;
    let texels = (0..SIDE * SIDE).flat_map(|index| {
        let [x, y] = [index % SIDE, index / SIDE].map(|at| (2 * at + 1) as f32 / SIDE as f32 - 1.0);
        let rib = (4.0 * x - 2.0 * y.abs()).rem_euclid(1.0);
        let inside = y.abs() < (1.0 - x * x) * (0.7 - 0.3 * x + 0.2 * rib);
        let [r, g, b] = if y.abs() < 0.05 || rib < 0.12 { [160, 195, 90] } else { [85, 155, 45] };
        [r, g, b, if inside { 255 } else { 0 }]
    });
    let format = wgpu::TextureFormat::Rgba8UnormSrgb;
    let usage = wgpu::TextureUsages::TEXTURE_BINDING;
    let texture = gpu.device.create_texture_with_data(
        &gpu.queue,
        &common::descriptors::texture([SIDE; 2], format, usage),
        Default::default(),
        &texels.collect::<Vec<u8>>(),
    );
    let smooth =
        wgpu::SamplerDescriptor { mag_filter: wgpu::FilterMode::Linear, ..Default::default() };
    gpu.group(&[
        Binding::Texture(&texture.create_view(&Default::default())),
        Binding::Sampler(&gpu.device.create_sampler(&smooth)),
    ])
}
