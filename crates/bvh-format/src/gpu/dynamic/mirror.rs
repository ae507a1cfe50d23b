//! The CPU's record of what a dynamic scene's buffers hold, and the uploads that bring them up to date.

use super::super::contract::wide::WideNode;
use super::super::contract::{SceneUniform, vec4s_of};
use super::super::{Layout, Limits, Shape, Storage};
use super::memory::{Capacity, MESH_TABLES, Memory, RECORD, Upload, check_size};
use super::schedule::BuildSchedule;
use super::template::MeshTemplate;
use super::{Contents, Error, Room};
use crate::dynamic::Mesh;
use crate::parallel;
use crate::records::{InstanceRecord, PlacementRecord};
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use bytemuck::Zeroable;

/// The most wide levels that a tree has beyond its binary depth: its root, and a leaf's pieces.
const LEVELS_PAST_DEPTH: u32 = 2;
/// A spare instance record, which sorts last.
const NO_INSTANCE: InstanceRecord = InstanceRecord { number: u32::MAX, placement: 0, part: 0 };

/// It is cheap to clone, so an update works on a clone, and a failed one changes nothing.
#[derive(Clone, Debug)]
pub(super) struct Mirror {
    pub(super) memory: Arc<Memory>,
    pub(super) capacity: Capacity,
    pub(super) shape: Shape,
    pub(super) scratch: [u64; 2],
    /// What [`Contents::size`] was.
    pub(super) size: f32,
    /// The largest `vertex_rounding` of any mesh so far.
    vertex_rounding: f32,
    /// The instance records as they were uploaded.
    instances: Arc<Vec<InstanceRecord>>,
    has_fixed_shader: bool,
    pub(super) limits: Limits,
}

impl Mirror {
    /// Lays out the meshes of `contents` with room to spare, and returns their uploads too.
    pub(super) fn new(
        contents: &Contents,
        room: Room,
        limits: Limits,
    ) -> Result<(Self, Vec<Upload>), Error> {
        let depth = contents.max_depth().min(crate::Tree::MAX_DEPTH);
        let any_scene = BuildSchedule::most_levels(depth) + depth + LEVELS_PAST_DEPTH;
        let shape = Shape {
            layout: Layout::Wide,
            storage: Storage::TwoBuffers,
            stack_size: if room.fixed_shader { any_scene.next_multiple_of(4) } else { 0 },
            is_instanced: true,
            is_indexed: false,
            has_custom: room.custom_primitives,
            has_unhittable: false,
            has_solids: false,
        };
        let (memory, capacity, scratch, size, vertex_rounding, instances) = Default::default();
        let mut mirror = Self {
            memory,
            capacity,
            shape,
            scratch,
            size,
            vertex_rounding,
            instances,
            has_fixed_shader: false,
            limits,
        };
        let triangles = u64::from(room.triangles);
        // Enough for a mesh in which no triangle has a partner, and that can be refitted.
        let spare = Capacity {
            nodes: triangles / 2 + u64::from(room.meshes),
            tables: triangles * 3 / 2
                + MESH_TABLES * u64::from(room.meshes)
                + RECORD * u64::from(room.objects.min(room.triangles)),
            entries: triangles,
            objects: room.objects.into(),
        };
        let mut uploads =
            mirror.follow_meshes(contents, &Vec::from_iter(0..contents.mesh_slots()), spare)?;
        uploads.push(Upload::nodes(mirror.memory.top.nodes.start, vec![WideNode::EMPTY]));
        mirror.has_fixed_shader = room.fixed_shader;
        Ok((mirror, uploads))
    }

    /// Frees and allocates the meshes in `slots`, and grows the buffers until they hold those, every
    /// object, and `spare` more. Returns the new meshes' uploads.
    pub(super) fn follow_meshes(
        &mut self,
        contents: &Contents,
        slots: &[u32],
        spare: Capacity,
    ) -> Result<Vec<Upload>, Error> {
        let is_replaced = |&slot: &u32| {
            self.memory.mesh(slot).map(|resident| resident.identity)
                != contents.mesh_in(slot).map(Mesh::identity)
        };
        let replaced = Vec::from_iter(slots.iter().copied().filter(is_replaced));
        let added = replaced.iter().filter_map(|&slot| Some((slot, contents.mesh_in(slot)?)));
        // A scene that is sure to be too large is refused before any mesh is converted.
        let slots = added
            .clone()
            .filter_map(|(_, mesh)| mesh.view())
            .map(|view| view.tree().order().len() as u64);
        Capacity { entries: slots.sum::<u64>() / 2, ..Capacity::default() }.check(self.limits)?;
        let added = parallel::map(added, |(slot, mesh)| {
            (slot, mesh, mesh.view().map(MeshTemplate::new).unwrap_or_default())
        });

        replaced.iter().for_each(|&slot| Arc::make_mut(&mut self.memory).remove(slot));
        for (slot, mesh, template) in &added {
            Arc::make_mut(&mut self.memory).add(*slot, mesh, template)?;
            self.vertex_rounding =
                self.vertex_rounding.max(SceneUniform::vertex_rounding_of(mesh.parts()));
        }
        self.size = contents.size();
        self.grow(contents, spare)?;
        self.fit_shader_and_scratch(contents)?;
        let uploads = parallel::map(added, |(slot, mesh, template)| {
            self.memory.mesh(slot).map(|resident| resident.uploads(mesh, template, self.capacity))
        });
        Ok(uploads.into_iter().flatten().flatten().collect())
    }

