//! Where each mesh of a dynamic scene is in the two buffers, as meshes come and go.
//!
//! The first buffer holds wide nodes. The second holds, in turn: the *tables*, which are each mesh's
//! records, levels, corners and items; the leaf entries; their pairs; the placements; and the
//! instances. A mesh's indices count from the start of each of those, so growing moves no index.

use super::super::Limits;
use super::super::contract::dynamic::{Job, Step};
use super::super::contract::wide::{TrianglePair, WideNode};
use super::super::contract::{Vec4, vec4s_of};
use super::Error;
use super::heap::Heap;
use super::schedule::BuildSchedule;
use super::template::MeshTemplate;
use crate::dynamic::Mesh;
use crate::records::{InstanceRecord, MeshRecord, PlacementRecord, Span};
use alloc::vec;
use alloc::vec::Vec;
use bytemuck::{Pod, cast_vec};
use core::ops::Range;

/// Each mesh has room for this many levels, so that one dispatch can serve meshes of any depth.
const MAX_LEVELS: u64 = 72;
/// The vec4s of a mesh record or a part record. Tables start at multiples of this, so that a record's
/// address gives its index.
pub(super) const RECORD: u64 = vec4s_of::<MeshRecord>() as u64;
/// The vec4s of tables that any mesh takes: its record, its levels, and what rounding adds.
pub(super) const MESH_TABLES: u64 = 2 * RECORD + MAX_LEVELS + 1;
const NODE: u64 = vec4s_of::<WideNode>() as u64;
const PAIR: u64 = vec4s_of::<TrianglePair>() as u64;
const PLACEMENT: u64 = vec4s_of::<PlacementRecord>() as u64;
pub(super) const VEC4_BYTES: u64 = size_of::<Vec4>() as u64;

/// How much the buffers can hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Capacity {
    pub(super) nodes: u64,
    /// In vec4s.
    pub(super) tables: u64,
    pub(super) entries: u64,
    /// Of placements, and of instances.
    pub(super) objects: u64,
}

impl Capacity {
    pub(super) fn combine(self, other: Self, each: impl Fn(u64, u64) -> u64) -> Self {
        Self {
            nodes: each(self.nodes, other.nodes),
            tables: each(self.tables, other.tables).next_multiple_of(RECORD),
            entries: each(self.entries, other.entries),
            objects: each(self.objects, other.objects),
        }
    }

    /// The address and the vec4s of the tables, the entries, the pairs, the placements and the instances.
    pub(super) fn regions(self) -> [Range<u64>; 5] {
        let instances = self.objects.div_ceil(4) * u64::from(vec4s_of::<[InstanceRecord; 4]>());
        let mut end = 0;
        [self.tables, self.entries, PAIR * self.entries, PLACEMENT * self.objects, instances].map(
            |size| {
                end += size;
                end - size..end
            },
        )
    }

    /// The addresses that every pass starts from.
    pub(super) fn step(self) -> Step {
        let [meshes, entries, pairs, placements, _] =
            self.regions().map(|region| region.start as u32);
        Step { meshes, entries, pairs, placements, ..Step::default() }
    }

    /// The bytes of the two buffers.
    pub(super) fn sizes(self) -> [u64; 2] {
        [NODE * self.nodes, self.regions()[4].end].map(|vec4s| vec4s * VEC4_BYTES)
    }

    pub(super) fn check(self, limits: Limits) -> Result<(), Error> {
        let [nodes, data] = self.sizes();
        check_size(
            nodes,
            limits.binding_bytes.min(WideNode::MAX_COUNT as u64 * NODE * VEC4_BYTES),
        )?;
        // A link to a leaf has 30 bits for an item, and there are two items to 16 bytes.
        check_size(data, limits.binding_bytes.min(1 << 33))
    }
}

pub(super) fn check_size(needed: u64, limit: u64) -> Result<(), Error> {
    if needed <= limit { Ok(()) } else { Err(crate::Error::TooLarge { needed, limit }.into()) }
}

/// Vec4s to write to the scene's buffers.
pub(super) struct Upload {
    pub(super) is_nodes: bool,
    pub(super) address: u64,
    pub(super) content: Content,
}

pub(super) enum Content {
    Words(Vec<u32>),
    /// This many vec4s of zeros.
    Zeros(u64),
}

impl Upload {
    pub(super) fn data(address: u64, items: Vec<impl Pod>) -> Self {
        Self { is_nodes: false, address, content: Content::Words(cast_vec(items)) }
    }

    pub(super) fn nodes(first: u64, nodes: Vec<WideNode>) -> Self {
        Self { is_nodes: true, ..Self::data(NODE * first, nodes) }
    }

    fn zeros(address: u64, vec4s: u64) -> Self {
        Self { is_nodes: false, address, content: Content::Zeros(vec4s) }
    }
}

/// The room that one tree has taken.
#[derive(Clone, Debug, Default)]
pub(super) struct Blocks {
    pub(super) nodes: Range<u64>,
    pub(super) tables: Range<u64>,
    entries: Range<u64>,
}

/// A mesh that is in the buffers.
#[derive(Clone, Debug)]
pub(super) struct Resident {
    /// The [`Mesh::identity`] and [`Mesh::pose`] that were uploaded.
    pub(super) identity: u64,
    pub(super) pose: u64,
    blocks: Blocks,
    pub(super) job: Job,
    pub(super) levels: u32,
    pub(super) is_custom: bool,
    /// For a reserved mesh, how it is built.
    pub(super) schedule: Option<BuildSchedule>,
}

impl Resident {
    /// The index of its mesh record.
    pub(super) fn record(&self) -> u32 {
        (self.blocks.tables.start / RECORD) as u32
    }

