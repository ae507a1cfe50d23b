#![doc = include_str!("../README.md")]

mod asset;
mod numbers;
mod picking;
mod proximity;
mod query;
mod ray_cast;
#[cfg(feature = "material")]
mod render;
mod scene;
mod sync;
mod trees;

pub use asset::{Bvh, Bvh3d};
pub use boxwood::{self, Quality};
pub use proximity::{ClosestPoint, ProximitySettings, ShapeHit};
pub use query::BvhRayCast;
#[cfg(feature = "material")]
pub use render::{BoxwoodMaterialPlugin, SceneBindings, Traced, traced};
pub use scene::BvhScene;
pub use sync::RayMask;

use bevy::asset::AssetEventSystems;
use bevy::camera::visibility::VisibilitySystems;
use bevy::picking::PickingSystems;
use bevy::prelude::*;

/// Keeps a BVH of the app's meshes, for [`BvhRayCast`] and for picking. Add it in place of `MeshPickingPlugin`.
#[derive(Clone, Debug)]
pub struct BoxwoodPlugin {
    /// The quality of the trees that are built for meshes.
    pub quality: Quality,
    /// Whether to add the picking backend, which follows Bevy's `MeshPickingSettings`.
    pub picking: bool,
}

impl Default for BoxwoodPlugin {
    fn default() -> Self {
        Self { quality: Quality::Balanced, picking: true }
    }
}

/// The set in `PostUpdate` that brings the [`BvhScene`] up to date.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BoxwoodSystems;

impl Plugin for BoxwoodPlugin {
    fn build(&self, app: &mut App) {
        let update = BoxwoodSystems
            .after(TransformSystems::Propagate)
            .after(VisibilitySystems::VisibilityPropagate)
            .after(AssetEventSystems);
        app.init_asset::<Bvh>()
            .register_asset_loader(asset::BvhLoader)
            .init_resource::<BvhScene>()
            .insert_resource(trees::BuildQuality(self.quality))
            .configure_sets(PostUpdate, update)
            .add_systems(
                PostUpdate,
                (sync::find_changes, trees::build, sync::place).chain().in_set(BoxwoodSystems),
            );
        if self.picking {
            app.init_resource::<MeshPickingSettings>()
                .add_systems(PreUpdate, picking::backend.in_set(PickingSystems::Backend));
        }
    }
}
