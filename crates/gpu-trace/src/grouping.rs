//! Ray sorting: records the passes that put similar rays next to each other.

use crate::resources::{buffer, compute_pipeline, group, group_layout, module, prefix};
use boxwood_shaders::grouping::{self, Pass};
use std::sync::{Mutex, PoisonError};
use wgpu::BufferBindingType::Storage;
use wgpu::{Buffer, BufferBinding, BufferUsages as Usage};

#[derive(Debug)]
pub(crate) struct Grouping {
    layout: wgpu::BindGroupLayout,
    passes: Vec<(Pass, wgpu::ComputePipeline)>,
    /// The bins, the order and the origins' box, which grow to fit the largest batch so far.
    scratch: Mutex<[Option<Buffer>; 3]>,
}

impl Grouping {
    pub(crate) fn new(device: &wgpu::Device) -> Self {
        let types = [true, false, false, false].map(|read_only| Storage { read_only });
        let layout = group_layout(device, wgpu::ShaderStages::COMPUTE, &types);
        let module = module(device, grouping::WGSL);
        let compile = |&pass: &Pass| {
            (pass, compute_pipeline(device, &[Some(&layout)], &module, pass.entry_point(), &[]))
        };
        let passes = Pass::ALL.iter().map(compile).collect();
        Self { layout, passes, scratch: Mutex::default() }
    }

    /// Records the passes for `count` rays, and returns the buffer that will start with their order.
    pub(crate) fn record(
        &self,
        device: &wgpu::Device,
        encoder: &mut wgpu::CommandEncoder,
        rays: BufferBinding<'_>,
        count: u64,
    ) -> Buffer {
        let sizes = grouping::buffer_sizes(count);
        let mut scratch = self.scratch.lock().unwrap_or_else(PoisonError::into_inner);
        let [bins, order, origins] = std::array::from_fn(|index| {
            let usage = Usage::STORAGE | Usage::COPY_DST;
            let kept = scratch[index].take().filter(|kept| kept.size() >= sizes[index]);
            let fit = kept.unwrap_or_else(|| buffer(device, "boxwood groups", sizes[index], usage));
            scratch[index].insert(fit).clone()
        });
        encoder.clear_buffer(&bins, 0, Some(sizes[0]));

        let buffers =
            [rays, prefix(&bins, sizes[0]), prefix(&order, sizes[1]), prefix(&origins, sizes[2])];
        let label = Some("boxwood group rays");
        let mut pass = encoder
            .begin_compute_pass(&wgpu::ComputePassDescriptor { label, timestamp_writes: None });
        pass.set_bind_group(0, &group(device, &self.layout, buffers), &[]);
        for (stage, pipeline) in &self.passes {
            pass.set_pipeline(pipeline);
            pass.dispatch_workgroups(stage.workgroups(count) as u32, 1, 1);
        }
        order
    }
}
