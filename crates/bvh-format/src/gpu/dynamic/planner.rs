//! Plans each update of a dynamic scene.

use super::super::heap::Binding;
use super::super::{Layout, Limits, Packed, Quad, Uniform, VERSION, vertex_rounding};
use super::layout::{Arrays, MOST_LEVELS, Mesh, check_size};
use super::steps::{Job, MAX_GROUPS, Plan, Schedule, Step, level_size};
use super::{Change, Contents, Error, MeshId, Objects};
use crate::records::PlacementRecord;
use alloc::vec::Vec;
use bytemuck::Zeroable;

/// A dynamic scene as the CPU knows it.
#[derive(Clone, Debug)]
pub struct Planner {
    objects: Objects,
    meshes: Vec<Mesh>,
    /// Where the tables are.
    pub(super) tables: Step,
    instances: u32,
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
        let top = Schedule::new(objects.room(), max_depth, "objects")?;
        let schedules = templates.iter().filter_map(|template| template.schedule).chain([top]);
        let scratch = schedules
            .map(|each| each.scratch())
            .fold([0; 2], |a, b| [a[0].max(b[0]), a[1].max(b[1])]);
        check_size(&templates, top, scratch[0], limits)?;

        let mut arrays = Arrays::default();
        let meshes: Vec<_> = templates.iter().map(|template| arrays.push(template)).collect();
        let top_job = Job {
            root: arrays.reserve_nodes(&top),
            levels: arrays.data.reserve(MOST_LEVELS),
            ..Job::default()
        };
        let (Arrays { nodes, mut data, entries, pairs, items, records, parts }, room) =
            (arrays, top.size);
        let uniform = Uniform {
            top_nodes: top_job.root,
            vertex_rounding: vertex_rounding(&parts),
            meshes: data.own(records),
            parts: data.own(parts),
            entries: data.append(entries),
            pairs: data.append(pairs),
            order: data.append(items),
            placements: data.reserve(
                u64::from(room) * (size_of::<PlacementRecord>() / size_of::<Quad>()) as u64,
            ),
            instances: data.reserve(u64::from(room.div_ceil(4)) * 3),
            instance_count: room,
            size,
            top_node_count: 2 * room - 1,
            ..Uniform::zeroed()
        };
        Binding::choose(nodes.bytes, data.bytes, Limits { storage_buffers: 2, ..limits })?;

        let stack = (top.levels + meshes.iter().map(|mesh| mesh.levels).max().unwrap_or(0))
            .next_multiple_of(4);
        let custom = templates.iter().any(|template| template.is_custom).into();
        let shape = [VERSION, Layout::Wide as u32, stack, 2, 1, custom, 0, 0];
        let Uniform { meshes: records, placements, entries, pairs, instances, order, .. } = uniform;
        let tables = Step { meshes: records, placements, entries, pairs, ..Step::default() };
        let place_items =
            |mesh: Mesh| Mesh { job: Job { items: order + mesh.job.items, ..mesh.job }, ..mesh };
        let meshes = meshes.into_iter().map(place_items).collect();
        let planner = Self { objects, meshes, tables, instances, top: top_job, max_depth, scratch };
        Ok((planner, Packed { uniform, nodes, data, binding: Binding::Apart, shape }))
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
        let (mut plan, mut refits, mut changed) = (Plan::new(), Vec::new(), Vec::new());
        for change in changes {
            let (Change::Refit(id, vertices) | Change::Build(id, vertices, _)) = change;
            let mesh = self.mesh(*id)?;
            let job = mesh.reading(vertices, bytes_of(&vertices.buffer))?;
            changed.push(*id);
            let Change::Build(_, _, indices) = change else {
                mesh.no_refit.clone().map_or(Ok(()), Err)?;
                refits.push((job, mesh.levels, &vertices.buffer));
                continue;
            };
            let schedule = mesh.schedule.ok_or(Error::NotReserved)?;
            indices.check(job.triangle_count, bytes_of(&indices.buffer))?;
            if job.triangle_count > 0 {
                let (index_offset, index_bits) =
                    (indices.offset / indices.format as u64, 8 * indices.format as u32);
                let at =
                    plan.input(&[Job { index_offset: index_offset as u32, index_bits, ..job }]);
                let step = Step { job: at, size: schedule.size, ..self.tables };
                plan.for_each("read_triangles", step, job.triangle_count.div_ceil(4)).indices =
                    Some(indices.buffer.clone());
                plan.looping("fit_pairs", step, schedule.size, 1).vertices =
                    Some(vertices.buffer.clone());
                plan.for_each("box_pairs", step, schedule.size);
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

    /// Takes each mesh's job, its levels, and the buffer of its vertices.
    fn plan_refits<B: Clone + PartialEq>(&self, plan: &mut Plan<B>, batch: &[(Job, u32, &B)]) {
        let jobs: Vec<_> = batch.iter().map(|refit| refit.0).collect();
        let largest = |batch: &[(Job, u32, &B)]| {
            batch.iter().map(|refit| refit.0.entry_count).max().unwrap_or(0)
        };
        let all = Step { job: plan.input(&jobs), ..self.tables };
        let mut step = all;
        for run in batch.chunk_by(|a, b| a.2 == b.2) {
            plan.looping("fit_pairs", step, largest(run), run.len() as u32).vertices =
                Some(run[0].2.clone());
            step.job += (run.len() * size_of::<Job>() / size_of::<Quad>()) as u32;
        }
        let (levels, leaves) =
            (batch.iter().map(|refit| refit.1).max().unwrap_or(0), largest(batch));
        for level in (0..levels).rev() {
            plan.looping(
                "fit_nodes",
                Step { level, ..all },
                level_size(level, leaves),
                batch.len() as u32,
            );
        }
    }

    fn plan_top_level<B: Clone>(&self, plan: &mut Plan<B>) -> Result<(), Error> {
        let (placements, instances) = self.objects.tables();
        plan.bytes.reserve(size_of_val(&placements[..]) + size_of_val(&instances[..]) + (1 << 14));
        plan.copy(&placements, self.tables.placements);
        plan.copy(&instances, self.instances);
        let count = placements.len() as u32;
        let schedule = Schedule::new(count, self.max_depth, "objects")?;
        let step = Step { job: plan.input(&[self.top]), size: schedule.size, count, ..self.tables };
        plan.for_each("box_objects", step, schedule.size);
        plan.build(step, schedule);
        Ok(())
    }

    pub(super) fn mesh(&self, id: MeshId) -> Result<&Mesh, Error> {
        self.meshes.get(id.0 as usize).ok_or(Error::NoMesh)
    }
}
