//! Flattens the node hierarchy into objects.

use super::buffers::Buffers;
use super::document::{Document, Instancing, Node};
use super::within;
use crate::builder::warn;
use crate::error::{Place, Result, malformed};
use crate::transform::Transform;
use crate::{Object, Options, Scene, Warning, origin};

/// Gives a scene that has its meshes its objects: the default scene's mesh nodes by ascending
/// index, with a node's copies in a row.
pub(super) fn place(buffers: &Buffers<'_>, options: &Options, scene: &mut Scene) -> Result<()> {
    let document = buffers.document;
    let (mut nodes, mut placements) = (Vec::new(), Vec::new());
    let mut placed = vec![false; document.meshes.len()];
    let mut undeformed = 0;
    for (index, world) in world_transforms(document)?.into_iter().enumerate() {
        let node = &document.nodes[index];
        let (Some(world), Some(mesh)) = (world, node.mesh) else { continue };
        let source = mesh.find(&document.meshes, "meshes").map_err(within("nodes", index))?;
        placed[mesh.0] = true;
        let weights = node.weights.as_ref().unwrap_or(&source.weights);
        undeformed += usize::from(node.skin.is_some() || weights.iter().any(|&it| it != 0.0));

        match &node.extensions.instancing {
            None => placements.push((mesh.0, world)),
            Some(instancing) => {
                let copies = copies(instancing, buffers).map_err(within("nodes", index))?;
                placements.extend(copies.map(|copy| (mesh.0, world * copy)));
            }
        }
        nodes.resize(placements.len(), index);
    }
    warn(&mut scene.warnings, Warning::UnplacedMeshes, placed.iter().filter(|&&it| !it).count());
    warn(&mut scene.warnings, Warning::Undeformed, undeformed);

    if options.recenter {
        scene.origin = origin::recenter(&mut scene.meshes, &mut placements);
    }
    let objects = placements.into_iter().zip(nodes).map(|((mesh, transform), node)| Object {
        name: document.nodes[node].name.clone().unwrap_or_default(),
        mesh,
        transform: transform.narrowed(),
        precise_transform: transform.if_rounded(),
        node: Some(node),
    });
    scene.objects = objects.collect();
    if !options.recenter {
        scene.warnings.extend(origin::warning(scene, 0.0));
    }
    Ok(())
}

/// For each node, its transform to the world if it is in the default scene.
fn world_transforms(document: &Document) -> Result<Vec<Option<Transform>>> {
    let parents = parents(&document.nodes)?;
    refuse_cycles(&parents)?;
    let mut worlds = vec![None; parents.len()];
    let mut pending = roots(document, &parents)?;
    // Some writers give every file the extension, with a centre that is nowhere on the globe.
    let center = document.extensions.relative_to_center.as_ref().map(|it| it.center);
    let globe = center.filter(|&center| center != [0.0; 3]).map(Transform::onto_the_globe);
    while let Some(index) = pending.pop() {
        if worlds[index].is_some() {
            continue;
        }
        let node = &document.nodes[index];
        let local = match &node.matrix {
            Some(matrix) => Transform::from_matrix(matrix).map_err(within("nodes", index))?,
            None => Transform::from_parts(node.translation, node.rotation, node.scale),
        };
        let above: Option<Transform> = parents[index].map_or(globe, |parent| worlds[parent]);
        worlds[index] = Some(above.map_or(local, |above| above * local));
        pending.extend(node.children.iter().map(|child| child.0));
    }
    Ok(worlds)
}

fn parents(nodes: &[Node]) -> Result<Vec<Option<usize>>> {
    let mut parents = vec![None; nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        for child in &node.children {
            child.find(nodes, "nodes").map_err(within("nodes", index))?;
            if let Some(other) = parents[child.0].replace(index) {
                let message = format!(
                    "the node is a child of both nodes[{other}] and nodes[{index}], \
                     but a hierarchy can have no shared nodes or cycles"
                );
                return Err(within("nodes", child.0)(malformed(message)));
            }
        }
    }
    Ok(parents)
}

/// Climbs from every node, but over no node twice.
fn refuse_cycles(parents: &[Option<usize>]) -> Result<()> {
    let mut climbed_from = vec![None; parents.len()];
    for start in 0..parents.len() {
        for node in std::iter::successors(Some(start), |&node| parents[node]) {
            match climbed_from[node].replace(start) {
                None => {}
                Some(earlier) if earlier != start => break,
                Some(_) => {
                    let fault = malformed("the node is its own ancestor, in a cycle");
                    return Err(within("nodes", node)(fault));
                }
            }
        }
    }
    Ok(())
}

/// The roots of the default scene, else of the first, else of the whole file.
fn roots(document: &Document, parents: &[Option<usize>]) -> Result<Vec<usize>> {
    if document.scenes.is_empty() {
        return Ok((0..parents.len()).filter(|&node| parents[node].is_none()).collect());
    }
    let index = document.scene.unwrap_or_default();
    let scene = index.find(&document.scenes, "scenes");
    let scene = scene.map_err(|fault| fault.at(Place::Element("scene".to_owned())))?;
    let roots = scene.nodes.iter().map(|root| match root.find(parents, "nodes")? {
        None => Ok(root.0),
        Some(parent) => {
            Err(malformed(format!("its root nodes[{}] is a child of nodes[{parent}]", root.0)))
        }
    });
    roots.collect::<Result<_>>().map_err(within("scenes", index.0))
}

/// The transforms of `EXT_mesh_gpu_instancing`, in the node's space.
fn copies(
    instancing: &Instancing,
    buffers: &Buffers<'_>,
) -> Result<impl Iterator<Item = Transform>> {
    let attribute = |name| instancing.attributes.get(name).copied();
    let translations = attribute("TRANSLATION").map(|it| buffers.vectors(it)).transpose()?;
    let rotations = attribute("ROTATION").map(|it| buffers.vectors(it)).transpose()?;
    let scales = attribute("SCALE").map(|it| buffers.vectors(it)).transpose()?;
    let counts = [
        translations.as_ref().map(Vec::len),
        rotations.as_ref().map(Vec::len),
        scales.as_ref().map(Vec::len),
    ];
    let count = counts.into_iter().flatten().next();
    let count =
        count.ok_or_else(|| malformed("the copies have no TRANSLATION, ROTATION or SCALE"))?;
    if let Some(other) = counts.into_iter().flatten().find(|&other| other != count) {
        return Err(malformed(format!("one attribute has {count} copies and another has {other}")));
    }
    Ok((0..count).map(move |copy| {
        Transform::from_parts(
            translations.as_ref().map(|all| all[copy]),
            rotations.as_ref().map(|all| all[copy]),
            scales.as_ref().map(|all| all[copy]),
        )
    }))
}
