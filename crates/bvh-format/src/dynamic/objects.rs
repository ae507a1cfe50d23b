//! The objects of a scene that changes: placing, changing, listing and removing them.

use super::assets::Member;
use super::{Contents, Error, MeshId, Placement};
use crate::records::{PartRecord, PlacementRecord};
use crate::{Affine, Transform};
use alloc::vec;
use alloc::vec::Vec;

/// An asset, placed in a [`Contents`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Object {
    /// The number that its hits name. In an asset of many objects, the others keep their distance from it.
    pub number: u32,
    /// The asset.
    pub mesh: MeshId,
    /// [`Self::transform`], with all the precision that was given.
    pub precise_transform: Affine,
    /// A ray sees the object only if the ray's mask shares a bit with this one.
    pub mask: u32,
    /// Whether hits on it skip the filter, or `None` for as the asset was baked.
    pub opaque: Option<bool>,
}

impl Object {
    /// From the asset's own coordinates to the scene's.
    pub fn transform(&self) -> Transform {
        self.precise_transform.rounded()
    }
}

#[derive(Clone)]
pub(super) struct Entry {
    pub(super) object: Object,
    /// The slot of a placement for each member of the asset.
    pub(super) placements: Vec<u32>,
}

impl Contents {
    /// Adds an object that all rays see, in place of any that has its number.
    ///
    /// A transform is a [`Transform`], or its columns in `f32` or `f64`. It may [hide](Transform::hides)
    /// the object, but not [flatten](Transform::flattens) it.
    pub fn place(
        &mut self,
        instance: u32,
        mesh: MeshId,
        transform: impl Into<Affine>,
    ) -> Result<(), Error> {
        let precise_transform = transform.into();
        self.replace(Object {
            number: instance,
            mesh,
            precise_transform,
            mask: u32::MAX,
            opaque: None,
        })
    }

    /// Gives an object another asset, as for a level of detail. It keeps its transform, its mask, and
    /// what [`Self::set_opaque`] said.
    pub fn set_mesh(&mut self, instance: u32, mesh: MeshId) -> Result<(), Error> {
        self.replace(Object { mesh, ..self.entry(instance)?.object })
    }

    /// Takes an object away. The others keep their numbers.
    pub fn remove(&mut self, instance: u32) -> Result<(), Error> {
        self.entry(instance)?;
        self.take_away(instance);
        Ok(())
    }

    /// Moves an object, to where [`Self::place`] would put it.
    pub fn set_transform(
        &mut self,
        instance: u32,
        transform: impl Into<Affine>,
    ) -> Result<(), Error> {
        let object = Object { precise_transform: transform.into(), ..self.entry(instance)?.object };
        self.check_transform(&object)?;
        self.move_in_place(object);
        Ok(())
    }

    /// Shows an object only to rays whose mask shares a bit with `mask`. With 0, no query sees it.
    /// The objects within an asset from [`Self::add_mesh`] keep their baked masks too.
    pub fn set_mask(&mut self, instance: u32, mask: u32) -> Result<(), Error> {
        self.change(Object { mask, ..self.entry(instance)?.object }, |_, _| {});
        Ok(())
    }

    /// Says whether hits on an object skip the filter.
    pub fn set_opaque(&mut self, instance: u32, opaque: bool) -> Result<(), Error> {
        let object = Object { opaque: Some(opaque), ..self.entry(instance)?.object };
        self.check_opaque(&object)?;
        self.change(object, |_, _| {});
        Ok(())
    }

