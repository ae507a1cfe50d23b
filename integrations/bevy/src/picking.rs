//! The picking backend. It heeds the same settings and components as Bevy's `MeshPickingPlugin`.

use crate::BvhRayCast;
use bevy::camera::visibility::RenderLayers;
use bevy::picking::backend::ray::RayMap;
use bevy::picking::backend::{HitData, PointerHits};
use bevy::prelude::*;

pub(crate) fn backend(
    settings: Res<MeshPickingSettings>,
    rays: Res<RayMap>,
    cameras: Query<(&Camera, Has<MeshPickingCamera>)>,
    (pickables, layers): (Query<&Pickable>, Query<&RenderLayers>),
    mut caster: BvhRayCast,
    mut output: MessageWriter<PointerHits>,
) {
    let default_layers = RenderLayers::default();
    let layers_of = |entity| layers.get(entity).unwrap_or(&default_layers);
    let is_hoverable =
        |entity| pickables.get(entity).map_or(!settings.require_markers, |own| own.is_hoverable);
    let blocks = |entity| pickables.get(entity).is_ok_and(|own| own.should_block_lower);

    for (id, &ray) in rays.iter() {
        let camera = cameras
            .get(id.camera)
            .ok()
            .filter(|&(_, is_marked)| is_marked || !settings.require_markers);
        let Some((camera, _)) = camera else { continue };
        let filter =
            |entity| is_hoverable(entity) && layers_of(entity).intersects(layers_of(id.camera));
        let cast = MeshRayCastSettings {
            visibility: settings.ray_cast_visibility,
            filter: &filter,
            early_exit_test: &blocks,
        };
        let picks = Vec::from_iter(caster.cast_ray(ray, &cast).iter().map(|(entity, hit)| {
            (*entity, HitData::new(id.camera, hit.distance, Some(hit.point), Some(hit.normal)))
        }));
        if !picks.is_empty() {
            output.write(PointerHits::new(id.pointer, picks, camera.order as f32));
        }
    }
}
