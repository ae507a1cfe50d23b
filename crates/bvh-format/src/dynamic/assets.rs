//! The assets of a scene that changes: adding, copying, refitting and removing them.

use super::{Contents, Error, Mesh, Reservation, unique_stamp};
use crate::records::PlacementRecord;
use crate::{Affine, Blob, MeshView, Transform};
use alloc::collections::BTreeMap;
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;

/// An asset of a [`Contents`] and of its later clones. Any other scene refuses it, and so does that
/// one once the asset is removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MeshId(u64);

/// What an object places.
#[derive(Clone, Default)]
pub(super) struct Asset {
    pub(super) members: Vec<Member>,
    /// The slots of the meshes that it keeps alive.
    meshes: Vec<u32>,
    /// The number of objects that place it.
    pub(super) objects: u32,
    /// Whether its transform flattened it when it was baked, so that its own coordinates are lost.
    pub(super) is_baked_flat: bool,
}

/// One mesh within an asset.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub(super) mesh: u32,
    /// From the mesh as it is stored to the asset's own coordinates.
    pub(super) to_asset: Affine,
    /// Added to an object's number and a part's `instance`, wrapping, this gives a hit's number.
    pub(super) number: u32,
    pub(super) mask: u32,
    pub(super) is_opaque: bool,
    pub(super) twin: u32,
}

impl Member {
    fn new(mesh: u32) -> Self {
        let to_asset = Transform::IDENTITY.into();
        Self { mesh, to_asset, number: 0, mask: u32::MAX, is_opaque: false, twin: 0 }
    }
}

impl Contents {
    /// Adds a whole blob as one asset, and places nothing. The asset's coordinates are those of the
    /// blob's world, its origin included, and its objects keep their places, masks and order.
    ///
    /// The blob's memory is shared, and copied only if the blob borrows it.
    pub fn add_mesh(&mut self, blob: &Blob<'_>) -> Result<MeshId, Error> {
        let meshes = self.store_meshes(blob)?;
        let sections = blob.sections();
        let first = sections.instances.first().map_or(0, |first| first.number);
        let members = sections.placements.iter().enumerate().map(|(index, placement)| Member {
            mesh: meshes[placement.mesh as usize],
            to_asset: Affine::of_placement(sections, index).translated(blob.origin()),
            number: placement.instance.wrapping_sub(first),
            mask: placement.mask,
            is_opaque: placement.flags & PlacementRecord::OPAQUE != 0,
            twin: sections.twin(index),
        });
        Ok(self.insert_asset(Asset { members: members.collect(), meshes, ..Asset::default() }))
    }

    /// Adds each of a blob's meshes as an asset in its own coordinates, and places nothing.
    /// [`InstanceView::mesh`](crate::InstanceView::mesh) indexes the result, and with
    /// [`InstanceView::transform`](crate::InstanceView::transform) it lands where the blob has it.
    ///
    /// Objects that the bake merged stay together, in the coordinates of the first.
    pub fn add_meshes(&mut self, blob: &Blob<'_>) -> Result<Vec<MeshId>, Error> {
        let slots = self.store_meshes(blob)?;
        Ok(blob
            .meshes()
            .zip(slots)
            .map(|(mesh, slot)| self.insert_asset(own_asset(mesh, slot, 0)))
            .collect())
    }

