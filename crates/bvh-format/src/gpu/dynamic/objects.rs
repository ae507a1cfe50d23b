//! The objects of a dynamic scene.

use super::{Error, MeshId};
use crate::Transform;
use crate::records::{InstanceRecord, PlacementRecord};
use alloc::collections::BTreeMap;
use alloc::vec::Vec;

/// A scene's objects, by the instance numbers that hits name. Changes show after the next update.
///
/// A mesh that merges several objects moves as one, under the number of the first. The others
/// keep their distance from that number.
#[derive(Clone, Debug)]
pub struct Objects {
    placed: BTreeMap<u32, PlacementRecord>,
    room: u32,
    /// For each mesh, its first part, and each part's `instance`.
    parts: Vec<(u32, Vec<u32>)>,
}

impl Objects {
    pub(super) fn new(
        first: Vec<(u32, PlacementRecord)>,
        parts: Vec<(u32, Vec<u32>)>,
        spare: u32,
    ) -> Result<Self, Error> {
        let mut objects = Self { placed: BTreeMap::new(), room: 0, parts };
        for (number, record) in first {
            if objects.placed.insert(number, record).is_some() {
                return Err(Error::RepeatedInstance(number));
            }
        }
        let count = objects
            .placed
            .values()
            .map(|record| objects.parts[record.mesh as usize].1.len() as u32);
        objects.room = count.fold(spare, u32::saturating_add);
        Ok(objects)
    }

    /// Adds an object that all rays see, in place of any that has its number.
    pub fn place(
        &mut self,
        instance: u32,
        mesh: MeshId,
        transform: impl Into<Transform>,
    ) -> Result<(), Error> {
        let (_, parts) = self.parts.get(mesh.0 as usize).ok_or(Error::NoMesh)?;
        if instance == u32::MAX {
            return Err(Error::InstanceOverflow(instance));
        }
        if self.placed.len() >= self.room as usize && !self.placed.contains_key(&instance) {
            return Err(Error::Full(self.room));
        }
        let base = instance.wrapping_sub(parts.first().copied().unwrap_or(0));
        self.placed.insert(instance, PlacementRecord::new(mesh.0, base, transform.into()));
        Ok(())
    }

    /// Takes an object away. The others keep their numbers.
    pub fn remove(&mut self, instance: u32) -> Result<(), Error> {
        self.placed.remove(&instance).map(drop).ok_or_else(|| self.absent(instance))
    }

    /// Moves an object. With a singular transform it is never hit.
    pub fn set_transform(
        &mut self,
        instance: u32,
        transform: impl Into<Transform>,
    ) -> Result<(), Error> {
        self.change(instance, |record| record.set_transform(transform.into()))
    }

    /// Shows an object only to rays whose mask shares a bit with `mask`.
    pub fn set_mask(&mut self, instance: u32, mask: u32) -> Result<(), Error> {
        self.change(instance, |record| record.mask = mask)
    }

    /// Says whether hits on an object skip the filter.
    pub fn set_opaque(&mut self, instance: u32, opaque: bool) -> Result<(), Error> {
        self.change(instance, |record| {
            record.flags = if opaque { PlacementRecord::OPAQUE } else { 0 }
        })
    }

    /// The mesh of an object, if there is one of that number.
    pub fn mesh(&self, instance: u32) -> Option<MeshId> {
        self.placed.get(&instance).map(|record| MeshId(record.mesh))
    }

    fn change(
        &mut self,
        instance: u32,
        to: impl FnOnce(&mut PlacementRecord),
    ) -> Result<(), Error> {
        self.placed.get_mut(&instance).map(to).ok_or_else(|| self.absent(instance))
    }

    /// Why no object is kept under this number.
    fn absent(&self, instance: u32) -> Error {
        let holds = |record: &PlacementRecord| {
            self.parts[record.mesh as usize].1.contains(&instance.wrapping_sub(record.instance))
        };
        let owner = self.placed.iter().find(|(_, record)| holds(record));
        owner.map_or(crate::Error::NoInstance(instance).into(), |(&first, _)| Error::Merged {
            instance,
            first,
        })
    }

    pub(super) fn room(&self) -> u32 {
        self.room
    }

    /// The placements, and a whole table of instances.
    pub(super) fn tables(&self) -> Result<(Vec<PlacementRecord>, Vec<InstanceRecord>), Error> {
        let mut instances = Vec::with_capacity(self.room as usize + 3);
        let mut placements = Vec::with_capacity(self.placed.len());
        for (placement, record) in (0..).zip(self.placed.values()) {
            let is_singular = record.to_mesh[0] == [0.0; 4];
            placements.push(PlacementRecord {
                mask: if is_singular { 0 } else { record.mask },
                ..*record
            });
            let (first, offsets) = &self.parts[record.mesh as usize];
            instances.extend((*first..).zip(offsets).map(|(part, offset)| InstanceRecord {
                number: record.instance.wrapping_add(*offset),
                placement,
                part,
            }));
        }
        if instances.len() > self.room as usize {
            return Err(Error::Full(self.room));
        }
        instances.sort_by_key(|instance| instance.number);
        if let Some(last) = instances.last().filter(|last| last.number == u32::MAX) {
            return Err(Error::InstanceOverflow(placements[last.placement as usize].instance));
        }
        if let Some(pair) = instances.windows(2).find(|pair| pair[0].number == pair[1].number) {
            return Err(Error::RepeatedInstance(pair[0].number));
        }
        // The spare records sort last, and four records make whole quads.
        let spare = InstanceRecord { number: u32::MAX, placement: 0, part: 0 };
        instances.resize(self.room.max(1).next_multiple_of(4) as usize, spare);
        Ok((placements, instances))
    }
}
