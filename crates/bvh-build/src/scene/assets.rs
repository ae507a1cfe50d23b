//! Makes a scene from finished blobs (assets): their BLASes are copied, and only the TLAS is built.

use super::Object;
use super::affine::Affine;
use super::assembler::Assembler;
use crate::progress::{Callback, Progress};
use crate::{Error, Settings};
use bvh_format::Blob;
use bvh_format::records::PlacementRecord;
use std::borrow::Borrow;

pub(crate) fn assemble<'a>(
    assets: &[impl Borrow<Blob<'a>>],
    objects: impl IntoIterator<Item = (u32, Object)>,
    settings: &Settings,
    on_progress: Option<&Callback<'_>>,
) -> Result<Blob<'static>, Error> {
    let mut assembler = Assembler::default();
    let mut first_meshes = vec![None; assets.len()];
    let objects = Vec::from_iter(objects);
    let first_origin = objects.iter().find_map(|(_, object)| {
        let asset_origin = Some(assets.get(object.mesh)?.borrow().origin())
            .filter(|&asset_origin| asset_origin != [0.0; 3])?;
        Some(object.affine().point(asset_origin))
            .filter(|at| at.iter().all(|value| value.is_finite()))
    });
    let origin = first_origin.unwrap_or_default();
    for (index, (number, object)) in objects.into_iter().enumerate() {
        let missing =
            Error::MeshOutOfRange { object: index, mesh: object.mesh, meshes: assets.len() };
        let asset: &Blob<'_> = assets.get(object.mesh).ok_or(missing)?.borrow();
        let last = asset.sections().instances.last().map_or(0, |last| last.number);
        number
            .checked_add(last)
            .filter(|&last| last < u32::MAX)
            .ok_or(Error::InstanceOverflow(number))?;
        let first_mesh = match first_meshes[object.mesh] {
            Some(first) => first,
            None => *first_meshes[object.mesh].insert(assembler.add_meshes_of(asset)?),
        };

        let mut outer = object.affine();
        outer.0[3] = outer.point(asset.origin());
        let outer = outer.relative_to(origin);
        for (index, inner) in asset.sections().placements.iter().enumerate() {
            let to_world = Affine::of_placement(asset.sections(), index).then(&outer);
            if to_world.rounded().flattens() && !inner.to_world.flattens() {
                return Err(bvh_format::Error::Flattens(number).into());
            }
            let placed = object
                .with_mask(inner.mask & object.mask)
                .with_opaque(object.opaque || inner.flags & PlacementRecord::OPAQUE != 0);
            let instance = number.wrapping_add(inner.instance);
            assembler.place(first_mesh + inner.mesh, instance, to_world, &placed);
        }
    }
    let progress = Progress::new(on_progress, assembler.work(settings));
    Ok(assembler.finish(settings, &progress)?.with_origin(origin)?)
}
