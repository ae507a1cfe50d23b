//! Lets materials trace the app's meshes.
//!
//! | File | Job |
//! |---|---|
//! | `material` | adds the scene's buffers to any material's bind group |
//! | `replica` | the render world's copy of the scene, which follows the main world's edits |
//! | `passes` | runs the copy's plans on Bevy's device |

mod material;
mod passes;
mod replica;

pub use material::{SceneBindings, Traced, traced};

use crate::BvhScene;
use bevy::asset::uuid_handle;
use bevy::pbr::MATERIAL_BIND_GROUP_INDEX;
use bevy::prelude::*;
use bevy::render::{Render, RenderApp, RenderStartup, RenderSystems};
use boxwood::format::gpu::dynamic::{Planner, Room};
use boxwood::shaders::Kernel;
use boxwood::{Contents, Error};

const LIBRARY: Handle<Shader> = uuid_handle!("6f0b7c1e-52a4-4d0b-9a57-b0c5d00d0001");
const FILTER: Handle<Shader> = uuid_handle!("6f0b7c1e-52a4-4d0b-9a57-b0c5d00d0005");

/// Keeps the app's meshes on the GPU, and gives shaders the module `boxwood::trace`. Any [`Traced`] material can
/// import that. Add this beside [`BoxwoodPlugin`](crate::BoxwoodPlugin).
#[derive(Clone, Debug, Default)]
pub struct BoxwoodMaterialPlugin {
    /// The text of a WESL module that defines `fn bxw_filter(hit: BxwHit) -> bool`. Rays pass through each hit for
    /// which that is false. It becomes `boxwood::filter`, since Bevy lets no package import from the assets.
    pub filter: Option<String>,
}

impl Plugin for BoxwoodMaterialPlugin {
    fn build(&self, app: &mut App) {
        let mut shaders = app.world_mut().resource_mut::<Assets<Shader>>();
        if let Some(filter) = self.filter.clone() {
            _ = shaders
                .insert(&FILTER, Shader::from_wesl(filter, "embedded://boxwood/filter.wesl"));
        }
        match self.library() {
            Ok(library) => {
                _ = shaders
                    .insert(&LIBRARY, Shader::from_wesl(library, "embedded://boxwood/trace.wesl"))
            }
            Err(error) => error!("there is no module `boxwood::trace`: {error}"),
        }
        let Some(render_app) = app.get_sub_app_mut(RenderApp) else { return };
        render_app
            .init_resource::<replica::PendingEdits>()
            .add_systems(RenderStartup, replica::start)
            .add_systems(ExtractSchedule, replica::extract)
            .add_systems(Render, replica::update.in_set(RenderSystems::PrepareResources));
        app.world_mut().get_resource_or_init::<BvhScene>().edits = Some(Vec::new());
    }
}

/// The shader must not change with the scene, since Bevy takes some frames to compile another.
fn room() -> Room {
    Room::new(256, 16_384).with_fixed_shader()
}

impl BoxwoodMaterialPlugin {
    fn library(&self) -> Result<String, Error> {
        let (_, packed) = Planner::new(Contents::new(), room(), Default::default())?;
        let shader = boxwood::shaders::Shader::new(Kernel::Wide, packed.shape())?
            .with_group(MATERIAL_BIND_GROUP_INDEX as u32)
            .with_first_binding(SceneBindings::FIRST);
        Ok(match &self.filter {
            Some(_) => shader.with_filter().wesl_module("package::filter")?,
            None => shader.library(),
        })
    }
}
