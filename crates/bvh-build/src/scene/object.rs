//! A mesh's place in the world.

use bvh_format::Affine;
use bvh_format::Transform;
use bvh_format::records::PlacementRecord;

/// A mesh, placed in the world.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Object {
    /// An index into the scene's meshes, or its assets.
    pub mesh: usize,
    /// From the mesh's space to the world. An object whose transform [hides](Transform::hides) it
    /// is never hit.
    pub transform: Transform,
    /// A ray sees the object only if the ray's mask shares a bit with this one.
    pub mask: u32,
    /// Whether hits on the object skip a query's hit filter.
    pub opaque: bool,
    /// `transform` before it was rounded. Ignored once the caller has changed `transform`.
    unrounded: Option<Affine>,
}

impl Object {
    /// An object that all rays see, and whose hits go through the filter if there is one.
    pub fn new(mesh: usize, transform: impl Into<Transform>) -> Self {
        Self { mesh, transform: transform.into(), mask: u32::MAX, opaque: false, unrounded: None }
    }

    /// As [`Self::new`], with the transform's columns in `f64`. A scene far from the origin keeps
    /// that precision, for rays given relative to the scene's middle.
    pub fn precise(mesh: usize, columns: [[f64; 3]; 4]) -> Self {
        let unrounded = Affine(columns);
        Self { unrounded: Some(unrounded), ..Self::new(mesh, unrounded.rounded()) }
    }

    /// The transform with all the precision that was given.
    pub(super) fn affine(&self) -> Affine {
        let given = self.unrounded.filter(|affine| affine.rounded() == self.transform);
        given.unwrap_or_else(|| self.transform.into())
    }

    /// Shows the object only to rays whose mask shares a bit with `mask`.
    #[must_use]
    pub fn with_mask(self, mask: u32) -> Self {
        Self { mask, ..self }
    }

    /// Sets whether hits on the object skip a query's hit filter.
    #[must_use]
    pub fn with_opaque(self, opaque: bool) -> Self {
        Self { opaque, ..self }
    }

    pub(super) fn placement_flags(&self) -> u32 {
        if self.opaque { PlacementRecord::OPAQUE } else { 0 }
    }
}
