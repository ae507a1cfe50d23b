//! Collapses a binary BVH into the wide layout's BVH4, by opening the child of largest area until
//! a node has four. [`contract::wide`](super::super::contract::wide) describes the bytes.

use super::super::contract::BOX_MARGIN;
use super::super::contract::wide::{LEAF, PLACEMENT, WideNode};
use super::wide_leaves::{LeafFormat, Leaves};
use crate::records::MeshRecord;
use crate::{Aabb, Blob, MeshView, Tree};
use alloc::vec::Vec;
use core::array::from_fn;
use core::ops::Range;

impl WideNode {
    fn set_child(&mut self, slot: usize, bounds: Aabb, link: u32) {
        let Aabb { min, max } = with_margin(bounds);
        for (k, [mins, maxes]) in self.planes.iter_mut().enumerate() {
            mins[slot] = min[k];
            maxes[slot] = max[k];
        }
        self.children[slot] = link;
    }
}

/// A box widened as the triangle test needs. The binary kernels do the same on each visit, in
/// `bxw_node_entry`.
fn with_margin(Aabb { min, max }: Aabb) -> Aabb {
    let extent = (0..3).map(|k| max[k] - min[k]).fold(0.0, f32::max);
    let margin = |k: usize| extent * BOX_MARGIN + max[k].max(-min[k]) * BOX_MARGIN;
    Aabb {
        min: from_fn(|k| (min[k] - margin(k)).max(f32::MIN)),
        max: from_fn(|k| (max[k] + margin(k)).min(f32::MAX)),
    }
}

/// A whole blob in the wide layout.
pub(in super::super) struct Wide {
    pub(in super::super) nodes: Vec<WideNode>,
    pub(in super::super) leaves: Leaves,
    /// The blob's mesh records, each with its wide root as its first node, and with its radius in
    /// `MESH_RADIUS_WORD`.
    pub(in super::super) meshes: Vec<MeshRecord>,
    /// Where each mesh's nodes and entries end.
    pub(in super::super) ends: Vec<[usize; 2]>,
    /// The index of the TLAS's root.
    pub(in super::super) top: u32,
    /// The stack size that a ray needs: one entry for each node on the longest path to a leaf.
    pub(in super::super) stack: u32,
}

pub(in super::super) fn convert(blob: &Blob<'_>, format: LeafFormat) -> Wide {
    let nodes = Vec::with_capacity(blob.sections().nodes.len() / 4);
    let leaves = Leaves::new(blob, format);
    let mut wide = Wide { nodes, leaves, meshes: Vec::new(), ends: Vec::new(), top: 0, stack: 0 };
    for mesh in blob.meshes() {
        let (root, stack) = Collapse { wide: &mut wide, tree: mesh.tree(), mesh: Some(mesh) }.run();
        let mut record = *mesh.record();
        record.tree.nodes.first = root;
        wide.stack = wide.stack.max(stack);
        record.tree.order.count = mesh.tree().radius().to_bits();
        wide.meshes.push(record);
        wide.ends.push([wide.nodes.len(), wide.leaves.entries.len()]);
    }
    if let Some(tree) = blob.top_level() {
        let (root, stack) = Collapse { wide: &mut wide, tree, mesh: None }.run();
        wide.top = root;
        wide.stack += stack;
    }
    wide
}

/// A candidate for a child of a wide node.
#[derive(Clone, Copy)]
struct Subtree {
    bounds: Aabb,
    area: f64,
    contents: Contents,
}

#[derive(Clone, Copy)]
enum Contents {
    /// The children of this binary node.
    Inner(usize),
    /// The range of a leaf's triangle pairs, if it has several. Each will get a box of its own.
    Pairs(u32, u32),
    /// A leaf or a placement, by its link.
    Link(u32),
}

impl Subtree {
    fn new(bounds: Aabb, contents: Contents) -> Self {
        Self { bounds, area: bounds.area(), contents }
    }
}

/// Turns one binary tree into wide nodes.
struct Collapse<'a> {
    wide: &'a mut Wide,
    tree: Tree<'a>,
    /// The mesh whose BLAS this is, or `None` for the TLAS.
    mesh: Option<MeshView<'a>>,
}

