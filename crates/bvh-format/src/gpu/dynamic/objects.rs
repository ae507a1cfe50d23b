//! The objects of a dynamic scene.

use super::contents::MeshTemplate;
use super::{Error, MeshId};
use crate::Transform;
use crate::records::{InstanceRecord, PartRecord, PlacementRecord};
use alloc::collections::BTreeMap;
use alloc::sync::Arc;
use alloc::vec::Vec;

/// A scene's objects, by the instance numbers that hits name. Changes show after the next update.
/// One that the update could not make is refused at once, and changes nothing.
///
/// A mesh that merges several objects moves as one, under the number of the first. The others
/// keep their distance from that number.
#[derive(Clone, Debug)]
pub struct Objects {
    placed: BTreeMap<u32, PlacementRecord>,
    /// For each object that a bake merged into another's mesh, the number of that mesh's first object.
    merged_into: BTreeMap<u32, u32>,
    capacity: u32,
    meshes: Vec<PlaceableMesh>,
}

/// What [`Objects`] must know about a mesh to place it.
#[derive(Clone, Debug)]
struct PlaceableMesh {
    first_part: u32,
    /// Each part's `instance`.
    instances: Vec<u32>,
    pivot: [f32; 3],
    /// The flags that each of its objects starts with.
    flags: u32,
    has_opaque_parts: bool,
    is_flattened: bool,
}

impl Objects {
    pub(super) fn new(
        first: Vec<(u32, PlacementRecord)>,
        templates: &[Arc<MeshTemplate>],
        spare: u32,
    ) -> Result<Self, Error> {
        let mut next_part = 0;
        let meshes = templates.iter().map(|template| {
            let first_part = next_part;
            next_part += template.parts.len() as u32;
            PlaceableMesh {
                first_part,
                instances: template.parts.iter().map(|part| part.instance).collect(),
                pivot: template.pivot,
                flags: if template.is_opaque { PlacementRecord::OPAQUE } else { 0 },
                has_opaque_parts: template
                    .parts
                    .iter()
                    .any(|part| part.flags & PartRecord::OPAQUE != 0),
                is_flattened: template.is_flattened,
            }
        });
        let (placed, merged_into) = Default::default();
        let mut objects =
            Self { placed, merged_into, capacity: u32::MAX, meshes: meshes.collect() };
        for (number, record) in first {
            if objects.placed.contains_key(&number) {
                return Err(Error::RepeatedInstance(number));
            }
            objects.insert(number, record)?;
        }
        objects.capacity = (objects.count() as u32).saturating_add(spare);
        Ok(objects)
    }

    /// Adds an object that all rays see, in place of any that has its number.
    pub fn place(
        &mut self,
        instance: u32,
        mesh: MeshId,
        transform: impl Into<Transform>,
    ) -> Result<(), Error> {
        let facts = self.meshes.get(mesh.0 as usize).ok_or(Error::NoMesh)?;
        let base = instance.wrapping_sub(facts.instances.first().copied().unwrap_or(0));
        let to_world = facts.to_world(instance, transform.into())?;
        self.insert(instance, PlacementRecord::new(mesh.0, base, to_world))
    }

    /// Takes an object away. The others keep their numbers.
    pub fn remove(&mut self, instance: u32) -> Result<(), Error> {
        let record =
            self.placed.remove(&instance).ok_or_else(|| absent(&self.merged_into, instance))?;
        for offset in self.meshes[record.mesh as usize].instances.iter().skip(1) {
            self.merged_into.remove(&record.instance.wrapping_add(*offset));
        }
        Ok(())
    }

    /// Moves an object. A transform may [hide](Transform::hides) it, but not [flatten](Transform::flattens) it.
    pub fn set_transform(
        &mut self,
        instance: u32,
        transform: impl Into<Transform>,
    ) -> Result<(), Error> {
        let (record, facts) = self.find(instance)?;
        if facts.is_flattened {
            return Err(crate::Error::BakedFlat(instance).into());
        }
        record.set_transform(facts.to_world(instance, transform.into())?);
        Ok(())
    }

    /// Shows an object only to rays whose mask shares a bit with `mask`.
    pub fn set_mask(&mut self, instance: u32, mask: u32) -> Result<(), Error> {
        self.find(instance).map(|(record, _)| record.mask = mask)
    }

