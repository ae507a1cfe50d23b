//! Adds the scene's buffers to any material's bind group.

use bevy::asset::uuid_handle;
use bevy::ecs::system::SystemParamItem;
use bevy::pbr::{ExtendedMaterial, MaterialExtension};
use bevy::prelude::*;
use bevy::render::render_resource::binding_types::{
    storage_buffer_read_only_sized, uniform_buffer_sized,
};
use bevy::render::render_resource::{
    AsBindGroup, AsBindGroupError, BindGroupBuilder, BindGroupLayout, BindGroupLayoutEntry,
    ShaderStages, UnpreparedBindingResource,
};
use bevy::render::renderer::RenderDevice;
use bevy::render::storage::ShaderBuffer;

/// The uniform and the two storage buffers. They exist only in the render world. Naming them as assets makes
/// Bevy bind them again when they grow.
pub(super) const BUFFERS: [Handle<ShaderBuffer>; 3] = [
    uuid_handle!("6f0b7c1e-52a4-4d0b-9a57-b0c5d00d0002"),
    uuid_handle!("6f0b7c1e-52a4-4d0b-9a57-b0c5d00d0003"),
    uuid_handle!("6f0b7c1e-52a4-4d0b-9a57-b0c5d00d0004"),
];

/// A material whose fragment shader can import `boxwood::trace`. It may be an `ExtendedMaterial` itself.
pub type Traced<M> = ExtendedMaterial<M, SceneBindings>;

/// Makes a material [`Traced`].
pub fn traced<M: Material>(base: M) -> Traced<M> {
    ExtendedMaterial { base, extension: SceneBindings }
}

/// The extension that binds the scene, in the material's own group.
#[derive(Asset, Reflect, Clone, Copy, Debug, Default)]
pub struct SceneBindings;

impl SceneBindings {
    /// The first of its three bindings, which the material must leave free.
    pub const FIRST: u32 = 200;
}

impl MaterialExtension for SceneBindings {}

impl AsBindGroup for SceneBindings {
    type Data = ();
    type Param = ();

    fn label() -> &'static str {
        "boxwood"
    }

    fn bind_group_data(&self) {}

    fn build_bind_group(
        &self,
        _: &BindGroupLayout,
        _: &RenderDevice,
        _: &mut SystemParamItem<'_, '_, ()>,
        _: bool,
        output: &mut BindGroupBuilder,
    ) -> Result<(), AsBindGroupError> {
        output.extend((Self::FIRST..).zip(BUFFERS.map(UnpreparedBindingResource::ShaderBuffer)));
        Ok(())
    }

    fn bind_group_layout_entries(_: &RenderDevice, _: bool) -> Vec<BindGroupLayoutEntry> {
        let storage = storage_buffer_read_only_sized(false, None);
        let types = [uniform_buffer_sized(false, None), storage, storage];
        (Self::FIRST..)
            .zip(types)
            .map(|(binding, ty)| ty.build(binding, ShaderStages::FRAGMENT))
            .collect()
    }
}
