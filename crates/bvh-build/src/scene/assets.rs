//! Scenes made of finished blobs, whose trees are copied and not built again.

use super::Object;
use super::assembler::Assembler;
use crate::{Error, Settings};
use bvh_format::records::PlacementRecord;
use bvh_format::{Blob, Transform};
use std::borrow::Borrow;

pub(crate) fn assemble<'a>(
    assets: &[impl Borrow<Blob<'a>>],
    objects: impl IntoIterator<Item = (u32, Object)>,
    settings: &Settings,
) -> Result<Blob<'static>, Error> {
    let mut assembler = Assembler::default();
    let (mut first_meshes, mut origin) = (vec![None; assets.len()], None);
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

        let transform = recentred(object.transform, asset.origin(), &mut origin);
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
    Ok(assembler.finish(settings)?.with_origin(origin.unwrap_or_default())?)
}

/// From an asset's own coordinates to the scene's. The first object sets the scene's origin: where
/// its asset's origin goes, or 0 if that asset was not recentred.
fn recentred(mut transform: Transform, asset: [f64; 3], scene: &mut Option<[f64; 3]>) -> Transform {
    let [x, y, z, offset] = transform.0.map(|column| column.map(f64::from));
    let world = [0, 1, 2].map(|k| x[k] * asset[0] + y[k] * asset[1] + z[k] * asset[2] + offset[k]);
    let usable = asset != [0.0; 3] && world.iter().all(|value| value.is_finite());
    let scene = scene.get_or_insert(if usable { world } else { [0.0; 3] });
    transform.0[3] = [0, 1, 2].map(|k| (world[k] - scene[k]) as f32);
    transform
}
