//! Short ways to make wgpu's buffers and bind groups.

use wgpu::{BufferBindingType, BufferUsages, ShaderStages};

pub(crate) fn largest_binding(limits: &wgpu::Limits) -> u64 {
    limits.max_storage_buffer_binding_size.min(limits.max_buffer_size)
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

/// Written through the queue, since mapping a new buffer panics on a lost device.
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
    let entry = |(binding, &ty)| {
        let ty =
            wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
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
