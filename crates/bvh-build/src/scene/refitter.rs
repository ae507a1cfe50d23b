//! A blob whose vertices and objects move.

use super::affine::Affine;
use super::assembler::{Assembler, left_out_of_each, top_level_settings};
use crate::progress::Progress;
use crate::{Error, Settings, parallel, tree};
use bvh_format::records::{MeshRecord, PartRecord, PlacementRecord, Sections};
use bvh_format::{Blob, Transform};

/// Changes a blob in place, in a small part of the time that building it again would take.
///
/// Make any number of changes, and then ask for [`Self::blob`].
pub struct Refitter {
    /// The scene, unless there are changes. Then it is in `changed`.
    blob: Option<Blob<'static>>,
    changed: Assembler<'static>,
    left_out: Vec<Vec<u32>>,
    /// For each mesh that has been refitted, its triangles by slot.
    triangles: Vec<Option<Vec<[u32; 3]>>>,
    /// Each mesh's cost when it was given.
    costs: Vec<f64>,
    top_level: Settings,
}

impl Refitter {
    /// Takes over a blob, which must have its geometry.
    pub fn new(blob: Blob<'_>) -> Result<Self, Error> {
        if !blob.has_geometry() {
            return Err(bvh_format::Error::NoGeometry.into());
        }
        Ok(Self {
            left_out: left_out_of_each(&blob),
            triangles: vec![None; blob.sections().meshes.len()],
            costs: blob.meshes().map(|mesh| mesh.tree().sah_cost()).collect(),
            top_level: top_level_settings(&blob),
            blob: Some(blob.into_owned()),
            changed: Assembler::default(),
        })
    }

    /// Moves the vertices of an object's mesh, and so of every object that shares that mesh.
    ///
    /// Returns the drift: the tree's cost now, over its cost when the blob was given. Rays slow
    /// about in step with it, so build again when it passes 1.5 or so.
    pub fn refit(&mut self, instance: u32, positions: &[[f32; 3]]) -> Result<f64, Error> {
        let placement = self.placement_of(instance)?;
        let index = self.sections().placements[placement].mesh as usize;
        let record = self.sections().meshes[index];
        self.sections().check_refit(index)?;
        let (expected, actual) = (record.positions.count.into(), positions.len() as u64);
        if expected != actual {
            return Err(bvh_format::Error::VertexCount { expected, actual }.into());
        }

        self.change();
        let sections = &mut self.changed.sections;
        let pivot = sections.pivot(index);
        let triangles = self.triangles[index].get_or_insert_with(|| {
            tree::by_slot(
                &sections.order[record.tree.order.range()],
                &sections.triangles[record.triangles.range()],
            )
        });
        // Copying first also brings the positions into the cache.
        let stored = &mut sections.positions.to_mut()[record.positions.range()];
        parallel::map(stored.chunks_mut(1 << 15).zip(positions.chunks(1 << 15)), |(to, from)| {
            if pivot == [0.0; 3] {
                return to.copy_from_slice(from);
            }
            to.iter_mut()
                .zip(from)
                .for_each(|(to, from)| *to = [0, 1, 2].map(|k| from[k] - pivot[k]));
        });
        let nodes = &mut sections.nodes.to_mut()[record.tree.nodes.range()];
        let tree::Fit { area, collapsed, .. } = tree::refit(nodes, triangles, stored);
        let cost = nodes.first().map_or(0.0, |root| area / root.bounds().area());
        let flags = record.flags | MeshRecord::DEFORMABLE;
        sections.meshes.to_mut()[index] = MeshRecord { flags, unhittable: collapsed, ..record };
        Ok(Some(cost / self.costs[index]).filter(|drift| drift.is_finite()).unwrap_or(1.0))
    }

    /// Moves an object that was not merged with others.
    ///
    /// A transform may [hide](Transform::hides) it, but not [flatten](Transform::flattens) it.
    pub fn set_transform(
        &mut self,
        instance: u32,
        transform: impl Into<Transform>,
    ) -> Result<(), Error> {
        let (transform, (placement, mesh)) = (transform.into(), self.lone_object(instance)?);
        let sections = self.sections();
        if sections.is_flattened(mesh) {
            return Err(bvh_format::Error::BakedFlat(instance).into());
        } else if sections.is_merged(mesh) {
            return Err(Error::Merged(instance));
        } else if transform.flattens() {
            return Err(bvh_format::Error::Flattens(instance).into());
        }
        let to_world = Affine::from(transform).about(sections.pivot(mesh));
        self.change().set_transform(placement, to_world);
        Ok(())
    }

    /// Sets the mask of an object that was not merged with others. With 0, no query sees it.
    pub fn set_mask(&mut self, instance: u32, mask: u32) -> Result<(), Error> {
        let (placement, _) = self.lone_object(instance)?;
        self.change().sections.placements.to_mut()[placement].mask = mask;
        Ok(())
    }

    /// Says whether hits on an object that was not merged with others skip the filter.
    pub fn set_opaque(&mut self, instance: u32, opaque: bool) -> Result<(), Error> {
        let (placement, mesh) = self.lone_object(instance)?;
        let Sections { meshes, parts, placements, .. } = &mut self.change().sections;
        // A part's flag holds for every placement of its mesh, so it goes to each of those.
        let part = &mut parts.to_mut()[meshes[mesh].parts.first as usize];
        if part.flags & PartRecord::OPAQUE != 0 {
            part.flags &= !PartRecord::OPAQUE;
            let sharers = placements.to_mut().iter_mut().filter(|own| own.mesh as usize == mesh);
            sharers.for_each(|own| own.flags = PlacementRecord::OPAQUE);
        }
        placements.to_mut()[placement].flags = if opaque { PlacementRecord::OPAQUE } else { 0 };
        Ok(())
    }

    /// The scene as it now is. After a change, this builds the top level again and validates all.
    pub fn blob(&mut self) -> Result<&Blob<'static>, Error> {
        let blob = match self.blob.take() {
            Some(blob) => blob,
            None => std::mem::take(&mut self.changed)
                .finish(&self.top_level, &Progress::new(None, 0))?,
        };
        Ok(self.blob.insert(blob))
    }

    fn sections(&self) -> &Sections<'static> {
        self.blob.as_ref().map_or(&self.changed.sections, Blob::sections)
    }

    fn change(&mut self) -> &mut Assembler<'static> {
        if let Some(blob) = self.blob.take() {
            self.changed = Assembler::reopen(blob.into_sections(), self.left_out.clone());
        }
        &mut self.changed
    }

    fn placement_of(&self, instance: u32) -> Result<usize, Error> {
        let records = &self.sections().instances;
        let found = records.binary_search_by_key(&instance, |record| record.number);
        Ok(records[found.map_err(|_| bvh_format::Error::NoInstance(instance))?].placement as usize)
    }

    /// The placement and the mesh of an object that has a placement to itself.
    fn lone_object(&self, instance: u32) -> Result<(usize, usize), Error> {
        let (placement, sections) = (self.placement_of(instance)?, self.sections());
        let mesh = sections.placements[placement].mesh as usize;
        match sections.meshes[mesh].parts.count {
            1 => Ok((placement, mesh)),
            _ => Err(Error::Merged(instance)),
        }
    }
}

impl std::fmt::Debug for Refitter {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Refitter").field("blob", &self.blob).finish_non_exhaustive()
    }
}