    /// Says whether hits on an object skip the filter.
    pub fn set_opaque(&mut self, instance: u32, opaque: bool) -> Result<(), Error> {
        let (record, facts) = self.find(instance)?;
        if !opaque && facts.has_opaque_parts {
            return Err(Error::BakedOpaque(instance));
        }
        record.flags = if opaque { PlacementRecord::OPAQUE } else { 0 };
        Ok(())
    }

    /// The mesh of an object, if there is one of that number.
    pub fn mesh(&self, instance: u32) -> Option<MeshId> {
        self.placed.get(&instance).map(|record| MeshId(record.mesh))
    }

    /// Keeps `record` under `instance`, if there is room and every number that it takes is free.
    fn insert(&mut self, instance: u32, record: PlacementRecord) -> Result<(), Error> {
        let facts = &self.meshes[record.mesh as usize];
        let first = i64::from(facts.instances.first().copied().unwrap_or(0));
        let number = |offset: i64| {
            let number = u32::try_from(i64::from(instance) + offset - first).ok();
            number.filter(|&number| number < u32::MAX).ok_or(Error::InstanceOverflow(instance))
        };
        number(first)?;
        let others = facts.instances.iter().skip(1).map(|&offset| number(offset.into()));
        let others = others.collect::<Result<Vec<_>, _>>()?;

        let is_taken = |&&number: &&u32| {
            self.merged_into.get(&number).is_some_and(|&first| first != instance)
                || number != instance && self.placed.contains_key(&number)
        };
        if let Some(&number) = [instance].iter().chain(&others).find(is_taken) {
            return Err(Error::RepeatedInstance(number));
        }
        let replaced = self.placed.get(&instance);
        let freed = replaced.map_or(0, |old| self.meshes[old.mesh as usize].instances.len().max(1));
        if self.count() - freed + 1 + others.len() > self.capacity as usize {
            return Err(Error::Full(self.capacity));
        }

        let flags = record.flags | facts.flags;
        if freed > 1 {
            self.remove(instance)?;
        }
        self.placed.insert(instance, PlacementRecord { flags, ..record });
        self.merged_into.extend(others.into_iter().map(|number| (number, instance)));
        Ok(())
    }

    fn count(&self) -> usize {
        self.placed.len() + self.merged_into.len()
    }

    fn find(&mut self, instance: u32) -> Result<(&mut PlacementRecord, &PlaceableMesh), Error> {
        match self.placed.get_mut(&instance) {
            Some(record) => {
                let facts = &self.meshes[record.mesh as usize];
                Ok((record, facts))
            }
            None => Err(absent(&self.merged_into, instance)),
        }
    }

    pub(super) fn capacity(&self) -> u32 {
        self.capacity
    }

    /// The placement records, and the instance records padded to the capacity.
    pub(super) fn tables(&self) -> (Vec<PlacementRecord>, Vec<InstanceRecord>) {
        let mut instances = Vec::with_capacity(self.capacity as usize + 3);
        let mut placements = Vec::with_capacity(self.placed.len());
        for (placement, record) in (0..).zip(self.placed.values()) {
            let is_singular = record.to_mesh[0] == [0.0; 4];
            placements.push(PlacementRecord {
                mask: if is_singular { 0 } else { record.mask },
                ..*record
            });
            let facts = &self.meshes[record.mesh as usize];
            let parts = (facts.first_part..).zip(&facts.instances);
            instances.extend(parts.map(|(part, offset)| InstanceRecord {
                number: record.instance.wrapping_add(*offset),
                placement,
                part,
            }));
        }
        instances.sort_by_key(|instance| instance.number);
        // The spare records sort last, and four records make whole vec4s.
        let spare = InstanceRecord { number: u32::MAX, placement: 0, part: 0 };
        instances.resize(self.capacity.max(1).next_multiple_of(4) as usize, spare);
        (placements, instances)
    }
}

/// The error for a number under which no placement is kept.
fn absent(merged_into: &BTreeMap<u32, u32>, instance: u32) -> Error {
    match merged_into.get(&instance) {
        Some(&first) => Error::Merged { instance, first },
        None => crate::Error::NoInstance(instance).into(),
    }
}

impl PlaceableMesh {
    /// From the stored mesh to the world, for an object with this transform.
    fn to_world(&self, instance: u32, transform: Transform) -> Result<Transform, Error> {
        if transform.flattens() {
            return Err(crate::Error::Flattens(instance).into());
        }
        let [x, y, z, _] = transform.0;
        Ok(Transform([x, y, z, transform.point(self.pivot)]))
    }
}
