//! A blob on the device.

use crate::resources::{buffer, group, group_layout, largest_binding, require, uniform};
use crate::{Error, Options};
use boxwood_shaders::{Kernel, Shader, grouping};
use bvh_format::Blob;
use bvh_format::gpu::{Limits, Packed};
use wgpu::{BufferBindingType, BufferUsages, ShaderStages};

/// The uploaded buffers, and the shader that reads them.
#[derive(Clone, Debug)]
pub(crate) struct Scene {
    pub(crate) shader: Shader,
    pub(crate) layout: wgpu::BindGroupLayout,
    pub(crate) group: wgpu::BindGroup,
    /// The uniform, and then the storage buffers.
    pub(crate) buffers: Vec<wgpu::Buffer>,
}

impl Scene {
    pub(crate) fn upload(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        blob: &Blob<'_>,
        options: &Options,
    ) -> Result<Self, Error> {
        let packed =
            Packed::new(blob, options.kernel.layout(), limits(&device.limits(), options)?)?;
        Self::from_packed(device, queue, &packed, options.kernel)
    }

    pub(crate) fn from_packed(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        packed: &Packed<'_>,
        kernel: Kernel,
    ) -> Result<Self, Error> {
        let shader = Shader::new(kernel, packed.shape())?;

        let mut buffers = vec![uniform(device, queue, packed.uniform())];
        let mut types = vec![BufferBindingType::Uniform];
        for contents in packed.buffers() {
            let usage = BufferUsages::STORAGE | BufferUsages::COPY_DST | BufferUsages::COPY_SRC;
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
        Ok(Self { shader, layout, group, buffers })
    }
}

/// The limits left for the scene, once the rays, the hits and, with grouping, their order have a
/// storage buffer each.
pub(crate) fn limits(device: &wgpu::Limits, options: &Options) -> Result<Limits, Error> {
    let buffers = u64::from(device.max_storage_buffers_per_shader_stage);
    let taken = 2 + u64::from(options.group_rays) + u64::from(options.spare_storage_buffers);
    let lanes = if options.group_rays { grouping::LANES.into() } else { 64 };
    let invocations = device.max_compute_invocations_per_workgroup;
    require(&[
        ("max_storage_buffers_per_shader_stage", buffers, taken + 2),
        ("max_compute_workgroup_size_x", device.max_compute_workgroup_size_x.into(), lanes),
        ("max_compute_invocations_per_workgroup", invocations.into(), lanes),
        ("max_storage_buffer_binding_size", largest_binding(device), 64 * lanes),
    ])?;
    let mut limits = Limits::default();
    limits.binding_bytes = largest_binding(device);
    limits.storage_buffers = (buffers - taken) as u32;
    Ok(limits)
}
