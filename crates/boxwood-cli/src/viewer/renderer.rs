//! Renders one frame: animation, culling, the G-buffer, traced lighting, BVH outlines and glass.

use super::draws::{Draws, GLASS, OPAQUE};
use super::gpu::Gpu;
use super::gpu::{self, PipelineRecipe, READ, UNIFORM};
use super::light::{Light, Targets};
use super::{Controls, FrameStats, Orbit, World, boxes};
use crate::terminal::console;
use anyhow::{Result, ensure};
use bytemuck::{Pod, Zeroable, cast_slice};
use glam::{Quat, UVec2, Vec3};
use std::time::Instant;
use wgpu::{BufferUsages as Usage, CompareFunction, PrimitiveTopology, ShaderStages};

/// The direction to the sun, when y is up.
const SUN: Vec3 = Vec3::new(-0.42, 0.84, 0.34);

/// The per-frame uniforms, laid out as `Frame` in `frame.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Frame {
    camera: [f32; 16],
    /// The eye, the three vectors of [`Orbit::pixel_rays`], the sun's direction, and up.
    vectors: [[f32; 4]; 6],
    size: [u32; 2],
    /// The length of an ambient occlusion ray.
    ao_radius: f32,
    picked: u32,
}

/// The camera, settings, time and selection for one frame.
pub(super) struct FrameInput {
    pub(super) orbit: Orbit,
    pub(super) controls: Controls,
    pub(super) time: f32,
    pub(super) picked: Option<u32>,
}

pub(super) struct Renderer {
    frame: wgpu::Buffer,
    transforms: wgpu::Buffer,
    layout: wgpu::BindGroupLayout,
    group: wgpu::BindGroup,
    draws: Draws,
    light: Light,
    targets: Option<Targets>,
    backdrop: wgpu::RenderPipeline,
    outlines: wgpu::RenderPipeline,
    /// The outlined BVH depth, the buffer of its boxes, and their count.
    boxes: Option<(u32, wgpu::Buffer, u32)>,
    ray_count: wgpu::Buffer,
}

