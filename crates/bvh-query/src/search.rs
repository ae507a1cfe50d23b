//! What one ray has found so far, and which hits count. Both layouts are walked with this.

use crate::crossing::{Columns, Crossing, Verdict};
use crate::frame::{Frame, RayError, Scaled};
use crate::seams::Sheared;
use crate::tracer::CpuTracer;
use bvh_format::records::{PartRecord, PlacementRecord};
use bvh_format::{Hit, MeshView, Ray, RayQuery, Transform, Work, is_hittable};
use glam::Vec3A;

/// A hit before it is named.
#[derive(Clone, Copy)]
pub(crate) struct Found {
    pub(crate) placement: u32,
    pub(crate) primitive: u32,
    pub(crate) crossing: Crossing,
}

/// A ray within one placement's mesh.
pub(crate) struct Entered<'a> {
    pub(crate) mesh: MeshView<'a>,
    pub(crate) ray: Scaled,
    error: RayError,
    /// The mesh's radius, if the ray was transformed to get there.
    radius: Option<f32>,
}

impl Entered<'_> {
    #[inline(always)]
    pub(crate) fn frame(&self) -> Frame {
        let slack = match self.radius {
            Some(radius) => self.error.slack(&self.ray, radius),
            None => Vec3A::ZERO,
        };
        Frame::new(&self.ray, slack)
    }
}

pub(crate) struct Search<'a> {
    pub(crate) tracer: &'a CpuTracer<'a>,
    pub(crate) query: RayQuery,
    /// Its `t_max` shrinks to each hit, or to just past a near miss, unless all are wanted.
    pub(crate) ray: Scaled,
    pub(crate) best: Option<Found>,
    /// If set, it takes every hit, and some more than once.
    pub(crate) all: Option<Vec<Found>>,
    /// Whether the filter is asked.
    pub(crate) filtered: bool,
    /// Counted only on the blob's own nodes.
    pub(crate) work: Work,
}

impl<'a> Search<'a> {
    /// `None` for a ray that can hit nothing.
    #[inline(always)]
    pub(crate) fn new(tracer: &'a CpuTracer<'a>, ray: &Ray, query: RayQuery) -> Option<Self> {
        let (ray, query) = (Scaled::new(ray)?, query.with_mask(query.mask & tracer.mask));
        let (filtered, work) = (tracer.filter.is_some(), Work::default());
        Some(Self { tracer, query, ray, best: None, all: None, filtered, work })
    }

    /// Walks the fastest layout that the tracer has.
    #[inline(always)]
    pub(crate) fn run(&mut self) {
        match &self.tracer.wide {
            Some(wide) => wide.trace(self),
            None => self.walk(),
        }
    }

    #[inline(always)]
    pub(crate) fn is_done(&self) -> bool {
        self.query.any_hit && self.best.is_some()
    }

    #[inline(always)]
    pub(crate) fn range(&self) -> [f32; 2] {
        [self.ray.t_min, self.ray.t_max]
    }

