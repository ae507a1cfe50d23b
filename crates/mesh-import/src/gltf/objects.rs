//! Turns the default scene's mesh nodes into objects, and finds the pose in which each needs its mesh.

use std::collections::btree_map::{BTreeMap, Entry};

use glam::DAffine3;

use super::accessor::AccessorData;
use super::buffers::Buffers;
use super::document::{Instancing, JsonUint, Node};
use super::hierarchy::{Hierarchy, WorldState};
use super::in_element;
use super::pose::{Joints, Pose};
use crate::builder::warn;
use crate::error::{Result, malformed};
use crate::{Mesh, Object, Options, Scene, Warning, origin, transform};

/// The objects of a scene, counted and charged to the memory budget but not yet made.
pub(super) struct Objects<'a> {
    /// One entry for each mesh of the scene. The file's meshes keep their indices, and further poses follow.
    pub(super) meshes: Vec<PosedMesh>,
    /// The skins that those poses name.
    pub(super) skins: BTreeMap<JsonUint, Joints>,
    nodes: Vec<MeshNode<'a>>,
}

pub(super) struct PosedMesh {
    /// The mesh's index in the file.
    pub(super) source: usize,
    pub(super) pose: Pose,
    pub(super) usage: Usage,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Usage {
    Unplaced,
    Hidden,
    Visible,
}

struct MeshNode<'a> {
    index: usize,
    name: &'a str,
    mesh: usize,
    world: WorldState,
    copies: Option<Instances<'a>>,
}

impl<'a> Objects<'a> {
    pub(super) fn plan(buffers: &'a Buffers<'a>, warnings: &mut Vec<Warning>) -> Result<Self> {
        let document = buffers.document;
        let (mut hierarchy, in_scene) = Hierarchy::new(document)?;
        let unplaced = |(source, mesh): (usize, &super::document::Mesh)| PosedMesh {
            source,
            pose: Pose::morphed(&mesh.weights),
            usage: Usage::Unplaced,
        };
        let meshes = document.meshes.iter().enumerate().map(unplaced).collect();
        let mut objects = Self { meshes, skins: BTreeMap::new(), nodes: Vec::new() };
        let can_be_skinned: Vec<_> = document.meshes.iter().map(Joints::can_skin).collect();
        let mut posed = BTreeMap::new();
        let mut undeformed = 0;

        let mut add = |index: usize, node: &'a Node, mesh: JsonUint, mut world: WorldState| {
            let source = mesh.find(&document.meshes, "meshes")?;
            let weights = node.weights.as_ref().unwrap_or(&source.weights);
            buffers.budget.spend(weights.len(), size_of::<f64>())?;
            let mut pose = Pose::morphed(weights);
            pose.skin = node.skin.filter(|_| can_be_skinned[mesh.0]);
            undeformed += usize::from(pose.skin != node.skin);
            if let Some(skin) = pose.skin {
                if let Entry::Vacant(entry) = objects.skins.entry(skin) {
                    entry.insert(Joints::read(skin, buffers, &mut hierarchy)?);
                }
                pose.is_mirrored = world.to_world.matrix3.determinant() < 0.0;
                world.to_world = pose.skinned_to_world();
            }
            let mesh = *posed
                .entry((mesh.0, pose.clone()))
                .or_insert_with(|| objects.assign_mesh_index(mesh.0, pose));
            let usage = if world.is_visible { Usage::Visible } else { Usage::Hidden };
            objects.meshes[mesh].usage = objects.meshes[mesh].usage.max(usage);

            let name = if node.name.0.is_empty() { &source.name.0 } else { &node.name.0 };
            let instancing = node.extensions.instancing.as_ref();
            let copies = instancing.map(|it| Instances::open(it, buffers)).transpose()?;
            let count = copies.as_ref().map_or(1, |copies| copies.count);
            buffers
                .budget
                .spend(count, size_of::<Object>() + size_of::<DAffine3>() + name.len())?;
            objects.nodes.push(MeshNode { index, name, mesh, world, copies });
            Ok(())
        };
        for (index, world) in in_scene {
            let node = &document.nodes[index];
            if let Some(mesh) = node.mesh {
                add(index, node, mesh, world).map_err(in_element("nodes", index))?;
            }
        }
        let unplaced = objects.meshes.iter().filter(|mesh| mesh.usage == Usage::Unplaced);
        warn(warnings, Warning::UnplacedMeshes, unplaced.count());
        warn(warnings, Warning::Undeformed, undeformed);
        Ok(objects)
    }

    /// The index for a new pose of a mesh: the mesh's own, unless another pose has taken that.
    fn assign_mesh_index(&mut self, source: usize, pose: Pose) -> usize {
        if self.meshes[source].usage == Usage::Unplaced {
            self.meshes[source].pose = pose;
            return source;
        }
        self.meshes.push(PosedMesh { source, pose, usage: Usage::Unplaced });
        self.meshes.len() - 1
    }

    pub(super) fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    /// Adds the objects to `scene`, which must have its meshes. They come by ascending node index,
    /// and a node's instances are consecutive.
    pub(super) fn place(self, options: &Options, scene: &mut Scene) -> Result<()> {
        let count =
            self.nodes.iter().map(|node| node.copies.as_ref().map_or(1, |it| it.count)).sum();
        let mut placements = Vec::with_capacity(count);
        let mut nodes = Vec::with_capacity(count);
        for node in &self.nodes {
            let to_world = node.world.to_world;
            match &node.copies {
                None => placements.push((node.mesh, to_world)),
                Some(copies) => {
                    placements.extend(copies.transforms()?.map(|it| (node.mesh, to_world * it)));
                }
            }
            nodes.resize(placements.len(), node);
        }
        if options.recenter {
            scene.origin = origin::recenter(&mut scene.meshes, &mut placements).to_array();
        }

        let empty_mesh = scene.meshes.len();
        if self.nodes.iter().any(|node| !node.world.is_visible) {
            scene.meshes.push(Mesh::default());
        }
        let objects = placements.into_iter().zip(nodes).map(|((mesh, to_world), node)| Object {
            name: node.name.to_owned(),
            mesh: if node.world.is_visible { mesh } else { empty_mesh },
            hidden_mesh: (!node.world.is_visible).then_some(mesh),
            transform: transform::to_f32(to_world),
            precise_transform: transform::precise_columns(to_world),
            node: Some(node.index),
        });
        scene.objects = objects.collect();
        if !options.recenter {
            let mut precise = scene.meshes.iter().map(|mesh| &mesh.precise_positions);
            let rounding = if precise.any(Option::is_some) { f64::INFINITY } else { 0.0 };
            scene.warnings.extend(origin::warning(scene, rounding));
        }
        Ok(())
    }
}

