//! What a tracer reads to follow a [`Contents`]. You need none of it to use one.
//!
//! Meshes and placements sit in numbered slots. A tracer keeps its own arrays beside those, and the
//! [`Version`] that it last saw, and asks which slots have changed since.

use super::{Contents, Mesh, unique_stamp};
use crate::Affine;
use crate::records::{InstanceRecord, PlacementRecord};
use alloc::collections::VecDeque;
use alloc::vec::Vec;

/// One mesh of an object, placed in the scene: a leaf of the TLAS.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Placement {
    /// As a blob would store it. Its `mesh` is a slot of [`Contents::mesh_in`].
    pub record: PlacementRecord,
    /// The record's `to_world`, before it was rounded.
    pub to_world: Affine,
    /// As in [`Sections::twins`](crate::records::Sections::twins).
    pub twin: u32,
    /// The number of its object.
    pub(super) object: u32,
}

impl Placement {
    pub(super) fn set_transform(&mut self, to_world: Affine) {
        self.to_world = to_world;
        self.record.set_transform(to_world.rounded());
    }
}

/// A moment in the life of one [`Contents`]. The default is before that of any.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Version {
    journal: u64,
    edits: u64,
    numbering: u64,
    mesh_slots: u32,
    placement_slots: u32,
}

/// What may differ between two versions. Each list is in rising order.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Changes {
    /// The slots of meshes that were added, removed or refitted.
    pub meshes: Vec<u32>,
    /// The slots of placements that were added, removed or changed.
    pub placements: Vec<u32>,
    /// Whether [`Contents::instances`] has changed.
    pub is_renumbered: bool,
}

#[derive(Clone, Copy)]
enum Edit {
    Mesh(u32),
    Placement(u32),
}

/// The latest edits. It forgets old ones once looking at every slot would be as quick.
pub(super) struct Journal {
    identity: u64,
    latest: VecDeque<Edit>,
    edits: u64,
    numbering: u64,
}

impl Default for Journal {
    fn default() -> Self {
        Self { identity: unique_stamp(), latest: VecDeque::new(), edits: 0, numbering: 0 }
    }
}

/// A clone's edits go their own way, so it starts a journal of its own.
impl Clone for Journal {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Contents {
    /// The present moment.
    pub fn version(&self) -> Version {
        let Journal { identity: journal, edits, numbering, .. } = self.journal;
        let mesh_slots = self.meshes.slot_count();
        Version {
            journal,
            edits,
            numbering,
            mesh_slots,
            placement_slots: self.placements.slot_count(),
        }
    }

    /// What has changed since `seen`. If that is a version of another scene, every slot of both has.
    pub fn changes_since(&self, seen: Version) -> Changes {
        let now = self.version();
        let latest = &self.journal.latest;
        let missed = now.edits.checked_sub(seen.edits).filter(|_| seen.journal == now.journal);
        let Some(first) = missed.and_then(|missed| (latest.len() as u64).checked_sub(missed))
        else {
            return Changes {
                meshes: (0..now.mesh_slots.max(seen.mesh_slots)).collect(),
                placements: (0..now.placement_slots.max(seen.placement_slots)).collect(),
                is_renumbered: true,
            };
        };
        let mut changes =
            Changes { is_renumbered: seen.numbering != now.numbering, ..Changes::default() };
        for edit in latest.range(first as usize..) {
            match *edit {
                Edit::Mesh(slot) => changes.meshes.push(slot),
                Edit::Placement(slot) => changes.placements.push(slot),
            }
        }
        for slots in [&mut changes.meshes, &mut changes.placements] {
            slots.sort_unstable();
            slots.dedup();
        }
        changes
    }

    /// The mesh in a slot, unless that is free.
    #[inline]
    pub fn mesh_in(&self, slot: u32) -> Option<&Mesh> {
        self.meshes.get(slot)
    }

    /// The placement in a slot, unless that is free.
    #[inline]
    pub fn placement_in(&self, slot: u32) -> Option<&Placement> {
        self.placements.get(slot)
    }

    /// The number of slots for meshes, free ones too.
    pub fn mesh_slots(&self) -> u32 {
        self.meshes.slot_count()
    }

    /// The number of slots for placements, free ones too.
    pub fn placement_slots(&self) -> u32 {
        self.placements.slot_count()
    }

    /// Every number that a hit can name, in rising order. `part` counts from its own mesh's first.
    pub fn instances(&self) -> impl ExactSizeIterator<Item = InstanceRecord> {
        self.numbers.iter().map(|(&number, &(placement, part))| InstanceRecord {
            number,
            placement,
            part,
        })
    }

    /// The one of [`Self::instances`] that has this number.
    pub fn instance(&self, number: u32) -> Option<InstanceRecord> {
        self.numbers.get(&number).map(|&(placement, part)| InstanceRecord {
            number,
            placement,
            part,
        })
    }

    pub(super) fn note_mesh(&mut self, slot: u32) {
        self.note(Edit::Mesh(slot));
    }

    pub(super) fn note_placement(&mut self, slot: u32) {
        self.note(Edit::Placement(slot));
    }

    pub(super) fn note_numbering(&mut self) {
        self.journal.numbering += 1;
    }

    fn note(&mut self, edit: Edit) {
        let slots = self.meshes.slot_count() as usize + self.placements.slot_count() as usize;
        if self.journal.latest.len() > 2 * slots {
            self.journal.latest.pop_front();
        }
        self.journal.latest.push_back(edit);
        self.journal.edits += 1;
    }
}
