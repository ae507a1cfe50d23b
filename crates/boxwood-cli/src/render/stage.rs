//! The batched ray queries that painters use: closest hit, any hit, and counts of box tests.

use super::sample::Sample;
use super::{Camera, Size};
use anyhow::Result;
use boxwood::{AutoTracer, Blob, Hit, Ray, RayQuery};
use glam::{DVec2, UVec2, Vec3};
use rayon::prelude::*;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A blob and its tracer, and a count of the rays.
pub(super) struct Stage<'a> {
    blob: &'a Blob<'a>,
    tracer: &'a AutoTracer<'a>,
    rays_traced: AtomicU64,
}

/// A closest hit, with what shading needs.
#[derive(Clone, Copy)]
pub(super) struct Surface {
    pub(super) hit: Hit,
    /// The geometric normal, flipped to the side that the ray came from.
    pub(super) normal: Vec3,
    /// The origin for secondary rays on that side, offset so that they miss this surface.
    origin: [f32; 3],
}

impl Surface {
    pub(super) fn ray(&self, direction: Vec3) -> Ray {
        Ray::new(self.origin, direction)
    }
}

impl<'a> Stage<'a> {
    pub(super) fn new(tracer: &'a AutoTracer<'a>) -> Self {
        Self { blob: tracer.blob(), tracer, rays_traced: AtomicU64::new(0) }
    }

    pub(super) fn rays_traced(&self) -> u64 {
        self.rays_traced.load(Relaxed)
    }

    /// The first surface along each ray.
    pub(super) fn surfaces(&self, rays: &[impl MaybeRay]) -> Result<Vec<Option<Surface>>> {
        let surface = |(ray, hit): (&_, Hit)| {
            let direction = MaybeRay::ray(ray)?.direction;
            let normal = self.blob.normal(&hit)?;
            let normal = Vec3::from(normal) * -Vec3::from(normal).dot(direction.into()).signum();
            Some(Surface { hit, normal, origin: self.blob.spawn_origin(&hit, normal)? })
        };
        Ok(rays.par_iter().zip(self.hits(rays, RayQuery::CLOSEST)?).map(surface).collect())
    }

    /// Whether there is a ray, and nothing is in its way.
    pub(super) fn escapes(&self, rays: &[Option<Ray>]) -> Result<Vec<bool>> {
        let hits = self.hits(rays, RayQuery::ANY)?;
        Ok(rays.iter().zip(hits).map(|(ray, hit)| ray.is_some() && !hit.is_hit()).collect())
    }

    pub(super) fn boxes_tested(&self, rays: &[Ray]) -> Result<Vec<f32>> {
        self.rays_traced.fetch_add(rays.len() as u64, Relaxed);
        Ok(self
            .tracer
            .work(rays, RayQuery::CLOSEST)?
            .iter()
            .map(|work| work.boxes as f32)
            .collect())
    }

    fn hits(&self, rays: &[impl MaybeRay], query: RayQuery) -> Result<Vec<Hit>> {
        let present: Vec<_> = rays.iter().filter_map(MaybeRay::ray).collect();
        self.rays_traced.fetch_add(present.len() as u64, Relaxed);
        let mut hits = self.tracer.trace_local(&present, query)?.into_iter();
        Ok(rays
            .iter()
            .map(|ray| ray.ray().and_then(|_| hits.next()).unwrap_or(Hit::MISS))
            .collect())
    }
}

/// A batch's entry: a ray, or `None` where a path has ended. `None` is not traced, and misses.
pub(super) trait MaybeRay: Sync {
    fn ray(&self) -> Option<Ray>;
}

impl MaybeRay for Ray {
    fn ray(&self) -> Option<Ray> {
        Some(*self)
    }
}

impl MaybeRay for Option<Ray> {
    fn ray(&self) -> Option<Ray> {
        *self
    }
}

/// A low-resolution pass of camera rays. Painters take their exposure and distance scales from it,
/// so the scene may be in any unit.
pub(super) struct Prepass {
    pub(super) samples: Vec<Sample>,
    pub(super) rays: Vec<Ray>,
    pub(super) surfaces: Vec<Option<Surface>>,
}

impl Prepass {
    const SIDE: u32 = 128;

    pub(super) fn trace(stage: &Stage<'_>, camera: &Camera) -> Result<Self> {
        let Size { width, height } = camera.size;
        let cell = DVec2::new(width.into(), height.into()) / f64::from(Self::SIDE);
        let cells = (0..Self::SIDE.pow(2)).map(|at| UVec2::new(at % Self::SIDE, at / Self::SIDE));
        let samples: Vec<_> = cells.map(|pixel| Sample { pixel, index: 0, count: 1 }).collect();
        let rays: Vec<_> = samples.iter().map(|at| camera.ray(at.position() * cell)).collect();
        Ok(Self { surfaces: stage.surfaces(&rays)?, samples, rays })
    }

    pub(super) fn sees_anything(&self) -> bool {
        self.surfaces.iter().any(Option::is_some)
    }

    /// The distance from the eye within which `fraction` of the hits lie.
    pub(super) fn distance(&self, fraction: f32) -> f32 {
        quantile(self.surfaces.iter().flatten().map(|surface| surface.hit.t).collect(), fraction)
    }
}

/// The value that `fraction` of the others are below, or 1 if there are none.
pub(super) fn quantile(mut values: Vec<f32>, fraction: f32) -> f32 {
    let Some(last) = values.len().checked_sub(1) else { return 1.0 };
    *values.select_nth_unstable_by((last as f32 * fraction) as usize, f32::total_cmp).1
}