    /// Every object, by rising number.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Object> {
        self.objects.values().map(|entry| entry.object)
    }

    /// The object that has this number, or whose asset gives it to one of its own objects. So it
    /// finds the object of any hit.
    pub fn get(&self, instance: u32) -> Option<Object> {
        let owner = |&(slot, _): &(u32, u32)| self.objects.get(&self.placements[slot].object);
        let entry = self.objects.get(&instance).or_else(|| owner(self.numbers.get(&instance)?));
        entry.map(|entry| entry.object)
    }

    /// The asset of the object that was placed under this number.
    pub fn mesh(&self, instance: u32) -> Option<MeshId> {
        self.objects.get(&instance).map(|entry| entry.object.mesh)
    }

    /// The placement that a hit's number names, and the part of its mesh.
    #[cfg(feature = "std")]
    pub(crate) fn placed_part(&self, instance: u32) -> Option<(&Placement, &PartRecord)> {
        let &(slot, part) = self.numbers.get(&instance)?;
        let placement = &self.placements[slot];
        Some((placement, &self.meshes[placement.record.mesh].parts()[part as usize]))
    }

    /// Whether an object is one of a blob's, alone: not merged with others, nor a whole asset of many.
    pub fn is_single(&self, instance: u32) -> bool {
        let is_one_part = |slot| self.meshes[self.placements[slot].record.mesh].parts().len() == 1;
        self.entry(instance)
            .is_ok_and(|entry| matches!(entry.placements[..], [slot] if is_one_part(slot)))
    }

    fn entry(&self, instance: u32) -> Result<&Entry, Error> {
        self.objects.get(&instance).ok_or_else(|| match self.get(instance) {
            Some(Object { number: first, .. }) => Error::Merged { instance, first },
            None => crate::Error::NoInstance(instance).into(),
        })
    }

    /// Refuses a number that an object has, unless that is the one to be `replaced`.
    pub(super) fn check_free(&self, number: u32, replaced: Option<u32>) -> Result<(), Error> {
        match self.get(number) {
            Some(owner) if Some(owner.number) != replaced => Err(Error::RepeatedInstance(number)),
            _ => Ok(()),
        }
    }

    fn check_transform(&self, object: &Object) -> Result<(), Error> {
        let asset = self.asset(object.mesh)?;
        if asset.is_baked_flat {
            return Err(crate::Error::BakedFlat(object.number).into());
        }
        let mut to_assets = asset.members.iter().map(|member| member.to_asset);
        let flattens = |to_asset: Affine| {
            to_asset.then(&object.precise_transform).rounded().flattens()
                && !to_asset.rounded().flattens()
        };
        if to_assets.any(flattens) {
            Err(crate::Error::Flattens(object.number).into())
        } else {
            Ok(())
        }
    }

    fn check_opaque(&self, object: &Object) -> Result<(), Error> {
        let members = self.asset(object.mesh)?.members.iter();
        let mut parts = members.flat_map(|member| self.meshes[member.mesh].parts());
        match object.opaque == Some(false) && parts.any(|part| part.flags & PartRecord::OPAQUE != 0)
        {
            true => Err(Error::BakedOpaque(object.number)),
            false => Ok(()),
        }
    }

    /// Adds an object in place of any with its number, if all that it asks for can be done.
    fn replace(&mut self, object: Object) -> Result<(), Error> {
        self.check_transform(&object)?;
        self.check_opaque(&object)?;
        let members = &self.asset(object.mesh)?.members;
        let offsets = members.iter().flat_map(|member| {
            self.meshes[member.mesh]
                .parts()
                .iter()
                .map(|part| member.number.wrapping_add(part.instance))
        });
        for offset in [0].into_iter().chain(offsets) {
            let number = object.number.checked_add(offset).filter(|&number| number < u32::MAX);
            self.check_free(
                number.ok_or(Error::InstanceOverflow(object.number))?,
                Some(object.number),
            )?;
        }
        if self.mesh(object.number) == Some(object.mesh) {
            // The numbers stay as they are, which saves a tracer much work.
            self.move_in_place(object);
        } else {
            let to_world = |member: &Member| member.to_asset.then(&object.precise_transform);
            let to_worlds = members.iter().map(to_world).collect();
            self.take_away(object.number);
            self.insert(object, to_worlds);
        }
        Ok(())
    }

    /// Adds an object of a blob, whose numbers are free. Its placement is taken as it is, since
    /// working it out from `transform` would round it.
    pub(super) fn place_as_baked(
        &mut self,
        number: u32,
        mesh: MeshId,
        baked: &PlacementRecord,
        transform: Affine,
        to_world: Affine,
    ) {
        let opaque = (baked.flags & PlacementRecord::OPAQUE != 0).then_some(true);
        self.insert(
            Object { number, mesh, precise_transform: transform, mask: baked.mask, opaque },
            vec![to_world],
        );
    }

    fn insert(&mut self, object: Object, to_worlds: Vec<Affine>) {
        let Some(asset) = self.assets.get_mut(&object.mesh) else { return };
        asset.objects += 1;
        let mut placements = Vec::with_capacity(to_worlds.len());
        for (member, to_world) in asset.members.iter().zip(to_worlds) {
            let instance = object.number.wrapping_add(member.number);
            let record = PlacementRecord::new(member.mesh, instance, to_world.rounded());
            let slot = self.placements.insert(Placement {
                record,
                to_world,
                twin: member.twin,
                object: object.number,
            });
            for (index, part) in (0..).zip(self.meshes[member.mesh].parts()) {
                self.numbers.insert(instance.wrapping_add(part.instance), (slot, index));
            }
            placements.push(slot);
        }
        self.objects.insert(object.number, Entry { object, placements });
        self.origin.get_or_insert_default();
        self.note_numbering();
        self.change(object, |_, _| {});
    }

    /// As [`Self::change`], and gives the placements the object's transform.
    fn move_in_place(&mut self, object: Object) {
        self.change(object, |placement, to_asset| {
            placement.set_transform(to_asset.then(&object.precise_transform));
        });
    }

    /// Stores an object's new state, and brings its placements' masks and flags into line. `edit` also
    /// gets each placement, with the transform from its mesh to the asset.
    fn change(&mut self, object: Object, mut edit: impl FnMut(&mut Placement, Affine)) {
        let Some(entry) = self.objects.get_mut(&object.number) else { return };
        entry.object = object;
        for (&slot, member) in entry.placements.iter().zip(&self.assets[&object.mesh].members) {
            let placement = &mut self.placements[slot];
            let is_baked_opaque = member.is_opaque || self.meshes[member.mesh].is_opaque;
            placement.record.mask = member.mask & object.mask;
            placement.record.flags =
                u32::from(object.opaque.unwrap_or(is_baked_opaque)) * PlacementRecord::OPAQUE;
            edit(placement, member.to_asset);
        }
        for slot in entry.placements.clone() {
            self.note_placement(slot);
        }
    }

    fn take_away(&mut self, instance: u32) {
        let Some(Entry { object, placements }) = self.objects.remove(&instance) else { return };
        self.assets.entry(object.mesh).and_modify(|asset| asset.objects -= 1);
        for slot in placements {
            let record = self.placements[slot].record;
            for part in self.meshes[record.mesh].parts() {
                self.numbers.remove(&record.instance.wrapping_add(part.instance));
            }
            self.placements.remove(slot);
            self.note_placement(slot);
        }
        self.note_numbering();
    }
}
