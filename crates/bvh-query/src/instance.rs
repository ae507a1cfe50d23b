//! Transforms a ray from the TLAS, in world space, to a BLAS, in the space of its mesh, and bounds
//! the rounding error of that. `instance.wgsl` does the same on the GPU.

use crate::ray::ScaledRay;
use crate::rounding::ROUNDOFF;
use bvh_format::records::PlacementRecord;
use glam::{Mat3A, Vec3A};

/// A point of the world, in a placement's mesh.
#[inline(always)]
pub(crate) fn point_in_mesh(placement: &PlacementRecord, point: Vec3A) -> Vec3A {
    vector_in_mesh(placement, point - Vec3A::from(placement.to_mesh.map(|row| row[3])))
}

#[inline(always)]
fn vector_in_mesh(placement: &PlacementRecord, vector: Vec3A) -> Vec3A {
    Vec3A::from(placement.to_mesh.map(|row| Vec3A::from_slice(&row).dot(vector)))
}

impl ScaledRay {
    /// The ray in a placement's mesh, where each `t` names the same point as in the world.
    #[inline(always)]
    pub(crate) fn in_mesh(&self, placement: &PlacementRecord) -> Self {
        let origin = point_in_mesh(placement, self.origin);
        Self { origin, direction: vector_in_mesh(placement, self.direction), ..*self }
    }

    /// Bounds the rounding error of `local`, which is this ray after [`Self::in_mesh`].
    /// `radius` is the mesh's, and `has_neighbours` says whether the TLAS has other placements.
    #[inline(always)]
    pub(crate) fn error_in(
        &self,
        local: &Self,
        placement: &PlacementRecord,
        radius: f32,
        has_neighbours: bool,
    ) -> RayError {
        let rows = placement.to_mesh;
        let column = |k: usize| Vec3A::new(rows[0][k], rows[1][k], rows[2][k]);
        let sizes = Mat3A::from_cols(column(0).abs(), column(1).abs(), column(2).abs());
        let translation = column(3);
        // Each sum errs in proportion to its terms, unless it leaves the coordinate as it was.
        let is_moved = translation.cmpne(Vec3A::ZERO) | local.origin.cmpne(self.origin);
        let rounding = sizes * (self.origin - translation).abs() * (8.0 * ROUNDOFF);
        // The translation was rounded too, which can open a crack between neighbouring objects.
        // Far from the origin, allowing for that would visibly swell a mesh, so the allowance
        // stops at about a thousandth of the mesh's radius.
        let cap = if has_neighbours { radius / 1024.0 } else { 0.0 };
        let translation_error =
            (sizes * translation.abs() * (2.0 * ROUNDOFF)).min(Vec3A::splat(cap));
        RayError {
            at_origin: Vec3A::select(is_moved, rounding, Vec3A::ZERO) + translation_error,
            per_t: sizes * self.direction.abs() * (8.0 * ROUNDOFF),
        }
    }
}

/// A bound on the error of a transformed ray's position, on each of the mesh's axes.
#[derive(Clone, Copy, Default)]
pub(crate) struct RayError {
    pub(crate) at_origin: Vec3A,
    /// The error that each unit of `t` adds.
    pub(crate) per_t: Vec3A,
}

impl RayError {
    /// The position error that the slab test must allow for. That test already covers an error in
    /// proportion to each component of the direction. The rest of the direction's error comes from
    /// terms that cancelled, and is measured at the far side of the mesh.
    #[inline(always)]
    pub(crate) fn slack(&self, local: &ScaledRay, radius: f32) -> Vec3A {
        let size = local.direction.abs();
        let drift = (self.per_t - size * (8.0 * ROUNDOFF)).max(Vec3A::ZERO);
        self.at_origin + drift / size.max_element() * (local.origin.abs().max_element() + radius)
    }
}
