//! Edits a finished blob: refits a BLAS when its vertices move, and rebuilds the TLAS after any
//! change. The refit itself is in `tree/refit.rs`.

use super::affine::Affine;
use super::assembler::{Assembler, unhittable_per_mesh};
use super::tlas;
use crate::progress::Progress;
use crate::{Error, Settings, parallel, tree};
use bvh_format::records::{MeshRecord, PartRecord, PlacementRecord, Sections};
use bvh_format::{Blob, Transform};

/// Changes a blob in place, in a small part of the time that building it again would take.
///
/// Make any number of changes, and then ask for [`Self::blob`].
pub struct Refitter {
    /// The finished scene, or `None` while `changed` holds it with pending changes.
    blob: Option<Blob<'static>>,
    changed: Assembler<'static>,
    /// For each mesh, the triangles that its BLAS leaves out.
    unhittable: Vec<Vec<u32>>,
    /// For each mesh that has been refitted, its triangles by slot.
    triangles: Vec<Option<Vec<[u32; 3]>>>,
    /// Each BLAS's SAH cost when the blob was given.
    initial_costs: Vec<f64>,
    tlas_settings: Settings,
}

impl Refitter {
    /// Takes over a blob, which must have its geometry.
    pub fn new(blob: Blob<'_>) -> Result<Self, Error> {
        if !blob.has_geometry() {
            return Err(bvh_format::Error::NoGeometry.into());
        }
        Ok(Self {
            unhittable: unhittable_per_mesh(&blob),
            triangles: vec![None; blob.sections().meshes.len()],
            initial_costs: blob.meshes().map(|mesh| mesh.tree().sah_cost()).collect(),
            tlas_settings: tlas::rebuild_settings(&blob),
            blob: Some(blob.into_owned()),
            changed: Assembler::default(),
        })
    }

    /// Moves the vertices of an object's mesh, and so of every object that shares that mesh.
    ///
    /// Returns the drift: the BLAS's SAH cost now, over its cost when the blob was given. Rays slow
    /// about in step with the drift, so build again when it passes 1.5 or so.
    pub fn refit(&mut self, instance: u32, positions: &[[f32; 3]]) -> Result<f64, Error> {
        let placement = self.placement_of(instance)?;
        let index = self.sections().placements[placement].mesh as usize;
        let record = self.sections().meshes[index];
        self.sections().check_refit(index)?;
        let expected = record.positions.count.into();
        let actual = positions.len() as u64;
        if expected != actual {
            return Err(bvh_format::Error::VertexCount { expected, actual }.into());
        }

        self.edit();
        let sections = &mut self.changed.sections;
        let pivot = sections.pivot(index);
        let triangles = self.triangles[index].get_or_insert_with(|| {
            tree::triangles_by_slot(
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
        let tree::RefitResult { weighted_area, collapsed, .. } =
            tree::refit(nodes, triangles, stored);
        let cost = nodes.first().map_or(0.0, |root| weighted_area / root.bounds().area());
        let flags = record.flags | MeshRecord::DEFORMABLE;
        sections.meshes.to_mut()[index] = MeshRecord { flags, unhittable: collapsed, ..record };
        Ok(Some(cost / self.initial_costs[index]).filter(|drift| drift.is_finite()).unwrap_or(1.0))
    }

    /// Moves an object that was not merged with others.
    ///
    /// A transform may [hide](Transform::hides) it, but not [flatten](Transform::flattens) it.
    pub fn set_transform(
        &mut self,
        instance: u32,
        transform: impl Into<Transform>,
    ) -> Result<(), Error> {
        let transform = transform.into();
        let (placement, mesh) = self.unmerged_object(instance)?;
        let sections = self.sections();
        if sections.is_flattened(mesh) {
            return Err(bvh_format::Error::BakedFlat(instance).into());
        } else if sections.is_merged(mesh) {
            return Err(Error::Merged(instance));
        } else if transform.flattens() {
            return Err(bvh_format::Error::Flattens(instance).into());
        }
        let to_world = Affine::from(transform).with_pivot(sections.pivot(mesh));
        self.edit().set_transform(placement, to_world);
        Ok(())
    }

    /// Sets the mask of an object that was not merged with others. With 0, no query sees it.
    pub fn set_mask(&mut self, instance: u32, mask: u32) -> Result<(), Error> {
        let (placement, _) = self.unmerged_object(instance)?;
        self.edit().sections.placements.to_mut()[placement].mask = mask;
        Ok(())
    }

    /// Says whether hits on an object that was not merged with others skip the filter.
    pub fn set_opaque(&mut self, instance: u32, opaque: bool) -> Result<(), Error> {
        let (placement, mesh) = self.unmerged_object(instance)?;
        let Sections { meshes, parts, placements, .. } = &mut self.edit().sections;
        // A part's flag holds for every placement of its mesh, so move the flag to those placements
        // before changing this one.
        let part = &mut parts.to_mut()[meshes[mesh].parts.first as usize];
        if part.flags & PartRecord::OPAQUE != 0 {
            part.flags &= !PartRecord::OPAQUE;
            let sharers =
                placements.to_mut().iter_mut().filter(|placed| placed.mesh as usize == mesh);
            sharers.for_each(|placed| placed.flags = PlacementRecord::OPAQUE);
        }
        placements.to_mut()[placement].flags = if opaque { PlacementRecord::OPAQUE } else { 0 };
        Ok(())
    }

    /// The scene as it now is. After a change, this rebuilds the TLAS and validates the whole blob.
    pub fn blob(&mut self) -> Result<&Blob<'static>, Error> {
        let blob = match self.blob.take() {
            Some(blob) => blob,
            None => std::mem::take(&mut self.changed)
                .finish(&self.tlas_settings, &Progress::new(None, 0))?,
        };
        Ok(self.blob.insert(blob))
    }

    fn sections(&self) -> &Sections<'static> {
        self.blob.as_ref().map_or(&self.changed.sections, Blob::sections)
    }

    /// Reopens the blob for changes, if it is not open already.
    fn edit(&mut self) -> &mut Assembler<'static> {
        if let Some(blob) = self.blob.take() {
            self.changed = Assembler::reopen(blob.into_sections(), self.unhittable.clone());
        }
        &mut self.changed
    }

    fn placement_of(&self, instance: u32) -> Result<usize, Error> {
        let records = &self.sections().instances;
        let found = records.binary_search_by_key(&instance, |record| record.number);
        Ok(records[found.map_err(|_| bvh_format::Error::NoInstance(instance))?].placement as usize)
    }

    /// The placement and the mesh of an object that has a placement to itself.
    fn unmerged_object(&self, instance: u32) -> Result<(usize, usize), Error> {
        let placement = self.placement_of(instance)?;
        let sections = self.sections();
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
