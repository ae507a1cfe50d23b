//! Short ways to make wgpu's buffers, bind groups and pipelines.

use crate::Error;
use wgpu::{BufferBindingType, BufferUsages, ShaderStages};

pub(crate) fn largest_binding(limits: &wgpu::Limits) -> u64 {
    limits.max_storage_buffer_binding_size.min(limits.max_buffer_size)
}

pub(crate) fn is_software(device: &wgpu::Device) -> bool {
    device.adapter_info().device_type == wgpu::DeviceType::Cpu
}

pub(crate) fn buffer(
    device: &wgpu::Device,
    label: &str,
    size: u64,
    usage: BufferUsages,
) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: Some(label),
        size,
        usage,
        mapped_at_creation: false,
    })
}

/// A uniform buffer. It is written through the queue, since mapping a new buffer panics on a lost device.
pub(crate) fn uniform(device: &wgpu::Device, queue: &wgpu::Queue, contents: &[u8]) -> wgpu::Buffer {
    let usage = BufferUsages::UNIFORM | BufferUsages::COPY_DST;
    let uniform = buffer(device, "boxwood", contents.len() as u64, usage);
    queue.write_buffer(&uniform, 0, contents);
    uniform
}

/// A layout of buffers at bindings 0, 1 and so on.
pub(crate) fn group_layout(
    device: &wgpu::Device,
    visibility: ShaderStages,
    types: &[BufferBindingType],
) -> wgpu::BindGroupLayout {
    layout_with_offsets(device, visibility, types, false)
}

/// As [`group_layout`], with `dynamic` offsets for its uniforms.
pub(crate) fn layout_with_offsets(
    device: &wgpu::Device,
    visibility: ShaderStages,
    types: &[BufferBindingType],
    dynamic: bool,
) -> wgpu::BindGroupLayout {
    let entry = |(binding, &ty)| {
        let has_dynamic_offset = dynamic && ty == BufferBindingType::Uniform;
        let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None };
        wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None }
    };
    let entries: Vec<_> = (0..).zip(types).map(entry).collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: Some("boxwood"),
        entries: &entries,
    })
}

/// A group of buffers at bindings 0, 1 and so on.
pub(crate) fn group<'a>(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    buffers: impl IntoIterator<Item = wgpu::BufferBinding<'a>>,
) -> wgpu::BindGroup {
    let entry = |(binding, buffer)| wgpu::BindGroupEntry {
        binding,
        resource: wgpu::BindingResource::Buffer(buffer),
    };
    let entries: Vec<_> = (0..).zip(buffers).map(entry).collect();
    device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: Some("boxwood"),
        layout,
        entries: &entries,
    })
}

/// The first `size` bytes of a buffer.
pub(crate) fn prefix(buffer: &wgpu::Buffer, size: u64) -> wgpu::BufferBinding<'_> {
    wgpu::BufferBinding { buffer, offset: 0, size: wgpu::BufferSize::new(size) }
}

pub(crate) fn module(device: &wgpu::Device, wgsl: &str) -> wgpu::ShaderModule {
    let source = wgpu::ShaderSource::Wgsl(wgsl.into());
    device.create_shader_module(wgpu::ShaderModuleDescriptor { label: Some("boxwood"), source })
}

pub(crate) fn compute_pipeline(
    device: &wgpu::Device,
    bind_group_layouts: &[Option<&wgpu::BindGroupLayout>],
    module: &wgpu::ShaderModule,
    entry: &str,
    constants: &[(&str, f64)],
) -> wgpu::ComputePipeline {
    let label = Some(entry);
    let layout = wgpu::PipelineLayoutDescriptor { label, bind_group_layouts, immediate_size: 0 };
    device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label,
        layout: Some(&device.create_pipeline_layout(&layout)),
        module,
        entry_point: Some(entry),
        // Every kernel writes its workgroup's memory before reading it.
        compilation_options: wgpu::PipelineCompilationOptions {
            constants,
            zero_initialize_workgroup_memory: false,
        },
        cache: None,
    })
}

/// Refuses a device that falls short of a limit, each given as its name, its value and the need.
pub(crate) fn require(needs: &[(&'static str, u64, u64)]) -> Result<(), Error> {
    let unmet = needs.iter().find(|(_, actual, needed)| actual < needed);
    unmet.map_or(Ok(()), |&(name, actual, needed)| Err(Error::Limit { name, actual, needed }))
}

/// Refuses one of the caller's buffers, by its name, unless `holds`.
pub(crate) fn check_buffer(
    holds: bool,
    buffer: &'static str,
    problem: &'static str,
) -> Result<(), Error> {
    holds.then_some(()).ok_or(Error::Buffer { buffer, problem })
}

pub(crate) fn require_storage(name: &'static str, buffer: &wgpu::Buffer) -> Result<(), Error> {
    check_buffer(buffer.usage().contains(BufferUsages::STORAGE), name, "lacks the STORAGE usage")
}

/// Runs `work`. The future gives its result, unless the device reports an error in what it did.
///
/// Left alone, such an error goes to the device's handler, and the buffers keep their old bytes.
pub(crate) fn with_error_scopes<T, W: FnOnce() -> Result<T, Error>>(
    device: &wgpu::Device,
    work: W,
) -> impl Future<Output = Result<T, Error>> + use<T, W> {
    use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
    let [outer, middle, inner] =
        [Validation, Internal, OutOfMemory].map(|kind| device.push_error_scope(kind));
    let result = work();
    let reports = [inner.pop(), middle.pop(), outer.pop()];
    let device = device.clone();
    async move {
        for report in reports {
            if let Some(error) = report.await {
                let words = error.to_string();
                let words = words.split_whitespace().collect::<Vec<_>>().join(" ");
                let error = if is_lost(&device) { Error::Readback } else { Error::Device };
                return Err(error(words));
            }
        }
        result
    }
}

/// Whether the device is lost. Outside a browser, a lost device reports its buffers as invalid, and not itself as lost.
fn is_lost(device: &wgpu::Device) -> bool {
    let _scope = device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
    let probe = device.create_buffer(&wgpu::BufferDescriptor {
        label: Some("boxwood probe"),
        size: 4,
        usage: BufferUsages::COPY_SRC,
        mapped_at_creation: true,
    });
    probe.get_mapped_range_mut(..).is_err()
}
