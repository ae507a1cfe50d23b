//! Queries that count every crossing of a ray once, even where it runs through an edge or a vertex.

use crate::frame::{Frame, Sheared};
use crate::search::{Found, Search, corners};
use crate::tracer::CpuTracer;
use bvh_format::{Hit, Ray, RayQuery};
use std::collections::HashMap;

impl CpuTracer<'_> {
    /// Every hit within the ray's range, from near to far. `query.any_hit` has no effect.
    ///
    /// Where the ray runs through an edge or a vertex of one object, one of the triangles that
    /// meet there is named. A custom primitive gives its nearest hit only.
    pub fn all_hits(&self, ray: &Ray, query: RayQuery) -> Vec<Hit> {
        let Some(mut search) = Search::new(self, ray, query) else { return Vec::new() };
        let all = search.run_to_the_end();
        // Each find points to an earlier one of the same crossing, or to itself.
        let (mut same, mut first_at): (Vec<_>, _) = ((0..all.len()).collect(), HashMap::new());
        for (index, found) in all.iter().enumerate() {
            for seam in search.seams(found) {
                let other = *first_at.entry((search.hit(found).instance, seam)).or_insert(index);
                let [a, b] = [index, other].map(|each| root(&mut same, each));
                same[a.max(b)] = a.min(b);
            }
        }
        let distinct = all.iter().enumerate().filter(|&(index, _)| same[index] == index);
        let mut hits: Vec<_> = distinct.map(|(_, found)| search.hit(found)).collect();
        hits.sort_by(|a, b| a.t.total_cmp(&b.t));
        hits
    }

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
        let owned = all.iter().filter(|found| search.see(found).is_some_and(|seen| owns(&seen.0)));
        let mut instances: Vec<_> = owned.map(|found| search.hit(found).instance).collect();
        instances.sort_unstable();
        let odd = instances.chunk_by(|a, b| a == b).filter(|crossings| crossings.len() % 2 == 1);
        odd.map(|crossings| crossings[0]).collect()
    }
}

fn root(same: &mut [usize], mut index: usize) -> usize {
    while same[index] != index {
        same[index] = same[same[index]];
        index = same[index];
    }
    index
}

/// An edge by the bits of its ends, in order. A vertex is an edge from itself to itself.
type Seam = [[u32; 3]; 2];

impl<'a> Search<'a> {
    /// Every primitive that the ray hits, once.
    fn run_to_the_end(&mut self) -> Vec<Found> {
        self.all = Some(Vec::new());
        self.run();
        let mut all = self.all.take().unwrap_or_default();
        all.sort_unstable_by_key(|found| (found.placement, found.primitive));
        all.dedup_by_key(|found| (found.placement, found.primitive));
        all
    }

    /// A triangle that was hit, as the ray saw it and as it is stored.
    fn see(&self, found: &Found) -> Option<(Sheared, [&'a [f32; 3]; 3])> {
        let (mesh, local) = self.enter(found.placement).filter(|(mesh, _)| !mesh.is_custom())?;
        let corners = corners(mesh, found.primitive);
        Some((Frame::new(&local).shear_corners(corners), corners))
    }

    /// The edges of a triangle on which the ray tied, and the vertex between two such.
    /// An edge's products are the same in every triangle that has it, so they all tie together.
    fn seams(&self, found: &Found) -> Vec<Seam> {
        let Some((seen, corners)) = self.see(found) else { return Vec::new() };
        let (left, right) = seen.products();
        let tied = |edge: usize| left[edge % 3] == right[edge % 3];
        let bits = |corner: usize| corners[corner % 3].map(|value| (value + 0.0).to_bits());
        let edges = (0..3).filter(|&k| tied(k)).map(|k| [bits(k + 1), bits(k + 2)]);
        let vertex = (0..3).filter(|&k| tied(k + 1) && tied(k + 2)).map(|k| [bits(k); 2]);
        edges.chain(vertex).map(|[a, b]| [a.min(b), a.max(b)]).collect()
    }
}

/// Whether the ray is strictly inside a triangle once it is moved aside by a step too small to pass
/// any edge (Edelsbrunner and Mücke's simulation of simplicity, 1990). The sums are exact.
fn owns(Sheared { x, y, .. }: &Sheared) -> bool {
    let (x, y) = (x.as_dvec3(), y.as_dvec3());
    let side = |from: usize, to: usize| {
        let terms = [x[from] * y[to] - y[from] * x[to], y[from] - y[to], x[to] - x[from]];
        terms.into_iter().find(|&term| term != 0.0).map(|term| term > 0.0)
    };
    side(0, 1).is_some() && side(0, 1) == side(1, 2) && side(0, 1) == side(2, 0)
}
