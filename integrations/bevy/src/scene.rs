//! [`BvhScene`]: the app's meshes and entities, as Boxwood's assets and objects.

use crate::numbers::Numbers;
use crate::trees::Tree;
use bevy::asset::UntypedAssetId;
use bevy::ecs::entity::{EntityHashMap, EntityHashSet};
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use boxwood::cpu::PreparedAsset;
use boxwood::{Blob, Contents, CpuScene, CpuTracer, MeshId};
use std::ops::Range;

/// Every entity with a mesh or a [`Bvh3d`](crate::Bvh3d), hidden ones too, as of the last `PostUpdate`.
#[derive(Resource, Default)]
pub struct BvhScene {
    pub(crate) contents: Contents,
    pub(crate) live: CpuScene,
    pub(crate) trees: HashMap<UntypedAssetId, Tree>,
    /// The assets whose trees are being built, or are waiting for that.
    pub(crate) unfinished: HashSet<UntypedAssetId>,
    pub(crate) objects: EntityHashMap<Object>,
    /// The entities that are to be placed again.
    pub(crate) changed: EntityHashSet,
    numbers: Numbers,
    /// What the GPU's copy has yet to follow, if there is one.
    pub(crate) edits: Option<Vec<Edit>>,
}

pub(crate) struct Object {
    pub(crate) asset: UntypedAssetId,
    /// Its instance numbers, while it is placed.
    numbers: Option<Range<u32>>,
}

#[cfg_attr(
    not(feature = "material"),
    expect(dead_code, reason = "only the GPU's copy reads edits")
)]
pub(crate) enum Edit {
    AddMesh(MeshId, Box<Blob<'static>>),
    RemoveMesh(MeshId),
    Place { number: u32, mesh: MeshId, columns: [[f32; 3]; 4], mask: u32 },
    Remove(u32),
}

impl BvhScene {
    /// Whether no tree is being built. A mesh that has yet to load does not count.
    pub fn is_ready(&self) -> bool {
        self.unfinished.is_empty()
    }

    /// The entity that a hit's `instance` names, on the CPU or in a shader.
    pub fn entity(&self, instance: u32) -> Option<Entity> {
        self.numbers.entity(instance)
    }

    /// The `instance` that hits on an entity name, or for a blob that of its first object. It may change
    /// when the entity's tree does.
    pub fn instance(&self, entity: Entity) -> Option<u32> {
        Some(self.objects.get(&entity)?.numbers.as_ref()?.start)
    }

    /// A tracer with all of Boxwood's queries, such as batches of rays and inside tests.
    pub fn tracer(&self) -> Result<CpuTracer<'_>, boxwood::Error> {
        Ok(self.live.tracer(&self.contents)?)
    }

    /// The objects, which give a hit's position and normal.
    pub fn contents(&self) -> &Contents {
        &self.contents
    }

    /// Makes an entity use this asset, or none.
    pub(crate) fn assign(&mut self, entity: Entity, asset: Option<UntypedAssetId>) {
        self.changed.insert(entity);
        if self.objects.get(&entity).map(|object| object.asset) == asset {
            return;
        }
        self.unplace(entity);
        if let Some(tree) =
            self.objects.remove(&entity).and_then(|old| self.trees.get_mut(&old.asset))
        {
            tree.users.remove(&entity);
        }
        if let Some(asset) = asset {
            self.objects.insert(entity, Object { asset, numbers: None });
            let tree = self.trees.entry(asset).or_default();
            tree.users.insert(entity);
            if !tree.is_built {
                self.unfinished.insert(asset);
            }
        }
    }

    /// Gives an asset a new tree, or none, and notes that its entities must be placed again.
    pub(crate) fn replace_tree(&mut self, asset: UntypedAssetId, new: Option<PreparedAsset>) {
        let Some(tree) = self.trees.get_mut(&asset) else { return };
        let old = tree.mesh.take();
        for entity in Vec::from_iter(tree.users.iter().copied()) {
            self.unplace(entity);
            self.changed.insert(entity);
        }
        if let Some((old, _)) = old {
            _ = self.contents.remove_mesh(old);
            self.note(Edit::RemoveMesh(old));
        }
        let mesh = new.and_then(|new| {
            let blob = Box::new(new.blob().clone());
            let numbers = &blob.sections().instances;
            let count = numbers.last()?.number - numbers[0].number + 1;
            let mesh = self.live.add_mesh(&mut self.contents, new).ok()?;
            self.note(Edit::AddMesh(mesh, blob));
            Some((mesh, count))
        });
        self.trees.entry(asset).and_modify(|tree| tree.mesh = mesh);
    }

    /// Places an entity if its tree is there. Only the GPU heeds `mask`.
    pub(crate) fn place(&mut self, entity: Entity, transform: &GlobalTransform, mask: u32) {
        let Some(object) = self.objects.get_mut(&entity) else { return };
        let Some((mesh, count)) = self.trees.get(&object.asset).and_then(|tree| tree.mesh) else {
            return;
        };
        object.numbers = object.numbers.take().or_else(|| self.numbers.take(entity, count));
        let Some(Range { start: number, .. }) = object.numbers else {
            return warn_once!(
                "{entity} cannot be traced: its blob's objects are numbered too far apart"
            );
        };
        let columns = transform.affine().to_cols_array_2d();
        match self.contents.place(number, mesh, columns) {
            Ok(()) => self.note(Edit::Place { number, mesh, columns, mask }),
            // It is scaled flat, and Bevy's rays do not hit that either.
            Err(_) => self.unplace(entity),
        }
    }

    fn unplace(&mut self, entity: Entity) {
        if let Some(run) = self.objects.get_mut(&entity).and_then(|object| object.numbers.take()) {
            _ = self.contents.remove(run.start);
            self.note(Edit::Remove(run.start));
            self.numbers.give_back(run);
        }
    }

    fn note(&mut self, edit: Edit) {
        if let Some(edits) = &mut self.edits {
            edits.push(edit);
        }
    }
}
