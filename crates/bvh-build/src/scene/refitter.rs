//! A blob whose vertices and objects move.

use super::assembler::{Assembler, left_out};
use crate::progress::Progress;
use crate::{Error, Settings, parallel, tree};
use bvh_format::records::{MeshRecord, PlacementRecord, Sections};
use bvh_format::{Blob, Transform};

/// Changes a blob in place, in a small part of the time that building it again would take.
///
/// Make any number of changes, and then ask for [`Self::blob`].
pub struct Refitter {
    /// The scene, unless there are changes. Then it is in `changed`.
    blob: Option<Blob<'static>>,
    changed: Sections<'static>,
    left_out: Vec<Vec<u32>>,
    /// For each mesh that has been refitted, its triangles by slot.
    triangles: Vec<Option<Vec<[u32; 3]>>>,
    /// Each mesh's cost when it was given.
    costs: Vec<f64>,
    /// The depth cap of the top level.
    max_depth: u32,
}

impl Refitter {
    /// Takes over a blob, which must have its geometry.
    pub fn new(blob: Blob<'_>) -> Result<Self, Error> {
        if !blob.has_geometry() {
            return Err(bvh_format::Error::NoGeometry.into());
        }
        let records = blob.meshes().zip(blob.sections().meshes.iter());
        Ok(Self {
            left_out: records.map(|(mesh, record)| left_out(mesh, record)).collect(),
            triangles: vec![None; blob.sections().meshes.len()],
            costs: blob.meshes().map(|mesh| mesh.tree().sah_cost()).collect(),
            max_depth: blob.max_depth().max(Settings::default().max_depth),
            blob: Some(blob.into_owned()),
            changed: Sections::default(),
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
        record.check_refit(&self.sections().parts)?;
        let (expected, actual) = (record.positions.count.into(), positions.len() as u64);
        if expected != actual {
            return Err(bvh_format::Error::VertexCount { expected, actual }.into());
        }

        self.change();
        let sections = &mut self.changed;
        let triangles = self.triangles[index].get_or_insert_with(|| {
            tree::by_slot(
                &sections.order[record.tree.order.range()],
                &sections.triangles[record.triangles.range()],
            )
        });
        // Copying first also brings the positions into the cache.
        let stored = &mut sections.positions.to_mut()[record.positions.range()];
        parallel::map(stored.chunks_mut(1 << 15).zip(positions.chunks(1 << 15)), |(to, from)| {
            to.copy_from_slice(from)
        });
        let nodes = &mut sections.nodes.to_mut()[record.tree.nodes.range()];
        let tree::Fit { area, collapsed, .. } = tree::refit(nodes, triangles, positions);
        let cost = nodes.first().map_or(0.0, |root| area / root.bounds().area());
        let flags = record.flags | MeshRecord::DEFORMABLE;
        sections.meshes.to_mut()[index] = MeshRecord { flags, unhittable: collapsed, ..record };
        Ok(Some(cost / self.costs[index]).filter(|drift| drift.is_finite()).unwrap_or(1.0))
    }

    /// Moves an object that was not merged with others.
    pub fn set_transform(
        &mut self,
        instance: u32,
        transform: impl Into<Transform>,
    ) -> Result<(), Error> {
        self.own_placement(instance).map(|record| record.set_transform(transform.into()))
    }

    /// Sets the mask of an object that was not merged with others. With 0, no query sees it.
    pub fn set_mask(&mut self, instance: u32, mask: u32) -> Result<(), Error> {
        self.own_placement(instance).map(|record| record.mask = mask)
    }

    /// Says whether hits on an object that was not merged with others skip the filter.
    pub fn set_opaque(&mut self, instance: u32, opaque: bool) -> Result<(), Error> {
        self.own_placement(instance)
            .map(|record| record.flags = if opaque { PlacementRecord::OPAQUE } else { 0 })
    }

    /// The scene as it now is. After a change, this builds the top level again and validates all.
    pub fn blob(&mut self) -> Result<&Blob<'static>, Error> {
        let blob = match self.blob.take() {
            Some(blob) => blob,
            None => {
                let mut sections = std::mem::take(&mut self.changed);
                let top = sections.scene.top;
                sections.nodes.to_mut().truncate(top.nodes.first as usize);
                sections.order.to_mut().truncate(top.order.first as usize);
                let settings = Settings { max_depth: self.max_depth, ..Settings::default() };
                Assembler { sections, unhittable: self.left_out.clone() }
                    .finish(&settings, &Progress::new(None, 0))?
            }
        };
        Ok(self.blob.insert(blob))
    }

    fn sections(&self) -> &Sections<'static> {
        self.blob.as_ref().map_or(&self.changed, Blob::sections)
    }

    fn change(&mut self) -> &mut Sections<'static> {
        if let Some(blob) = self.blob.take() {
            self.changed = blob.into_sections();
        }
        &mut self.changed
    }

    fn placement_of(&self, instance: u32) -> Result<usize, Error> {
        let records = &self.sections().instances;
        let found = records.binary_search_by_key(&instance, |record| record.number);
        Ok(records[found.map_err(|_| bvh_format::Error::NoInstance(instance))?].placement as usize)
    }

    fn own_placement(&mut self, instance: u32) -> Result<&mut PlacementRecord, Error> {
        let (index, sections) = (self.placement_of(instance)?, self.sections());
        match sections.meshes[sections.placements[index].mesh as usize].is_merged(&sections.parts) {
            true => Err(Error::Merged(instance)),
            false => Ok(&mut self.change().placements.to_mut()[index]),
        }
    }
}

impl std::fmt::Debug for Refitter {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Refitter").field("blob", &self.blob).finish_non_exhaustive()
    }
}
