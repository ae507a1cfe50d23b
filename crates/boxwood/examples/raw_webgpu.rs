//! Traces a blob with only `bvh-format` and `boxwood-shaders`, as an engine on another wgpu would.
//!
//! `cargo run --example raw_webgpu [BLOB]` writes `raw_webgpu.png`.

mod common;

use boxwood_shaders::{Kernel, Shader};
use bvh_format::Blob;
use bvh_format::gpu::{Layout, Limits, Packed};
use common::{Binding, Canvas, Gpu, Group, Result, shapes};
use glam::{Vec3, vec3};
use wgpu::BufferUsages as Usage;

fn main() -> Result {
    let bytes = match std::env::args_os().nth(1) {
        Some(path) => std::fs::read(path)?,
        None => bake_a_chain()?,
    };
    let blob = Blob::open(&bytes)?;
    let bounds = blob.bounds().ok_or("the scene is empty")?;

    let packed = Packed::new(&blob, Layout::Wide, Limits::default())?;
    let shader = Shader::new(Kernel::Wide, packed.shape())?;
    let source = shader.with_group(1).library() + include_str!("raw_webgpu.wgsl");

    let gpu = Gpu::new()?;
    let min = Vec3::from(bounds.min);
    let max = Vec3::from(bounds.max);
    let target = min.midpoint(max);
    let canvas = Canvas::new(&gpu, target + min.distance(max) * vec3(0.0, 0.7, 0.85), target);
    canvas.compute(&source, &[&upload(&gpu, &packed)], 8);
    canvas.save("raw_webgpu.png")
}

/// Makes the scene's bind group: the uniform at binding 0, then the read-only storage buffers.
fn upload(gpu: &Gpu, packed: &Packed<'_>) -> Group {
    let uniform = gpu.buffer(packed.uniform(), Usage::UNIFORM);
    let mut buffers = Vec::new();
    for contents in packed.buffers() {
        let buffer = gpu.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: contents.size,
            usage: Usage::STORAGE | Usage::COPY_DST,
            mapped_at_creation: false,
        });
        for (offset, bytes) in contents.writes {
            gpu.queue.write_buffer(&buffer, offset, bytes);
        }
        buffers.push(buffer);
    }
    let bindings = [Binding::Uniform(&uniform)].into_iter();
    gpu.group(&bindings.chain(buffers.iter().map(Binding::Read)).collect::<Vec<_>>())
}

/// Stands in for `boxwood bake`, so that the example runs with no file.
fn bake_a_chain() -> Result<Vec<u8>> {
    use bvh_build::{Builder, Geometry, Object};
    use glam::Affine3A;

    let link = |index: u8| {
        let along = Affine3A::from_rotation_y((22.5 * f32::from(index)).to_radians());
        let twist = Affine3A::from_rotation_x(if index.is_multiple_of(2) { 0.8 } else { -0.8 });
        let transform = along * Affine3A::from_translation(3.5 * Vec3::Z) * twist;
        Object::new(0, transform.to_cols_array_2d())
    };
    let ring = shapes::ring();
    let meshes = [Geometry::indexed(&ring.positions, &ring.triangles)?];
    let links: Vec<_> = (0..16).map(link).collect();
    Ok(Builder::default().build_scene(&meshes, &links)?.to_bytes())
}
