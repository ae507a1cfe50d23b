//! Whether a point is inside an object, by the number of times that a ray from it crosses the surface.

use crate::seams::Sheared;
use crate::search::Search;
use crate::tracer::CpuTracer;
use bvh_format::{Ray, RayQuery};

impl CpuTracer<'_> {
    /// Whether there are any [`Self::instances_around`] a point.
    pub fn is_inside(&self, point: impl Into<[f32; 3]>) -> bool {
        !self.instances_around(point).is_empty()
    }

    /// The objects that `point` is inside of, in rising order. It means nothing for one that is not closed.
    ///
    /// A ray from an inside point crosses the surface an odd number of times, so the way that
    /// triangles face does not matter. A point within rounding of the surface may go either way.
    pub fn instances_around(&self, point: impl Into<[f32; 3]>) -> Vec<u32> {
        let ray = Ray::new(point, [1.0, 0.0, 0.0]);
        let Some(mut search) = Search::new(self, &ray, RayQuery::CLOSEST) else {
            return Vec::new();
        };
        search.filtered = false;
        let all = search.run_to_the_end();
        let owned = all.iter().filter(|found| {
            search.shear(found.placement, found.primitive).is_some_and(|seen| owns(&seen.0))
        });
        let mut instances: Vec<_> = owned.map(|found| search.hit(found).instance).collect();
        instances.sort_unstable();
        let odd = instances.chunk_by(|a, b| a == b).filter(|crossings| crossings.len() % 2 == 1);
        odd.map(|crossings| crossings[0]).collect()
    }
}

/// Whether the ray is strictly inside a triangle once it is moved aside by a step too small to pass
/// any edge (Edelsbrunner and Mücke's simulation of simplicity, 1990). Each edge's sums are
/// the same in both its triangles.
fn owns(Sheared { x, y, .. }: &Sheared) -> bool {
    let side = |from: usize, to: usize| {
        let terms = [x[from] * y[to] - y[from] * x[to], y[from] - y[to], x[to] - x[from]];
        terms.into_iter().find(|&term| term != 0.0).map(|term| term > 0.0)
    };
    side(0, 1).is_some() && side(0, 1) == side(1, 2) && side(0, 1) == side(2, 0)
}
