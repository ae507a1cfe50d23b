//! Compute pipelines, compiled on first use and shared by scenes of one shape.

use crate::grouping::Grouping;
use crate::resources::{compute_pipeline, group_layout, is_software, module};
use crate::scene::Scene;
use crate::{Error, Hooks};
use boxwood_shaders::{Shader, batch};
use std::collections::HashMap;
use std::sync::{Mutex, OnceLock, PoisonError};
use wgpu::BufferBindingType::{Storage, Uniform};

/// Which of a shader's pipelines a batch runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Variant {
    Rays {
        any_hit: bool,
        cull: bool,
        grouped: bool,
    },
    /// The first and the second dispatch of [`batch::REFILLED`].
    Scattered {
        cull: bool,
    },
    Coherent {
        cull: bool,
    },
    Points {
        signed: bool,
    },
}

#[derive(Debug)]
pub(crate) struct Pipelines {
    /// The layouts of the group that holds the query, the rays and the hits: alone, with the
    /// refill's counter, and with the rays' order.
    batch_layouts: [OnceLock<wgpu::BindGroupLayout>; 3],
    pub(crate) hooks: Hooks,
    pub(crate) grouping: OnceLock<Grouping>,
    compiled: Mutex<HashMap<(Shader, Variant), wgpu::ComputePipeline>>,
}

impl Pipelines {
    pub(crate) fn new(hooks: Hooks) -> Self {
        let (batch_layouts, grouping, compiled) = Default::default();
        Self { batch_layouts, hooks, grouping, compiled }
    }

    pub(crate) fn batch_layout(
        &self,
        device: &wgpu::Device,
        variant: Variant,
    ) -> &wgpu::BindGroupLayout {
        let (index, fourth) = match variant {
            Variant::Scattered { .. } | Variant::Coherent { .. } => {
                (1, Some(Storage { read_only: false }))
            }
            Variant::Rays { grouped: true, .. } => (2, Some(Storage { read_only: true })),
            Variant::Rays { .. } | Variant::Points { .. } => (0, None),
        };
        self.batch_layouts[index].get_or_init(|| {
            let storage =
                [true, false].map(|read_only| Storage { read_only }).into_iter().chain(fourth);
            let types: Vec<_> = [Uniform].into_iter().chain(storage).collect();
            group_layout(device, wgpu::ShaderStages::COMPUTE, &types)
        })
    }

    pub(crate) fn module(&self, device: &wgpu::Device, shader: Shader) -> wgpu::ShaderModule {
        module(device, &(self.hooks.module(shader) + batch::GROUPED))
    }

    pub(crate) fn get(
        &self,
        device: &wgpu::Device,
        scene: &Scene,
        shader: Shader,
        variant: Variant,
    ) -> Result<wgpu::ComputePipeline, Error> {
        let mut compiled = self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(pipeline) = compiled.get(&(shader, variant)) {
            return Ok(pipeline.clone());
        }
        let mut constants = vec![(batch::MAY_BE_CUT_SHORT, is_software(device).into())];
        let (module, entry) = match variant {
            Variant::Rays { any_hit, cull, grouped } => {
                constants.push((batch::MAY_CULL, cull.into()));
                (self.module(device, shader), batch::entry_point(any_hit, grouped))
            }
            Variant::Scattered { cull } | Variant::Coherent { cull } => {
                let is_first = variant == Variant::Scattered { cull };
                let entry = if is_first { batch::SCATTERED } else { batch::COHERENT };
                constants.push((batch::MAY_CULL, cull.into()));
                (module(device, &(shader.batch() + batch::REFILLED)), entry)
            }
            Variant::Points { signed } => {
                (module(device, &shader.point_batch()?), batch::point_entry_point(signed))
            }
        };
        let own = self.hooks.bindings.as_ref().map(|(layout, _)| layout);
        let layouts = [Some(&scene.layout), Some(self.batch_layout(device, variant)), own];
        let pipeline = compute_pipeline(device, &layouts, &module, entry, &constants);
        compiled.insert((shader, variant), pipeline.clone());
        Ok(pipeline)
    }
}
