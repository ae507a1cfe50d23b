//! Compute pipelines, compiled on first use and shared by scenes of one shape.

use crate::Hooks;
use crate::grouping::Grouping;
use crate::resources::{compute_pipeline, group_layout, module};
use crate::scene::Scene;
use boxwood_shaders::{Shader, batch};
use std::collections::HashMap;
use std::sync::{Mutex, OnceLock, PoisonError};
use wgpu::BufferBindingType::{Storage, Uniform};

/// The key of the pipeline cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    pub(crate) shader: Shader,
    pub(crate) any_hit: bool,
    pub(crate) cull: bool,
    pub(crate) grouped: bool,
}

#[derive(Debug)]
pub(crate) struct Pipelines {
    /// The layouts of the group that holds the query, the rays and the hits: without their order,
    /// and with it.
    batch_layouts: [OnceLock<wgpu::BindGroupLayout>; 2],
    pub(crate) hooks: Hooks,
    pub(crate) grouping: OnceLock<Grouping>,
    compiled: Mutex<HashMap<Variant, wgpu::ComputePipeline>>,
}

impl Pipelines {
    pub(crate) fn new(hooks: Hooks) -> Self {
        let (batch_layouts, grouping, compiled) = Default::default();
        Self { batch_layouts, hooks, grouping, compiled }
    }

    pub(crate) fn batch_layout(
        &self,
        device: &wgpu::Device,
        grouped: bool,
    ) -> &wgpu::BindGroupLayout {
        let [read, write] = [true, false].map(|read_only| Storage { read_only });
        let types = &[Uniform, read, write, read][..3 + usize::from(grouped)];
        self.batch_layouts[usize::from(grouped)]
            .get_or_init(|| group_layout(device, wgpu::ShaderStages::COMPUTE, types))
    }

    pub(crate) fn module(&self, device: &wgpu::Device, shader: Shader) -> wgpu::ShaderModule {
        module(device, &(self.hooks.module(shader) + batch::GROUPED))
    }

    pub(crate) fn get(
        &self,
        device: &wgpu::Device,
        scene: &Scene,
        variant: Variant,
    ) -> wgpu::ComputePipeline {
        let Variant { shader, any_hit, cull, grouped } = variant;
        let compile = || {
            let own = self.hooks.bindings.as_ref().map(|(layout, _)| layout);
            let layouts = [Some(&scene.layout), Some(self.batch_layout(device, grouped)), own];
            let entry = batch::entry_point(any_hit, grouped);
            let is_software = device.adapter_info().device_type == wgpu::DeviceType::Cpu;
            let constants =
                [(batch::MAY_CULL, cull.into()), (batch::MAY_BE_CUT_SHORT, is_software.into())];
            compute_pipeline(device, &layouts, &self.module(device, shader), entry, &constants)
        };
        let mut compiled = self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        compiled.entry(variant).or_insert_with(compile).clone()
    }
}
