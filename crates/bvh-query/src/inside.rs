//! Point-in-mesh tests, by the parity of the number of times that a ray crosses the surface.

use crate::tracer::CpuTracer;
use crate::traversal::Traversal;
use crate::triangle_precise::ShearedTriangle;
use bvh_format::{Ray, RayQuery};

impl CpuTracer<'_> {
    /// Whether a point is inside any object. [`Self::instances_around`] gives the rules.
    pub fn is_inside(&self, point: impl Into<[f32; 3]>) -> bool {
        !self.instances_around(point).is_empty()
    }

    /// The objects that `point` is inside of, in rising order. The answer means nothing for an
    /// object that is not closed.
    ///
    /// A ray from an inside point crosses the surface an odd number of times, so the way that
    /// triangles face does not matter. A point within rounding of the surface may go either way.
    pub fn instances_around(&self, point: impl Into<[f32; 3]>) -> Vec<u32> {
        let ray = Ray::new(point, [1.0, 0.0, 0.0]);
        let Some(mut traversal) = Traversal::new(self, &ray, RayQuery::CLOSEST) else {
            return Vec::new();
        };
        traversal.filtered = false;
        let all = traversal.collect_all();
        let crossed = all.iter().filter(|candidate| {
            traversal
                .shear(candidate.placement, candidate.primitive)
                .is_some_and(|sheared| contains_perturbed_ray(&sheared.0))
        });
        let mut instances: Vec<_> =
            crossed.map(|candidate| traversal.resolve_hit(candidate).instance).collect();
        instances.sort_unstable();
        let odd = instances.chunk_by(|a, b| a == b).filter(|crossings| crossings.len() % 2 == 1);
        odd.map(|crossings| crossings[0]).collect()
    }
}

/// Whether the ray is strictly inside a triangle after an infinitely small step aside (Edelsbrunner
/// and Mücke's simulation of simplicity, 1990). This breaks ties at edges and vertices, so that each
/// crossing counts once. Both triangles at an edge compute the same terms for it.
fn contains_perturbed_ray(ShearedTriangle { x, y, .. }: &ShearedTriangle) -> bool {
    let side = |from: usize, to: usize| {
        let terms = [x[from] * y[to] - y[from] * x[to], y[from] - y[to], x[to] - x[from]];
        terms.into_iter().find(|&term| term != 0.0).map(|term| term > 0.0)
    };
    side(0, 1).is_some() && side(0, 1) == side(1, 2) && side(0, 1) == side(2, 0)
}
