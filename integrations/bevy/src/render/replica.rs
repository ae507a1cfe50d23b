//! The render world's copy of the scene. It replays the main world's edits, so a frame costs only what has changed.

use super::material::BUFFERS;
use super::passes::Passes;
use crate::scene::{BvhScene, Edit};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy::render::MainWorld;
use bevy::render::render_asset::RenderAssets;
use bevy::render::renderer::{RenderDevice, RenderQueue};
use bevy::render::storage::{GpuShaderBuffer, RenderChangedShaderBuffers};
use boxwood::format::gpu::Limits;
use boxwood::format::gpu::dynamic::{Error, Plan, Planner};
use boxwood::{Contents, MeshId};

#[derive(Resource, Default)]
pub(super) struct PendingEdits(Vec<Edit>);

#[derive(Resource)]
pub(super) struct Replica {
    planner: Planner,
    /// From the main world's assets to the copy's.
    meshes: HashMap<MeshId, MeshId>,
    passes: Passes,
}

/// Runs again if Bevy replaces its device, and then uploads all that there was.
pub(super) fn start(world: &mut World) {
    let (contents, meshes) = match world.remove_resource::<Replica>() {
        Some(old) => (old.planner.objects().clone(), old.meshes),
        None => (Contents::new(), HashMap::new()),
    };
    let device = world.resource::<RenderDevice>();
    let own = device.limits();
    if own.max_storage_buffers_per_shader_stage < 7
        || own.max_compute_invocations_per_workgroup < 256
    {
        return error!(
            "materials cannot trace on this device, which falls short of WebGPU's limits"
        );
    }
    let mut limits = Limits::default();
    limits.binding_bytes = own.max_storage_buffer_binding_size.min(own.max_buffer_size);
    match Planner::new(contents, super::room(), limits) {
        Ok((planner, packed)) => {
            let passes = Passes::new(device, world.resource(), &packed);
            world.insert_resource(Replica { planner, meshes, passes });
        }
        Err(error) => error!("materials cannot trace: {error}"),
    }
}

pub(super) fn extract(mut main: ResMut<MainWorld>, mut pending: ResMut<PendingEdits>) {
    if let Some(edits) = &mut main.resource_mut::<BvhScene>().bypass_change_detection().edits {
        pending.0.append(edits);
    }
}

pub(super) fn update(
    replica: Option<ResMut<Replica>>,
    mut pending: ResMut<PendingEdits>,
    (device, queue): (Res<RenderDevice>, Res<RenderQueue>),
    (mut bound, mut rebound): (
        ResMut<RenderAssets<GpuShaderBuffer>>,
        ResMut<RenderChangedShaderBuffers>,
    ),
) {
    let edits = std::mem::take(&mut pending.0);
    let Some(replica) = replica.map(ResMut::into_inner) else { return };
    match replica.follow(edits) {
        Ok(plan) => replica.passes.run(&device, &queue, &plan, replica.planner.scratch_bytes()),
        Err(error) => error_once!("materials trace an earlier scene: {error}"),
    }
    for (handle, buffer) in BUFFERS.iter().zip(&replica.passes.scene) {
        if bound.get(handle).is_none_or(|old| old.buffer.id() != buffer.id()) {
            let buffer_usage = buffer.usage();
            let label = "boxwood".into();
            bound.insert(
                handle,
                GpuShaderBuffer { buffer: buffer.clone(), label, buffer_usage, had_data: false },
            );
            rebound.insert(handle.id());
        }
    }
}

impl Replica {
    /// Makes the edits, and plans their upload. New meshes that the GPU cannot take are left out, the deepest or the largest first.
    fn follow(&mut self, edits: Vec<Edit>) -> Result<Plan<()>, Error> {
        let mut added = Vec::new();
        for edit in edits {
            if let Edit::AddMesh(key, blob) = &edit {
                let triangles = blob.meshes().map(|mesh| mesh.triangles().len()).sum::<usize>();
                added.push((triangles, blob.max_depth(), *key));
            }
            // An edit fails only for a mesh that was left out, or an object of one.
            _ = self.apply(edit);
        }
        loop {
            let error = match self.planner.plan(&[], |&()| 0) {
                Ok(plan) => return Ok(plan),
                Err(error) => error,
            };
            match error {
                Error::FixedShader(_) => added.sort_by_key(|&(_, depth, _)| depth),
                _ => added.sort_by_key(|&(triangles, ..)| triangles),
            }
            let Some((triangles, _, key)) = added.pop() else { return Err(error) };
            warn!("materials cannot trace a mesh of {triangles} triangles: {error}");
            let Some(mesh) = self.meshes.remove(&key) else { continue };
            let contents = self.planner.objects_mut();
            for object in Vec::from_iter(contents.iter().filter(|object| object.mesh == mesh)) {
                contents.remove(object.number)?;
            }
            contents.remove_mesh(mesh)?;
        }
    }

    fn apply(&mut self, edit: Edit) -> Result<(), Error> {
        let contents = self.planner.objects_mut();
        match edit {
            Edit::AddMesh(key, blob) => _ = self.meshes.insert(key, contents.add_mesh(&blob)?),
            Edit::RemoveMesh(key) => {
                contents.remove_mesh(self.meshes.remove(&key).ok_or(Error::NoMesh)?)?
            }
            Edit::Place { number, mesh, columns, mask } => {
                contents.place(number, *self.meshes.get(&mesh).ok_or(Error::NoMesh)?, columns)?;
                contents.set_mask(number, mask)?;
            }
            Edit::Remove(number) => contents.remove(number)?,
        }
        Ok(())
    }
}
