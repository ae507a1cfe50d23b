//! A batch of rays in a scene of one unmoved mesh: in packets where they are coherent, and else one by one.

use super::ray_packet::{RayPacket, WIDTH};
use super::{EMPTY, WideBlas};
use crate::tracer::CpuTracer;
use crate::traversal::Traversal;
use crate::triangle::Intersection;
use bvh_format::records::Span;
use bvh_format::{Hit, Ray, RayQuery};
use fearless_simd::{dispatch, prelude::*};

/// After a packet that did not pay, this many go one ray at a time.
const PACKETS_TO_SKIP: u32 = 7;

/// What all the rays of a batch share, and so need look up only once.
pub(crate) struct FlatBatch<'a> {
    tracer: &'a CpuTracer<'a>,
    query: RayQuery,
    placement: u32,
    blas: WideBlas<'a>,
    /// The triangles and the instance of the last hit's object, which the next hit is likely to share.
    last_object: (Span, u32),
}

impl<'a> FlatBatch<'a> {
    /// `None` unless the tracer is prepared, and `query` sees a flat scene of triangles.
    pub(crate) fn new(tracer: &'a CpuTracer<'a>, query: RayQuery) -> Option<Self> {
        let placement = tracer.flat?;
        let mesh = tracer.scene.visible(placement, query.mask & tracer.mask)?.record.mesh;
        let blas = tracer.scene.wide_blas(mesh)?;
        Some(Self { tracer, query, placement, blas, last_object: Default::default() })
    }

    pub(crate) fn trace(&mut self, rays: &[Ray], hits: &mut [Hit]) {
        // A packet asks nothing about its hits.
        let allows_packets = self.tracer.filter.is_none() && self.query.cull.is_none();
        let mut to_skip = 0;
        let occluder = &mut None;
        for (rays, hits) in rays.chunks(WIDTH).zip(hits.chunks_mut(WIDTH)) {
            let mut alone = (1 << rays.len()) - 1;
            if to_skip > 0 {
                to_skip -= 1;
            } else if allows_packets
                && let Ok(rays) = rays.try_into()
                && let Some((undecided, has_paid)) =
                    dispatch!(self.tracer.level, simd => self.trace_packet(simd, rays, hits))
            {
                alone = undecided;
                to_skip = if has_paid { 0 } else { PACKETS_TO_SKIP };
            }
            for lane in super::lanes(alone) {
                hits[lane] = self
                    .tracer
                    .hit_in_batch(&rays[lane], self.query, occluder)
                    .unwrap_or(Hit::MISS);
            }
        }
    }

    /// Returns a bit for each ray that is still to be traced, and whether the packet paid. `None` if the rays are no packet.
    #[inline(always)]
    fn trace_packet<S: Simd>(
        &mut self,
        simd: S,
        rays: &[Ray; WIDTH],
        hits: &mut [Hit],
    ) -> Option<(u32, bool)> {
        let Self { tracer, query, placement, .. } = *self;
        let precisely =
            |lane: usize, primitive| intersect_precisely(tracer, &rays[lane], placement, primitive);
        let found = RayPacket::new(simd, rays)?.trace(simd, &self.blas, query.any_hit, precisely);
        for (lane, hit) in hits.iter_mut().enumerate().take(WIDTH) {
            *hit = self.resolve(
                found.primitives[lane],
                found.t[lane],
                [found.uv[0][lane], found.uv[1][lane]],
            );
        }
        Some((found.undecided, found.has_paid))
    }

    #[inline(always)]
    fn resolve(&mut self, primitive: u32, t: f32, [u, v]: [f32; 2]) -> Hit {
        if primitive == EMPTY {
            return Hit::MISS;
        }
        let (primitives, _) = self.last_object;
        if primitive.wrapping_sub(primitives.first) >= primitives.count
            && let Some((record, part)) = self.tracer.scene.part_of(self.placement, primitive)
        {
            self.last_object = (part.primitives, record.instance.wrapping_add(part.instance));
        }
        let (primitives, instance) = self.last_object;
        Hit { t, u, v, triangle: primitive - primitives.first, instance }
    }
}

/// Where a ray hits a triangle, or nearly does, by the `f64` test.
#[cold]
fn intersect_precisely(
    tracer: &CpuTracer<'_>,
    ray: &Ray,
    placement: u32,
    primitive: u32,
) -> Option<Intersection> {
    let mut traversal = Traversal::new(tracer, ray, RayQuery::CLOSEST)?;
    traversal.test_triangle_precisely(placement, primitive);
    Some(traversal.best?.intersection)
}
