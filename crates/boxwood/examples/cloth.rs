//! A flag that waves in a compute shader, among rings that move. Nothing is read back.
//!
//! `cargo run --example cloth` runs 60 frames, and writes the last as `cloth.png`.

mod common;

use boxwood::gpu::dynamic::{Change, Contents, Indices, Vertices};
use boxwood::{Builder, DynamicScene, Geometry, Transform, wgpu::BufferUsages as Usage};
use common::{Binding, Canvas, Gpu, Result, shapes};
use glam::vec3;

/// The flag's vertices along each side, as in `cloth_wave.wgsl`.
const SIDE: u32 = 64;
const RINGS: u32 = 9;

fn main() -> Result {
    let gpu = Gpu::new()?;
    let mut contents = Contents::new();
    let mut add = |shape: shapes::Shape| -> Result<_> {
        let blob =
            Builder::default().build(Geometry::indexed(&shape.positions, &shape.triangles)?)?;
        Ok(contents.add_mesh(&blob)?)
    };
    let floor = add(shapes::square())?;
    let pole = add(shapes::tube())?;
    let ring = add(shapes::ring())?;

    // The flag's positions exist only on the GPU, so its BVH is built there.
    let corners = (0..SIDE * (SIDE - 1)).filter(|at| at % SIDE < SIDE - 1);
    let quads: Vec<_> =
        corners.map(|at| [at, at + 1, at + SIDE + 1, at, at + SIDE + 1, at + SIDE]).collect();
    let flag = contents.reserve(SIDE * SIDE, 2 * quads.len() as u32)?;
    let indices = gpu.buffer(&quads, Usage::STORAGE);
    let positions = gpu.buffer(&vec![[0f32; 4]; (SIDE * SIDE) as usize], Usage::STORAGE);
    let vertices = Vertices::strided(&positions, 0, 16, SIDE * SIDE);

    let mut scene = DynamicScene::new(&gpu.device, &gpu.queue, contents, 3 + RINGS)?;
    scene.objects_mut().place(0, flag, Transform::translation([-2.0, 2.2, 0.0]))?;
    scene.objects_mut().place(1, floor, shapes::place([0.0; 3], [100.0; 3], 0.0))?;
    scene.objects_mut().place(2, pole, shapes::place([-2.0, 0.0, 0.0], [0.06, 5.0, 0.06], 0.0))?;

    let clock = gpu.buffer(&[0f32], Usage::UNIFORM | Usage::COPY_DST);
    let (layout, group) = gpu.group(&[Binding::Uniform(&clock), Binding::Write(&positions)]);
    let wave = gpu.pipeline(include_str!("cloth_wave.wgsl"), &[&layout]);
    for frame in 0..60 {
        let time = frame as f32 / 30.0;
        gpu.queue.write_buffer(&clock, 0, &time.to_le_bytes());
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&wave);
        pass.set_bind_group(0, &group, &[]);
        pass.dispatch_workgroups(SIDE / 8, SIDE / 8, 1);
        drop(pass);

        for index in 0..RINGS {
            let angle = time + std::f32::consts::TAU * index as f32 / RINGS as f32;
            let position = [4.0 * angle.cos(), 0.65, 4.0 * angle.sin()];
            scene.objects_mut().place(
                3 + index,
                ring,
                shapes::place(position, [0.5; 3], 2.0 * angle),
            )?;
        }
        // A refit is cheaper than a build, but the BVH degrades. An occasional rebuild keeps rays
        // fast.
        let change = match frame % 20 {
            0 => Change::Build(flag, vertices, Indices::packed(&indices)),
            _ => Change::Refit(flag, vertices),
        };
        scene.update(&mut encoder, &[change])?;
        gpu.queue.submit([encoder.finish()]);
    }

    let tracer = scene.tracer();
    let source = tracer.shader().with_group(1).library()
        + include_str!("cloth.wgsl")
        + include_str!("common/daylight.wgsl");
    let canvas = Canvas::new(&gpu, vec3(1.0, 4.5, 11.0), vec3(0.0, 2.0, 0.0));
    canvas.compute(
        &source,
        &[&(tracer.bind_group_layout().clone(), tracer.bind_group().clone())],
        8,
    );
    canvas.save("cloth.png")
}