/// The copies that `EXT_mesh_gpu_instancing` makes of a node's mesh.
struct Instances<'a> {
    count: usize,
    translations: Option<AccessorData<'a>>,
    rotations: Option<AccessorData<'a>>,
    scales: Option<AccessorData<'a>>,
}

impl<'a> Instances<'a> {
    fn open(Instancing { attributes }: &Instancing, buffers: &'a Buffers<'a>) -> Result<Self> {
        let open = |name, components| {
            attributes
                .get(name)
                .map(|&accessor| buffers.open_accessor(accessor, components))
                .transpose()
        };
        let translations = open("TRANSLATION", 3)?;
        let rotations = open("ROTATION", 4)?;
        let scales = open("SCALE", 3)?;
        let counts = [&translations, &rotations, &scales].map(|it| Some(it.as_ref()?.count));
        let mut counts = counts.into_iter().flatten();
        let count = match (counts.next(), attributes.values().next()) {
            (Some(count), _) => count,
            (None, Some(custom)) => custom.find(&buffers.document.accessors, "accessors")?.count.0,
            (None, None) => 1,
        };
        if let Some(other) = counts.find(|&other| other != count) {
            return Err(malformed(format!(
                "one attribute has {count} copies and another has {other}"
            )));
        }
        Ok(Self { count, translations, rotations, scales })
    }

    /// Each instance's transform, relative to its node.
    fn transforms(&self) -> Result<impl Iterator<Item = DAffine3>> {
        let translations = self.translations.as_ref().map(|it| it.vectors(None)).transpose()?;
        let rotations = self.rotations.as_ref().map(|it| it.vectors(None)).transpose()?;
        let scales = self.scales.as_ref().map(|it| it.vectors(None)).transpose()?;
        Ok((0..self.count).map(move |copy| {
            transform::from_trs(
                translations.as_ref().map(|all| all[copy]),
                rotations.as_ref().map(|all| all[copy]),
                scales.as_ref().map(|all| all[copy]),
            )
        }))
    }
}
