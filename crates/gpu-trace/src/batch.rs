//! Records the dispatches for a buffer of rays or points.

use crate::grouping::Grouping;
use crate::pipelines::Variant;
use crate::resources::{
    buffer, check_buffer, group, largest_binding, prefix, require, require_storage, uniform,
};
use crate::{Error, Hooks, Tracer, refill};
use boxwood_shaders::Shader;
use boxwood_shaders::batch::{self, Query, RayCost};
use bvh_format::{Hit, PointQuery, Ray, RayQuery};
use bytemuck::Pod;
use wgpu::BufferSlice;

pub(crate) const RAY: u64 = size_of::<Ray>() as u64;

/// What a batch reads, and asks of each.
#[derive(Clone, Copy)]
pub(crate) enum BatchQuery {
    Rays(RayQuery),
    Points(PointQuery),
}

impl From<RayQuery> for BatchQuery {
    fn from(query: RayQuery) -> Self {
        Self::Rays(query)
    }
}

impl From<PointQuery> for BatchQuery {
    fn from(query: PointQuery) -> Self {
        Self::Points(query)
    }
}

impl BatchQuery {
    /// The bytes of one ray or point.
    pub(crate) fn stride(self) -> u64 {
        match self {
            Self::Rays(_) => RAY,
            Self::Points(_) => size_of::<[f32; 3]>() as u64,
        }
    }
}

/// What a batch writes for each ray or point.
pub(crate) trait RayResult: Pod {
    const BYTES: u64 = size_of::<Self>() as u64;

    /// The variant of a scene's shader that writes this type.
    fn shader(scene: Shader) -> Shader;

    /// Whether the driver stopped the ray before it was done.
    fn is_cut_short(&self) -> bool;
}

impl RayResult for Hit {
    fn shader(scene: Shader) -> Shader {
        scene
    }

    fn is_cut_short(&self) -> bool {
        self.t.is_nan()
    }
}

impl RayResult for RayCost {
    fn shader(scene: Shader) -> Shader {
        scene.with_counters()
    }

    fn is_cut_short(&self) -> bool {
        self.is_cut_short != 0
    }
}

impl Tracer {
    pub(crate) fn check_intersector(&self) -> Result<(), Error> {
        match self.current_scene().shader.needs_intersector()
            && !self.pipelines.hooks.has_intersector()
        {
            true => Err(bvh_format::Error::NoIntersector.into()),
            false => Ok(()),
        }
    }

    /// The most rays or points in one dispatch. It is a multiple of 64, so that the next dispatch's rays and
    /// hits both start at a multiple of 256 bytes, as bindings must.
    pub(crate) fn rays_per_dispatch(&self) -> u64 {
        let limits = self.device.limits();
        let lanes = u64::from(self.scene.shader.lanes());
        let most = u64::from(limits.max_compute_workgroups_per_dimension.min(65_535)) * lanes;
        (most.min(largest_binding(&limits) / RAY) / 64).max(1) * 64
    }