    /// The ray within a placement's mesh, unless a mask hides that.
    #[inline(always)]
    pub(crate) fn enter(&self, placement: u32) -> Option<Entered<'a>> {
        let blob = self.tracer.blob();
        let record = &blob.sections().placements[placement as usize];
        let mesh = blob.mesh(record.mesh).filter(|_| record.mask & self.query.mask != 0)?;
        if self.tracer.flat {
            return Some(Entered { mesh, ray: self.ray, error: RayError::default(), radius: None });
        }
        let (ray, radius) = (self.ray.in_mesh(record), mesh.tree().radius());
        let has_neighbours = blob.sections().scene.top.nodes.count > 1;
        let error = self.ray.error_in(&ray, record, radius, has_neighbours);
        Some(Entered { mesh, ray, error, radius: Some(radius) })
    }

    #[inline(always)]
    pub(crate) fn test_triangle(
        &mut self,
        frame: &Frame,
        placement: u32,
        primitive: u32,
        columns: Columns,
    ) {
        match frame.cross(columns, self.range()) {
            Verdict::Miss => {}
            Verdict::Hit(crossing) => self.offer(placement, primitive, crossing),
            Verdict::Unsure => self.test_carefully(placement, primitive),
        }
    }

    #[cold]
    #[inline(never)]
    fn test_carefully(&mut self, placement: u32, primitive: u32) {
        let seen = self.shear(placement, primitive);
        if let Some(crossing) = seen.and_then(|(seen, _)| seen.cross(self.ray.t_min)) {
            self.offer(placement, primitive, crossing);
        }
    }

    /// A triangle as the ray sees it in `f64`, and as it is stored. None for a custom primitive.
    pub(crate) fn shear(
        &self,
        placement: u32,
        primitive: u32,
    ) -> Option<(Sheared, [&'a [f32; 3]; 3])> {
        let Entered { mesh, ray, error, .. } =
            self.enter(placement).filter(|entered| !entered.mesh.is_custom())?;
        let was_transformed = part_of(mesh.parts(), primitive).transform != Transform::IDENTITY;
        let corners = corners(mesh, primitive);
        Some((Sheared::new(&ray, &error, corners, was_transformed), corners))
    }

    /// Hands a custom primitive to the caller's function, in the caller's units.
    pub(crate) fn test_custom(&mut self, placement: u32, primitive: u32, local: &Scaled) {
        let Scaled { t_min, t_max, unit, .. } = self.ray;
        let ray = Ray::new(local.origin, local.direction / unit).within(t_min * unit, t_max * unit);
        let Name { instance, number, .. } = self.tracer.name(placement, primitive);
        let intersect = self.tracer.intersect.as_ref();
        if let Some([t, u, v]) = intersect.and_then(|test| test(&ray, instance, number)) {
            let crossing = Crossing { t: t / unit, uv: [u, v], face: None, grace: None };
            self.offer(placement, primitive, crossing);
        }
    }

    /// Keeps a hit, unless it is out of range, culled or filtered out.
    #[inline(always)]
    pub(crate) fn offer(&mut self, placement: u32, primitive: u32, crossing: Crossing) {
        let found = Found { placement, primitive, crossing };
        let limit = crossing.t + crossing.grace.unwrap_or(0.0);
        let rank = if self.best.is_some() { limit } else { crossing.t };
        let in_range = self.ray.t_min <= crossing.t && rank <= self.ray.t_max;
        if !in_range || (self.filtered || self.query.cull.is_some()) && self.is_refused(&found) {
            return;
        }
        match &mut self.all {
            Some(all) => all.push(found),
            None => (self.best, self.ray.t_max) = (Some(found), limit.min(self.ray.t_max)),
        }
    }

    fn is_refused(&self, found: &Found) -> bool {
        let Name { mirrored, opaque, .. } = self.tracer.name(found.placement, found.primitive);
        let faces = found.crossing.face.zip(self.query.cull);
        let filter = self.tracer.filter.as_ref().filter(|_| self.filtered && !opaque);
        faces.is_some_and(|(face, cull)| (face == cull) != mirrored)
            || filter.is_some_and(|filter| !filter(&self.hit(found)))
    }

    #[inline(always)]
    pub(crate) fn hit(&self, found: &Found) -> Hit {
        let Name { instance, number, .. } = self.tracer.name(found.placement, found.primitive);
        let Crossing { t, uv: [u, v], .. } = found.crossing;
        Hit { t: t * self.ray.unit + 0.0, u, v, triangle: number, instance }
    }
}

/// A primitive of a placed mesh, as the caller knows it.
pub(crate) struct Name {
    pub(crate) instance: u32,
    pub(crate) number: u32,
    mirrored: bool,
    opaque: bool,
}

impl CpuTracer<'_> {
    #[inline(always)]
    pub(crate) fn name(&self, placement: u32, primitive: u32) -> Name {
        let sections = self.blob.sections();
        let placement = &sections.placements[placement as usize];
        let parts = &sections.parts[sections.meshes[placement.mesh as usize].parts.range()];
        let part = part_of(parts, primitive);
        Name {
            instance: placement.instance + part.instance,
            number: primitive - part.primitives.first,
            mirrored: part.flags & PartRecord::MIRRORED != 0,
            opaque: placement.flags & PlacementRecord::OPAQUE != 0
                || part.flags & PartRecord::OPAQUE != 0,
        }
    }
}

/// The one of a mesh's parts that holds a primitive.
#[inline(always)]
fn part_of(parts: &[PartRecord], primitive: u32) -> &PartRecord {
    &parts[parts.partition_point(|part| part.primitives.first <= primitive) - 1]
}

/// The corners of a triangle that a mesh's tree names.
#[inline(always)]
pub(crate) fn corners<'m>(mesh: MeshView<'m>, triangle: u32) -> [&'m [f32; 3]; 3] {
    let (positions, [a, b, c]) = (mesh.positions(), mesh.triangles()[triangle as usize]);
    [&positions[a as usize], &positions[b as usize], &positions[c as usize]]
}

/// Whether a primitive that a mesh's tree names has an area. Only a deformable tree names others.
#[inline(always)]
pub(crate) fn can_be_hit(mesh: MeshView<'_>, primitive: u32) -> bool {
    !mesh.is_deformable() || mesh.is_custom() || is_hittable(corners(mesh, primitive).map(|at| *at))
}
