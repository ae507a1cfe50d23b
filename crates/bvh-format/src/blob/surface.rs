//! A hit's position and geometric normal, from its barycentric coordinates.
//! `surface.wgsl` does the same on the GPU.

use crate::dynamic::Contents;
use crate::records::{PartRecord, PlacementRecord};
use crate::vector::{Vector, cross, length, minus, narrow, scaled, weighted_sum, widen};
use crate::{Blob, Hit, MeshView};

/// A hit's triangle.
pub(super) struct Surface<'a> {
    pub(super) placement: &'a PlacementRecord,
    /// The corners, in the space of their mesh.
    pub(super) corners: [Vector; 3],
    /// Where the hit is in the world.
    pub(super) position: Vector,
    /// The world-space unit normal, which points out of the front face.
    pub(super) normal: Vector,
}

impl Blob<'_> {
    /// Where a hit is, from its triangle's corners. This is closer to the surface than `ray.at(t)`.
    ///
    /// Like [`Self::normal`] and [`Self::spawn_origin`], it gives `None` for a miss, for a custom
    /// primitive, and in a blob without geometry.
    pub fn position(&self, hit: &Hit) -> Option<[f32; 3]> {
        Some(narrow(self.surface(hit)?.position))
    }

    /// The unit normal of a hit's triangle in the world, pointing out of its front face.
    pub fn normal(&self, hit: &Hit) -> Option<[f32; 3]> {
        Some(narrow(self.surface(hit)?.normal))
    }

    pub(super) fn surface(&self, hit: &Hit) -> Option<Surface<'_>> {
        let instance = self.instance(hit.instance)?;
        Surface::new(instance.placement, instance.part, self.mesh(instance.placement.mesh)?, hit)
    }
}

impl Contents {
    /// As [`Blob::position`]. It gives `None` also for a reserved mesh, whose triangles only the GPU has.
    pub fn position(&self, hit: &Hit) -> Option<[f32; 3]> {
        Some(narrow(self.surface(hit)?.position))
    }

    /// As [`Blob::normal`].
    pub fn normal(&self, hit: &Hit) -> Option<[f32; 3]> {
        Some(narrow(self.surface(hit)?.normal))
    }

    pub(super) fn surface(&self, hit: &Hit) -> Option<Surface<'_>> {
        let (placement, part) = self.placed_part(hit.instance)?;
        Surface::new(&placement.record, part, self.mesh_in(placement.record.mesh)?.view()?, hit)
    }
}

impl<'a> Surface<'a> {
    fn new(
        placement: &'a PlacementRecord,
        part: &PartRecord,
        mesh: MeshView<'_>,
        hit: &Hit,
    ) -> Option<Self> {
        if mesh.triangles().is_empty() || hit.triangle >= part.primitives.count {
            return None;
        }
        let corners @ [a, b, c] = mesh.corners(part.primitives.first + hit.triangle).map(widen);
        let first = minus(b, a);
        let second = minus(c, a);
        let point = weighted_sum([a, first, second], [1.0, hit.u.into(), hit.v.into()]);

        let [x, y, z, translation] = placement.to_world.0.map(widen);
        let position = weighted_sum([x, y, z, translation], [point[0], point[1], point[2], 1.0]);
        let rows = placement.to_mesh.map(|[x, y, z, _]| widen([x, y, z]));
        let normal = weighted_sum(rows, cross(first, second));
        let side = if part.flags & PartRecord::MIRRORED == 0 { 1.0 } else { -1.0 };
        let size = Some(length(normal)).filter(|size| size.is_normal())?;
        Some(Surface { placement, corners, position, normal: scaled(normal, side / size) })
    }
}
