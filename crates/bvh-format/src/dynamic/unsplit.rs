//! Undoes spatial splits (SBVH), for a refit.
//!
//! A refit gives each piece of a cut triangle the box of the whole, so a long triangle would spoil every
//! leaf that it is in. It therefore stays only in its *home*: the leaf that is nearest its middle.

use crate::{Aabb, MeshView, Node};
use alloc::vec;
use alloc::vec::Vec;

/// The home of each of a mesh's triangles. Each of `references` is a triangle, the box of a leaf that
/// holds it, and the caller's number for that place.
///
/// # Panics
///
/// If the mesh lacks one of those triangles.
pub fn homes(mesh: MeshView<'_>, references: impl Iterator<Item = (u32, Aabb, u32)>) -> Vec<u32> {
    let mut nearest = vec![(f64::INFINITY, 0); mesh.triangles().len()];
    for (triangle, leaf, place) in references {
        let whole = Aabb::around(mesh.corners(triangle));
        let gaps = [0, 1, 2].map(|k| {
            let middle = whole.min[k].midpoint(whole.max[k]);
            f64::from((leaf.min[k] - middle).max(middle - leaf.max[k]).max(0.0))
        });
        let squared_distance = gaps.iter().map(|gap| gap * gap).sum::<f64>().min(f64::MAX);
        if squared_distance < nearest[triangle as usize].0 {
            nearest[triangle as usize] = (squared_distance, place);
        }
    }
    nearest.into_iter().map(|(_, place)| place).collect()
}

/// A mesh's tree with each triangle only in its home, and without the leaves that this empties. Its
/// boxes are still those of the pieces, so it must be refitted.
#[derive(Default)]
pub(super) struct UnsplitTree {
    pub(super) nodes: Vec<Node>,
    pub(super) order: Vec<u32>,
    pub(super) depth: u32,
    pub(super) max_leaf: u32,
}

impl UnsplitTree {
    pub(super) fn new(mesh: MeshView<'_>) -> Self {
        let nodes = mesh.tree().nodes();
        let order = mesh.tree().order();
        let references = nodes.iter().flat_map(|node| {
            node.slots().map(move |slot| (order[slot], node.bounds(), slot as u32))
        });
        let homes = homes(mesh, references);

        let mut tree = Self::default();
        // Slots follow the leaves' order, so those that stay are in place as they come.
        let mut slots_before = Vec::with_capacity(nodes.len() + 1);
        for node in nodes {
            slots_before.push(tree.order.len() as u32);
            let staying = node.slots().filter(|&slot| homes[order[slot] as usize] == slot as u32);
            tree.order.extend(staying.map(|slot| order[slot]));
        }
        slots_before.push(tree.order.len() as u32);
        if !tree.order.is_empty() {
            tree.push(nodes, &slots_before, [0, nodes.len()], 0);
        }
        tree
    }

    /// Adds what is left of the subtree from node `start` to `end`, which is at least one slot.
    fn push(&mut self, old: &[Node], slots_before: &[u32], [start, end]: [usize; 2], depth: u32) {
        let node = old[start];
        if node.is_leaf() {
            let count = slots_before[end] - slots_before[start];
            self.depth = self.depth.max(depth);
            self.max_leaf = self.max_leaf.max(count);
            return self.nodes.push(Node { index: slots_before[start], count, ..node });
        }
        let left = [start + 1, node.index as usize];
        let right = [node.index as usize, end];
        let is_empty = |[start, end]: [usize; 2]| slots_before[start] == slots_before[end];
        if is_empty(left) || is_empty(right) {
            return self.push(old, slots_before, if is_empty(left) { right } else { left }, depth);
        }
        let parent = self.nodes.len();
        self.nodes.push(node);
        self.push(old, slots_before, left, depth + 1);
        self.nodes[parent].index = self.nodes.len() as u32;
        self.push(old, slots_before, right, depth + 1);
    }
}
