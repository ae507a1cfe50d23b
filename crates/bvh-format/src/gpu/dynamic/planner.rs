//! Plans each update of a dynamic scene.

use super::super::arena::BufferPlan;
use super::super::contract::dynamic::{Job, Pass, Step};
use super::super::contract::{SceneUniform, vec4s_of};
use super::super::{Layout, Limits, Packed, Shape, Storage};
use super::arrays::{Arrays, MAX_LEVELS, Mesh, check_size};
use super::plan::{Plan, level_size};
use super::schedule::{BuildSchedule, MAX_GROUPS};
use super::{Change, Contents, Error, MeshId, Objects};
use crate::records::{InstanceRecord, PlacementRecord};
use alloc::vec::Vec;
use bytemuck::Zeroable;

/// The CPU's side of a dynamic scene: its objects, and where each mesh is in the buffers.
#[derive(Clone, Debug)]
pub struct Planner {
    objects: Objects,
    meshes: Vec<Mesh>,
    /// The addresses of the scene's tables, which every step starts from.
    pub(super) tables: Step,
    /// The address of the instance records.
    instances: u32,
    /// The job that builds the TLAS.
    top: Job,
    max_depth: u32,
    scratch: [u64; 2],
}

impl Planner {
    /// Lays `contents` out, with room for `spare_objects` more. Returns also what to upload, for the
    /// `wide` kernel. Rays miss everything until a first plan has run.
    pub fn new(
        contents: Contents,
        spare_objects: u32,
        limits: Limits,
    ) -> Result<(Self, Packed<'static>), Error> {
        let Contents { meshes: templates, objects, max_depth, size, .. } = contents;
        let objects = Objects::new(objects, &templates, spare_objects)?;
        let top = BuildSchedule::new(objects.capacity(), max_depth, "objects")?;
        let schedules = templates.iter().filter_map(|template| template.schedule).chain([top]);
        let scratch = schedules
            .map(|each| each.scratch())
            .fold([0; 2], |a, b| [a[0].max(b[0]), a[1].max(b[1])]);
        check_size(&templates, top, scratch[0], limits)?;

        let mut arrays = Arrays::default();
        let meshes: Vec<_> = templates.iter().map(|template| arrays.push(template)).collect();
        let top_job = Job {
            root: arrays.reserve_nodes(&top),
            levels: arrays.data.reserve(MAX_LEVELS),
            ..Job::default()
        };
        let Arrays { nodes, mut data, entries, pairs, items, records, parts } = arrays;
        let capacity = top.leaf_count;
        let uniform = SceneUniform {
            top_nodes: top_job.root,
            vertex_rounding: SceneUniform::vertex_rounding_of(&parts),
            meshes: data.push_vec(records),
            parts: data.push_vec(parts),
            entries: data.append(entries),
            pairs: data.append(pairs),
            order: data.append(items),
            placements: data
                .reserve(u64::from(capacity) * u64::from(vec4s_of::<PlacementRecord>())),
            instances: data
                .reserve(u64::from(capacity.div_ceil(4) * vec4s_of::<[InstanceRecord; 4]>())),
            instance_count: capacity,
            spawn_scale: size,
            top_node_count: 2 * capacity - 1,
            ..SceneUniform::zeroed()
        };
        BufferPlan::choose(nodes.bytes, data.bytes, Limits { storage_buffers: 2, ..limits })?;

        let mesh_levels = meshes.iter().map(|mesh| mesh.levels).max().unwrap_or(0);
        let shape = Shape {
            layout: Layout::Wide,
            storage: Storage::TwoBuffers,
            stack_size: (top.levels + mesh_levels).next_multiple_of(4),
            is_instanced: true,
            is_indexed: false,
            has_custom: templates.iter().any(|template| template.is_custom),
            has_unhittable: false,
        };
        let SceneUniform { meshes: records, placements, entries, pairs, instances, order, .. } =
            uniform;
        let tables = Step { meshes: records, placements, entries, pairs, ..Step::default() };
        let place_items =
            |mesh: Mesh| Mesh { job: Job { items: order + mesh.job.items, ..mesh.job }, ..mesh };
        let meshes = meshes.into_iter().map(place_items).collect();
        let planner = Self { objects, meshes, tables, instances, top: top_job, max_depth, scratch };
        Ok((planner, Packed { uniform, nodes, data, plan: BufferPlan::TwoBuffers, shape }))
    }

    /// The objects.
    pub fn objects(&self) -> &Objects {
        &self.objects
    }

    /// The objects, to add, move, mask or remove.
    pub fn objects_mut(&mut self) -> &mut Objects {
        &mut self.objects
    }

