//! Records the dispatches for a buffer of rays.

use crate::resources::{group, largest_binding, uniform};
use crate::{Error, Hooks, Tracer};
use boxwood_shaders::Shader;
use bvh_format::{Face, Hit, Ray, RayQuery};
use wgpu::BufferSlice;

pub(crate) const RAY: u64 = size_of::<Ray>() as u64;
pub(crate) const HIT: u64 = size_of::<Hit>() as u64;

impl Tracer {
    pub(crate) fn check_intersector(&self) -> Result<(), Error> {
        match self.scene.shader.needs_intersector() && !self.pipelines.hooks.has_intersector() {
            true => Err(bvh_format::Error::NoIntersector.into()),
            false => Ok(()),
        }
    }

    pub(crate) fn record_batch(
        &self,
        shader: Shader,
        encoder: &mut wgpu::CommandEncoder,
        rays: BufferSlice<'_>,
        hits: BufferSlice<'_>,
        query: RayQuery,
    ) -> Result<(), Error> {
        let limits = self.device.limits();
        let count = count_rays(rays, hits, &limits)?;
        self.check_intersector()?;
        if count == 0 {
            return Ok(());
        }
        // The values of `BXW_CULL_BACK` and `BXW_CULL_FRONT`.
        let cull = query.cull.map_or(0, |face| if face == Face::Back { 2 } else { 4 });
        let query_buffer =
            uniform(&self.device, &self.queue, bytemuck::bytes_of(&[cull, query.mask, 0, 0]));

        let label = Some("boxwood trace");
        let mut pass = encoder
            .begin_compute_pass(&wgpu::ComputePassDescriptor { label, timestamp_writes: None });
        pass.set_pipeline(&self.pipelines.get(&self.device, &self.scene, shader, query.any_hit));
        pass.set_bind_group(0, &self.scene.group, &[]);
        if let Some((_, group)) = &self.pipelines.hooks.bindings {
            pass.set_bind_group(Hooks::GROUP, group, &[]);
        }

        // In multiples of 64, both rays and hits start at multiples of 256 bytes.
        let lanes = u64::from(shader.lanes());
        let most = u64::from(limits.max_compute_workgroups_per_dimension) * lanes;
        let step = (most.min(largest_binding(&limits) / RAY) / 64).max(1) * 64;
        for first in (0..count).step_by(step as usize) {
            let count = step.min(count - first);
            let [rays, hits] =
                [(rays, RAY), (hits, HIT)].map(|(slice, stride)| wgpu::BufferBinding {
                    buffer: slice.buffer(),
                    offset: slice.offset() + first * stride,
                    size: wgpu::BufferSize::new(count * stride),
                });
            let buffers = [query_buffer.as_entire_buffer_binding(), rays, hits];
            pass.set_bind_group(
                1,
                &group(&self.device, &self.pipelines.batch_layout, buffers),
                &[],
            );
            pass.dispatch_workgroups(count.div_ceil(lanes) as u32, 1, 1);
        }
        Ok(())
    }
}

/// The number of rays, if both buffers can be bound as they are.
fn count_rays(
    rays: BufferSlice<'_>,
    hits: BufferSlice<'_>,
    limits: &wgpu::Limits,
) -> Result<u64, Error> {
    let require =
        |holds: bool, buffer, problem| holds.then_some(()).ok_or(Error::Buffer { buffer, problem });
    for (name, slice) in [("ray", rays), ("hit", hits)] {
        let storage = slice.buffer().usage().contains(wgpu::BufferUsages::STORAGE);
        require(storage, name, "lacks the STORAGE usage")?;
        let aligned =
            slice.offset().is_multiple_of(limits.min_storage_buffer_offset_alignment.into());
        require(aligned, name, "is sliced at an offset that the device cannot bind")?;
    }
    require(rays.buffer() != hits.buffer(), "hit", "is the ray buffer too; WebGPU needs two")?;
    require(rays.size().is_multiple_of(RAY), "ray", "is not a whole number of 32-byte rays")?;
    let count = rays.size() / RAY;
    match hits.size() >= count * HIT {
        true => Ok(count),
        false => Err(Error::TooFewHits { rays: count, needed: count * HIT, actual: hits.size() }),
    }
}
