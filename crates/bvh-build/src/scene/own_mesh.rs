//! An object's own mesh and transform, worked out from a [`Contents`] whatever the bake merged or pivoted.

use crate::Error;
use bvh_format::dynamic::{Contents, Placement};
use bvh_format::records::{InstanceRecord, PartRecord, PlacementRecord};
use bvh_format::{Affine, Error as Format, MeshView, Transform};

/// An object's mesh, in its own coordinates. If it was merged, its vertices differ from the originals by a rounding.
#[derive(Clone, Debug, PartialEq)]
pub struct OwnMesh {
    /// Its vertices.
    pub positions: Vec<[f64; 3]>,
    /// Its triangles, in the order that hits count them.
    pub triangles: Vec<[u32; 3]>,
}

/// The mesh of the object with this number. One that was scaled flat has lost it.
pub fn own_mesh(contents: &Contents, instance: u32) -> Result<OwnMesh, Error> {
    Ok(Part::find(contents, instance)?.mesh().ok_or(Format::BakedFlat(instance))?)
}

/// From the coordinates of [`own_mesh`] to the scene's.
pub fn own_transform(contents: &Contents, instance: u32) -> Result<Affine, Error> {
    Ok(Part::find(contents, instance)?.transform())
}

/// One object's share of a placed mesh of triangles.
pub(super) struct Part<'a> {
    pub(super) placement: &'a Placement,
    view: MeshView<'a>,
    record: PartRecord,
    /// From the object's own coordinates to those that are stored.
    to_stored: Affine,
}

impl<'a> Part<'a> {
    pub(super) fn new(contents: &'a Contents, instance: InstanceRecord) -> Option<Self> {
        let placement = contents.placement_in(instance.placement)?;
        let mesh = contents.mesh_in(placement.record.mesh)?;
        let view = mesh.view().filter(|view| !view.is_custom())?;
        let record = mesh.parts()[instance.part as usize];
        let to_stored = match record.primitives.count {
            0 if record.transform.is_singular() => Transform::IDENTITY.into(),
            _ => {
                Affine::with_residual(record.transform, view.part_residual(instance.part as usize))
            }
        };
        Some(Self { placement, view, record, to_stored })
    }

    fn find(contents: &'a Contents, instance: u32) -> Result<Self, Format> {
        let found = contents.instance(instance).and_then(|record| Self::new(contents, record));
        found.ok_or(Format::NoInstance(instance))
    }

    pub(super) fn transform(&self) -> Affine {
        self.to_stored.then(&self.placement.to_world)
    }

    pub(super) fn is_opaque(&self) -> bool {
        self.placement.record.flags & PlacementRecord::OPAQUE != 0
            || self.record.flags & PartRecord::OPAQUE != 0
    }

    /// `None` if the object's own coordinates are lost.
    pub(super) fn mesh(&self) -> Option<OwnMesh> {
        let to_own = self.to_stored.inverse().filter(|_| !self.transform().rounded().flattens())?;
        let triangles = &self.view.triangles()[self.record.primitives.range()];
        // A blob does not say where a merged part's vertices start, so any unused ones at either end are dropped.
        let indices = triangles.as_flattened().iter();
        let [first, end] = match self.view.parts().len() {
            1 => [0, self.view.positions().len() as u32],
            _ => [
                indices.clone().min().map_or(0, |&first| first),
                indices.max().map_or(0, |last| last + 1),
            ],
        };
        let stored = &self.view.positions()[first as usize..end as usize];
        Some(OwnMesh {
            positions: stored.iter().map(|at| to_own.point(at.map(f64::from))).collect(),
            triangles: triangles.iter().map(|corners| corners.map(|index| index - first)).collect(),
        })
    }
}
