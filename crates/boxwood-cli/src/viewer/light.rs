//! The deferred lighting pass: ray-traced shadows and ambient occlusion over the G-buffer.

use super::Controls;
use super::gpu::Gpu;
use super::gpu::{self, READ, WRITE};
use super::world::{World, is_glass};
use anyhow::Result;
use boxwood::gpu::Shader;
use boxwood::{Kernel, Scene, Tracer};
use glam::UVec2;
use std::collections::HashMap;
use wgpu::{
    BindGroupLayout, BindingResource, BufferUsages as Usage, TextureFormat as Format,
    TextureUsages, TextureView,
};

/// The G-buffer's formats: position with geometric normal, and colour with shading normal.
pub(super) const GBUFFER_FORMATS: [Format; 2] = [Format::Rgba32Uint, Format::Rg32Uint];

/// The textures and buffers that are made again when the picture's size changes.
pub(super) struct Targets {
    pub(super) size: UVec2,
    pub(super) gbuffer: [TextureView; 2],
    pub(super) depth: TextureView,
    group: wgpu::BindGroup,
    /// The lit picture, for a fragment shader to read.
    pub(super) picture: wgpu::BindGroup,
}

pub(super) struct Light {
    layout: BindGroupLayout,
    pub(super) picture_layout: BindGroupLayout,
    glass: wgpu::Buffer,
    /// Counts the rays traced in this frame.
    pub(super) ray_count: wgpu::Buffer,
    /// For the kernels other than `wide`: a snapshot of the scene, uploaded again whenever it changes.
    uploaded: Option<(Kernel, Tracer)>,
    pipelines: HashMap<Shader, [wgpu::ComputePipeline; 3]>,
}

impl Light {
    pub(super) fn new(gpu: &Gpu, scene: &Scene) -> Self {
        let words = gpu::texture_type(wgpu::TextureSampleType::Uint);
        Self {
            layout: gpu
                .layout(wgpu::ShaderStages::COMPUTE, &[words, words, READ, WRITE, WRITE, WRITE]),
            picture_layout: gpu.layout(wgpu::ShaderStages::FRAGMENT, &[READ]),
            glass: gpu.buffer(&glass_bits(scene), Usage::STORAGE),
            ray_count: gpu.buffer(&[0u32], Usage::STORAGE | Usage::COPY_SRC),
            uploaded: None,
            pipelines: HashMap::new(),
        }
    }

    pub(super) fn targets(&self, gpu: &Gpu, size: UVec2) -> Targets {
        let drawn = TextureUsages::RENDER_ATTACHMENT;
        let gbuffer = GBUFFER_FORMATS
            .map(|format| gpu.texture(size, format, drawn | TextureUsages::TEXTURE_BINDING));
        let [traced, picture] = [(); 2]
            .map(|()| gpu.buffer(&vec![0u32; size.element_product() as usize], Usage::STORAGE));
        let buffers =
            [&self.glass, &self.ray_count, &traced, &picture].map(wgpu::Buffer::as_entire_binding);
        let group = gpu
            .group(&self.layout, gbuffer.iter().map(BindingResource::TextureView).chain(buffers));
        let picture = gpu.group(&self.picture_layout, [picture.as_entire_binding()]);
        Targets { size, gbuffer, depth: gpu.texture(size, gpu::DEPTH, drawn), group, picture }
    }

    /// Brings the GPU's BVH up to date with the world, and returns its tracer.
    pub(super) fn tracer(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        world: &mut World,
        kernel: Kernel,
    ) -> Result<Tracer> {
        if let Some(dynamic) = world.on_gpu().filter(|_| kernel == Kernel::Wide) {
            dynamic.update(encoder, &[])?;
            return Ok(dynamic.tracer().clone());
        }
        let tracer = match self
            .uploaded
            .take()
            .filter(|(uploaded_for, _)| *uploaded_for == kernel && !world.is_animated())
        {
            Some((_, tracer)) => tracer,
            None => {
                let mut options = boxwood::gpu::Options::from(kernel);
                options.spare_storage_buffers = 3;
                options.hardware_rays = gpu.has_ray_queries();
                Tracer::with_options(&gpu.device, &gpu.queue, world.snapshot()?, options)?
            }
        };
        Ok(self.uploaded.insert((kernel, tracer)).1.clone())
    }

    pub(super) fn record(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        (tracer, targets): (&Tracer, &Targets),
        frame: (&BindGroupLayout, &wgpu::BindGroup),
        controls: Controls,
    ) {
        let shader = tracer.shader().with_group(2).with_filter();
        let shader = if controls.heat { shader.with_counters() } else { shader };
        let [trace, shade, heat] = self.pipelines.entry(shader).or_insert_with(|| {
            let own = concat!(include_str!("frame.wgsl"), include_str!("light.wgsl"));
            let module = gpu.module(&[&shader.link(own)]);
            let groups = [frame.0, &self.layout, tracer.bind_group_layout()];
            ["trace", "shade", "heat"].map(|entry| gpu.compute_pipeline(&module, entry, &groups))
        });
        encoder.clear_buffer(&self.ray_count, 0, None);
        let mut pass = encoder.begin_compute_pass(&Default::default());
        for (index, group) in (0..).zip([frame.1, &targets.group, tracer.bind_group()]) {
            pass.set_bind_group(index, group, &[]);
        }
        for pipeline in if controls.heat { vec![heat] } else { vec![trace, shade] } {
            pass.set_pipeline(pipeline);
            pass.dispatch_workgroups(
                targets.size.x.div_ceil(8),
                targets.size.y.div_ceil(shader.lanes() / 8),
                1,
            );
        }
    }
}

/// The table for the shader's hit filter. First comes a word for each object: the offset of its
/// mesh's bitset. Then come the bitsets, in which a set bit marks a glass triangle.
fn glass_bits(scene: &Scene) -> Vec<u32> {
    let mut words = vec![0; scene.objects.len()];
    let mut starts = Vec::new();
    for mesh in &scene.meshes {
        let start = words.len();
        words.resize(start + mesh.triangles.len().div_ceil(32), 0);
        let glass = mesh.groups.iter().filter(|group| is_glass(scene, group));
        glass
            .flat_map(|group| group.triangles.clone())
            .for_each(|at| words[start + at / 32] |= 1 << (at % 32));
        starts.push(start as u32);
    }
    words.iter_mut().zip(&scene.objects).for_each(|(word, object)| *word = starts[object.mesh]);
    words
}
