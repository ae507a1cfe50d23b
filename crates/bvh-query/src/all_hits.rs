//! Multi-hit queries: every place where a ray crosses a surface, reported once.
//!
//! A watertight test hits all the triangles at an edge or a vertex. So the hits are collected first,
//! and those that belong to one crossing are then joined with union-find.

use crate::tracer::CpuTracer;
use crate::traversal::{Candidate, Traversal};
use bvh_format::{Hit, Ray, RayQuery};
use std::collections::HashMap;

impl CpuTracer<'_> {
    /// Every crossing within the ray's range, from near to far. `query.any_hit` has no effect.
    ///
    /// Where the ray runs through an edge, a vertex or a seam between objects, one of the triangles
    /// that meet there is reported. A custom primitive gives its nearest hit only.
    pub fn all_hits(&self, ray: &Ray, query: RayQuery) -> Vec<Hit> {
        let Some(mut traversal) = Traversal::new(self, ray, query) else { return Vec::new() };
        let mut all = traversal.collect_all();
        // True hits come first, so that one of them stands for each crossing that has any.
        all.sort_by(|a, b| {
            let is_near_miss = |candidate: &Candidate| candidate.intersection.tie_range.is_some();
            is_near_miss(a)
                .cmp(&is_near_miss(b))
                .then(a.intersection.t.total_cmp(&b.intersection.t))
        });
        let mut crossings = DisjointSets((0..all.len()).collect());
        let boundary_hits = traversal.join_at_shared_edges(&all, &mut crossings);
        traversal.join_at_seams(&all, boundary_hits, &mut crossings);
        join_near_misses(&all, &mut crossings);

        let distinct = (0..all.len()).filter(|&index| crossings.root(index) == index);
        let mut hits: Vec<_> = distinct.map(|index| traversal.resolve_hit(&all[index])).collect();
        hits.sort_by(|a, b| a.t.total_cmp(&b.t));
        hits
    }
}

/// Disjoint sets (union-find). Each item points to an earlier item of its set, or to itself, so a
/// set's root is its first item.
struct DisjointSets(Vec<usize>);

impl DisjointSets {
    fn root(&mut self, mut index: usize) -> usize {
        while self.0[index] != index {
            self.0[index] = self.0[self.0[index]];
            index = self.0[index];
        }
        index
    }

    fn join(&mut self, a: usize, b: usize) {
        let [a, b] = [a, b].map(|each| self.root(each));
        self.0[a.max(b)] = a.min(b);
    }
}

impl Traversal<'_> {
    /// Every primitive that the ray hits or nearly misses, once.
    pub(crate) fn collect_all(&mut self) -> Vec<Candidate> {
        self.all = Some(Vec::new());
        self.run();
        let mut all = self.all.take().unwrap_or_default();
        all.sort_unstable_by_key(|candidate| (candidate.placement, candidate.primitive));
        all.dedup_by_key(|candidate| (candidate.placement, candidate.primitive));
        all
    }

    /// Joins the triangles of one object that share an edge or a vertex close to the ray.
    /// Returns the hits that are close to a boundary edge, which no other hit shares.
    fn join_at_shared_edges(&self, all: &[Candidate], crossings: &mut DisjointSets) -> Vec<usize> {
        // An edge's key has the bits of its two ends, sorted. A vertex is keyed as an edge of no length.
        let mut users = HashMap::<_, Vec<usize>>::new();
        for (index, candidate) in all.iter().enumerate() {
            let Some((sheared, corners)) = self.shear(candidate.placement, candidate.primitive)
            else {
                continue;
            };
            let close_edges = sheared.close_edges();
            let instance = self.resolve_hit(candidate).instance;
            let is_close = |edge: usize| close_edges.test(edge % 3);
            let bits = |corner: usize| corners[corner % 3].map(|value| (value + 0.0).to_bits());
            let edges = (0..3).filter(|&k| is_close(k)).map(|k| [bits(k + 1), bits(k + 2)]);
            let vertices = (0..3).filter(|&k| is_close(k + 1) && is_close(k + 2));
            for [a, b] in edges.chain(vertices.map(|k| [bits(k); 2])) {
                users.entry((instance, a.min(b), a.max(b))).or_default().push(index);
            }
        }
        let mut boundary_hits = Vec::new();
        for ((_, from, to), users) in users {
            users.iter().for_each(|&user| crossings.join(users[0], user));
            boundary_hits.extend((from != to && users.len() == 1).then_some(users[0]));
        }
        boundary_hits.sort_unstable();
        boundary_hits.dedup();
        boundary_hits
    }

    /// Joins hits whose boundary edges the ray passes at one place: a seam between objects, or a
    /// T-junction.
    fn join_at_seams(
        &self,
        all: &[Candidate],
        boundary_hits: Vec<usize>,
        crossings: &mut DisjointSets,
    ) {
        let outline_points = boundary_hits.into_iter().filter_map(|index| {
            let (sheared, _) = self.shear(all[index].placement, all[index].primitive)?;
            Some((index, sheared.nearest_on_outline()))
        });
        let mut outline_points: Vec<_> = outline_points.collect();
        outline_points.sort_by(|a, b| a.1.t.total_cmp(&b.1.t));
        for ((near, at), (far, next)) in outline_points.iter().zip(outline_points.iter().skip(1)) {
            if next.t - at.t <= at.t_error.max(next.t_error) {
                crossings.join(*near, *far);
            }
        }
    }
}

/// Joins a crossing that has only near misses to a true hit within its `tie_range`. A closest-hit
/// query prefers the true hit in the same way.
fn join_near_misses(all: &[Candidate], crossings: &mut DisjointSets) {
    let hits = &all[..all.partition_point(|candidate| candidate.intersection.tie_range.is_none())];
    for (index, Candidate { intersection, .. }) in all.iter().enumerate().skip(hits.len()) {
        let tie_range = intersection.tie_range.unwrap_or(0.0);
        let next = hits.partition_point(|hit| hit.intersection.t < intersection.t - tie_range);
        let is_close =
            hits.get(next).is_some_and(|hit| hit.intersection.t <= intersection.t + tie_range);
        if is_close && crossings.root(index) >= hits.len() {
            crossings.join(index, next);
        }
    }
}
