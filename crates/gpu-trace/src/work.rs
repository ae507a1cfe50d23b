//! Counts what rays cost.

use crate::{Error, Tracer};
use boxwood_shaders::batch::RayCost;
use bvh_format::{Ray, RayQuery, Work};

impl Tracer {
    /// As [`Self::trace`], but returns what each ray cost. Other passes count nothing.
    pub async fn work(&self, rays: &[Ray], query: RayQuery) -> Result<Vec<Work>, Error> {
        let subgroup =
            self.device.adapter_info().subgroup_min_size.clamp(1, self.scene.shader.lanes());
        let mut work = Vec::with_capacity(rays.len());
        for rays in rays.chunks(self.rays_per_submission().min(self.rays_per_dispatch() as usize)) {
            work.extend(of_dispatch(&self.round_trip(rays, query.into()).await?, subgroup));
        }
        Ok(work)
    }
}

/// The work of one dispatch's rays. A ray is idle while it waits for the slowest of its subgroup.
fn of_dispatch(costs: &[RayCost], subgroup_size: u32) -> impl Iterator<Item = Work> {
    let subgroup = move |cost: &RayCost| (cost.invocation / subgroup_size) as usize % costs.len();
    let mut slowest = vec![0; costs.len()];
    for cost in costs {
        slowest[subgroup(cost)] = cost.steps.max(slowest[subgroup(cost)]);
    }
    costs.iter().map(move |cost| {
        let mut work = Work::default();
        work.boxes = cost.boxes;
        work.triangles = cost.primitives;
        work.steps = cost.steps;
        work.idle_steps = slowest[subgroup(cost)] - cost.steps;
        work
    })
}
