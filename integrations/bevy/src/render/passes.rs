//! Runs a [`Plan`] on Bevy's device. `gpu-trace` does the same on a wgpu of another version.

use bevy::platform::collections::HashMap;
use bevy::prelude::default;
use bevy::render::render_resource::binding_types::{
    storage_buffer_read_only_sized, storage_buffer_sized, uniform_buffer_sized,
};
use bevy::render::render_resource::{
    BindGroupEntries, BindGroupLayout, BindGroupLayoutEntries, Buffer, BufferBinding,
    BufferDescriptor, BufferSize, BufferUsages, CommandEncoder, ComputePipeline,
    PipelineCompilationOptions, PipelineLayoutDescriptor, RawComputePipelineDescriptor,
    ShaderModule, ShaderModuleDescriptor, ShaderSource, ShaderStages,
};
use bevy::render::renderer::{RenderDevice, RenderQueue};
use boxwood::format::gpu::Packed;
use boxwood::format::gpu::dynamic::{Plan, Rebinding, STEP_BYTES};

const LABEL: Option<&str> = Some("boxwood");

pub(super) struct Passes {
    /// The uniform, and the two storage buffers.
    pub(super) scene: Vec<Buffer>,
    scratch: [Buffer; 2],
    module: ShaderModule,
    layout: BindGroupLayout,
    /// By entry point. Each is compiled when it is first used.
    pipelines: HashMap<&'static str, ComputePipeline>,
}

impl Passes {
    pub(super) fn new(device: &RenderDevice, queue: &RenderQueue, packed: &Packed<'_>) -> Self {
        let mut scene = vec![upload(device, queue, packed.uniform())];
        for contents in packed.buffers() {
            let own = buffer(device, contents.size);
            contents
                .writes
                .iter()
                .for_each(|(offset, bytes)| queue.write_buffer(&own, *offset, bytes));
            scene.push(own);
        }
        let write = storage_buffer_sized(false, None);
        let read = storage_buffer_read_only_sized(false, None);
        let types =
            (uniform_buffer_sized(true, None), write, write, write, write, read, read, read);
        let source = ShaderSource::Wgsl(boxwood::shaders::DYNAMIC.into());
        Self {
            scene,
            scratch: [buffer(device, 0), buffer(device, 0)],
            module: device
                .create_and_validate_shader_module(ShaderModuleDescriptor { label: LABEL, source }),
            layout: device.create_bind_group_layout(
                LABEL,
                &BindGroupLayoutEntries::sequential(ShaderStages::COMPUTE, types),
            ),
            pipelines: HashMap::new(),
        }
    }

    pub(super) fn run(
        &mut self,
        device: &RenderDevice,
        queue: &RenderQueue,
        plan: &Plan<()>,
        scratch_bytes: [u64; 2],
    ) {
        if plan.rebinding.is_none() && plan.dispatches.is_empty() {
            return;
        }
        let mut encoder = device.create_command_encoder(&default());
        if let Some(rebinding) = &plan.rebinding {
            self.rebind(device, queue, &mut encoder, rebinding);
        }
        for (own, size) in self.scratch.iter_mut().zip(scratch_bytes) {
            if own.size() < size {
                *own = buffer(device, size);
            }
        }
        if !plan.dispatches.is_empty() {
            self.dispatch(device, &mut encoder, plan, &upload(device, queue, &plan.bytes));
        }
        queue.submit([encoder.finish()]);
    }

    fn rebind(
        &mut self,
        device: &RenderDevice,
        queue: &RenderQueue,
        encoder: &mut CommandEncoder,
        rebinding: &Rebinding,
    ) {
        // Every earlier use of the uniform has been submitted.
        queue.write_buffer(&self.scene[0], 0, &rebinding.uniform);
        for (index, (own, size)) in self.scene[1..].iter_mut().zip(rebinding.sizes).enumerate() {
            if own.size() != size {
                let old = std::mem::replace(own, buffer(device, size));
                for each in rebinding.moves.iter().filter(|each| each.buffer == index) {
                    encoder.copy_buffer_to_buffer(&old, each.from, own, each.to, each.size);
                }
            }
        }
    }

    fn dispatch(
        &mut self,
        device: &RenderDevice,
        encoder: &mut CommandEncoder,
        plan: &Plan<()>,
        input: &Buffer,
    ) {
        let step = BufferBinding { buffer: input, offset: 0, size: BufferSize::new(STEP_BYTES) };
        let [nodes, data, first, second, bytes] =
            [&self.scene[1], &self.scene[2], &self.scratch[0], &self.scratch[1], input]
                .map(|own| own.as_entire_buffer_binding());
        let entries = BindGroupEntries::sequential((
            step,
            nodes,
            data,
            first,
            second,
            bytes.clone(),
            bytes.clone(),
            bytes,
        ));
        let group = device.create_bind_group(LABEL, &self.layout, &entries);
        let mut pass = encoder.begin_compute_pass(&default());
        for dispatch in &plan.dispatches {
            let compile = || pipeline(device, &self.layout, &self.module, dispatch.entry_point);
            pass.set_pipeline(self.pipelines.entry(dispatch.entry_point).or_insert_with(compile));
            pass.set_bind_group(0, &*group, &[dispatch.offset]);
            pass.dispatch_workgroups(dispatch.workgroups[0], dispatch.workgroups[1], 1);
        }
    }
}

fn pipeline(
    device: &RenderDevice,
    layout: &BindGroupLayout,
    module: &ShaderModule,
    entry: &str,
) -> ComputePipeline {
    let layouts =
        PipelineLayoutDescriptor { label: LABEL, bind_group_layouts: &[Some(layout)], ..default() };
    device.create_compute_pipeline(&RawComputePipelineDescriptor {
        label: Some(entry),
        layout: Some(&device.create_pipeline_layout(&layouts)),
        module,
        entry_point: Some(entry),
        // Every pass writes its workgroup's memory before reading it.
        compilation_options: PipelineCompilationOptions {
            zero_initialize_workgroup_memory: false,
            ..default()
        },
        cache: None,
    })
}

fn buffer(device: &RenderDevice, size: u64) -> Buffer {
    let usage = BufferUsages::STORAGE
        | BufferUsages::UNIFORM
        | BufferUsages::COPY_SRC
        | BufferUsages::COPY_DST;
    device.create_buffer(&BufferDescriptor { label: LABEL, size, usage, mapped_at_creation: false })
}

fn upload(device: &RenderDevice, queue: &RenderQueue, bytes: &[u8]) -> Buffer {
    let own = buffer(device, bytes.len() as u64);
    queue.write_buffer(&own, 0, bytes);
    own
}
