//! Scenes made of finished blobs, whose trees are copied and not built again.

use super::Object;
use super::assembler::Assembler;
use crate::progress::{Callback, Progress};
use crate::{Error, Settings};
use bvh_format::records::PlacementRecord;
use bvh_format::{Blob, Transform};
use std::borrow::Borrow;

pub(crate) fn assemble<'a>(
    assets: &[impl Borrow<Blob<'a>>],
    objects: impl IntoIterator<Item = (u32, Object)>,
    settings: &Settings,
    on_progress: Option<&Callback<'_>>,
) -> Result<Blob<'static>, Error> {
    let mut assembler = Assembler::default();
    let (mut first_meshes, objects) = (vec![None; assets.len()], Vec::from_iter(objects));
    let recentred = objects.iter().find_map(|(_, object)| {
        let own =
            Some(assets.get(object.mesh)?.borrow().origin()).filter(|&own| own != [0.0; 3])?;
        Some(in_world(&object.transform, own)).filter(|at| at.iter().all(|value| value.is_finite()))
    });
    let origin = recentred.unwrap_or_default();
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

        let (mut transform, world) =
            (object.transform, in_world(&object.transform, asset.origin()));
        transform.0[3] = [0, 1, 2].map(|k| (world[k] - origin[k]) as f32);
        for inner in asset.sections().placements.iter() {
            let placed = Object {
                transform: inner.to_world.then(&transform),
                mask: inner.mask & object.mask,
                opaque: object.opaque || inner.flags & PlacementRecord::OPAQUE != 0,
                ..object
            };
            assembler.place(
                placed.placement(first_mesh + inner.mesh, number.wrapping_add(inner.instance)),
            );
        }
    }
    let progress = Progress::new(on_progress, assembler.work(settings));
    Ok(assembler.finish(settings, &progress)?.with_origin(origin)?)
}

/// Where a point goes, with no rounding to `f32`.
fn in_world(transform: &Transform, point: [f64; 3]) -> [f64; 3] {
    let [x, y, z, offset] = transform.0.map(|column| column.map(f64::from));
    [0, 1, 2].map(|k| x[k] * point[0] + y[k] * point[1] + z[k] * point[2] + offset[k])
}