    /// Whatever is too small grows by half, so that growing stays rare, or else by as little as will do.
    fn grow(&mut self, contents: &Contents, spare: Capacity) -> Result<(), Error> {
        let objects = u64::from(contents.placement_slots()).max(contents.instances().len() as u64);
        let mut attempt = |enlarge: fn(u64) -> u64| {
            let grown =
                |has: u64, needs: u64| if needs > has { needs.max(enlarge(has)) } else { has };
            let objects = grown(self.capacity.objects, (objects + spare.objects).max(1));
            let mut memory = self.memory.clone();
            let top = BuildSchedule::new(
                objects.try_into().unwrap_or(u32::MAX),
                contents.max_depth(),
                "objects",
            )?;
            if objects != self.capacity.objects {
                Arc::make_mut(&mut memory).replace_top(top);
            }
            let needed = memory.used().combine(spare, u64::saturating_add);
            let capacity = Capacity { objects, ..self.capacity.combine(needed, grown) };
            capacity.check(self.limits)?;
            self.memory = memory;
            self.capacity = capacity;
            Ok(())
        };
        attempt(|has| has + has / 2).or_else(|_: Error| attempt(|has| has))
    }

    /// Neither ever shrinks.
    fn fit_shader_and_scratch(&mut self, contents: &Contents) -> Result<(), Error> {
        let top =
            BuildSchedule::new(self.capacity.objects as u32, contents.max_depth(), "objects")?;
        let meshes = self.memory.meshes.iter().flatten();
        for needed in
            meshes.clone().filter_map(|mesh| mesh.schedule).chain([top]).map(|each| each.scratch())
        {
            self.scratch = [self.scratch[0].max(needed[0]), self.scratch[1].max(needed[1])];
        }
        check_size(self.scratch[0], self.limits.binding_bytes)?;

        let levels = top.levels + meshes.clone().map(|mesh| mesh.levels).max().unwrap_or(0);
        let shape = Shape {
            stack_size: self.shape.stack_size.max(levels.next_multiple_of(4)),
            has_custom: meshes.fold(self.shape.has_custom, |any, mesh| any | mesh.is_custom),
            ..self.shape
        };
        if self.has_fixed_shader && shape != self.shape {
            return Err(Error::FixedShader(match shape.has_custom == self.shape.has_custom {
                true => "a tree is deeper than `Contents::max_depth` was",
                false => "a mesh has custom primitives",
            }));
        }
        self.shape = shape;
        Ok(())
    }

    /// The uploads of the placements in `slots`, which rise. Neighbours go together.
    pub(super) fn placement_uploads(&self, contents: &Contents, slots: &[u32]) -> Vec<Upload> {
        let record = |&slot: &u32| {
            let record = contents.placement_in(slot).map(|placement| placement.record);
            // Nothing is seen of a free slot, or through a transform that has no inverse.
            let record = record.filter(|record| record.to_mesh[0] != [0.0; 4]);
            let placed = |record: PlacementRecord| {
                Some(PlacementRecord { mesh: self.memory.mesh(record.mesh)?.record(), ..record })
            };
            record.and_then(placed).unwrap_or(PlacementRecord::zeroed())
        };
        let table = self.capacity.regions()[3].start;
        let address =
            |slot: u32| table + u64::from(slot) * u64::from(vec4s_of::<PlacementRecord>());
        let slots = &slots[..slots.partition_point(|&slot| slot < contents.placement_slots())];
        let runs = slots.chunk_by(|a, b| a + 1 == *b);
        runs.map(|run| Upload::data(address(run[0]), Vec::from_iter(run.iter().map(record))))
            .collect()
    }

    /// The uploads of the instance records that differ from those in the buffer. They are sorted
    /// by number, so those after a new one move.
    pub(super) fn instance_uploads(&mut self, contents: &Contents) -> Vec<Upload> {
        let mut records = Vec::from_iter(contents.instances().map(|instance| {
            let mesh = contents
                .placement_in(instance.placement)
                .and_then(|placement| self.memory.mesh(placement.record.mesh));
            InstanceRecord {
                part: mesh.map_or(0, |mesh| mesh.job.part) + instance.part,
                ..instance
            }
        }));
        records.resize(self.capacity.objects.next_multiple_of(4) as usize, NO_INSTANCE);
        // Four records make whole vec4s.
        let new = records.as_chunks::<4>().0;
        let old = self.instances.as_chunks::<4>().0;
        let changed = Vec::from_iter((0..new.len()).filter(|&at| old.get(at) != Some(&new[at])));
        let table = self.capacity.regions()[4].start;
        let address = |at: usize| table + at as u64 * u64::from(vec4s_of::<[InstanceRecord; 4]>());
        let runs = changed.chunk_by(|a, b| a + 1 == *b);
        let uploads = runs
            .map(|run| Upload::data(address(run[0]), new[run[0]..][..run.len()].to_vec()))
            .collect();
        self.instances = Arc::new(records);
        uploads
    }

    pub(super) fn uniform(&self) -> SceneUniform {
        let [tables, entries, pairs, placements, instances] =
            self.capacity.regions().map(|region| region.start as u32);
        let objects = self.capacity.objects as u32;
        SceneUniform {
            top_nodes: self.memory.top.nodes.start as u32,
            top_node_count: 2 * objects - 1,
            meshes: tables,
            parts: tables,
            order: tables,
            entries,
            pairs,
            placements,
            instances,
            instance_count: objects,
            spawn_scale: self.size,
            vertex_rounding: self.vertex_rounding,
            ..SceneUniform::zeroed()
        }
    }
}
