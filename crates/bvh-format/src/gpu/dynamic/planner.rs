//! Plans each update of a dynamic scene.

use super::super::arena::{Arena, BufferPlan};
use super::super::contract::dynamic::{Job, Pass, Step};
use super::super::contract::vec4s_of;
use super::super::{Limits, Packed};
use super::memory::{Capacity, Content, Resident, VEC4_BYTES, check_size};
use super::mirror::Mirror;
use super::plan::{Move, Plan, Rebinding, level_size};
use super::schedule::{BuildSchedule, MAX_GROUPS};
use super::{Change, Contents, Error, MeshId, Room, Vertices};
use crate::dynamic::Version;
use alloc::sync::Arc;
use alloc::vec::Vec;
use bytemuck::{bytes_of, cast_slice};

/// The CPU's side of a dynamic scene: its contents, and what of them is in the buffers.
#[derive(Clone, Debug)]
pub struct Planner {
    contents: Contents,
    /// The version of the contents that the last plan brought the buffers to.
    seen: Version,
    pub(super) mirror: Mirror,
}

/// A mesh to refit: its job, its number of levels, and the caller's buffer unless its vertices are
/// in the plan's bytes.
type Refit<'a, B> = (Job, u32, Option<&'a B>);

impl Planner {
    /// Lays `contents` out, with some [`Room`] to spare. Returns also what to upload, for the `wide`
    /// kernel. Rays miss everything until a first plan has run.
    pub fn new(
        contents: Contents,
        room: impl Into<Room>,
        limits: Limits,
    ) -> Result<(Self, Packed<'static>), Error> {
        let (mirror, uploads) = Mirror::new(&contents, room.into(), limits)?;
        let [mut nodes, mut data] = mirror.capacity.sizes().map(Arena::zeroed);
        for upload in uploads {
            if let Content::Words(words) = upload.content {
                if upload.is_nodes { &mut nodes } else { &mut data }.put(upload.address, words);
            }
        }
        let packed = Packed {
            uniform: mirror.uniform(),
            nodes,
            data,
            plan: BufferPlan::TwoBuffers,
            shape: mirror.shape,
        };
        Ok((Self { contents, seen: Version::default(), mirror }, packed))
    }

    /// The objects, and the assets that they place.
    pub fn objects(&self) -> &Contents {
        &self.contents
    }

    /// The objects and assets, to change. The next plan carries that out.
    pub fn objects_mut(&mut self) -> &mut Contents {
        &mut self.contents
    }

    /// The sizes of two storage buffers that plans work in. They keep nothing between plans.
    pub fn scratch_bytes(&self) -> [u64; 2] {
        self.mirror.scratch
    }

    /// The work that brings the buffers up to date with the contents, and makes these changes to
    /// meshes. `bytes_of` gives the bytes of one of the caller's buffers. With nothing to do, the plan is empty.
    ///
    /// A plan holds only what has changed since the last, so every plan must be run, in order.
    pub fn plan<B: Clone + PartialEq>(
        &mut self,
        changes: &[Change<B>],
        bytes_of: impl Fn(&B) -> u64,
    ) -> Result<Plan<B>, Error> {
        if self.seen == self.contents.version()
            && changes.is_empty()
            && self.mirror.size == self.contents.size()
        {
            return Ok(Plan::new(None));
        }
        // A twin's first refit edits the contents, so that is tried on a clone, in case it fails.
        if changes.iter().any(|change| self.contents.is_shared(change.mesh())) {
            self.clone().plan_changes(changes, &bytes_of)?;
        }
        self.plan_changes(changes, &bytes_of)
    }

