//! The state of one ray's traversal, and what happens to each hit: the range check, culling and the
//! caller's filter. The loops in `binary.rs` and `wide/rays.rs` share it. `hits.wgsl` is the GPU's twin.

use crate::instance::RayError;
use crate::ray::{Frame, ScaledRay};
use crate::scene::{Keep, Placed, ResolvedPrimitive, Selection};
use crate::tracer::CpuTracer;
use crate::triangle::{Columns, Intersection, TriangleTest};
use crate::triangle_precise::ShearedTriangle;
use bvh_format::{Hit, MeshView, Ray, RayQuery, Transform, Work, is_hittable};
use glam::Vec3A;

/// A hit during traversal, before its instance and triangle numbers are looked up.
#[derive(Clone, Copy)]
pub(crate) struct Candidate {
    pub(crate) placement: u32,
    pub(crate) primitive: u32,
    pub(crate) intersection: Intersection,
}

/// A ray that has entered a BLAS, in the space of that mesh.
pub(crate) struct BlasRay<'a> {
    pub(crate) mesh: MeshView<'a>,
    /// The mesh's index in the scene.
    pub(crate) mesh_index: u32,
    pub(crate) ray: ScaledRay,
    error: RayError,
    /// The mesh's radius, or `None` in a flat blob, where the ray is not transformed.
    radius: Option<f32>,
}

impl BlasRay<'_> {
    #[inline(always)]
    pub(crate) fn frame(&self) -> Frame {
        let slack = match self.radius {
            Some(radius) => self.error.slack(&self.ray, radius),
            None => Vec3A::ZERO,
        };
        Frame::new(&self.ray, slack)
    }
}

/// The state of one ray.
pub(crate) struct Traversal<'a> {
    pub(crate) tracer: &'a CpuTracer<'a>,
    pub(crate) query: RayQuery,
    /// The ray in world space. Unless `all` is set, its `t_max` shrinks to each hit, or to just
    /// past a near miss.
    pub(crate) ray: ScaledRay,
    pub(crate) best: Option<Candidate>,
    /// If set, this collects every hit in place of `best`. A primitive may be in it more than once.
    pub(crate) all: Option<Vec<Candidate>>,
    /// The caller's filter of hits.
    pub(crate) filter: Option<&'a dyn Fn(&Hit) -> bool>,
    /// The caller's test of an instance number.
    pub(crate) keep: Option<&'a Keep<dyn Fn(u32) -> bool + 'a>>,
    /// A placement and a leaf of its BVH8. Traversal tests that leaf first, and leaves here the last that it tested.
    pub(crate) last_leaf: Option<[u32; 2]>,
    /// The tests so far. Only the binary BVH's traversal counts them.
    pub(crate) work: Work,
}

impl<'a> Traversal<'a> {
    /// `None` for a ray that can hit nothing.
    #[inline(always)]
    pub(crate) fn new(tracer: &'a CpuTracer<'a>, ray: &Ray, query: RayQuery) -> Option<Self> {
        let ray = ScaledRay::new(ray)?;
        let query = query.with_mask(query.mask & tracer.mask);
        let filter = tracer.filter.as_deref().map(|filter| filter as _);
        let work = Work::default();
        Some(Self {
            tracer,
            query,
            ray,
            best: None,
            all: None,
            filter,
            keep: None,
            last_leaf: None,
            work,
        })
    }

    /// Traverses the BVH8 if the tracer is prepared, and the blob's binary BVH otherwise.
    #[inline(always)]
    pub(crate) fn run(&mut self) {
        if self.tracer.scene.is_prepared() { self.traverse_wide() } else { self.traverse_binary() }
    }

    /// Runs the traversal, and returns its best hit.
    #[inline(always)]
    pub(crate) fn find_hit(&mut self) -> Option<Hit> {
        self.run();
        self.best.as_ref().map(|candidate| self.resolve_hit(candidate))
    }

    #[inline(always)]
    pub(crate) fn is_done(&self) -> bool {
        self.query.any_hit && self.best.is_some()
    }

    #[inline(always)]
    pub(crate) fn range(&self) -> [f32; 2] {
        [self.ray.t_min, self.ray.t_max]
    }