impl Renderer {
    pub(super) fn new(gpu: &Gpu, world: &mut World, format: wgpu::TextureFormat) -> Self {
        let frame = gpu.buffer(&[Frame::zeroed()], Usage::UNIFORM);
        let transforms =
            Vec::from_iter(world.scene.objects.iter().map(|object| columns(object.transform)));
        let transforms = gpu.buffer(&transforms, Usage::STORAGE);
        let layout =
            gpu.layout(ShaderStages::VERTEX_FRAGMENT | ShaderStages::COMPUTE, &[UNIFORM, READ]);
        let group = gpu.group(&layout, [frame.as_entire_binding(), transforms.as_entire_binding()]);
        let module = &gpu.module(&[
            include_str!("frame.wgsl"),
            include_str!("raster.wgsl"),
            include_str!("written_depth.wgsl"),
        ]);
        let light = Light::new(gpu, &world.scene);
        world.upload(gpu);

        let backdrop = PipelineRecipe {
            module,
            entries: ["whole_picture", "lit"],
            groups: &[&layout, &light.picture_layout],
            buffers: &[],
            targets: &gpu::blended(format),
            topology: PrimitiveTopology::TriangleList,
            depth: Some((false, CompareFunction::Always)),
        };
        let attributes = &wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x3, 3 => Float32x3];
        let outlines = PipelineRecipe {
            entries: ["box_edge", "outline"],
            groups: &[&layout],
            buffers: &[Some(wgpu::VertexBufferLayout {
                array_stride: 48,
                step_mode: wgpu::VertexStepMode::Instance,
                attributes,
            })],
            topology: PrimitiveTopology::LineList,
            depth: Some((false, CompareFunction::GreaterEqual)),
            ..backdrop.clone()
        };
        let [backdrop, outlines] = [backdrop, outlines].map(|recipe| gpu.render_pipeline(recipe));
        let draws = Draws::new(gpu, &world.scene, module, (&layout, &group), format);
        let ray_count = gpu.buffer(&[0u32], Usage::MAP_READ);
        Self {
            frame,
            transforms,
            layout,
            group,
            draws,
            light,
            targets: None,
            backdrop,
            outlines,
            boxes: None,
            ray_count,
        }
    }

    /// Draws a frame into `target`, and waits for it.
    pub(super) fn draw(
        &mut self,
        gpu: &Gpu,
        world: &mut World,
        input: &FrameInput,
        target: &wgpu::TextureView,
    ) -> Result<FrameStats> {
        let start = Instant::now();
        let controls = input.controls;
        let size = UVec2::new(target.texture().width(), target.texture().height());
        world.animate(input.time)?;
        let visible = match controls.culling {
            true => world.visible(input.orbit.matrix(size.as_vec2()))?,
            false => world.all(),
        };
        let cull = start.elapsed();

        self.upload(gpu, world, input, size)?;
        self.draws.fill(&world.scene, &visible, input.orbit.eye(), controls)?;
        let kept = self.targets.take().filter(|targets| targets.size == size);
        let targets = self.targets.insert(kept.unwrap_or_else(|| self.light.targets(gpu, size)));
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let mut pass =
            gpu::render_pass(&mut encoder, &targets.gbuffer.each_ref(), Some(&targets.depth), true);
        self.draws.record(&mut pass, OPAQUE, controls)?;
        drop(pass);

        let tracer = self.light.tracer(gpu, &mut encoder, world, controls.kernel)?;
        self.light.record(
            gpu,
            &mut encoder,
            (&tracer, targets),
            (&self.layout, &self.group),
            controls,
        );

        let mut pass = gpu::render_pass(&mut encoder, &[target], Some(&targets.depth), false);
        pass.set_pipeline(&self.backdrop);
        pass.set_bind_group(0, &self.group, &[]);
        pass.set_bind_group(1, &targets.picture, &[]);
        pass.draw(0..3, 0..1);
        if let Some((_, boxes, count)) = &self.boxes {
            pass.set_pipeline(&self.outlines);
            pass.set_vertex_buffer(0, boxes.slice(..));
            pass.draw(0..24, 0..*count);
        }
        if !controls.heat {
            self.draws.record(&mut pass, GLASS, controls)?;
        }
        drop(pass);
        encoder.copy_buffer_to_buffer(&self.light.ray_count, 0, &self.ray_count, 0, 4);
        let counters = self.draws.finish(&gpu.queue, controls);
        let record = start.elapsed() - cull;

        let rays =
            bytemuck::pod_read_unaligned(&gpu.submit_and_read(encoder, &self.ray_count)?[..4]);
        Ok(FrameStats {
            frame: start.elapsed(),
            cull,
            record,
            visible: visible.len(),
            rays,
            counters,
        })
    }

    /// Writes what has changed since the last frame.
    fn upload(
        &mut self,
        gpu: &Gpu,
        world: &mut World,
        input: &FrameInput,
        size: UVec2,
    ) -> Result<()> {
        let FrameInput { orbit, controls, picked, .. } = input;
        let [corner, right, down] = orbit.pixel_rays(size.as_vec2());
        let sun = Quat::from_rotation_arc(Vec3::Y, orbit.up) * SUN.normalize();
        let frame = Frame {
            camera: orbit.matrix(size.as_vec2()).to_cols_array(),
            vectors: [orbit.eye(), corner, right, down, sun, orbit.up]
                .map(|each| each.extend(0.0).into()),
            size: size.into(),
            ao_radius: 0.1 * world.diagonal,
            picked: picked.unwrap_or(u32::MAX),
        };
        gpu.queue.write_buffer(&self.frame, 0, cast_slice(&[frame]));
        let moved = world.is_animated();
        if moved {
            let transforms =
                Vec::from_iter(world.scene.objects.iter().map(|object| columns(object.transform)));
            gpu.queue.write_buffer(&self.transforms, 0, cast_slice(&transforms));
        }
        let is_new = self.boxes.as_ref().map(|boxes| boxes.0) != controls.boxes;
        match controls.boxes {
            Some(depth) if moved || is_new => {
                let (boxes, is_all) = boxes::at_depth(world.snapshot()?, depth);
                if is_new && !is_all {
                    console::warning(format!(
                        "only the first {} boxes at depth {depth} are outlined",
                        boxes.len()
                    ));
                }
                self.boxes = Some((depth, gpu.buffer(&boxes, Usage::VERTEX), boxes.len() as u32));
            }
            Some(_) => {}
            None => self.boxes = None,
        }
        Ok(())
    }
}

/// Refuses a picture that the device cannot hold.
pub(super) fn check_size(gpu: &Gpu, size: UVec2) -> Result<()> {
    let limits = gpu.device.limits();
    let fits = size.max_element() <= limits.max_texture_dimension_2d
        && 4 * u64::from(size.element_product()) <= limits.max_storage_buffer_binding_size;
    let UVec2 { x, y } = size;
    ensure!(fits, "{x}x{y} pixels are too many for {}; give a smaller --size", gpu.name);
    Ok(())
}

/// A transform as WGSL stores a `mat4x3f`.
fn columns(transform: [[f32; 3]; 4]) -> [[f32; 4]; 4] {
    transform.map(|[x, y, z]| [x, y, z, 0.0])
}
