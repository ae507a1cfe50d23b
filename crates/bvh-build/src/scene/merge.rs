//! Joins objects into one mesh in the world's space.

use super::Object;
use crate::{Error, Geometry, parallel};
use bvh_format::records::{PartRecord, Span};
use bvh_format::{Blob, Transform, is_hittable};

/// The numbered objects as one mesh, with a part for each.
pub(super) fn merge<'a>(
    meshes: &'a [Geometry<'_>],
    objects: &[(u32, &Object)],
) -> Result<(Geometry<'a>, Vec<PartRecord>), Error> {
    let sources = || objects.iter().map(|(_, object)| &meshes[object.mesh]);
    let vertex_count = sources().map(|mesh| mesh.positions.len() as u64).sum();
    let triangle_count = sources().map(|mesh| mesh.len() as u64).sum();
    Error::check_count("merged triangles", triangle_count)?;
    Error::check_count("merged vertices", vertex_count)?;

    let mut primitives = Span::default();
    let parts = objects.iter().map(|&(instance, object)| {
        let first = primitives.first + primitives.count;
        primitives = Span { first, count: meshes[object.mesh].len() as u32 };
        let opaque = if object.opaque { PartRecord::OPAQUE } else { 0 };
        let mirrored = if object.transform.is_mirrored() { PartRecord::MIRRORED } else { 0 };
        PartRecord { primitives, instance, flags: opaque | mirrored, transform: object.transform }
    });
    let parts = parts.collect();
    if let [(_, only)] = objects
        && only.transform == Transform::IDENTITY
    {
        return Ok((meshes[only.mesh].borrowed(), parts));
    }

    let mut positions = vec![[0.0; 3]; vertex_count as usize];
    let mut triangles = vec![[0; 3]; triangle_count as usize];
    let (mut free_positions, mut free_triangles) = (&mut positions[..], &mut triangles[..]);
    let jobs = objects.iter().zip(sources()).filter_map(|((_, object), mesh)| {
        let first_vertex = vertex_count as u32 - free_positions.len() as u32;
        let positions = free_positions.split_off_mut(..mesh.positions.len())?;
        Some((mesh, object, first_vertex, positions, free_triangles.split_off_mut(..mesh.len())?))
    });
    parallel::map(jobs, |(mesh, object, first_vertex, positions, triangles)| {
        place(mesh, &object.transform, first_vertex, positions, triangles);
    });
    Ok((Geometry { positions: positions.into(), triangles: triangles.into(), boxes: None }, parts))
}

/// Makes again the arrays that a blob was saved without, by merging as it did.
pub(crate) fn restore<'a>(blob: Blob<'a>, objects: &[Geometry<'_>]) -> Result<Blob<'a>, Error> {
    let sections = blob.sections();
    let mut first_numbers = vec![None; sections.meshes.len()];
    for placement in sections.placements.iter() {
        first_numbers[placement.mesh as usize].get_or_insert(placement.instance);
    }
    let (mut positions, mut triangles) = (Vec::new(), Vec::new());
    for (mesh, first) in blob.meshes().zip(first_numbers).filter(|(mesh, _)| !mesh.is_custom()) {
        let source = |part: &PartRecord| {
            let number = (first? + part.instance) as usize;
            (number < objects.len()).then(|| Object::new(number, part.transform))
        };
        let parts: Option<Vec<_>> = mesh.parts().iter().map(source).collect();
        let parts = parts.ok_or(bvh_format::Error::WrongGeometry)?;
        let (merged, _) = merge(objects, &(0..).zip(&parts).collect::<Vec<_>>())?;
        positions.extend_from_slice(&merged.positions);
        triangles.extend_from_slice(&merged.triangles);
    }
    Ok(blob.with_geometry(positions, triangles)?)
}

fn place(
    mesh: &Geometry<'_>,
    transform: &Transform,
    first_vertex: u32,
    positions: &mut [[f32; 3]],
    triangles: &mut [[u32; 3]],
) {
    for (to, from) in positions.iter_mut().zip(&*mesh.positions) {
        *to = transform.point(*from);
    }
    let singular = transform.is_singular();
    for (index, (to, from)) in triangles.iter_mut().zip(&*mesh.triangles).enumerate() {
        // What cannot be hit when placed must not become hittable by being merged, as three
        // points on a line would through rounding. It shrinks to its first corner.
        let revived = (singular || !is_hittable(mesh.corners(index)))
            && is_hittable(from.map(|vertex| positions[vertex as usize]));
        *to = if revived { [from[0]; 3] } else { *from }.map(|vertex| first_vertex + vertex);
    }
}
