//! Moves the origin of a blob that is far from it to the blob's middle, to keep rays precise.

use super::assembler::{Assembler, unhittable_per_mesh};
use super::{pivot, tlas};
use crate::Error;
use crate::progress::Progress;
use bvh_format::Affine;
use bvh_format::records::Sections;
use bvh_format::{Aabb, Blob, Transform, is_hittable};

/// Moves the origin of a blob that lies far from it to a point near the blob's middle, so that rays
/// from [`Blob::world_ray`] keep their precision. Any other blob, and one without geometry, comes
/// back unchanged.
///
/// No vertex is rounded and no BLAS is built again. Transforms are then relative to the new origin
/// too, while a refit still takes a mesh's own coordinates.
pub fn recenter(blob: Blob<'_>) -> Result<Blob<'_>, Error> {
    let middle = blob.sections().root_bounds().and_then(|bounds| pivot::of_box(&bounds));
    let Some(middle) = middle.filter(|_| blob.has_geometry()) else { return Ok(blob) };
    let unhittable = unhittable_per_mesh(&blob);
    let settings = tlas::rebuild_settings(&blob);
    let pivot_of = |mesh: bvh_format::MeshView<'_>| {
        pivot::of_box(&mesh.tree().nodes().first().filter(|_| !mesh.is_custom())?.bounds())
    };
    let pivots: Vec<_> = blob.meshes().map(pivot_of).collect();
    let has_custom = blob.meshes().any(|mesh| mesh.is_custom());

    let mut assembler = Assembler::reopen(blob.into_sections(), unhittable.clone());
    let sections = &assembler.sections;
    let to_world = |index: usize| {
        let pivot = pivots[sections.placements[index].mesh as usize];
        Affine::of_placement(sections, index).with_pivot(pivot.unwrap_or_default())
    };
    let placements: Vec<_> = (0..sections.placements.len()).map(to_world).collect();
    // A lone mesh that is only translated gives its own origin to the blob, which then needs no
    // TLAS.
    let is_translation = |affine: &Affine| affine.rounded().0[..3] == Transform::IDENTITY.0[..3];
    let shift = match placements[..] {
        [only] if is_translation(&only) && !has_custom => only.0[3],
        _ => middle.map(f64::from),
    };

    for (mesh, pivot) in pivots.iter().enumerate() {
        pivot.inspect(|&pivot| {
            subtract_pivot(&mut assembler.sections, mesh, pivot, &unhittable[mesh])
        });
    }
    for (index, to_world) in placements.into_iter().enumerate() {
        assembler.set_transform(index, to_world.relative_to(shift));
    }
    let origin = &mut assembler.sections.origin;
    *origin = [0, 1, 2].map(|k| origin[k] + shift[k]);
    assembler.finish(&settings, &Progress::new(None, 0))
}

/// For a box that is far from the origin, a round point near its middle, which would be a better origin.
pub fn origin_for(bounds: &Aabb) -> Option<[f32; 3]> {
    pivot::of_box(bounds)
}

/// Subtracts `pivot` from a stored mesh's vertices and boxes, given the triangles that its tree leaves out.
fn subtract_pivot(sections: &mut Sections<'_>, mesh: usize, pivot: [f32; 3], unhittable: &[u32]) {
    let record = sections.meshes[mesh];
    let subtract = |point: &mut [f32; 3]| *point = [0, 1, 2].map(|k| point[k] - pivot[k]);
    sections.positions.to_mut()[record.positions.range()].iter_mut().for_each(subtract);
    // Unhittable triangles may lie anywhere, so the subtraction may round and give them an area.
    // Any that gains one is collapsed to its first corner.
    for index in unhittable.iter().map(|&triangle| (record.triangles.first + triangle) as usize) {
        let positions = &sections.positions[record.positions.range()];
        let corners = sections.triangles[index];
        if is_hittable(corners.map(|vertex| positions[vertex as usize])) {
            sections.triangles.to_mut()[index] = [corners[0]; 3];
        }
    }
    for node in &mut sections.nodes.to_mut()[record.tree.nodes.range()] {
        subtract(&mut node.min);
        subtract(&mut node.max);
    }
    for part in &mut sections.parts.to_mut()[record.parts.range()] {
        subtract(&mut part.transform.0[3]);
    }
    let count = sections.meshes.len();
    let pivots = sections.pivots.to_mut();
    pivots.resize(count, [0.0; 3]);
    pivots[mesh] = [0, 1, 2].map(|k| pivots[mesh][k] + pivot[k]);
}