    pub(crate) fn record_batch<T: RayResult>(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        rays: BufferSlice<'_>,
        hits: BufferSlice<'_>,
        query: BatchQuery,
    ) -> Result<(), Error> {
        let scene = self.current_scene();
        let shader = T::shader(scene.shader);
        let count = count_queries(rays, hits, query, T::BYTES, &self.device.limits())?;
        let (variant, uniform_value) = match query {
            BatchQuery::Rays(query) => {
                self.check_intersector()?;
                let RayQuery { any_hit, cull, .. } = query;
                let grouped = self.options.group_rays;
                let cull = cull.is_some();
                // Counters describe a ray on its own, and any-hit rays are too short to gain.
                let variant =
                    match shader == scene.shader && !any_hit && self.refills(&scene, count) {
                        true => Variant::Coherent { cull },
                        false => Variant::Rays { any_hit, cull, grouped },
                    };
                (variant, Query::from(query))
            }
            BatchQuery::Points(query) if query.signed && !self.options.solids => {
                return Err(Error::NoSolids);
            }
            BatchQuery::Points(query) => {
                (Variant::Points { signed: query.signed }, Query::from(query))
            }
        };
        let room = self.device.limits().max_compute_workgroup_storage_size;
        require(&[(
            "max_compute_workgroup_storage_size",
            room.into(),
            shader.workgroup_bytes().into(),
        )])?;
        if count == 0 {
            return Ok(());
        }
        let query_buffer = uniform(&self.device, &self.queue, bytemuck::bytes_of(&uniform_value));

        let Self { device, pipelines, .. } = self;
        let grouped = matches!(variant, Variant::Rays { grouped: true, .. });
        let pipeline = pipelines.get(device, &scene, shader, variant)?;
        let scattered = match variant {
            Variant::Coherent { cull } => {
                let variant = Variant::Scattered { cull };
                Some(pipelines.get(device, &scene, shader, variant)?)
            }
            _ => None,
        };

        let lanes = u64::from(shader.lanes());
        let step = self.rays_per_dispatch();
        for first in (0..count).step_by(step as usize) {
            let count = step.min(count - first);
            let [rays, hits] = [(rays, query.stride()), (hits, T::BYTES)].map(|(slice, stride)| {
                wgpu::BufferBinding {
                    buffer: slice.buffer(),
                    offset: slice.offset() + first * stride,
                    size: wgpu::BufferSize::new(count * stride),
                }
            });
            let order = grouped.then(|| {
                let grouping = pipelines.grouping.get_or_init(|| Grouping::new(device));
                grouping.record(device, encoder, rays.clone(), count)
            });
            // A new buffer holds zeros.
            let counter = scattered.as_ref().map(|_| {
                buffer(device, "boxwood refill", batch::REFILL_BYTES, wgpu::BufferUsages::STORAGE)
            });
            let buffers = [query_buffer.as_entire_buffer_binding(), rays, hits];
            let buffers = buffers.into_iter().chain(order.iter().map(|all| prefix(all, 4 * count)));
            let buffers = buffers.chain(counter.iter().map(wgpu::Buffer::as_entire_buffer_binding));

            let label = Some("boxwood trace");
            let mut pass = encoder
                .begin_compute_pass(&wgpu::ComputePassDescriptor { label, timestamp_writes: None });
            pass.set_bind_group(0, &scene.group, &[]);
            pass.set_bind_group(
                1,
                &group(device, pipelines.batch_layout(device, variant), buffers),
                &[],
            );
            if let Some((_, group)) = &pipelines.hooks.bindings {
                pass.set_bind_group(Hooks::GROUP, group, &[]);
            }
            let workgroups = count.div_ceil(lanes);
            if let Some(scattered) = &scattered {
                pass.set_pipeline(scattered);
                pass.dispatch_workgroups(workgroups.min(refill::WORKGROUPS) as u32, 1, 1);
            }
            pass.set_pipeline(&pipeline);
            pass.dispatch_workgroups(workgroups as u32, 1, 1);
        }
        Ok(())
    }
}

/// The number of rays or points, if both buffers can be bound as they are.
fn count_queries(
    rays: BufferSlice<'_>,
    hits: BufferSlice<'_>,
    query: BatchQuery,
    hit_bytes: u64,
    limits: &wgpu::Limits,
) -> Result<u64, Error> {
    let (input, shared, ragged) = match query {
        BatchQuery::Rays(_) => (
            "ray",
            "is the ray buffer too; WebGPU needs two",
            "is not a whole number of 32-byte rays",
        ),
        BatchQuery::Points(_) => (
            "point",
            "is the point buffer too; WebGPU needs two",
            "is not a whole number of 12-byte points",
        ),
    };
    for (name, slice) in [(input, rays), ("hit", hits)] {
        require_storage(name, slice.buffer())?;
        let aligned =
            slice.offset().is_multiple_of(limits.min_storage_buffer_offset_alignment.into());
        check_buffer(aligned, name, "is sliced at an offset that the device cannot bind")?;
    }
    check_buffer(rays.buffer() != hits.buffer(), "hit", shared)?;
    check_buffer(rays.size().is_multiple_of(query.stride()), input, ragged)?;
    let count = rays.size() / query.stride();
    match hits.size() >= count * hit_bytes {
        true => Ok(count),
        false => {
            Err(Error::TooFewHits { rays: count, needed: count * hit_bytes, actual: hits.size() })
        }
    }
}
