//! Queries with a closure of their own, which need be neither `Send` nor `Sync`, and is not kept.

use crate::scene::{Keep, Selection};
use crate::traversal::Traversal;
use crate::{Capsule, Contact, CpuTracer, Nearest};
use bvh_format::{Hit, Ray, RayQuery};

impl CpuTracer<'_> {
    /// As [`Self::hit`], with `filter` in the place of any from [`Self::with_filter`].
    pub fn hit_with_filter(
        &self,
        ray: &Ray,
        query: RayQuery,
        filter: impl Fn(&Hit) -> bool,
    ) -> Option<Hit> {
        Traversal { filter: Some(&filter), ..Traversal::new(self, ray, query)? }.find_hit()
    }

    /// Queries that see only the objects whose instance number `keep` accepts, opaque or not. It may be asked
    /// about one object many times. An object that was not merged is passed over whole, at no cost.
    pub fn among<F: Fn(u32) -> bool>(&self, keep: F) -> Among<'_, F> {
        Among { tracer: self, keep: Keep { is_by_placement: false, test: keep } }
    }
}

/// Some of a tracer's objects, from [`CpuTracer::among`].
pub struct Among<'a, F> {
    tracer: &'a CpuTracer<'a>,
    keep: Keep<F>,
}

impl<F: Fn(u32) -> bool> Among<'_, F> {
    /// Passes over merged objects whole too, if the first of them is left out. It is for a closure that gives
    /// one answer for all the objects of an asset.
    #[must_use]
    pub fn by_asset(self) -> Self {
        Self { keep: Keep { is_by_placement: true, ..self.keep }, ..self }
    }

    /// As [`CpuTracer::hit`].
    pub fn hit(&self, ray: &Ray, query: RayQuery) -> Option<Hit> {
        Traversal { keep: Some(&self.keep), ..Traversal::new(self.tracer, ray, query)? }.find_hit()
    }

    /// As [`CpuTracer::closest_point_within`].
    pub fn closest_point_within(&self, point: impl Into<[f32; 3]>, radius: f32) -> Option<Nearest> {
        self.tracer.nearest(point.into(), radius, self.selection())
    }

    /// As [`CpuTracer::capsule_cast`].
    pub fn capsule_cast(&self, capsule: Capsule, motion: impl Into<[f32; 3]>) -> Option<Contact> {
        self.tracer.first_contact(capsule, motion.into(), self.selection())
    }

    /// As [`CpuTracer::deepest_overlap`].
    pub fn deepest_overlap(&self, capsule: Capsule) -> Option<Contact> {
        self.tracer.deepest(capsule, self.selection())
    }

    fn selection(&self) -> Selection<'_> {
        Selection { mask: self.tracer.mask, keep: Some(&self.keep) }
    }
}

impl<F> std::fmt::Debug for Among<'_, F> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Among").field("tracer", self.tracer).finish_non_exhaustive()
    }
}
