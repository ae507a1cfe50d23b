//! Makes a blob of a [`Contents`]: its BLASes are copied, and only the TLAS is built.

use super::Object;
use super::assembler::Assembler;
use crate::progress::{Callback, Progress};
use crate::{Error, Settings};
use bvh_format::dynamic::{Contents, Mesh};
use bvh_format::records::{PlacementRecord, Sections, Span};
use bvh_format::{Blob, MeshView};
use std::borrow::Borrow;

/// Places finished blobs in a [`Contents`], and takes its snapshot.
pub(crate) fn assemble<'a>(
    assets: &[impl Borrow<Blob<'a>>],
    objects: impl IntoIterator<Item = (u32, Object)>,
    settings: &Settings,
    on_progress: Option<&Callback<'_>>,
) -> Result<Blob<'static>, Error> {
    let mut contents = Contents::new();
    let mut ids = vec![None; assets.len()];
    let mut origin = None;
    for (index, (number, object)) in objects.into_iter().enumerate() {
        let missing =
            Error::MeshOutOfRange { object: index, mesh: object.mesh, meshes: assets.len() };
        let asset: &Blob<'_> = assets.get(object.mesh).ok_or(missing)?.borrow();
        let id = ids[object.mesh].map_or_else(|| contents.add_mesh(asset), Ok)?;
        ids[object.mesh] = Some(id);
        let placed_origin = Some(object.affine().point(asset.origin()));
        let is_usable =
            |at: &[f64; 3]| asset.origin() != [0.0; 3] && at.iter().all(|value| value.is_finite());
        origin = origin.or(placed_origin.filter(is_usable));

        let Some(first) = asset.instances().next() else { continue };
        let first = number.checked_add(first.number()).ok_or(Error::InstanceOverflow(number))?;
        if contents.get(first).is_some() {
            return Err(Error::RepeatedInstance(first));
        }
        contents.place(first, id, object.affine())?;
        contents.set_mask(first, object.mask)?;
        if object.opaque {
            contents.set_opaque(first, true)?;
        }
    }
    contents.set_origin(origin.unwrap_or_default())?;
    snapshot(&contents, settings, on_progress)
}

pub(crate) fn snapshot(
    contents: &Contents,
    settings: &Settings,
    on_progress: Option<&Callback<'_>>,
) -> Result<Blob<'static>, Error> {
    let mut assembler = Assembler::default();
    store(contents, &mut assembler)?;
    let progress = Progress::new(on_progress, assembler.work(settings));
    assembler.finish(settings, &progress)
}

/// The meshes that a blob of `contents` stores, with their slots. A reserved one is only on the GPU.
pub(super) fn baked_meshes(
    contents: &Contents,
) -> impl Iterator<Item = (u32, &Mesh, MeshView<'_>)> {
    (0..contents.mesh_slots()).filter_map(|slot| {
        let mesh = contents.mesh_in(slot)?;
        Some((slot, mesh, mesh.view()?))
    })
}

/// Writes all of `contents` to `assembler`, which may hold the first of its [`baked_meshes`] already.
pub(super) fn store(contents: &Contents, assembler: &mut Assembler<'static>) -> Result<(), Error> {
    for (_, mesh, view) in baked_meshes(contents).skip(assembler.sections.meshes.len()) {
        mesh.blob().map_or(Ok(()), |blob| assembler.add_finished(blob, view))?;
    }
    let Sections {
        meshes,
        parts,
        pivots,
        part_residuals,
        placements,
        residuals,
        twins,
        origin,
        ..
    } = &mut assembler.sections;
    (*parts, *pivots, *part_residuals, *placements, *residuals, *twins) = Default::default();
    *origin = contents.origin().map(|value| value + 0.0);

    let mut indices = vec![None; contents.mesh_slots() as usize];
    for ((index, record), (slot, mesh, view)) in
        (0..).zip(meshes.to_mut()).zip(baked_meshes(contents))
    {
        indices[slot as usize] = Some(index);
        record.parts = Span { first: parts.len() as u32, count: mesh.parts().len() as u32 };
        parts.to_mut().extend(mesh.parts());
        pivots.to_mut().push(view.pivot());
        for part in 0..mesh.parts().len() {
            part_residuals.to_mut().extend(bytemuck::bytes_of(&view.part_residual(part)));
        }
    }
    for placement in (0..contents.placement_slots()).filter_map(|slot| contents.placement_in(slot))
    {
        let Some(mesh) = indices[placement.record.mesh as usize] else { continue };
        // A blob's numbers may not wrap, so parts count from their mesh's first.
        let first =
            parts[meshes[mesh as usize].parts.range()].iter().map(|part| part.instance).min();
        let instance = placement.record.instance.wrapping_add(first.unwrap_or(0));
        placements.to_mut().push(PlacementRecord { mesh, instance, ..placement.record });
        residuals.to_mut().push(placement.to_world.residual().0[3]);
        twins.to_mut().extend(placement.twin.to_le_bytes());
    }
    for record in meshes.iter() {
        let own = &mut parts.to_mut()[record.parts.range()];
        let first = own.iter().map(|part| part.instance).min().unwrap_or(0);
        own.iter_mut().for_each(|part| part.instance -= first);
    }
    Ok(())
}
