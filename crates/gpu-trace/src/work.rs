//! Counts what rays cost.

use crate::{Error, Tracer};
use bvh_format::{Hit, Ray, RayQuery, Work};

impl Tracer {
    /// As [`Self::trace`], but returns what each ray cost. Other passes count nothing.
    pub async fn work(&self, rays: &[Ray], query: RayQuery) -> Result<Vec<Work>, Error> {
        let shader = self.scene.shader.with_counters();
        let subgroup = self.device.adapter_info().subgroup_min_size.clamp(1, shader.lanes());
        let mut work = Vec::with_capacity(rays.len());
        for rays in rays.chunks(self.rays_a_submission().min(self.rays_a_dispatch() as usize)) {
            work.extend(of_dispatch(&self.round_trip(shader, rays, query).await?, subgroup));
        }
        Ok(work)
    }
}

/// Reads what the counting kernels write in place of hits, given the lanes that run in step.
fn of_dispatch(counts: &[Hit], lanes: u32) -> impl Iterator<Item = Work> {
    let counts: &[[u32; 5]] = bytemuck::cast_slice(counts);
    let subgroup = move |invocation: u32| (invocation / lanes) as usize % counts.len();
    let mut slowest = vec![0; counts.len()];
    for &[.., steps, invocation] in counts {
        slowest[subgroup(invocation)] = steps.max(slowest[subgroup(invocation)]);
    }
    counts.iter().map(move |&[_, boxes, triangles, steps, invocation]| {
        let mut work = Work::default();
        (work.boxes, work.triangles) = (boxes, triangles);
        (work.steps, work.idle_steps) = (steps, slowest[subgroup(invocation)] - steps);
        work
    })
}
