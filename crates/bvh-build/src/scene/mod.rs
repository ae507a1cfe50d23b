//! Builds a blob from a scene: merges objects, builds a BLAS for each mesh that is left, and builds
//! the TLAS over the placements of those BLASes.
//!
//! | File | Job |
//! |---|---|
//! | this one | decides which objects are merged, and which share a BLAS |
//! | `object` | the input: a mesh with a transform |
//! | `merge` | transforms objects into one mesh; restores geometry that a blob was saved without |
//! | `flatten` | handles transforms that scale an object flat |
//! | `assembler` | writes BLASes and placements into a blob's sections |
//! | `tlas` | builds the top-level BVH (TLAS) |
//! | `bounds` | finds the scene's tight bounding box |
//! | `assets` | makes a blob of a `Contents`, or of finished blobs, with only a new TLAS |
//! | `refitter` | keeps a blob up to date with a `Contents` |
//! | `rebuild` | the edits of a `Contents` that may need a new BLAS |
//! | `pivot`, `recenter` | keep the precision of geometry that is far from the origin |

mod assembler;
mod assets;
mod bounds;
mod flatten;
mod merge;
mod object;
mod own_mesh;
mod pivot;
mod rebuild;
mod recenter;
mod refitter;
mod tlas;

pub(crate) use assets::{assemble, snapshot};
pub(crate) use merge::restore;
pub use object::Object;
pub use own_mesh::{OwnMesh, own_mesh, own_transform};
pub use recenter::{origin_for, recenter};
pub use refitter::Refitter;

use crate::progress::{Callback, Progress};
use crate::{Error, Geometry, Merge, Settings, parallel, tree};
use assembler::Assembler;
use bvh_format::Affine;
use bvh_format::{Blob, Transform};
use bytemuck::cast_slice;
use merge::StoredMesh;
use std::collections::HashMap;

/// Builds a blob of one mesh, which borrows the geometry unless the mesh needs a pivot.
pub(crate) fn build_one<'a>(
    geometry: Geometry<'a>,
    settings: &Settings,
    on_progress: Option<&Callback<'_>>,
) -> Result<Blob<'a>, Error> {
    let unmoved = Object::new(0, Transform::IDENTITY);
    if geometry.precise.is_some() && pivot::of_mesh(&geometry).is_some() {
        return build(&[geometry], &[unmoved], settings, on_progress);
    }
    let progress = Progress::new(on_progress, settings.work(geometry.len()));
    let tree = tree::build(&geometry, settings, &progress)?;
    let mut assembler = Assembler::default();
    assembler.add_mesh(StoredMesh::unmerged(geometry), tree)?;
    assembler.place(0, 0, unmoved.affine(), &unmoved, 0);
    assembler.finish(settings, &progress)
}

pub(crate) fn build(
    meshes: &[Geometry<'_>],
    objects: &[Object],
    settings: &Settings,
    on_progress: Option<&Callback<'_>>,
) -> Result<Blob<'static>, Error> {
    Error::check_count("objects", objects.len() as u64)?;
    if let Some(object) = objects.iter().position(|object| object.mesh >= meshes.len()) {
        return Err(Error::MeshOutOfRange {
            object,
            mesh: objects[object].mesh,
            meshes: meshes.len(),
        });
    }
    let settings = &Settings {
        merge: if settings.deformable { Merge::None } else { settings.merge },
        ..*settings
    };
    let originals = find_originals(meshes, settings);
    let mut uses = vec![0u32; meshes.len()];
    objects.iter().for_each(|object| uses[originals[object.mesh]] += 1);
    let is_mergeable = |object: &Object| {
        settings.merge != Merge::None
            && object.mask == u32::MAX
            && meshes[object.mesh].boxes.is_none()
    };
    let is_shared =
        |object: &Object| settings.merge != Merge::All && uses[originals[object.mesh]] > 1;
    // A shared mesh that is empty, as hidden objects' meshes are, is no reason to have a TLAS.
    let needs_tlas = objects
        .iter()
        .any(|object| !is_mergeable(object) || is_shared(object) && meshes[object.mesh].len() > 0);
    let is_merged = |object: &Object| !needs_tlas || is_mergeable(object) && !is_shared(object);
    let (merged, placed): (Vec<_>, Vec<_>) =
        (0u32..).zip(objects).partition(|(_, object)| is_merged(object));

    let mut assembler = Assembler::default();
    let mut stored = Vec::new();
    if !merged.is_empty() || placed.is_empty() {
        let visible = merged.iter().filter(|(_, object)| !object.transform.hides());
        let visible = visible.map(|(_, object)| (&meshes[object.mesh], object.transform));
        let is_rounded = visible.clone().any(|(mesh, transform)| would_round(mesh, &transform));
        let pivot = is_rounded.then(|| pivot::of_meshes(visible)).flatten().unwrap_or_default();
        stored.push(merge::merge(meshes, &merged, pivot)?);
        let merged_object = Object::new(0, Transform::translation(pivot));
        assembler.place(0, 0, merged_object.affine(), &merged_object, 0);
    }
    place_unmerged(meshes, &originals, &placed, &mut stored, &mut assembler)?;

    let work: usize = stored.iter().map(|mesh| settings.work(mesh.geometry.len())).sum();
    let progress = Progress::new(on_progress, work + assembler.work(settings));
    let trees = parallel::map(&stored, |mesh| tree::build(&mesh.geometry, settings, &progress));
    let errors = trees.iter().filter_map(|tree| tree.as_ref().err().cloned());
    if let Some(error) = worst_error(errors.chain(assembler.check_fit(settings).err())) {
        return Err(error);
    }
    for (mesh, tree) in stored.into_iter().zip(trees) {
        assembler.add_mesh(mesh, tree?)?;
    }
    Ok(assembler.finish(settings, &progress)?.into_owned())
}

