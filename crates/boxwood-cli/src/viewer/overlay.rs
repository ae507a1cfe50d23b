//! Draws egui's triangles. egui's own renderer needs a different version of wgpu from ours.

use super::gpu::Gpu;
use super::gpu::{self, PipelineRecipe};
use egui::epaint::{ImageDelta, Primitive};
use egui::{ClippedPrimitive, ImageData, TextureId, TexturesDelta};
use glam::{UVec2, Vec2};
use std::collections::HashMap;
use wgpu::{BindingResource, BufferUsages, TextureUsages};

pub(super) struct Overlay {
    layout: wgpu::BindGroupLayout,
    pipeline: wgpu::RenderPipeline,
    sampler: wgpu::Sampler,
    textures: HashMap<TextureId, wgpu::TextureView>,
}

impl Overlay {
    pub(super) fn new(gpu: &Gpu, format: wgpu::TextureFormat) -> Self {
        let texture = gpu::texture_type(Default::default());
        let sampler = wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
        let layout = gpu.layout(wgpu::ShaderStages::FRAGMENT, &[texture, sampler]);
        let attributes = &wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Unorm8x4];
        let pipeline = gpu.render_pipeline(PipelineRecipe {
            module: &gpu.module(&[include_str!("overlay.wgsl")]),
            entries: ["vertex", "fragment"],
            groups: &[&layout],
            buffers: &[Some(wgpu::VertexBufferLayout {
                array_stride: 20,
                step_mode: Default::default(),
                attributes,
            })],
            targets: &gpu::blended(format),
            topology: Default::default(),
            depth: None,
        });
        let smooth = wgpu::FilterMode::Linear;
        let sampler = wgpu::SamplerDescriptor {
            mag_filter: smooth,
            min_filter: smooth,
            ..Default::default()
        };
        Self {
            layout,
            pipeline,
            sampler: gpu.device.create_sampler(&sampler),
            textures: HashMap::new(),
        }
    }

    /// `scale` is the pixels in one of egui's points.
    pub(super) fn draw(
        &mut self,
        gpu: &Gpu,
        shapes: Vec<ClippedPrimitive>,
        textures: TexturesDelta,
        scale: f32,
        target: &wgpu::TextureView,
    ) {
        textures.set.iter().for_each(|(id, change)| self.write(gpu, *id, change));
        let size = Vec2::new(target.texture().width() as f32, target.texture().height() as f32);
        let pixel = |point: egui::Pos2| Vec2::new(point.x, point.y) * scale;
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        let mut pass = gpu::render_pass(&mut encoder, &[target], None, false);
        pass.set_pipeline(&self.pipeline);
        for ClippedPrimitive { clip_rect, primitive } in shapes {
            let Primitive::Mesh(mut mesh) = primitive else { continue };
            let Some(texture) = self.textures.get(&mesh.texture_id) else { continue };
            for vertex in &mut mesh.vertices {
                let clip = pixel(vertex.pos) / size * 2.0 - 1.0;
                vertex.pos = egui::pos2(clip.x, -clip.y);
            }
            let [from, to] =
                [clip_rect.min, clip_rect.max].map(|at| pixel(at).round().min(size).as_uvec2());
            pass.set_scissor_rect(
                from.x,
                from.y,
                to.x.saturating_sub(from.x),
                to.y.saturating_sub(from.y),
            );
            let resources =
                [BindingResource::TextureView(texture), BindingResource::Sampler(&self.sampler)];
            pass.set_bind_group(0, &gpu.group(&self.layout, resources), &[]);
            pass.set_vertex_buffer(0, gpu.buffer(&mesh.vertices, BufferUsages::VERTEX).slice(..));
            pass.set_index_buffer(
                gpu.buffer(&mesh.indices, BufferUsages::INDEX).slice(..),
                wgpu::IndexFormat::Uint32,
            );
            pass.draw_indexed(0..mesh.indices.len() as u32, 0, 0..1);
        }
        drop(pass);
        gpu.queue.submit([encoder.finish()]);
        self.textures.retain(|id, _| !textures.free.contains(id));
    }

    fn write(&mut self, gpu: &Gpu, id: TextureId, change: &ImageDelta) {
        let ImageData::Color(image) = &change.image;
        let size = UVec2::from(image.size.map(|side| side as u32));
        if change.pos.is_none() {
            let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
            self.textures.insert(id, gpu.texture(size, wgpu::TextureFormat::Rgba8Unorm, usage));
        }
        let (Some(view), [x, y]) =
            (self.textures.get(&id), change.pos.unwrap_or_default().map(|at| at as u32))
        else {
            return;
        };
        gpu.queue.write_texture(
            wgpu::TexelCopyTextureInfo {
                origin: wgpu::Origin3d { x, y, z: 0 },
                ..view.texture().as_image_copy()
            },
            bytemuck::cast_slice(&image.pixels),
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * size.x), ..Default::default() },
            wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
        );
    }
}