    fn plan_changes<B: Clone + PartialEq>(
        &mut self,
        changes: &[Change<B>],
        bytes_of: &impl Fn(&B) -> u64,
    ) -> Result<Plan<B>, Error> {
        let slots = changes.iter().map(|change| self.contents.unshare(change.mesh()));
        let slots = slots.collect::<Result<Vec<_>, _>>()?;
        let mut sorted = slots.clone();
        sorted.sort_unstable();
        if sorted.windows(2).any(|pair| pair[0] == pair[1]) {
            return Err(Error::ChangedTwice);
        }

        let contents = &self.contents;
        let edits = contents.changes_since(self.seen);
        let mut mirror = self.mirror.clone();
        let mut uploads = mirror.follow_meshes(contents, &edits.meshes, Capacity::default())?;
        uploads.extend(mirror.placement_uploads(contents, &edits.placements));
        if edits.is_renumbered || mirror.capacity.objects != self.mirror.capacity.objects {
            uploads.extend(mirror.instance_uploads(contents));
        }
        let mut plan = Plan::new(rebinding(&self.mirror, &mirror));
        if self.seen == contents.version() && changes.is_empty() {
            self.mirror = mirror;
            return Ok(plan);
        }
        plan.upload(uploads);

        let tables = mirror.capacity.step();
        let refitted_on_cpu =
            edits.meshes.iter().filter(|slot| sorted.binary_search(slot).is_err());
        let mut refits =
            Vec::from_iter(refitted_on_cpu.filter_map(|&slot| self.pose(&mirror, slot, &mut plan)));
        for &slot in &edits.meshes {
            if let Some((resident, mesh)) = Arc::make_mut(&mut mirror.memory)
                .meshes
                .get_mut(slot as usize)
                .and_then(Option::as_mut)
                .zip(contents.mesh_in(slot))
            {
                resident.pose = mesh.pose();
            }
        }
        for (change, slot) in changes.iter().zip(slots) {
            let resident = mirror.memory.mesh(slot).ok_or(Error::NoMesh)?;
            let (Change::Refit(_, vertices) | Change::Build(_, vertices, _)) = change;
            let job = job_for(resident, vertices, bytes_of(&vertices.buffer))?;
            let Change::Build(_, _, indices) = change else {
                contents
                    .mesh_in(slot)
                    .and_then(|mesh| mesh.view())
                    .map_or(Ok(()), |view| view.check_refit())?;
                refits.push((job, resident.levels, Some(&vertices.buffer)));
                continue;
            };
            let schedule = resident.schedule.ok_or(Error::NotReserved)?;
            indices.check(job.triangle_count, bytes_of(&indices.buffer))?;
            let index_offset = (indices.offset / indices.format as u64) as u32;
            let job = Job { index_offset, index_bits: 8 * indices.format as u32, ..job };
            plan_build(&mut plan, tables, job, schedule, [&vertices.buffer, &indices.buffer]);
        }
        refits.chunks(MAX_GROUPS as usize).for_each(|batch| plan_refits(&mut plan, tables, batch));
        self.plan_top_level(&mut plan, &mirror)?;
        check_size(plan.bytes.len() as u64, mirror.limits.binding_bytes.min(u32::MAX.into()))?;

        self.seen = contents.version();
        self.mirror = mirror;
        Ok(plan)
    }

    /// If the mesh in `slot` has been refitted on the CPU, adds its vertices to the plan's bytes, and
    /// returns the refit that reads them there.
    fn pose<'a, B: Clone>(
        &self,
        mirror: &Mirror,
        slot: u32,
        plan: &mut Plan<B>,
    ) -> Option<Refit<'a, B>> {
        let mesh = self.contents.mesh_in(slot)?;
        let resident = mirror.memory.mesh(slot).filter(|resident| resident.pose != mesh.pose())?;
        let vertex_offset = 4 * plan.input(cast_slice::<_, u32>(mesh.view()?.positions()));
        // Stored vertices have had the pivot subtracted already.
        Some((
            Job { vertex_offset, vertex_stride: 3, pivot: [0.0; 3], ..resident.job },
            resident.levels,
            None,
        ))
    }

    /// Builds the TLAS over every slot for a placement.
    fn plan_top_level<B: Clone>(&self, plan: &mut Plan<B>, mirror: &Mirror) -> Result<(), Error> {
        let count = self.contents.placement_slots();
        let schedule = BuildSchedule::new(count, self.contents.max_depth(), "objects")?;
        let top = &mirror.memory.top;
        let job =
            Job { root: top.nodes.start as u32, levels: top.tables.start as u32, ..Job::default() };
        let step = Step {
            job: plan.input(&[job]),
            leaf_count: schedule.leaf_count,
            count,
            ..mirror.capacity.step()
        };
        plan.for_each(Pass::BoundObjects, step, schedule.leaf_count);
        plan.build(step, schedule);
        Ok(())
    }

    /// An asset's mesh, as of the last plan.
    pub(super) fn resident(&self, id: MeshId) -> Result<&Resident, Error> {
        let slot = self.contents.slot_of(id)?;
        let identity = self.contents.mesh_in(slot).map(|mesh| mesh.identity());
        self.mirror
            .memory
            .mesh(slot)
            .filter(|own| Some(own.identity) == identity)
            .ok_or(Error::NotUpdated)
    }
}

