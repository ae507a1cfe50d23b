//! Follows the entities: which asset each has, where it is, and whether it is visible.

use crate::{Bvh3d, BvhScene};
use bevy::asset::UntypedAssetId;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::QueryData;
use bevy::picking::mesh_picking::ray_cast::SimplifiedMesh;
use bevy::prelude::*;

/// Shows an entity only to those of a shader's rays whose mask shares a bit with this one. Without it, all see the entity.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub struct RayMask(pub u32);

/// The components that can give an entity its shape. Its tree is of the blob, or else of the mesh that is drawn.
#[derive(QueryData)]
pub(crate) struct Shape {
    pub(crate) baked: Option<&'static Bvh3d>,
    pub(crate) simplified: Option<&'static SimplifiedMesh>,
    pub(crate) mesh_3d: Option<&'static Mesh3d>,
    pub(crate) mesh_2d: Option<&'static Mesh2d>,
}

pub(crate) type HasShape = Or<(With<Bvh3d>, With<SimplifiedMesh>, With<Mesh3d>, With<Mesh2d>)>;

impl ShapeItem<'_, '_> {
    /// The mesh that is drawn, unless a blob stands for it.
    pub(crate) fn mesh(&self) -> Option<AssetId<Mesh>> {
        let drawn = self.mesh_3d.map(|own| own.id()).or(self.mesh_2d.map(|own| own.id()));
        drawn.filter(|_| self.baked.is_none())
    }

    /// The mesh that ray casts meet in the place of that one.
    pub(crate) fn proxy(&self) -> Option<AssetId<Mesh>> {
        self.simplified.map(|own| own.0.id()).filter(|_| self.baked.is_none())
    }

    fn asset(&self) -> Option<UntypedAssetId> {
        self.baked.map(|own| own.0.id().untyped()).or(self.mesh().map(AssetId::untyped))
    }
}

type HasChanged = Or<(
    Changed<Bvh3d>,
    Changed<Mesh3d>,
    Changed<Mesh2d>,
    Changed<GlobalTransform>,
    Changed<InheritedVisibility>,
    Changed<RayMask>,
)>;

pub(crate) fn find_changes(
    mut scene: ResMut<BvhScene>,
    changed: Query<Entity, (HasShape, HasChanged)>,
    disabled: Query<Entity, (HasShape, Added<Disabled>)>,
    shapes: Query<Shape, With<GlobalTransform>>,
    (mut baked, mut meshes_3d, mut meshes_2d, mut masks, mut enabled): (
        RemovedComponents<Bvh3d>,
        RemovedComponents<Mesh3d>,
        RemovedComponents<Mesh2d>,
        RemovedComponents<RayMask>,
        RemovedComponents<Disabled>,
    ),
) {
    let removed = baked.read().chain(meshes_3d.read()).chain(meshes_2d.read());
    for entity in removed.chain(masks.read()).chain(enabled.read()).chain(&disabled).chain(&changed)
    {
        scene.assign(entity, shapes.get(entity).ok().and_then(|shape| shape.asset()));
    }
}

pub(crate) fn place(
    scene: ResMut<BvhScene>,
    entities: Query<(
        &GlobalTransform,
        Option<&InheritedVisibility>,
        Option<&RayMask>,
        Has<Mesh2d>,
    )>,
) {
    let scene = scene.into_inner();
    for entity in std::mem::take(&mut scene.changed) {
        if let Ok((transform, visibility, mask, is_2d)) = entities.get(entity) {
            let is_seen = visibility.is_none_or(|own| own.get()) && !is_2d;
            scene.place(
                entity,
                transform,
                if is_seen { mask.map_or(u32::MAX, |own| own.0) } else { 0 },
            );
        }
    }
    scene.live.update(&scene.contents);
}