impl Collapse<'_> {
    /// Returns the root's index, and the stack that the tree needs.
    fn run(mut self) -> (u32, u32) {
        if self.tree.nodes().is_empty() {
            return (self.push_node(), 0);
        }
        let root = self.subtree(0);
        self.push_subtree(root)
    }

    fn push_node(&mut self) -> u32 {
        self.wide.nodes.push(WideNode::EMPTY);
        self.wide.nodes.len() as u32 - 1
    }

    /// Adds the nodes for `from`. Returns the link to them, and the stack size that they need.
    fn push_subtree(&mut self, from: Subtree) -> (u32, u32) {
        let at = self.push_node();
        let (children, count) = self.open_largest(from);
        let mut deepest = 0;
        for (slot, &child) in children[..count].iter().enumerate() {
            let (link, stack) = match child.contents {
                Contents::Link(link) => (link, 0),
                _ => self.push_subtree(child),
            };
            deepest = deepest.max(stack);
            self.wide.nodes[at as usize].set_child(slot, child.bounds, link);
        }
        (at, deepest + 1)
    }

    /// Up to four subtrees that cover `from`, found by opening the largest each time. The largest
    /// comes first, since it is the likeliest to stop a shadow ray.
    fn open_largest(&mut self, from: Subtree) -> ([Subtree; 4], usize) {
        let mut children = [from; 4];
        let mut count = 1;
        while count < 4
            && let Some((slot, halves)) =
                (0..count).find_map(|slot| Some((slot, self.open(children[slot])?)))
        {
            [children[slot], children[count]] = halves;
            count += 1;
            children[..count].sort_unstable_by(|a, b| b.area.total_cmp(&a.area));
        }
        (children, count)
    }

    /// Divides a subtree in two, unless it is a single leaf or placement.
    fn open(&mut self, Subtree { bounds, contents, .. }: Subtree) -> Option<[Subtree; 2]> {
        match contents {
            Contents::Inner(node) => Some(
                [node + 1, self.tree.nodes()[node].index as usize].map(|node| self.subtree(node)),
            ),
            Contents::Pairs(first, end) => {
                let middle = first.midpoint(end);
                Some([first..middle, middle..end].map(|pairs| {
                    // After spatial splits, a leaf's box may be smaller than its triangles.
                    let own = with_margin(self.wide.leaves.bounds(pairs.clone()));
                    Subtree::new(own.intersection(&bounds), self.leaf_contents(pairs))
                }))
            }
            Contents::Link(_) => None,
        }
    }

    fn subtree(&mut self, node: usize) -> Subtree {
        let contents = match (self.leaf_slots(node), self.mesh) {
            (None, _) => Contents::Inner(node),
            (Some(slots), None) => Contents::Link(PLACEMENT | self.tree.order()[slots.start]),
            (Some(slots), Some(mesh)) => {
                let entries = self.wide.leaves.push(mesh, &self.tree.order()[slots]);
                self.leaf_contents(entries)
            }
        };
        Subtree::new(self.tree.nodes()[node].bounds(), contents)
    }

    fn leaf_contents(&self, entries: Range<u32>) -> Contents {
        match entries.len() > 1 && self.mesh.is_some_and(|mesh| self.wide.leaves.is_paired(mesh)) {
            true => Contents::Pairs(entries.start, entries.end),
            false => Contents::Link(LEAF | entries.start << 1),
        }
    }

    /// The slots under a binary node, if it is to be a leaf.
    fn leaf_slots(&self, node: usize) -> Option<Range<usize>> {
        let merges = self.mesh.is_some() && self.wide.leaves.format == LeafFormat::Merged;
        let binary = self.tree.nodes();
        let most = if merges { LeafFormat::MERGED_SLOTS } else { 1 };
        let mut last = node;
        while !binary[last].is_leaf() {
            last = binary[last].index as usize;
            if last - node >= 2 * most - 1 {
                return None;
            }
        }
        let first = binary[node..].iter().find(|node| node.is_leaf())?;
        let slots = first.slots().start..binary[last].slots().end;
        (last == node || slots.len() <= most).then_some(slots)
    }
}