    /// As [`Self::add_meshes`], and places the blob's objects, under their numbers plus `first_instance`.
    /// Meshes that the bake stored once only because their bytes were equal follow the others in the result.
    ///
    /// The objects keep their places in the world. A scene with no origin yet takes the blob's.
    pub fn add_scene(
        &mut self,
        blob: &Blob<'_>,
        first_instance: u32,
    ) -> Result<Vec<MeshId>, Error> {
        let sections = blob.sections();
        for instance in sections.instances.iter() {
            let number = first_instance.checked_add(instance.number).filter(|&sum| sum < u32::MAX);
            self.check_free(number.ok_or(Error::InstanceOverflow(first_instance))?, None)?;
        }
        let mut ids = self.add_meshes(blob)?;
        let origin = *self.origin.get_or_insert(blob.origin());
        let shift = core::array::from_fn(|k| blob.origin()[k] - origin[k]);
        let mut twins = BTreeMap::new();
        for (index, placement) in sections.placements.iter().enumerate() {
            let Some(mesh) = blob.mesh(placement.mesh) else { continue };
            let Some((first, to_stored)) = first_part(mesh) else { continue };
            let mut id = ids[placement.mesh as usize];
            if let twin @ 1.. = sections.twin(index) {
                let asset = own_asset(mesh, self.assets[&id].meshes[0], twin);
                id = *twins.entry((id, twin)).or_insert_with(|| self.insert_asset(asset));
            }
            let to_world = Affine::of_placement(sections, index).translated(shift);
            let number = first_instance + placement.instance + first;
            self.place_as_baked(number, id, placement, to_stored.then(&to_world), to_world);
        }
        ids.extend(twins.into_values());
        Ok(ids)
    }

    /// Adds an asset like an earlier one, whose vertices can then move apart from it. It has the
    /// vertices that [`Self::refit`] last gave, and none that are only on the GPU.
    pub fn copy(&mut self, mesh: MeshId) -> Result<MeshId, Error> {
        let mut asset = Asset { objects: 0, ..self.asset(mesh)?.clone() };
        let copy = |&slot: &u32| (slot, self.insert_mesh(self.meshes[slot].copy()));
        let copies: BTreeMap<_, _> = asset.meshes.iter().map(copy).collect();
        asset.members.iter_mut().for_each(|member| member.mesh = copies[&member.mesh]);
        asset.meshes = copies.into_values().collect();
        Ok(self.insert_asset(asset))
    }

    /// Makes room for a mesh that will be built on the GPU. Until then, and on the CPU, rays miss it.
    pub fn reserve(&mut self, vertex_count: u32, triangle_count: u32) -> Result<MeshId, Error> {
        let reservation = Reservation { vertex_count, triangle_count, max_depth: self.max_depth };
        Error::check_build(triangle_count.saturating_add(1) & !1, self.max_depth, "triangles")?;
        let slot = self.insert_mesh(Mesh::reserved(reservation));
        Ok(self.insert_asset(Asset {
            members: vec![Member::new(slot)],
            meshes: vec![slot],
            ..Asset::default()
        }))
    }

    /// Removes an asset that no object places, and frees its room.
    pub fn remove_mesh(&mut self, mesh: MeshId) -> Result<(), Error> {
        if let count @ 1.. = self.asset(mesh)?.objects {
            return Err(Error::StillPlaced(count));
        }
        for slot in self.assets.remove(&mesh).unwrap_or_default().meshes {
            self.meshes[slot].users -= 1;
            if self.meshes[slot].users == 0 {
                self.meshes.remove(slot);
                self.note_mesh(slot);
            }
        }
        Ok(())
    }

    /// Every asset, from the oldest.
    pub fn meshes(&self) -> impl ExactSizeIterator<Item = MeshId> {
        self.assets.keys().copied()
    }

    /// Moves the vertices of an asset that has one mesh, on all cores. They are in the mesh's own
    /// coordinates, and every object that places the asset follows.
    ///
    /// Returns the drift: the BLAS's SAH cost now, over its cost as baked, with any spatial splits undone.
    /// Rays slow about in step with the drift, so bake again when it passes 1.5 or so.
    pub fn refit(&mut self, mesh: MeshId, positions: &[[f32; 3]]) -> Result<f64, Error> {
        self.refit_precise(mesh, positions)
    }

    /// As [`Self::refit`], for vertices that may be `f64`. A far mesh then keeps its detail.
    pub fn refit_precise<T: Copy + Into<f64> + Sync>(
        &mut self,
        mesh: MeshId,
        positions: &[[T; 3]],
    ) -> Result<f64, Error> {
        self.meshes[self.slot_of(mesh)?].check_refit(positions.len())?;
        let slot = self.unshare(mesh)?;
        let drift = self.meshes[slot].refit(positions)?;
        self.note_mesh(slot);
        Ok(drift)
    }

