//! A blob on the device.

use crate::resources::{buffer, group, group_layout, largest_binding, uniform};
use crate::{Error, Options};
use boxwood_shaders::{Kernel, Shader};
use bvh_format::Blob;
use bvh_format::gpu::{Layout, Limits, Packed};
use wgpu::{BufferBindingType, BufferUsages, ShaderStages};

/// The uploaded buffers, and the shader that reads them.
#[derive(Clone, Debug)]
pub(crate) struct Scene {
    pub(crate) shader: Shader,
    pub(crate) layout: wgpu::BindGroupLayout,
    pub(crate) group: wgpu::BindGroup,
    pub(crate) bytes: u64,
}

impl Scene {
    pub(crate) fn upload(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        blob: &Blob<'_>,
        options: &Options,
    ) -> Result<Self, Error> {
        let layout = match options.kernel {
            Kernel::Wide => Layout::Wide,
            Kernel::Stackless => Layout::Escape,
            _ => Layout::Binary,
        };
        let packed =
            Packed::new(blob, layout, limits(&device.limits(), options.spare_storage_buffers)?)?;
        let shader = Shader::new(options.kernel, packed.shape())?;

        let mut buffers = vec![uniform(device, queue, packed.uniform())];
        let mut types = vec![BufferBindingType::Uniform];
        for contents in packed.buffers() {
            let usage = BufferUsages::STORAGE | BufferUsages::COPY_DST;
            let buffer = buffer(device, "boxwood scene", contents.size, usage);
            for (offset, bytes) in contents.writes {
                queue.write_buffer(&buffer, offset, bytes);
            }
            buffers.push(buffer);
            types.push(BufferBindingType::Storage { read_only: true });
        }
        let layout = group_layout(device, ShaderStages::COMPUTE | ShaderStages::FRAGMENT, &types);
        let group =
            group(device, &layout, buffers.iter().map(wgpu::Buffer::as_entire_buffer_binding));
        Ok(Self { shader, layout, group, bytes: buffers.iter().map(wgpu::Buffer::size).sum() })
    }
}

/// What the scene may take of the device, once the rays and hits have a buffer each.
fn limits(device: &wgpu::Limits, spare: u32) -> Result<Limits, Error> {
    let buffers = device.max_storage_buffers_per_shader_stage;
    let needs = [
        ("max_storage_buffers_per_shader_stage", buffers.into(), 4 + u64::from(spare)),
        ("max_compute_workgroup_size_x", device.max_compute_workgroup_size_x.into(), 64),
        ("max_storage_buffer_binding_size", largest_binding(device), 4096),
    ];
    if let Some((name, actual, needed)) =
        needs.into_iter().find(|(_, actual, needed)| actual < needed)
    {
        return Err(Error::Limit { name, actual, needed });
    }
    let mut limits = Limits::default();
    (limits.binding_bytes, limits.storage_buffers) = (largest_binding(device), buffers - 2 - spare);
    Ok(limits)
}
