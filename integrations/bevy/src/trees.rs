//! Builds a tree for each asset that an entity uses, on Bevy's pool for long tasks.

use crate::{Bvh, BvhScene};
use bevy::asset::{RenderAssetUsages, UntypedAssetId};
use bevy::ecs::entity::EntityHashSet;
use bevy::mesh::PrimitiveTopology;
use bevy::prelude::*;
use bevy::tasks::futures::check_ready;
use bevy::tasks::{AsyncComputeTaskPool, Task};
use boxwood::cpu::PreparedAsset;
use boxwood::{Builder, Error, Geometry, MeshId, Quality};

type Build = Task<Result<PreparedAsset, Error>>;

#[derive(Resource)]
pub(crate) struct BuildQuality(pub(crate) Quality);

/// What there is of one asset's tree. It lasts as long as the asset, so that swapping meshes builds nothing.
#[derive(Default)]
pub(crate) struct Tree {
    /// The last tree that was finished, and how many instance numbers it takes.
    pub(crate) mesh: Option<(MeshId, u32)>,
    pub(crate) users: EntityHashSet,
    /// Whether that tree, or the one being built, is of the asset as it now is.
    pub(crate) is_built: bool,
    build: Option<Build>,
}

/// A build is never dropped for a newer one, so a mesh that changes each frame still gets trees.
pub(crate) fn build(
    scene: ResMut<BvhScene>,
    quality: Res<BuildQuality>,
    (meshes, blobs): (Res<Assets<Mesh>>, Res<Assets<Bvh>>),
    (mut mesh_events, mut blob_events): (
        MessageReader<AssetEvent<Mesh>>,
        MessageReader<AssetEvent<Bvh>>,
    ),
) {
    let scene = scene.into_inner();
    for asset in
        mesh_events.read().filter_map(changed).chain(blob_events.read().filter_map(changed))
    {
        if let Some(tree) = scene.trees.get_mut(&asset) {
            tree.is_built = false;
            scene.unfinished.insert(asset);
        }
    }
    for asset in std::mem::take(&mut scene.unfinished) {
        if let Some(built) = scene.trees.get_mut(&asset).and_then(Tree::take_result) {
            let built = built.inspect_err(|error| warn!("{asset} cannot be traced: {error}"));
            scene.replace_tree(asset, built.ok());
        }
        let Some(tree) = scene.trees.get_mut(&asset) else { continue };
        if !tree.is_built && tree.users.is_empty() {
            scene.replace_tree(asset, None);
            // This cancels any build, which would hold up those of meshes that are still there.
            scene.trees.remove(&asset);
            continue;
        }
        if !tree.is_built && tree.build.is_none() {
            tree.is_built = true;
            tree.build = match asset.try_typed::<Mesh>() {
                Ok(id) => meshes.get(id).and_then(|mesh| build_mesh(mesh, quality.0)),
                Err(_) => blobs.get(asset.typed::<Bvh>()).map(prepare_blob),
            };
            if tree.build.is_none() {
                scene.replace_tree(asset, None);
                continue;
            }
        }
        if tree.build.is_some() {
            scene.unfinished.insert(asset);
        }
    }
}

impl Tree {
    fn take_result(&mut self) -> Option<Result<PreparedAsset, Error>> {
        check_ready(self.build.as_mut()?).inspect(|_| self.build = None)
    }
}

fn changed<A: Asset>(event: &AssetEvent<A>) -> Option<UntypedAssetId> {
    match event {
        AssetEvent::Added { id } | AssetEvent::Modified { id } | AssetEvent::Removed { id } => {
            Some(id.untyped())
        }
        _ => None,
    }
}

/// The positions of a mesh that Bevy's own ray casts can hit.
pub(crate) fn positions(mesh: &Mesh) -> Option<&[[f32; 3]]> {
    let is_traced = mesh.primitive_topology() == PrimitiveTopology::TriangleList
        && mesh.asset_usage.contains(RenderAssetUsages::MAIN_WORLD);
    mesh.try_attribute(Mesh::ATTRIBUTE_POSITION).ok()?.as_float3().filter(|_| is_traced)
}

fn build_mesh(mesh: &Mesh, quality: Quality) -> Option<Build> {
    let positions = positions(mesh)?.to_vec();
    let indices = mesh.try_indices().ok().cloned();
    Some(AsyncComputeTaskPool::get().spawn(async move {
        let indices = match indices {
            Some(indices) => Vec::from_iter(indices.iter().map(|index| index as u32)),
            None => Vec::from_iter(0..positions.len() as u32 / 3 * 3),
        };
        Ok(PreparedAsset::new(
            Builder::new(quality).build(Geometry::indexed(&positions, &indices)?)?,
        )?)
    }))
}

fn prepare_blob(asset: &Bvh) -> Build {
    let blob = asset.blob().clone();
    AsyncComputeTaskPool::get().spawn(async move { Ok(PreparedAsset::new(blob)?) })
}
