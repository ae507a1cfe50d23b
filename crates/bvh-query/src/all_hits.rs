//! Every crossing along a ray, each once, however many triangles meet there.

use crate::search::{Found, Search};
use crate::tracer::CpuTracer;
use bvh_format::{Hit, Ray, RayQuery};
use std::collections::HashMap;

impl CpuTracer<'_> {
    /// Every crossing within the ray's range, from near to far. `query.any_hit` has no effect.
    ///
    /// Where the ray runs through an edge, a vertex or a seam between objects, one of the triangles
    /// that meet there is named. A custom primitive gives its nearest hit only.
    pub fn all_hits(&self, ray: &Ray, query: RayQuery) -> Vec<Hit> {
        let Some(mut search) = Search::new(self, ray, query) else { return Vec::new() };
        let mut all = search.run_to_the_end();
        // True hits come first, so that one of them stands for each crossing that has any.
        all.sort_by(|a, b| {
            let is_near_miss = |found: &Found| found.crossing.grace.is_some();
            is_near_miss(a).cmp(&is_near_miss(b)).then(a.crossing.t.total_cmp(&b.crossing.t))
        });
        let mut crossings = Sets((0..all.len()).collect());
        let on_rims = search.join_at_shared_edges(&all, &mut crossings);
        search.join_at_seams(&all, on_rims, &mut crossings);
        join_near_misses(&all, &mut crossings);

        let distinct = (0..all.len()).filter(|&index| crossings.first(index) == index);
        let mut hits: Vec<_> = distinct.map(|index| search.hit(&all[index])).collect();
        hits.sort_by(|a, b| a.t.total_cmp(&b.t));
        hits
    }
}

/// Disjoint sets (union-find). Each item points to an earlier one of its set, or to itself.
struct Sets(Vec<usize>);

impl Sets {
    fn first(&mut self, mut index: usize) -> usize {
        while self.0[index] != index {
            self.0[index] = self.0[self.0[index]];
            index = self.0[index];
        }
        index
    }

    fn join(&mut self, a: usize, b: usize) {
        let [a, b] = [a, b].map(|each| self.first(each));
        self.0[a.max(b)] = a.min(b);
    }
}

impl Search<'_> {
    /// Every primitive that the ray hits or nearly misses, once.
    pub(crate) fn run_to_the_end(&mut self) -> Vec<Found> {
        self.all = Some(Vec::new());
        self.run();
        let mut all = self.all.take().unwrap_or_default();
        all.sort_unstable_by_key(|found| (found.placement, found.primitive));
        all.dedup_by_key(|found| (found.placement, found.primitive));
        all
    }

    /// Joins the triangles of one object that share an edge or a vertex close to the ray.
    /// Returns those with a close edge that none shares: the rim of a surface.
    fn join_at_shared_edges(&self, all: &[Found], crossings: &mut Sets) -> Vec<usize> {
        // An edge is the bits of its ends, in order, and a vertex an edge from itself to itself.
        let mut users = HashMap::<_, Vec<usize>>::new();
        for (index, found) in all.iter().enumerate() {
            let Some((seen, corners)) = self.shear(found.placement, found.primitive) else {
                continue;
            };
            let (close_edges, instance) = (seen.close_edges(), self.hit(found).instance);
            let is_close = |edge: usize| close_edges.test(edge % 3);
            let bits = |corner: usize| corners[corner % 3].map(|value| (value + 0.0).to_bits());
            let edges = (0..3).filter(|&k| is_close(k)).map(|k| [bits(k + 1), bits(k + 2)]);
            let vertices = (0..3).filter(|&k| is_close(k + 1) && is_close(k + 2));
            for [a, b] in edges.chain(vertices.map(|k| [bits(k); 2])) {
                users.entry((instance, a.min(b), a.max(b))).or_default().push(index);
            }
        }
        let mut on_rims = Vec::new();
        for ((_, from, to), users) in users {
            users.iter().for_each(|&user| crossings.join(users[0], user));
            on_rims.extend((from != to && users.len() == 1).then_some(users[0]));
        }
        on_rims.sort_unstable();
        on_rims.dedup();
        on_rims
    }

    /// Joins rims that the ray passes at one place: a seam between objects, or a T-junction.
    fn join_at_seams(&self, all: &[Found], on_rims: Vec<usize>, crossings: &mut Sets) {
        let places = on_rims.into_iter().filter_map(|index| {
            let (seen, _) = self.shear(all[index].placement, all[index].primitive)?;
            Some((index, seen.nearest_on_outline()))
        });
        let mut places: Vec<_> = places.collect();
        places.sort_by(|a, b| a.1.t.total_cmp(&b.1.t));
        for ((near, at), (far, next)) in places.iter().zip(places.iter().skip(1)) {
            if next.t - at.t <= at.t_error.max(next.t_error) {
                crossings.join(*near, *far);
            }
        }
    }
}

/// A crossing of near misses alone gives way to a true hit within its grace, as in a search for the closest.
fn join_near_misses(all: &[Found], crossings: &mut Sets) {
    let hits = &all[..all.partition_point(|found| found.crossing.grace.is_none())];
    for (index, Found { crossing, .. }) in all.iter().enumerate().skip(hits.len()) {
        let grace = crossing.grace.unwrap_or(0.0);
        let next = hits.partition_point(|hit| hit.crossing.t < crossing.t - grace);
        let is_close = hits.get(next).is_some_and(|hit| hit.crossing.t <= crossing.t + grace);
        if is_close && crossings.first(index) >= hits.len() {
            crossings.join(index, next);
        }
    }
}
