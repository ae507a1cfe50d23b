//! Particles that rain onto a scene, and collide with it by its signed distance in a compute shader.
//!
//! `cargo run --example particles` runs two and a half seconds, and writes the last moment as `particles.png`.

mod common;

use boxwood::build::Object;
use boxwood::gpu::Options;
use boxwood::{Builder, Geometry, Tracer, wgpu::BufferUsages as Usage};
use common::{Binding, Canvas, Gpu, Result, shapes};
use glam::vec3;

const COUNT: u32 = 32 * 64;
/// As in `particles.wgsl`.
const RADIUS: f32 = 0.05;

fn main() -> Result {
    let shapes = [shapes::square(), shapes::ball(), shapes::ring()];
    let meshes = shapes.iter().map(|own| Geometry::indexed(&own.positions, &own.triangles));
    let meshes: Vec<_> = meshes.collect::<std::result::Result<_, _>>()?;
    let lying = [[1.6, 0.0, 0.0], [0.0, 0.0, -1.6], [0.0, 1.6, 0.0], [0.0, 0.48, 0.0]];
    let mut objects = vec![
        Object::new(0, shapes::place([0.0; 3], [100.0; 3], 0.0)),
        Object::new(1, shapes::place([0.0, 1.4, 0.0], [1.1, 1.4, 1.1], 0.0)),
        Object::new(2, lying),
    ];

    // A sign needs the scene's solids. Unsigned distances do not.
    let gpu = Gpu::new()?;
    let mut options = Options::default();
    options.solids = true;
    let blob = Builder::default().build_scene(&meshes, &objects)?;
    let tracer = Tracer::with_options(&gpu.device, &gpu.queue, &blob, options)?;

    let particles = Vec::from_iter((0..COUNT).map(in_falling_column));
    let particles = gpu.buffer(&particles, Usage::STORAGE | Usage::COPY_SRC);
    let (layout, group) = gpu.group(&[Binding::Write(&particles)]);
    let source = tracer.shader().with_group(1).library() + include_str!("particles.wgsl");
    let step = gpu.pipeline(&source, &[&layout, tracer.bind_group_layout()]);
    for _ in 0..200 {
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        pass.set_pipeline(&step);
        pass.set_bind_group(0, &group, &[]);
        pass.set_bind_group(1, tracer.bind_group(), &[]);
        pass.dispatch_workgroups(COUNT / 64, 1, 1);
        drop(pass);
        gpu.queue.submit([encoder.finish()]);
    }

    // For the picture, each particle becomes an instance of the ball.
    let ball = |[x, y, z, ..]: [f32; 8]| Object::new(1, shapes::place([x, y, z], [RADIUS; 3], 0.0));
    objects.extend(gpu.read(&particles)?.into_iter().map(ball));
    let tracer =
        Tracer::new(&gpu.device, &gpu.queue, &Builder::default().build_scene(&meshes, &objects)?)?;
    let colours = "fn colour(hit: BxwHit) -> vec3f { return select(vec3f(0.5), vec3f(0.9, 0.25, 0.05), hit.instance > 2u); }";
    let source =
        tracer.shader().with_group(1).library() + colours + include_str!("common/daylight.wgsl");
    let canvas = Canvas::new(&gpu, vec3(1.0, 5.0, 9.0), vec3(0.0, 1.3, 0.0));
    canvas.compute(
        &source,
        &[&(tracer.bind_group_layout().clone(), tracer.bind_group().clone())],
        8,
    );
    canvas.save("particles.png")
}

/// A position and a velocity, each padded to 16 bytes. The lowest lands first, and the highest is still falling.
fn in_falling_column(index: u32) -> [f32; 8] {
    let (sin, cos) = (2.399_963 * index as f32).sin_cos();
    let distance = 0.9 * (0.618_034 * (index / 7) as f32).fract().sqrt();
    let height = 3.0 + 11.0 * index as f32 / COUNT as f32;
    [distance * cos, height, distance * sin, 0.0, 0.0, -4.0, 0.0, 0.0]
}