    /// What to write to its blocks, given the template that it was allocated for.
    pub(super) fn uploads(
        &self,
        mesh: &Mesh,
        mut template: MeshTemplate,
        capacity: Capacity,
    ) -> Vec<Upload> {
        let Job { root, first_entry, entry_count, part, levels, corners, items, .. } = self.job;
        let first_baked_part = mesh.view().map_or(0, |view| view.record().parts.first);
        template.relocate(root, first_entry, part.wrapping_sub(first_baked_part));
        template.levels.resize(MAX_LEVELS as usize, [0; 4]);

        let mut record = MeshRecord::default();
        record.tree.nodes.first = root;
        record.triangles.first = 4 * items;
        record.parts = Span { first: part, count: mesh.parts().len() as u32 };
        record.flags = if self.is_custom { MeshRecord::CUSTOM } else { 0 };
        let [_, entries, pairs, ..] = capacity.regions().map(|region| region.start);
        let entries = entries + u64::from(first_entry);
        let mut uploads = vec![
            Upload::data(self.blocks.tables.start, vec![record]),
            Upload::data(RECORD * u64::from(part), mesh.parts().to_vec()),
            Upload::data(levels.into(), template.levels),
        ];
        match self.schedule {
            // The room may have been another mesh's, and must read as empty until it is built.
            Some(_) => uploads.extend([
                Upload::nodes(root.into(), vec![WideNode::EMPTY]),
                Upload::zeros(entries, entry_count.into()),
                Upload::zeros(corners.into(), entry_count.into()),
            ]),
            None => uploads.extend([
                Upload::nodes(root.into(), template.nodes),
                Upload::data(entries, template.entries),
                Upload::data(pairs + PAIR * u64::from(first_entry), template.pairs),
                Upload::data(corners.into(), template.corners),
                Upload::data(items.into(), template.items),
            ]),
        }
        uploads
    }
}

/// What is where in the buffers.
#[derive(Clone, Debug, Default)]
pub(super) struct Memory {
    nodes: Heap,
    tables: Heap,
    entries: Heap,
    /// Beside the slots of the scene's meshes.
    pub(super) meshes: Vec<Option<Resident>>,
    /// The room of the TLAS.
    pub(super) top: Blocks,
}

impl Memory {
    /// The least capacity that holds every tree, and no object.
    pub(super) fn used(&self) -> Capacity {
        Capacity {
            nodes: self.nodes.end(),
            tables: self.tables.end(),
            entries: self.entries.end(),
            objects: 0,
        }
    }

    pub(super) fn mesh(&self, slot: u32) -> Option<&Resident> {
        self.meshes.get(slot as usize)?.as_ref()
    }

    /// Makes room for a TLAS of this size, in place of the last.
    pub(super) fn replace_top(&mut self, schedule: BuildSchedule) {
        self.free(self.top.clone());
        self.top = self.allocate(schedule.max_nodes(), MAX_LEVELS, 0);
    }

    pub(super) fn remove(&mut self, slot: u32) {
        if let Some(resident) = self.meshes.get_mut(slot as usize).and_then(Option::take) {
            self.free(resident.blocks);
        }
    }

    /// Makes room for a mesh. A reserved one has an empty template.
    pub(super) fn add(
        &mut self,
        slot: u32,
        mesh: &Mesh,
        template: &MeshTemplate,
    ) -> Result<(), Error> {
        let view = mesh.view();
        let schedule = mesh.reservation().map(BuildSchedule::of_reserved).transpose()?;
        let (vertex_count, triangle_count) = match mesh.reservation() {
            Some(reserved) => (reserved.vertex_count, reserved.triangle_count),
            None => view.map_or((0, 0), |view| {
                (view.positions().len() as u32, view.triangles().len() as u32)
            }),
        };
        let [nodes, entries, corners] = match schedule {
            Some(own) => [own.max_nodes(), own.leaf_count.into(), own.leaf_count.into()],
            None => [template.nodes.len(), template.entries.len(), template.corners.len()]
                .map(|count| count as u64),
        };
        let levels_at = RECORD * (1 + mesh.parts().len() as u64);
        let items_at = levels_at + MAX_LEVELS + corners;
        let blocks =
            self.allocate(nodes, items_at + u64::from(triangle_count.div_ceil(4)), entries);
        let address = |offset: u64| (blocks.tables.start + offset) as u32;
        let job = Job {
            root: blocks.nodes.start as u32,
            levels: address(levels_at),
            first_entry: blocks.entries.start as u32,
            entry_count: entries as u32,
            corners: address(levels_at + MAX_LEVELS),
            items: address(items_at),
            part: address(RECORD) / RECORD as u32,
            triangle_count,
            vertex_count,
            pivot: view.map_or([0.0; 3], |view| view.pivot()),
            ..Job::default()
        };
        self.meshes.resize(self.meshes.len().max(slot as usize + 1), None);
        self.meshes[slot as usize] = Some(Resident {
            identity: mesh.identity(),
            pose: mesh.pose(),
            blocks,
            job,
            levels: schedule.map_or(template.levels.len() as u32, |own| own.levels),
            is_custom: view.is_some_and(|view| view.is_custom()),
            schedule,
        });
        Ok(())
    }

    fn allocate(&mut self, nodes: u64, table_vec4s: u64, entries: u64) -> Blocks {
        Blocks {
            nodes: self.nodes.allocate(nodes),
            tables: self.tables.allocate(table_vec4s.next_multiple_of(RECORD)),
            entries: self.entries.allocate(entries),
        }
    }

    fn free(&mut self, blocks: Blocks) {
        self.nodes.free(blocks.nodes);
        self.tables.free(blocks.tables);
        self.entries.free(blocks.entries);
    }
}
