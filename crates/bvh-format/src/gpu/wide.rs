//! The wide layout's nodes, which have four children each.
//!
//! Its bytes are no contract. A change to them changes `wide.wgsl` and raises [`super::VERSION`].

use super::Quad;
use super::leaves::{Form, Leaves};
use crate::records::MeshRecord;
use crate::{Aabb, Blob, MeshView, Tree};
use alloc::vec::Vec;
use bytemuck::{Pod, Zeroable};
use core::ops::Range;

// A child's word is `LEAF` plus its first item, `PLACEMENT` plus its number, or a node's index.
pub(super) const LEAF: u32 = 2 << 30;
const PLACEMENT: u32 = 1 << 30;
pub(super) const NOTHING: u32 = u32::MAX;

/// Seven quads. Padded to eight it is slower, as if lanes then met in one bank of the cache.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct WideNode {
    /// By axis, then least or greatest, then child: a ray loads its near planes by its signs.
    planes: [[[f32; 4]; 2]; 3],
    pub(super) children: Quad,
}

impl WideNode {
    /// A stack entry has 24 bits for a node.
    pub(super) const MAX_COUNT: usize = 1 << 24;

    /// Boxes so far inside out that every ray misses, yet whose distances do not overflow.
    pub(super) const EMPTY: Self =
        Self { planes: [[[7e13; 4], [-7e13; 4]]; 3], children: [NOTHING; 4] };

    fn set(&mut self, slot: usize, bounds: Aabb, word: u32) {
        let Aabb { min, max } = bounds.with_margin();
        for (k, [least, greatest]) in self.planes.iter_mut().enumerate() {
            (least[slot], greatest[slot]) = (min[k], max[k]);
        }
        self.children[slot] = word;
    }
}

pub(super) struct Wide {
    pub(super) nodes: Vec<WideNode>,
    pub(super) leaves: Leaves,
    /// The blob's records, with each first node replaced by the index of the wide root, and each
    /// count of slots by the bits of the tree's radius.
    pub(super) meshes: Vec<MeshRecord>,
    /// Where each mesh's nodes and entries end.
    pub(super) ends: Vec<[usize; 2]>,
    /// The index of the top level's root.
    pub(super) top: u32,
    /// The most nodes on the way to a leaf, each of which may take a stack entry.
    pub(super) stack: u32,
}

pub(super) fn convert(blob: &Blob<'_>, form: Form) -> Wide {
    let nodes = Vec::with_capacity(blob.sections().nodes.len() / 4);
    let leaves = Leaves::new(blob, form);
    let mut wide = Wide { nodes, leaves, meshes: Vec::new(), ends: Vec::new(), top: 0, stack: 0 };
    for mesh in blob.meshes() {
        let (root, stack) = Collapse { wide: &mut wide, tree: mesh.tree(), mesh: Some(mesh) }.run();
        let mut record = *mesh.record;
        (record.tree.nodes.first, wide.stack) = (root, wide.stack.max(stack));
        record.tree.order.count = mesh.tree().radius().to_bits();
        wide.meshes.push(record);
        wide.ends.push([wide.nodes.len(), wide.leaves.entries.len()]);
    }
    if let Some(tree) = blob.top_level() {
        let (root, stack) = Collapse { wide: &mut wide, tree, mesh: None }.run();
        (wide.top, wide.stack) = (root, wide.stack + stack);
    }
    wide
}

/// What may become a child of a wide node.
#[derive(Clone, Copy)]
struct Branch {
    bounds: Aabb,
    area: f64,
    below: Below,
}

#[derive(Clone, Copy)]
enum Below {
    /// The children of this binary node.
    Inner(usize),
    /// Two pairs or more, from the first up to the second. Each will get a box of its own.
    Pairs(u32, u32),
    /// A leaf or a placement, by its word.
    Word(u32),
}

impl Branch {
    fn new(bounds: Aabb, below: Below) -> Self {
        Self { bounds, area: bounds.area(), below }
    }
}

/// Turns one binary tree into wide nodes.
struct Collapse<'a> {
    wide: &'a mut Wide,
    tree: Tree<'a>,
    /// None for the top level.
    mesh: Option<MeshView<'a>>,
}

impl Collapse<'_> {
    /// Returns the root's index, and the stack that the tree needs.
    fn run(mut self) -> (u32, u32) {
        if self.tree.nodes.is_empty() {
            return (self.push_node(), 0);
        }
        let root = self.branch(0);
        self.push_subtree(root)
    }

    fn push_node(&mut self) -> u32 {
        self.wide.nodes.push(WideNode::EMPTY);
        self.wide.nodes.len() as u32 - 1
    }

    fn push_subtree(&mut self, from: Branch) -> (u32, u32) {
        let (at, (children, count)) = (self.push_node(), self.open_largest(from));
        let mut deepest = 0;
        for (slot, &child) in children[..count].iter().enumerate() {
            let (word, stack) = match child.below {
                Below::Word(word) => (word, 0),
                _ => self.push_subtree(child),
            };
            deepest = deepest.max(stack);
            self.wide.nodes[at as usize].set(slot, child.bounds, word);
        }
        (at, deepest + 1)
    }

    /// Up to four branches that cover `from`, found by opening the largest each time. The largest
    /// comes first, since it is the likeliest to stop a shadow ray.
    fn open_largest(&mut self, from: Branch) -> ([Branch; 4], usize) {
        let (mut children, mut count) = ([from; 4], 1);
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

    fn open(&mut self, Branch { bounds, below, .. }: Branch) -> Option<[Branch; 2]> {
        match below {
            Below::Inner(node) => {
                Some([node + 1, self.tree.nodes[node].index as usize].map(|node| self.branch(node)))
            }
            Below::Pairs(first, end) => {
                let middle = first.midpoint(end);
                Some([first..middle, middle..end].map(|pairs| {
                    // In a split tree, the leaf's box cuts its triangles short.
                    let own = self.wide.leaves.bounds(pairs.clone()).with_margin();
                    Branch::new(own.intersection(&bounds), self.below_leaf(pairs))
                }))
            }
            Below::Word(_) => None,
        }
    }

    fn branch(&mut self, node: usize) -> Branch {
        let below = match (self.leaf_slots(node), self.mesh) {
            (None, _) => Below::Inner(node),
            (Some(slots), None) => Below::Word(PLACEMENT | self.tree.order[slots.start]),
            (Some(slots), Some(mesh)) => {
                let entries = self.wide.leaves.push(mesh, &self.tree.order[slots]);
                self.below_leaf(entries)
            }
        };
        Branch::new(self.tree.nodes[node].bounds(), below)
    }

    fn below_leaf(&self, entries: Range<u32>) -> Below {
        match entries.len() > 1 && self.mesh.is_some_and(|mesh| self.wide.leaves.pairs(mesh)) {
            true => Below::Pairs(entries.start, entries.end),
            false => Below::Word(LEAF | entries.start << 1),
        }
    }

    /// The slots under a binary node, if it is to be a leaf.
    fn leaf_slots(&self, node: usize) -> Option<Range<usize>> {
        let merges = self.mesh.is_some() && self.wide.leaves.form == Form::Merged;
        let (binary, most) = (self.tree.nodes, if merges { Form::MERGED_SLOTS } else { 1 });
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
