//! Makes the meshes that a blob stores: an object's own, or several objects joined in the world's space.

use super::affine::narrow;
use super::{Object, pivot};
use crate::{Error, Geometry, parallel};
use bvh_format::records::{PartRecord, Span};
use bvh_format::{Blob, Transform, is_hittable};

/// A mesh as a blob will hold it.
pub(super) struct Stored<'a> {
    pub(super) geometry: Geometry<'a>,
    pub(super) parts: Vec<PartRecord>,
    /// What was subtracted from its vertices.
    pub(super) pivot: [f32; 3],
}

impl<'a> Stored<'a> {
    pub(super) fn as_it_is(geometry: Geometry<'a>) -> Self {
        let primitives = Span { first: 0, count: geometry.len() as u32 };
        let parts = vec![PartRecord { primitives, ..Default::default() }];
        Self { geometry, parts, pivot: [0.0; 3] }
    }
}

/// The numbered objects as one mesh about `pivot`, with a part for each.
pub(super) fn merge<'a>(
    meshes: &'a [Geometry<'_>],
    objects: &[(u32, &Object)],
    pivot: [f32; 3],
) -> Result<Stored<'a>, Error> {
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
        let transform = object.affine().seen_from(pivot).rounded();
        let mirrored = if transform.is_mirrored() { PartRecord::MIRRORED } else { 0 };
        PartRecord { primitives, instance, flags: opaque | mirrored, transform }
    });
    let parts = parts.collect();
    if let [(_, only)] = objects
        && only.transform == Transform::IDENTITY
        && pivot == [0.0; 3]
    {
        return Ok(Stored { geometry: meshes[only.mesh].borrowed(), parts, pivot });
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
        let is_precise = place_vertices(mesh, object, pivot, positions);
        // A triangle that only `f32` collapses has its area back.
        let is_unhittable = |index: usize| {
            !(is_hittable(mesh.corners(index)) || is_precise && mesh.was_rounded(index))
        };
        let is_hidden = object.transform.hides();
        place_triangles(
            mesh,
            |index| is_hidden || is_unhittable(index),
            first_vertex,
            positions,
            triangles,
        );
    });
    let (positions, triangles) = (positions.into(), triangles.into());
    Ok(Stored { geometry: Geometry { positions, triangles, ..Geometry::default() }, parts, pivot })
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
        let merged = merge(objects, &(0..).zip(&parts).collect::<Vec<_>>(), [0.0; 3])?.geometry;
        positions.extend_from_slice(&merged.positions);
        triangles.extend_from_slice(&merged.triangles);
    }
    Ok(blob.with_geometry(positions, triangles)?)
}

/// Returns whether they were placed with more precision than the blob records.
fn place_vertices(
    mesh: &Geometry<'_>,
    object: &Object,
    pivot: [f32; 3],
    positions: &mut [[f32; 3]],
) -> bool {
    let affine = object.affine().seen_from(pivot);
    // Unless the mesh's coordinates are so large that precision counts, the part's own transform
    // is applied. `restore` then comes to the same bits from what the blob records.
    let has_more = mesh.precise.is_some() || object.affine() != object.transform.into();
    let is_precise = has_more && pivot::of_mesh(mesh).is_some();
    if is_precise {
        for (vertex, to) in positions.iter_mut().enumerate() {
            *to = narrow(affine.point(mesh.precise_position(vertex)));
        }
    } else {
        let transform = affine.rounded();
        positions
            .iter_mut()
            .zip(&*mesh.positions)
            .for_each(|(to, from)| *to = transform.point(*from));
    }
    is_precise
}

fn place_triangles(
    mesh: &Geometry<'_>,
    is_unhittable: impl Fn(usize) -> bool,
    first_vertex: u32,
    positions: &[[f32; 3]],
    triangles: &mut [[u32; 3]],
) {
    for (index, (to, from)) in triangles.iter_mut().zip(&*mesh.triangles).enumerate() {
        // What cannot be hit when placed must not become hittable by being merged, as three
        // points on a line would through rounding. It shrinks to its first corner.
        let revived =
            is_unhittable(index) && is_hittable(from.map(|vertex| positions[vertex as usize]));
        *to = if revived { [from[0]; 3] } else { *from }.map(|vertex| first_vertex + vertex);
    }
}
