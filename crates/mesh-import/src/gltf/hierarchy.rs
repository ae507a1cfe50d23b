//! The scene graph: each node's world transform and visibility.

use glam::DAffine3;

use super::document::{Document, JsonUint, Node};
use super::in_element;
use crate::error::{Place, Result, malformed};
use crate::transform;

/// A node's transform and visibility, combined with those of its ancestors.
#[derive(Clone, Copy)]
pub(super) struct WorldState {
    pub(super) to_world: DAffine3,
    pub(super) is_visible: bool,
}

pub(super) struct Hierarchy<'a> {
    nodes: &'a [Node],
    parents: Vec<Option<usize>>,
    /// The `CESIUM_RTC` transform, which acts as the parent of every root.
    root_transform: Option<DAffine3>,
    /// Known for the default scene's nodes, and for those of other trees that hold a joint.
    world: Vec<Option<WorldState>>,
}

impl<'a> Hierarchy<'a> {
    /// Builds the hierarchy, and also returns the default scene's nodes, by ascending index.
    pub(super) fn new(document: &'a Document<'_>) -> Result<(Self, Vec<(usize, WorldState)>)> {
        let parents = parents(&document.nodes)?;
        refuse_cycles(&parents)?;
        let roots = roots(document, &parents)?;
        // Some writers give every file the extension, with a centre that is nowhere on the globe.
        let center = document.extensions.relative_to_center.as_ref().map(|it| it.center);
        let root_transform =
            center.filter(|&center| center != [0.0; 3]).map(transform::gltf_to_ecef);
        let world = vec![None; parents.len()];
        let mut hierarchy = Self { nodes: &document.nodes, parents, root_transform, world };
        hierarchy.descend(roots)?;
        let nodes = hierarchy.world.iter().enumerate();
        let in_scene = nodes.filter_map(|(index, &world)| Some((index, world?))).collect();
        Ok((hierarchy, in_scene))
    }

    /// The world transform of any node, in the default scene or not.
    pub(super) fn world_of(&mut self, node: JsonUint) -> Result<DAffine3> {
        if node.find(&self.world, "nodes")?.is_none() {
            let root = std::iter::successors(Some(node.0), |&node| self.parents[node]).last();
            self.descend(Vec::from_iter(root))?;
        }
        Ok(self.world[node.0].map_or(DAffine3::IDENTITY, |it| it.to_world))
    }

    fn descend(&mut self, mut pending: Vec<usize>) -> Result<()> {
        while let Some(index) = pending.pop() {
            if self.world[index].is_some() {
                continue;
            }
            let node = &self.nodes[index];
            let local = match &node.matrix {
                Some(matrix) => {
                    transform::from_matrix(matrix).map_err(in_element("nodes", index))?
                }
                None => transform::from_trs(node.translation, node.rotation, node.scale),
            };
            let parent = self.parents[index].and_then(|parent| self.world[parent]);
            let above = parent.map(|parent| parent.to_world).or(self.root_transform);
            let visible = node.extensions.visibility.as_ref().and_then(|it| it.visible);
            self.world[index] = Some(WorldState {
                to_world: above.map_or(local, |above| above * local),
                is_visible: visible != Some(false) && parent.is_none_or(|it| it.is_visible),
            });
            pending.extend(node.children.iter().map(|child| child.0));
        }
        Ok(())
    }
}

fn parents(nodes: &[Node]) -> Result<Vec<Option<usize>>> {
    let mut parents = vec![None; nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        for child in &node.children {
            child.find(nodes, "nodes").map_err(in_element("nodes", index))?;
            if let Some(other) = parents[child.0].replace(index).filter(|&other| other != index) {
                let message = format!(
                    "the node is a child of both nodes[{other}] and nodes[{index}], \
                     but a hierarchy can have no shared nodes or cycles"
                );
                return Err(in_element("nodes", child.0)(malformed(message)));
            }
        }
    }
    Ok(parents)
}

/// Follows the parents up from every node. A climb stops where an earlier one passed, so the time is linear.
fn refuse_cycles(parents: &[Option<usize>]) -> Result<()> {
    let mut climbed_from = vec![None; parents.len()];
    for start in 0..parents.len() {
        for node in std::iter::successors(Some(start), |&node| parents[node]) {
            match climbed_from[node].replace(start) {
                None => {}
                Some(earlier) if earlier != start => break,
                Some(_) => {
                    let fault = malformed("the node is its own ancestor, in a cycle");
                    return Err(in_element("nodes", node)(fault));
                }
            }
        }
    }
    Ok(())
}

/// The roots of the default scene, else of the first, else of the whole file.
fn roots(document: &Document<'_>, parents: &[Option<usize>]) -> Result<Vec<usize>> {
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
    roots.collect::<Result<_>>().map_err(in_element("scenes", index.0))
}
