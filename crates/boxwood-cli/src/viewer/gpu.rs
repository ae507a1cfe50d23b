//! The viewer's device, with helpers that make wgpu's buffers, textures and pipelines.

use crate::terminal::{console, panics};
use anyhow::Result;
use bytemuck::{Pod, cast_slice};
use glam::UVec2;
use wgpu::{
    BindGroup, BindGroupLayout, BindingResource, BindingType, Buffer, BufferUsages, ShaderStages,
};

pub(super) const UNIFORM: BindingType = buffer_type(wgpu::BufferBindingType::Uniform, false);
pub(super) const READ: BindingType =
    buffer_type(wgpu::BufferBindingType::Storage { read_only: true }, false);
pub(super) const WRITE: BindingType =
    buffer_type(wgpu::BufferBindingType::Storage { read_only: false }, false);

pub(super) const fn buffer_type(
    ty: wgpu::BufferBindingType,
    has_dynamic_offset: bool,
) -> BindingType {
    BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None }
}

pub(super) const fn texture_type(sample_type: wgpu::TextureSampleType) -> BindingType {
    BindingType::Texture {
        sample_type,
        view_dimension: wgpu::TextureViewDimension::D2,
        multisampled: false,
    }
}

/// The settings in which the viewer's render pipelines differ.
#[derive(Clone)]
pub(super) struct PipelineRecipe<'a> {
    pub(super) module: &'a wgpu::ShaderModule,
    /// The vertex stage, then the fragment stage.
    pub(super) entries: [&'a str; 2],
    pub(super) groups: &'a [&'a BindGroupLayout],
    pub(super) buffers: &'a [Option<wgpu::VertexBufferLayout<'a>>],
    pub(super) targets: &'a [Option<wgpu::ColorTargetState>],
    pub(super) topology: wgpu::PrimitiveTopology,
    /// Whether it writes depth, and how it compares. None for a pass with no depth.
    pub(super) depth: Option<(bool, wgpu::CompareFunction)>,
}

pub(super) const DEPTH: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;

/// A [`boxwood::Gpu`], with helpers that make wgpu's resources.
pub(super) struct Gpu(boxwood::Gpu);

impl std::ops::Deref for Gpu {
    type Target = boxwood::Gpu;

    fn deref(&self) -> &boxwood::Gpu {
        &self.0
    }
}

impl Gpu {
    /// Takes an open device, and tells the user which it is.
    pub(super) fn new(gpu: boxwood::Gpu) -> Self {
        console::note(format!("drawing on {}", gpu.name));
        panics::hide_after_device_loss(&gpu);
        Self(gpu)
    }

    /// Whether the user asked for hardware rays.
    pub(super) fn has_ray_queries(&self) -> bool {
        self.device.features().contains(wgpu::Features::EXPERIMENTAL_RAY_QUERY)
    }

