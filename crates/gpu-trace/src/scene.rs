//! A blob on the device.

use crate::bindings::Bindings;
use crate::resources::{buffer, largest_binding, require, uniform};
use crate::{Error, HardwareFallback, Options, hardware};
use boxwood_shaders::{Kernel, Shader, grouping};
use bvh_format::Blob;
use bvh_format::gpu::dynamic::Rebinding;
use bvh_format::gpu::{Destination, Limits, Packed, Packer};
use std::sync::Arc;
use wgpu::{BufferSize, BufferUsages};

/// The uploaded buffers, and the shader that reads them.
#[derive(Clone, Debug)]
pub(crate) struct Scene {
    pub(crate) shader: Shader,
    pub(crate) layout: wgpu::BindGroupLayout,
    pub(crate) group: wgpu::BindGroup,
    pub(crate) bindings: Bindings,
    pub(crate) fallback: Option<HardwareFallback>,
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
        let tlas =
            options.hardware_rays.then(|| hardware::build(device, queue, blob, options.kernel));
        let scene =
            Self::allocate((device, queue), shader, packer.uniform(), packer.buffer_sizes(), tlas);
        // Only this thread calls wgpu, whose error scopes belong to a thread. A view is missing if
        // the device has failed, which wgpu reports itself.
        let views = scene.bindings.buffers[1..]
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
        tlas: Option<Result<wgpu::Tlas, HardwareFallback>>,
    ) -> Result<Self, Error> {
        let shader = Shader::new(Kernel::Wide, packed.shape())?;
        let contents = packed.buffers();
        let sizes = contents.iter().map(|each| each.size).collect();
        let scene = Self::allocate((device, queue), shader, packed.uniform(), sizes, tlas);
        for (buffer, contents) in scene.bindings.buffers[1..].iter().zip(contents) {
            for (offset, bytes) in contents.writes {
                queue.write_buffer(buffer, offset, bytes);
            }
        }
        Ok(scene)
    }

    /// Carries out a rebinding on this scene's buffers, and returns those to bind from now on.
    pub(crate) fn rebound_buffers(
        &self,
        (device, queue): (&wgpu::Device, &wgpu::Queue),
        encoder: &mut wgpu::CommandEncoder,
        rebinding: &Rebinding,
    ) -> Vec<wgpu::Buffer> {
        let old = &self.bindings.buffers;
        if old[1..].iter().map(wgpu::Buffer::size).eq(rebinding.sizes) {
            let staged = storage(device, rebinding.uniform.len() as u64);
            queue.write_buffer(&staged, 0, &rebinding.uniform);
            encoder.copy_buffer_to_buffer(&staged, 0, &old[0], 0, None);
            return old.clone();
        }
        let keep_or_grow = |(old, size): (&wgpu::Buffer, u64)| {
            if old.size() == size { old.clone() } else { storage(device, size) }
        };
        let mut new = vec![uniform(device, queue, &rebinding.uniform)];
        new.extend(old[1..].iter().zip(rebinding.sizes).map(keep_or_grow));
        for each in &rebinding.moves {
            let [from, to] = [old, &new].map(|all| &all[1 + each.buffer]);
            encoder.copy_buffer_to_buffer(from, each.from, to, each.to, each.size);
        }
        new
    }

    /// A scene with its uniform, and storage buffers that are still empty. `tlas` is what became of
    /// a request for hardware rays, if there was one.
    fn allocate(
        (device, queue): (&wgpu::Device, &wgpu::Queue),
        shader: Shader,
        uniform_bytes: &[u8],
        sizes: Vec<u64>,
        tlas: Option<Result<wgpu::Tlas, HardwareFallback>>,
    ) -> Self {
        let mut buffers = vec![uniform(device, queue, uniform_bytes)];
        buffers.extend(sizes.into_iter().map(|size| storage(device, size)));
        let (shader, tlas, fallback) = match tlas.transpose() {
            Ok(Some(tlas)) => (shader.with_hardware_rays(), Some(Arc::new(tlas)), None),
            other => (shader, None, other.err()),
        };
        let bindings = Bindings { buffers, tlas };
        let layout = bindings.layout(device);
        Self { shader, group: bindings.group(device, &layout), layout, bindings, fallback }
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
