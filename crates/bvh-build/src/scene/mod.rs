//! Builds blobs: decides which objects share a tree, and places the trees.

mod assembler;
mod assets;
mod bounds;
mod merge;
mod refitter;

pub(crate) use assets::assemble;
pub(crate) use merge::restore;
pub use refitter::Refitter;

use crate::progress::{Callback, Progress};
use crate::{Error, Geometry, Merge, Settings, parallel, tree};
use assembler::Assembler;
use bvh_format::records::{PartRecord, PlacementRecord, Span};
use bvh_format::{Blob, Transform};
use bytemuck::cast_slice;
use std::collections::HashMap;

/// A mesh, placed in the world.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Object {
    /// An index into the scene's meshes, or its assets.
    pub mesh: usize,
    /// From the mesh's space to the world. An object with a singular one is never hit.
    pub transform: Transform,
    /// A ray sees it only if the ray's mask shares a bit with this one.
    pub mask: u32,
    /// Hits on it skip the filter.
    pub opaque: bool,
}

impl Object {
    /// An object that all rays see, and whose hits go through the filter if there is one.
    pub fn new(mesh: usize, transform: impl Into<Transform>) -> Self {
        Self { mesh, transform: transform.into(), mask: u32::MAX, opaque: false }
    }

    /// Shows it only to rays whose mask shares a bit with `mask`.
    #[must_use]
    pub fn with_mask(self, mask: u32) -> Self {
        Self { mask, ..self }
    }

    /// Says whether hits on it skip the filter.
    #[must_use]
    pub fn with_opaque(self, opaque: bool) -> Self {
        Self { opaque, ..self }
    }

    fn placement(&self, mesh: u32, instance: u32) -> PlacementRecord {
        let flags = if self.opaque { PlacementRecord::OPAQUE } else { 0 };
        PlacementRecord {
            mask: self.mask,
            flags,
            ..PlacementRecord::new(mesh, instance, self.transform)
        }
    }
}

pub(crate) fn build_one<'a>(
    geometry: Geometry<'a>,
    settings: &Settings,
    progress: &Progress<'_>,
) -> Result<Blob<'a>, Error> {
    let (tree, parts) = (tree::build(&geometry, settings, progress)?, one_part(&geometry));
    let mut assembler = Assembler::default();
    assembler.add_mesh(geometry, &parts, tree)?;
    assembler.place(PlacementRecord::new(0, 0, Transform::IDENTITY));
    assembler.finish(settings, progress)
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
    let originals = originals(meshes, settings);
    let mut uses = vec![0u32; meshes.len()];
    objects.iter().for_each(|object| uses[originals[object.mesh]] += 1);
    let is_merged = |object: &Object| {
        let repeated = uses[originals[object.mesh]] > 1;
        (settings.merge == Merge::All || settings.merge == Merge::Unrepeated && !repeated)
            && object.mask == u32::MAX
            && meshes[object.mesh].boxes.is_none()
    };
    let (merged, placed): (Vec<_>, Vec<_>) =
        (0u32..).zip(objects).partition(|(_, object)| is_merged(object));

    let mut assembler = Assembler::default();
    let mut stored = Vec::new();
    if !merged.is_empty() || placed.is_empty() {
        stored.push(merge::merge(meshes, &merged)?);
        assembler.place(PlacementRecord::new(0, 0, Transform::IDENTITY));
    }
    let mut stored_as = vec![None; meshes.len()];
    for (instance, object) in placed {
        let mesh = &meshes[object.mesh];
        let index = stored_as[originals[object.mesh]].get_or_insert_with(|| {
            stored.push((mesh.borrowed(), one_part(mesh)));
            stored.len() as u32 - 1
        });
        assembler.place(object.placement(*index, instance));
    }

    let work: usize = stored.iter().map(|(mesh, _)| settings.work(mesh.len())).sum();
    let progress = Progress::new(on_progress, work + assembler.work(settings));
    let trees = parallel::map(&stored, |(mesh, _)| tree::build(mesh, settings, &progress));
    let errors = trees.iter().filter_map(|tree| tree.as_ref().err().cloned());
    if let Some(error) = most_demanding(errors.chain(assembler.check_fit(settings).err())) {
        return Err(error);
    }
    for ((mesh, parts), tree) in stored.into_iter().zip(trees) {
        assembler.add_mesh(mesh, &parts, tree?)?;
    }
    Ok(assembler.finish(settings, &progress)?.into_owned())
}

/// Of the trees that do not fit the depth cap, the error of the one that needs most.
fn most_demanding(errors: impl Iterator<Item = Error>) -> Option<Error> {
    errors.max_by_key(
        |error| if let Error::DepthCap { needed, .. } = error { *needed } else { u32::MAX },
    )
}

/// For each mesh, the first with the very same bytes, unless they may come to differ.
fn originals(meshes: &[Geometry<'_>], settings: &Settings) -> Vec<usize> {
    if meshes.len() == 1 || settings.merge == Merge::All || settings.deformable {
        return (0..meshes.len()).collect();
    }
    let mut first = HashMap::<(&[u8], &[u8], Option<&[u8]>), usize>::new();
    let originals = meshes.iter().enumerate().map(|(index, mesh)| {
        let bytes =
            (cast_slice(&mesh.positions), cast_slice(&mesh.triangles), mesh.boxes.map(cast_slice));
        *first.entry(bytes).or_insert(index)
    });
    originals.collect()
}

fn one_part(geometry: &Geometry<'_>) -> Vec<PartRecord> {
    vec![PartRecord {
        primitives: Span { first: 0, count: geometry.len() as u32 },
        ..Default::default()
    }]
}
