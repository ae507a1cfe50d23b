//! [`BvhRayCast`], and which entities its queries see. `ray_cast.rs` and `proximity.rs` have the queries.

use crate::BvhScene;
use crate::sync::{HasShape, Shape};
use bevy::camera::primitives::Aabb;
use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::picking::mesh_picking::ray_cast::{RayMeshHit, SimplifiedMesh};
use bevy::prelude::*;

/// Casts rays as Bevy's `MeshRayCast` does, through a BVH. It also finds closest points, and casts spheres and capsules.
///
/// It sees entities where their `GlobalTransform` had them in the last `PostUpdate`.
#[derive(SystemParam)]
pub struct BvhRayCast<'w, 's> {
    pub(crate) scene: Res<'w, BvhScene>,
    pub(crate) meshes: Res<'w, Assets<Mesh>>,
    pub(crate) targets: Query<'w, 's, Target, HasShape>,
    pub(crate) simplified: Query<'w, 's, Entity, With<SimplifiedMesh>>,
    pub(crate) hits: Local<'s, Vec<(Entity, RayMeshHit)>>,
}

#[derive(QueryData)]
pub(crate) struct Target {
    pub(crate) shape: Shape,
    pub(crate) transform: &'static GlobalTransform,
    pub(crate) bounds: Option<&'static Aabb>,
    in_hierarchy: Option<&'static InheritedVisibility>,
    in_view: Option<&'static ViewVisibility>,
    has_backfaces: Has<RayCastBackfaces>,
}

impl TargetItem<'_, '_> {
    pub(crate) fn is_seen(&self, visibility: RayCastVisibility) -> bool {
        // No view sees an entity that draws nothing.
        let is_drawn = self.shape.mesh_3d.is_some() || self.shape.mesh_2d.is_some();
        match visibility {
            RayCastVisibility::Any => true,
            RayCastVisibility::VisibleInView if is_drawn => {
                self.in_view.is_some_and(|own| own.get())
            }
            _ => self.in_hierarchy.is_none_or(|own| own.get()),
        }
    }

    pub(crate) fn is_two_sided(&self) -> bool {
        self.has_backfaces || self.shape.mesh_2d.is_some()
    }
}

impl BvhRayCast<'_, '_> {
    /// The entity that an instance number names, unless it has gone since the last update, or is not seen.
    pub(crate) fn target(
        &self,
        instance: u32,
        visibility: RayCastVisibility,
    ) -> Option<(Entity, TargetItem<'_, '_>)> {
        let entity = self.scene.entity(instance)?;
        Some((entity, self.targets.get(entity).ok().filter(|target| target.is_seen(visibility))?))
    }
}
