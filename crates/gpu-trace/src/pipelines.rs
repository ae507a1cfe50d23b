//! Compute pipelines, compiled on first use and shared by scenes of one shape.

use crate::Hooks;
use crate::resources::group_layout;
use crate::scene::Scene;
use boxwood_shaders::Shader;
use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use wgpu::BufferBindingType::{Storage, Uniform};

#[derive(Debug)]
pub(crate) struct Pipelines {
    /// The layout of the group that holds the query, the rays and the hits.
    pub(crate) batch_layout: wgpu::BindGroupLayout,
    pub(crate) hooks: Hooks,
    compiled: Mutex<HashMap<(Shader, bool), wgpu::ComputePipeline>>,
}

impl Pipelines {
    pub(crate) fn new(device: &wgpu::Device, hooks: Hooks) -> Self {
        let types = [Uniform, Storage { read_only: true }, Storage { read_only: false }];
        let batch_layout = group_layout(device, wgpu::ShaderStages::COMPUTE, &types);
        Self { batch_layout, hooks, compiled: Mutex::default() }
    }

    pub(crate) fn module(&self, device: &wgpu::Device, shader: Shader) -> wgpu::ShaderModule {
        let source = wgpu::ShaderSource::Wgsl(self.hooks.module(shader).into());
        device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some("boxwood"), source })
    }

    pub(crate) fn get(
        &self,
        device: &wgpu::Device,
        scene: &Scene,
        shader: Shader,
        any_hit: bool,
    ) -> wgpu::ComputePipeline {
        let compile = || {
            let label = Some("boxwood trace");
            let own = self.hooks.bindings.as_ref().map(|(layout, _)| layout);
            let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                label,
                bind_group_layouts: &[Some(&scene.layout), Some(&self.batch_layout), own],
                immediate_size: 0,
            });
            device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: Some(&layout),
                module: &self.module(device, shader),
                entry_point: Some(if any_hit { "bxw_any_hits" } else { "bxw_closest_hits" }),
                // A stack entry is always written before it is read.
                compilation_options: wgpu::PipelineCompilationOptions {
                    zero_initialize_workgroup_memory: false,
                    ..Default::default()
                },
                cache: None,
            })
        };
        let mut compiled = self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        compiled.entry((shader, any_hit)).or_insert_with(compile).clone()
    }
}