    /// The sizes of two storage buffers that plans work in. They keep nothing between plans.
    pub fn scratch_bytes(&self) -> [u64; 2] {
        self.scratch
    }

    /// The dispatches that make these changes, and then bring the objects and the top level up to date.
    /// `bytes_of` gives the bytes of one of the caller's buffers.
    pub fn plan<B: Clone + PartialEq>(
        &self,
        changes: &[Change<B>],
        bytes_of: impl Fn(&B) -> u64,
    ) -> Result<Plan<B>, Error> {
        let mut plan = Plan::new();
        let mut refits = Vec::new();
        let mut changed = Vec::new();
        for change in changes {
            let (Change::Refit(id, vertices) | Change::Build(id, vertices, _)) = change;
            let mesh = self.mesh(*id)?;
            let job = mesh.job_for(vertices, bytes_of(&vertices.buffer))?;
            changed.push(*id);
            let Change::Build(_, _, indices) = change else {
                mesh.refit_error.clone().map_or(Ok(()), Err)?;
                refits.push((job, mesh.levels, &vertices.buffer));
                continue;
            };
            let schedule = mesh.schedule.ok_or(Error::NotReserved)?;
            indices.check(job.triangle_count, bytes_of(&indices.buffer))?;
            if job.triangle_count > 0 {
                let index_offset = indices.offset / indices.format as u64;
                let index_bits = 8 * indices.format as u32;
                let at =
                    plan.input(&[Job { index_offset: index_offset as u32, index_bits, ..job }]);
                let step = Step { job: at, leaf_count: schedule.leaf_count, ..self.tables };
                plan.for_each(Pass::PairTriangles, step, job.triangle_count.div_ceil(4)).indices =
                    Some(indices.buffer.clone());
                plan.strided(Pass::RefitPairs, step, schedule.leaf_count, 1).vertices =
                    Some(vertices.buffer.clone());
                plan.for_each(Pass::BoundPairs, step, schedule.leaf_count);
                plan.build(step, schedule);
            }
        }
        changed.sort_unstable();
        if changed.windows(2).any(|pair| pair[0] == pair[1]) {
            return Err(Error::ChangedTwice);
        }
        refits.chunks(MAX_GROUPS as usize).for_each(|batch| self.plan_refits(&mut plan, batch));
        self.plan_top_level(&mut plan).map(|()| plan)
    }

    /// Refits several meshes in shared dispatches. `batch` has each one's job, its number of
    /// levels, and its vertex buffer.
    fn plan_refits<B: Clone + PartialEq>(&self, plan: &mut Plan<B>, batch: &[(Job, u32, &B)]) {
        let jobs: Vec<_> = batch.iter().map(|refit| refit.0).collect();
        let largest = |batch: &[(Job, u32, &B)]| {
            batch.iter().map(|refit| refit.0.entry_count).max().unwrap_or(0)
        };
        let all = Step { job: plan.input(&jobs), ..self.tables };
        let mut step = all;
        for run in batch.chunk_by(|a, b| a.2 == b.2) {
            plan.strided(Pass::RefitPairs, step, largest(run), run.len() as u32).vertices =
                Some(run[0].2.clone());
            step.job += run.len() as u32 * vec4s_of::<Job>();
        }
        let levels = batch.iter().map(|refit| refit.1).max().unwrap_or(0);
        let leaves = largest(batch);
        for level in (0..levels).rev() {
            plan.strided(
                Pass::RefitNodes,
                Step { level, ..all },
                level_size(level, leaves),
                batch.len() as u32,
            );
        }
    }

    /// Uploads the objects, and builds the TLAS over them.
    fn plan_top_level<B: Clone>(&self, plan: &mut Plan<B>) -> Result<(), Error> {
        let (placements, instances) = self.objects.tables();
        plan.bytes.reserve(size_of_val(&placements[..]) + size_of_val(&instances[..]) + (1 << 14));
        plan.copy(&placements, self.tables.placements);
        plan.copy(&instances, self.instances);
        let count = placements.len() as u32;
        let schedule = BuildSchedule::new(count, self.max_depth, "objects")?;
        let step = Step {
            job: plan.input(&[self.top]),
            leaf_count: schedule.leaf_count,
            count,
            ..self.tables
        };
        plan.for_each(Pass::BoundObjects, step, schedule.leaf_count);
        plan.build(step, schedule);
        Ok(())
    }

    pub(super) fn mesh(&self, id: MeshId) -> Result<&Mesh, Error> {
        self.meshes.get(id.0 as usize).ok_or(Error::NoMesh)
    }
}