    /// Takes the ray into a placement's mesh, or returns `None` if the masks hide the placement.
    #[inline(always)]
    pub(crate) fn enter_blas(&self, placement: u32) -> Option<BlasRay<'a>> {
        let tracer = self.tracer;
        let Placed { record, mesh } = tracer
            .scene
            .selected(placement, Selection { mask: self.query.mask, keep: self.keep })?;
        let mesh_index = record.mesh;
        if tracer.flat.is_some() {
            return Some(BlasRay {
                mesh,
                mesh_index,
                ray: self.ray,
                error: RayError::default(),
                radius: None,
            });
        }
        let ray = self.ray.in_mesh(record);
        let radius = mesh.tree().radius();
        let error = self.ray.error_in(&ray, record, radius, tracer.has_neighbours);
        Some(BlasRay { mesh, mesh_index, ray, error, radius: Some(radius) })
    }

    /// Runs the watertight test, in `f32` and if need be in `f64`, and reports any hit.
    #[inline(always)]
    pub(crate) fn test_triangle(
        &mut self,
        frame: &Frame,
        placement: u32,
        primitive: u32,
        columns: Columns,
    ) {
        match frame.intersect_triangle(columns, self.range()) {
            TriangleTest::Miss => {}
            TriangleTest::Hit(intersection) => self.report_hit(placement, primitive, intersection),
            TriangleTest::Uncertain => self.test_triangle_precisely(placement, primitive),
        }
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn test_triangle_precisely(&mut self, placement: u32, primitive: u32) {
        let sheared = self.shear(placement, primitive);
        if let Some(intersection) =
            sheared.and_then(|(sheared, _)| sheared.intersect(self.ray.t_min))
        {
            self.report_hit(placement, primitive, intersection);
        }
    }

    /// A triangle sheared for the `f64` test, and its stored corners. `None` for a custom primitive.
    pub(crate) fn shear(
        &self,
        placement: u32,
        primitive: u32,
    ) -> Option<(ShearedTriangle, [&'a [f32; 3]; 3])> {
        let BlasRay { mesh, ray, error, .. } =
            self.enter_blas(placement).filter(|blas_ray| !blas_ray.mesh.is_custom())?;
        let was_transformed =
            self.tracer.scene.part_of(placement, primitive)?.1.transform != Transform::IDENTITY;
        let corners = corners(mesh, primitive);
        Some((ShearedTriangle::new(&ray, &error, corners, was_transformed), corners))
    }

    /// Tests a custom primitive with the caller's intersector, which gets the ray unscaled.
    pub(crate) fn test_custom(&mut self, placement: u32, primitive: u32, local: &ScaledRay) {
        let ScaledRay { t_min, t_max, t_scale, .. } = self.ray;
        let ray = Ray::new(local.origin, local.direction / t_scale)
            .within(t_min * t_scale, t_max * t_scale);
        let ResolvedPrimitive { instance, number, .. } =
            self.tracer.scene.resolve_primitive(placement, primitive);
        let intersect = self.tracer.intersect.as_ref();
        if let Some([t, u, v]) = intersect.and_then(|test| test(&ray, instance, number)) {
            let intersection =
                Intersection { t: t / t_scale, uv: [u, v], face: None, tie_range: None };
            self.report_hit(placement, primitive, intersection);
        }
    }

    /// Keeps a hit, unless it is out of range, culled or filtered out.
    #[inline(always)]
    pub(crate) fn report_hit(
        &mut self,
        placement: u32,
        primitive: u32,
        intersection: Intersection,
    ) {
        let candidate = Candidate { placement, primitive, intersection };
        let limit = intersection.t + intersection.tie_range.unwrap_or(0.0);
        let compared_t = if self.best.is_some() { limit } else { intersection.t };
        let in_range = self.ray.t_min <= intersection.t && compared_t <= self.ray.t_max;
        if !in_range
            || (self.filter.is_some() || self.keep.is_some() || self.query.cull.is_some())
                && self.is_rejected(placement, primitive, intersection)
        {
            return;
        }
        match &mut self.all {
            Some(all) => all.push(candidate),
            None => (self.best, self.ray.t_max) = (Some(candidate), limit.min(self.ray.t_max)),
        }
    }

    /// It takes the parts of a candidate, which can then stay in registers.
    #[inline(never)]
    fn is_rejected(&self, placement: u32, primitive: u32, intersection: Intersection) -> bool {
        let candidate = &Candidate { placement, primitive, intersection };
        let ResolvedPrimitive { instance, mirrored, opaque, .. } =
            self.tracer.scene.resolve_primitive(candidate.placement, candidate.primitive);
        let faces = candidate.intersection.face.zip(self.query.cull);
        let filter = self.filter.filter(|_| !opaque);
        faces.is_some_and(|(face, cull)| (face == cull) != mirrored)
            || self.keep.is_some_and(|keep| !(keep.test)(instance))
            || filter.is_some_and(|filter| !filter(&self.resolve_hit(candidate)))
    }

    #[inline(always)]
    pub(crate) fn resolve_hit(&self, candidate: &Candidate) -> Hit {
        let ResolvedPrimitive { instance, number, .. } =
            self.tracer.scene.resolve_primitive(candidate.placement, candidate.primitive);
        let Intersection { t, uv: [u, v], .. } = candidate.intersection;
        Hit { t: t * self.ray.t_scale + 0.0, u, v, triangle: number, instance }
    }
}

/// The corners of a triangle, given its index from a leaf of the mesh's BVH.
#[inline(always)]
pub(crate) fn corners<'m>(mesh: MeshView<'m>, triangle: u32) -> [&'m [f32; 3]; 3] {
    let positions = mesh.positions();
    let [a, b, c] = mesh.triangles()[triangle as usize];
    [&positions[a as usize], &positions[b as usize], &positions[c as usize]]
}

/// Whether a primitive from a leaf can be hit. Only a deformable mesh's BVH keeps degenerate triangles.
#[inline(always)]
pub(crate) fn can_be_hit(mesh: MeshView<'_>, primitive: u32) -> bool {
    !mesh.is_deformable() || mesh.is_custom() || is_hittable(corners(mesh, primitive).map(|at| *at))
}
