//! Makes the meshes that a blob stores: one object's mesh, or several objects transformed into
//! world space and merged, so that they share a BLAS.

use super::{Object, pivot};
use crate::{Error, Geometry, parallel};
use bvh_format::Affine;
use bvh_format::records::{PartRecord, Span};
use bvh_format::{Blob, Transform, is_hittable};
use bytemuck::Zeroable;

/// A mesh as a blob will hold it.
pub(super) struct StoredMesh<'a> {
    pub(super) geometry: Geometry<'a>,
    pub(super) parts: Vec<PartRecord>,
    /// The rounding error of each part's transform.
    pub(super) residuals: Vec<Transform>,
    /// The point that was subtracted from the vertices.
    pub(super) pivot: [f32; 3],
}

impl<'a> StoredMesh<'a> {
    pub(super) fn unmerged(geometry: Geometry<'a>) -> Self {
        let primitives = Span { first: 0, count: geometry.len() as u32 };
        let parts = vec![PartRecord { primitives, ..Default::default() }];
        Self { geometry, parts, residuals: vec![Transform::zeroed()], pivot: [0.0; 3] }
    }
}

/// Merges objects, each given with its instance number, into one mesh with a part for each. The
/// vertices are stored relative to `pivot`.
pub(super) fn merge<'a>(
    meshes: &'a [Geometry<'_>],
    objects: &[(u32, &Object)],
    pivot: [f32; 3],
) -> Result<StoredMesh<'a>, Error> {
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
        let transform = object.affine().relative_to(pivot).rounded();
        let mirrored = if transform.is_mirrored() { PartRecord::MIRRORED } else { 0 };
        PartRecord { primitives, instance, flags: opaque | mirrored, transform }
    });
    let parts = parts.collect();
    let residual = |(_, object): &(u32, &Object)| object.affine().relative_to(pivot).residual();
    let residuals = objects.iter().map(residual).collect();
    if let [(_, only)] = objects
        && only.affine() == Transform::IDENTITY.into()
        && pivot == [0.0; 3]
    {
        return Ok(StoredMesh { geometry: meshes[only.mesh].borrowed(), parts, residuals, pivot });
    }

    let mut positions = vec![[0.0; 3]; vertex_count as usize];
    let mut triangles = vec![[0; 3]; triangle_count as usize];
    let mut free_positions = &mut positions[..];
    let mut free_triangles = &mut triangles[..];
    let jobs = objects.iter().zip(sources()).filter_map(|((_, object), mesh)| {
        let first_vertex = vertex_count as u32 - free_positions.len() as u32;
        let positions = free_positions.split_off_mut(..mesh.positions.len())?;
        Some((mesh, object, first_vertex, positions, free_triangles.split_off_mut(..mesh.len())?))
    });
    parallel::map(jobs, |(mesh, object, first_vertex, positions, triangles)| {
        let is_precise = place_vertices(mesh, object, pivot, positions);
        // A triangle that only rounding to `f32` collapsed gets its area back from the precise
        // positions.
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
    let positions = positions.into();
    let triangles = triangles.into();
    Ok(StoredMesh {
        geometry: Geometry { positions, triangles, ..Geometry::default() },
        parts,
        residuals,
        pivot,
    })
}

/// Restores the positions and triangles that a blob was saved without, by repeating its merges.
pub(crate) fn restore<'a>(blob: Blob<'a>, objects: &[Geometry<'_>]) -> Result<Blob<'a>, Error> {
    let sections = blob.sections();
    let mut first_numbers = vec![None; sections.meshes.len()];
    for placement in sections.placements.iter() {
        first_numbers[placement.mesh as usize].get_or_insert(placement.instance);
    }
    let mut positions = Vec::new();
    let mut triangles = Vec::new();
    let meshes = blob.meshes().zip(sections.meshes.iter()).zip(first_numbers);
    for ((mesh, record), first) in meshes.filter(|((mesh, _), _)| !mesh.is_custom()) {
        let source = |index: usize| {
            let part = &sections.parts[index];
            let number = (first? + part.instance) as usize;
            let affine = Affine::with_residual(
                part.transform,
                mesh.part_residual(index - record.parts.range().start),
            );
            (number < objects.len()).then(|| Object::precise(number, affine.0))
        };
        let parts: Option<Vec<_>> = record.parts.range().map(source).collect();
        let parts = parts.ok_or(bvh_format::Error::WrongGeometry)?;
        let merged = merge(objects, &(0..).zip(&parts).collect::<Vec<_>>(), [0.0; 3])?.geometry;
        positions.extend_from_slice(&merged.positions);
        triangles.extend_from_slice(&merged.triangles);
    }
    Ok(blob.with_geometry(positions, triangles)?)
}

/// Transforms the vertices in `f64` and rounds each once, so that objects which meet are parted by
/// one rounding at most. Returns whether the mesh's precise positions were used, which the blob
/// does not record.
fn place_vertices(
    mesh: &Geometry<'_>,
    object: &Object,
    pivot: [f32; 3],
    positions: &mut [[f32; 3]],
) -> bool {
    // The transform as the blob records it, so that `restore` comes to the same bits.
    let affine = object.affine().relative_to(pivot);
    let affine = Affine::with_residual(affine.rounded(), affine.residual());
    let is_precise = mesh.precise.is_some() && pivot::of_mesh(mesh).is_some();
    for (vertex, (to, from)) in positions.iter_mut().zip(&*mesh.positions).enumerate() {
        let from = if is_precise { mesh.precise_position(vertex) } else { from.map(f64::from) };
        *to = affine.rounded_point(from);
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
        // Merging must not make an unhittable triangle hittable, as rounding would for three points
        // on a line. Such a triangle is collapsed to its first corner.
        let became_hittable =
            is_unhittable(index) && is_hittable(from.map(|vertex| positions[vertex as usize]));
        *to =
            if became_hittable { [from[0]; 3] } else { *from }.map(|vertex| first_vertex + vertex);
    }
}
