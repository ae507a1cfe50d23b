//! A blob on the device.

use crate::resources::{buffer, group, group_layout, largest_binding, require, uniform};
use crate::{Error, Options};
use boxwood_shaders::{Kernel, Shader, grouping};
use bvh_format::Blob;
use bvh_format::gpu::dynamic::Rebinding;
use bvh_format::gpu::{Destination, Limits, Packed, Packer};
use wgpu::{BufferBindingType, BufferSize, BufferUsages, ShaderStages};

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
        let limits = limits(&device.limits(), options)?;
        let packer = match (options.solids, options.kernel) {
            (false, kernel) => Packer::new(blob, kernel.layout(), limits)?,
            (true, Kernel::Wide) => Packer::with_solids(blob, limits)?,
            (true, kernel) => return Err(boxwood_shaders::Error::NoPointQueries(kernel).into()),
        };
        let shader = Shader::new(options.kernel, packer.shape())?;
        let scene = Self::allocate(device, queue, shader, packer.uniform(), packer.buffer_sizes());
        // Only this thread calls wgpu, whose error scopes belong to a thread. A view is missing if
        // the device has failed, which wgpu reports itself.
        let views = scene.buffers[1..]
            .iter()
            .map(|buffer| queue.write_buffer_with(buffer, 0, BufferSize::new(buffer.size())?));
        if let Some(mut views) = views.collect::<Option<Vec<_>>>() {
            packer.write(views.iter_mut().map(|view| Staging(view.slice(..))).collect())?;
        }
        Ok(scene)
    }

    /// Uploads a dynamic scene, whose buffers are mostly room that starts as zeros.
    pub(crate) fn from_packed(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        packed: &Packed<'_>,
        kernel: Kernel,
    ) -> Result<Self, Error> {
        let shader = Shader::new(kernel, packed.shape())?;
        let contents = packed.buffers();
        let sizes = contents.iter().map(|each| each.size).collect();
        let scene = Self::allocate(device, queue, shader, packed.uniform(), sizes);
        for (buffer, contents) in scene.buffers[1..].iter().zip(contents) {
            for (offset, bytes) in contents.writes {
                queue.write_buffer(buffer, offset, bytes);
            }
        }
        Ok(scene)
    }

    /// Records a copy of new bytes into the uniform, which leaves the bind group as it is.
    pub(crate) fn set_uniform(
        &self,
        (device, queue): (&wgpu::Device, &wgpu::Queue),
        encoder: &mut wgpu::CommandEncoder,
        bytes: &[u8],
    ) {
        let staged = storage(device, bytes.len() as u64);
        queue.write_buffer(&staged, 0, bytes);
        encoder.copy_buffer_to_buffer(&staged, 0, &self.buffers[0], 0, None);
    }

    /// The scene that takes this one's place, with the copies that fill its new buffers recorded.
    pub(crate) fn rebound(
        &self,
        (device, queue): (&wgpu::Device, &wgpu::Queue),
        encoder: &mut wgpu::CommandEncoder,
        shader: Shader,
        rebinding: &Rebinding,
    ) -> Self {
        let keep_or_grow = |(old, size): (&wgpu::Buffer, u64)| {
            if old.size() == size { old.clone() } else { storage(device, size) }
        };
        let mut buffers = vec![uniform(device, queue, &rebinding.uniform)];
        buffers.extend(self.buffers[1..].iter().zip(rebinding.sizes).map(keep_or_grow));
        for each in &rebinding.moves {
            let [old, new] = [&self.buffers, &buffers].map(|all| &all[1 + each.buffer]);
            encoder.copy_buffer_to_buffer(old, each.from, new, each.to, each.size);
        }
        let group =
            group(device, &self.layout, buffers.iter().map(wgpu::Buffer::as_entire_buffer_binding));
        Self { shader, layout: self.layout.clone(), group, buffers }
    }

    /// A scene with its uniform, and storage buffers that are still empty.
    fn allocate(
        device: &wgpu::Device,
        queue: &wgpu::Queue,
        shader: Shader,
        uniform_bytes: &[u8],
        sizes: Vec<u64>,
    ) -> Self {
        let mut buffers = vec![uniform(device, queue, uniform_bytes)];
        let mut types = vec![BufferBindingType::Uniform];
        for size in sizes {
            buffers.push(storage(device, size));
            types.push(BufferBindingType::Storage { read_only: true });
        }
        let layout = group_layout(device, ShaderStages::COMPUTE | ShaderStages::FRAGMENT, &types);
        let group =
            group(device, &layout, buffers.iter().map(wgpu::Buffer::as_entire_buffer_binding));
        Self { shader, layout, group, buffers }
    }
}

fn storage(device: &wgpu::Device, size: u64) -> wgpu::Buffer {
    let usage = BufferUsages::STORAGE | BufferUsages::COPY_DST | BufferUsages::COPY_SRC;
    buffer(device, "boxwood scene", size, usage)
}

/// Part of the staging memory from which the queue will copy to a buffer.
struct Staging<'a>(wgpu::WriteOnly<'a, [u8]>);

impl Destination for Staging<'_> {
    fn size(&self) -> usize {
        self.0.len()
    }

    fn split_at(self, middle: usize) -> (Self, Self) {
        let (front, back) = self.0.split_at(middle);
        (Self(front), Self(back))
    }

    fn write(mut self, bytes: &[u8]) {
        self.0.copy_from_slice(bytes);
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