/// Whether storing or placing the mesh rounds its vertices, so that a pivot helps if it is far. A
/// mesh that is exact in `f32` and has no transform gains nothing.
fn would_round(mesh: &Geometry<'_>, transform: &Transform) -> bool {
    mesh.precise.is_some() || *transform != Transform::IDENTITY
}

/// Places the objects that are not merged, and adds each mesh that they need to `stored`, once.
fn place_unmerged<'a>(
    meshes: &'a [Geometry<'_>],
    originals: &[usize],
    objects: &[(u32, &Object)],
    stored: &mut Vec<StoredMesh<'a>>,
    assembler: &mut Assembler<'_>,
) -> Result<(), Error> {
    let mut is_rounded = vec![false; meshes.len()];
    for (_, object) in objects {
        is_rounded[originals[object.mesh]] |= would_round(&meshes[object.mesh], &object.transform);
    }
    let mut unflattened = vec![None; meshes.len()];
    let mut flattened = HashMap::<(usize, [u64; 12]), u32>::new();
    for &(instance, object) in objects {
        let original = originals[object.mesh];
        let mesh = &meshes[original];
        // Stores the mesh, transformed by `affine`, and returns its index.
        let mut store = |affine: Affine| {
            let transform = affine.rounded();
            let is_copied = is_rounded[original] && mesh.boxes.is_none();
            let pivot =
                is_copied.then(|| pivot::of_meshes([(mesh, transform)].into_iter())).flatten();
            stored.push(match pivot.is_some() || transform != Transform::IDENTITY {
                true => {
                    let copy = Object::precise(original, affine.0);
                    merge::merge(meshes, &[(0, &copy)], pivot.unwrap_or_default())?
                }
                false => StoredMesh::unmerged(mesh.borrowed()),
            });
            Ok::<_, Error>(stored.len() as u32 - 1)
        };

        let (index, to_world): (u32, Affine) = if object.transform.flattens() {
            if mesh.boxes.is_some() {
                return Err(Error::FlatCustom(instance));
            }
            let (inner, outer) = flatten::split(object.affine());
            let key = (original, bytemuck::cast(inner.0));
            let index = flattened.get(&key).map_or_else(|| store(inner), |&index| Ok(index))?;
            flattened.insert(key, index);
            (index, outer)
        } else {
            let index =
                unflattened[original].map_or_else(|| store(Transform::IDENTITY.into()), Ok)?;
            unflattened[original] = Some(index);
            (index, object.affine())
        };
        let to_world = to_world.with_pivot(stored[index as usize].pivot);
        assembler.place(index, instance, to_world, object, (object.mesh - original) as u32);
    }
    Ok(())
}

/// The error to report: any other error comes first, and then the depth-cap error that needs the
/// most levels.
fn worst_error(errors: impl Iterator<Item = Error>) -> Option<Error> {
    errors.max_by_key(
        |error| if let Error::DepthCap { needed, .. } = error { *needed } else { u32::MAX },
    )
}

/// For each mesh, the index of the first mesh with the same bytes, so that duplicates share a BLAS.
/// Deformable meshes are never shared this way, since a refit may make them differ.
fn find_originals(meshes: &[Geometry<'_>], settings: &Settings) -> Vec<usize> {
    if meshes.len() == 1 || settings.merge == Merge::All || settings.deformable {
        return (0..meshes.len()).collect();
    }
    let mut first = HashMap::<(&[u8], &[u8], [Option<&[u8]>; 2]), usize>::new();
    let originals = meshes.iter().enumerate().map(|(index, mesh)| {
        let others = [mesh.boxes.map(cast_slice), mesh.precise.map(cast_slice)];
        let bytes = (cast_slice(&mesh.positions), cast_slice(&mesh.triangles), others);
        *first.entry(bytes).or_insert(index)
    });
    originals.collect()
}