    /// A writable buffer that holds `items`. It is never empty, as WebGPU cannot bind an empty one.
    pub(super) fn buffer(&self, items: &[impl Pod], usage: BufferUsages) -> Buffer {
        let size = size_of_val(items).max(64) as u64;
        let usage = usage | BufferUsages::COPY_DST;
        let buffer = self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        });
        self.queue.write_buffer(&buffer, 0, cast_slice(items));
        buffer
    }

    pub(super) fn texture(
        &self,
        size: UVec2,
        format: wgpu::TextureFormat,
        usage: wgpu::TextureUsages,
    ) -> wgpu::TextureView {
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: size.x, height: size.y, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        texture.create_view(&Default::default())
    }

    /// A bind group layout with `types` at bindings 0, 1 and so on.
    pub(super) fn layout(
        &self,
        visibility: ShaderStages,
        types: &[BindingType],
    ) -> BindGroupLayout {
        let entries = (0..).zip(types).map(|(binding, &ty)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility,
            ty,
            count: None,
        });
        self.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: None,
            entries: &Vec::from_iter(entries),
        })
    }

    pub(super) fn group<'a>(
        &self,
        layout: &BindGroupLayout,
        resources: impl IntoIterator<Item = BindingResource<'a>>,
    ) -> BindGroup {
        let entries = (0..)
            .zip(resources)
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource });
        self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &Vec::from_iter(entries),
        })
    }

    pub(super) fn module(&self, parts: &[&str]) -> wgpu::ShaderModule {
        let source = wgpu::ShaderSource::Wgsl(parts.concat().into());
        self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source })
    }

    fn pipeline_layout(&self, groups: &[&BindGroupLayout]) -> wgpu::PipelineLayout {
        let bind_group_layouts = &Vec::from_iter(groups.iter().copied().map(Some));
        self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts,
            ..Default::default()
        })
    }

    pub(super) fn compute_pipeline(
        &self,
        module: &wgpu::ShaderModule,
        entry: &str,
        groups: &[&BindGroupLayout],
    ) -> wgpu::ComputePipeline {
        self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(entry),
            layout: Some(&self.pipeline_layout(groups)),
            module,
            entry_point: Some(entry),
            compilation_options: Default::default(),
            cache: None,
        })
    }

    pub(super) fn render_pipeline(&self, recipe: PipelineRecipe<'_>) -> wgpu::RenderPipeline {
        let PipelineRecipe {
            module,
            entries: [vertex, fragment],
            groups,
            buffers,
            targets,
            topology,
            depth,
        } = recipe;
        // `written_depth.wgsl` says why OpenGL has fragment shaders of its own.
        let is_tested = depth.is_some_and(|(_, test)| test != wgpu::CompareFunction::Always);
        let writes_depth = is_tested && self.device.adapter_info().backend == wgpu::Backend::Gl;
        let fragment = &[fragment, if writes_depth { "_with_depth" } else { "" }].concat();
        self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(fragment),
            layout: Some(&self.pipeline_layout(groups)),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(vertex),
                compilation_options: Default::default(),
                buffers,
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: Some(fragment),
                compilation_options: Default::default(),
                targets,
            }),
            primitive: wgpu::PrimitiveState { topology, ..Default::default() },
            depth_stencil: depth.map(|(write, compare)| wgpu::DepthStencilState {
                format: DEPTH,
                depth_write_enabled: Some(write),
                depth_compare: Some(compare),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        })
    }

    /// Submits `encoder`, waits for it, and returns what `mapped`, a `MAP_READ` buffer, then holds.
    pub(super) fn submit_and_read(
        &self,
        encoder: wgpu::CommandEncoder,
        mapped: &Buffer,
    ) -> Result<Vec<u8>> {
        encoder.map_buffer_on_submit(mapped, wgpu::MapMode::Read, .., drop);
        self.queue.submit([encoder.finish()]);
        self.device.poll(wgpu::PollType::wait_indefinitely())?;
        let bytes = mapped.get_mapped_range(..)?.to_vec();
        mapped.unmap();
        Ok(bytes)
    }
}

/// A pass that either clears all its targets to zero, or keeps them.
pub(super) fn render_pass<'e>(
    encoder: &'e mut wgpu::CommandEncoder,
    colors: &[&wgpu::TextureView],
    depth: Option<&wgpu::TextureView>,
    clear: bool,
) -> wgpu::RenderPass<'e> {
    fn operations<V: Default>(clear: bool) -> wgpu::Operations<V> {
        let load = if clear { wgpu::LoadOp::Clear(V::default()) } else { wgpu::LoadOp::Load };
        wgpu::Operations { load, store: wgpu::StoreOp::Store }
    }
    let color = |&view| {
        Some(wgpu::RenderPassColorAttachment {
            view,
            depth_slice: None,
            resolve_target: None,
            ops: operations(clear),
        })
    };
    let depth = depth.map(|view| wgpu::RenderPassDepthStencilAttachment {
        view,
        depth_ops: Some(operations(clear)),
        stencil_ops: None,
    });
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &Vec::from_iter(colors.iter().map(color)),
        depth_stencil_attachment: depth,
        ..Default::default()
    })
}

/// A colour target with premultiplied alpha blending.
pub(super) fn blended(format: wgpu::TextureFormat) -> [Option<wgpu::ColorTargetState>; 1] {
    [Some(wgpu::ColorTargetState {
        blend: Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
        ..format.into()
    })]
}