/// A mesh's job, set to read these vertices.
pub(super) fn job_for<B>(
    mesh: &Resident,
    vertices: &Vertices<B>,
    buffer_size: u64,
) -> Result<Job, Error> {
    vertices.check(mesh.job.vertex_count, buffer_size)?;
    Ok(Job {
        vertex_offset: (vertices.offset / 4) as u32,
        vertex_stride: vertices.stride / 4,
        ..mesh.job
    })
}

/// What must be bound anew to get from one mirror to the next, if anything.
fn rebinding(old: &Mirror, new: &Mirror) -> Option<Rebinding> {
    let uniform = new.uniform();
    if (old.capacity, old.shape, bytes_of(&old.uniform()))
        == (new.capacity, new.shape, bytes_of(&uniform))
    {
        return None;
    }
    let sizes = new.capacity.sizes();
    let nodes = Move { buffer: 0, from: 0, to: 0, size: old.capacity.sizes()[0] };
    let regions = old.capacity.regions().into_iter().zip(new.capacity.regions());
    let data = regions.map(|(from, to)| {
        let [from, to, size] =
            [from.start, to.start, from.end - from.start].map(|vec4s| vec4s * VEC4_BYTES);
        Move { buffer: 1, from, to, size }
    });
    let is_needed =
        |each: &Move| each.size > 0 && sizes[each.buffer] != old.capacity.sizes()[each.buffer];
    let moves = [nodes].into_iter().chain(data).filter(is_needed).collect();
    Some(Rebinding { shape: new.shape, uniform: bytes_of(&uniform).to_vec(), sizes, moves })
}

/// Builds a reserved mesh from the caller's vertices and indices.
fn plan_build<B: Clone>(
    plan: &mut Plan<B>,
    tables: Step,
    job: Job,
    schedule: BuildSchedule,
    [vertices, indices]: [&B; 2],
) {
    if job.triangle_count == 0 {
        return;
    }
    let step = Step { job: plan.input(&[job]), leaf_count: schedule.leaf_count, ..tables };
    plan.for_each(Pass::PairTriangles, step, job.triangle_count.div_ceil(4)).indices =
        Some(indices.clone());
    plan.strided(Pass::RefitPairs, step, schedule.leaf_count, 1).vertices = Some(vertices.clone());
    plan.for_each(Pass::BoundPairs, step, schedule.leaf_count);
    plan.build(step, schedule);
}

/// Refits several meshes in shared dispatches.
fn plan_refits<B: Clone + PartialEq>(plan: &mut Plan<B>, tables: Step, batch: &[Refit<'_, B>]) {
    let jobs: Vec<_> = batch.iter().map(|refit| refit.0).collect();
    let largest =
        |batch: &[Refit<'_, B>]| batch.iter().map(|refit| refit.0.entry_count).max().unwrap_or(0);
    let all = Step { job: plan.input(&jobs), ..tables };
    let mut step = all;
    for run in batch.chunk_by(|a, b| a.2 == b.2) {
        plan.strided(Pass::RefitPairs, step, largest(run), run.len() as u32).vertices =
            run[0].2.cloned();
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