    /// For a tracer: the slot of an asset's mesh, if it has just one.
    pub fn slot_of(&self, mesh: MeshId) -> Result<u32, Error> {
        match &self.asset(mesh)?.members[..] {
            [first, others @ ..]
                if others
                    .iter()
                    .all(|other| (other.mesh, other.twin) == (first.mesh, first.twin)) =>
            {
                Ok(first.mesh)
            }
            _ => Err(Error::NotOneMesh),
        }
    }

    /// For a tracer: the slots of an asset's meshes. After [`Self::add_mesh`] they are in the blob's order.
    pub fn slots_of(&self, mesh: MeshId) -> Result<&[u32], Error> {
        Ok(&self.asset(mesh)?.meshes)
    }

    /// For a tracer: whether [`Self::unshare`] would make a copy.
    pub fn is_shared(&self, mesh: MeshId) -> bool {
        self.slot_of(mesh).is_ok_and(|slot| self.meshes[slot].users > 1)
    }

    /// For a tracer that will move an asset's vertices: as [`Self::slot_of`], after giving the asset
    /// a copy of any mesh that it shares with a twin.
    pub fn unshare(&mut self, mesh: MeshId) -> Result<u32, Error> {
        let shared = self.slot_of(mesh)?;
        if self.meshes[shared].users == 1 {
            return Ok(shared);
        }
        self.meshes[shared].users -= 1;
        let slot = self.insert_mesh(self.meshes[shared].copy());
        self.meshes[slot].users = 1;
        if let Some(asset) = self.assets.get_mut(&mesh) {
            asset.meshes = vec![slot];
            asset.members.iter_mut().for_each(|member| member.mesh = slot);
        }
        let objects = self.objects.values().filter(|entry| entry.object.mesh == mesh);
        for placement in Vec::from_iter(objects.flat_map(|entry| entry.placements.clone())) {
            self.placements[placement].record.mesh = slot;
            self.note_placement(placement);
        }
        self.note_numbering();
        Ok(slot)
    }

    pub(super) fn asset(&self, mesh: MeshId) -> Result<&Asset, Error> {
        self.assets.get(&mesh).ok_or(Error::NoMesh)
    }

    /// Returns the slot of each of the blob's meshes.
    fn store_meshes(&mut self, blob: &Blob<'_>) -> Result<Vec<u32>, Error> {
        if !blob.has_geometry() {
            return Err(crate::Error::NoGeometry.into());
        }
        let blob = Arc::new(blob.clone().into_owned());
        Ok((0..blob.meshes().len() as u32)
            .map(|index| self.insert_mesh(Mesh::baked(&blob, index)))
            .collect())
    }

    fn insert_mesh(&mut self, mesh: Mesh) -> u32 {
        let slot = self.meshes.insert(mesh);
        self.note_mesh(slot);
        slot
    }

    fn insert_asset(&mut self, asset: Asset) -> MeshId {
        asset.meshes.iter().for_each(|&slot| self.meshes[slot].users += 1);
        let id = MeshId(unique_stamp());
        self.assets.insert(id, asset);
        id
    }
}

/// The least `instance` of a mesh's parts, and the transform that the bake applied to that part.
fn first_part(mesh: MeshView<'_>) -> Option<(u32, Affine)> {
    let (index, part) = mesh.parts().iter().enumerate().min_by_key(|(_, part)| part.instance)?;
    Some((part.instance, Affine::with_residual(part.transform, mesh.part_residual(index))))
}

/// The asset of one stored mesh, in the coordinates that its first part had before the bake.
fn own_asset(mesh: MeshView<'_>, slot: u32, twin: u32) -> Asset {
    let (first, to_stored) = first_part(mesh).unwrap_or((0, Transform::IDENTITY.into()));
    let inverse = to_stored.inverse().filter(|_| !to_stored.rounded().flattens());
    let member = Member::new(slot);
    let to_asset = inverse.unwrap_or(member.to_asset);
    let members = vec![Member { to_asset, number: first.wrapping_neg(), twin, ..member }];
    Asset { members, meshes: vec![slot], objects: 0, is_baked_flat: inverse.is_none() }
}
