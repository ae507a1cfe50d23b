//! The wide layout's nodes, which have four children each.
//!
//! Its bytes are no contract. A change to them changes `wide.wgsl` and raises [`super::VERSION`].

use super::Quad;
use crate::records::MeshRecord;
use crate::{Aabb, Blob, Tree};
use alloc::vec::Vec;
use bytemuck::{Pod, Zeroable};
use core::ops::Range;

// A child's word is `LEAF` plus its first slot, `PLACEMENT` plus its number, or a node's address.
const LEAF: u32 = 2 << 30;
const PLACEMENT: u32 = 1 << 30;
const NOTHING: u32 = u32::MAX;
const NODE_QUADS: u32 = (size_of::<WideNode>() / size_of::<Quad>()) as u32;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct WideNode {
    /// By axis, then least or greatest, then child: a ray loads its near planes by its signs.
    planes: [[[f32; 4]; 2]; 3],
    children: Quad,
    unused: Quad,
}

impl WideNode {
    /// Boxes so far inside out that every ray misses, yet whose distances do not overflow.
    const EMPTY: Self =
        Self { planes: [[[7e13; 4], [-7e13; 4]]; 3], children: [NOTHING; 4], unused: [0; 4] };

    /// Sets a child, grown by what `bxw_node_entry` adds to a binary node's box on each visit.
    fn set(&mut self, slot: usize, Aabb { min, max }: Aabb, word: u32) {
        let extent = (0..3).map(|k| max[k] - min[k]).fold(0.0, f32::max);
        let margin = extent * (4.0 * f32::EPSILON);
        for (k, [least, greatest]) in self.planes.iter_mut().enumerate() {
            least[slot] = (min[k] - margin).max(f32::MIN);
            greatest[slot] = (max[k] + margin).min(f32::MAX);
        }
        self.children[slot] = word;
    }
}

#[derive(Default)]
pub(super) struct Wide {
    pub(super) nodes: Vec<WideNode>,
    /// The slots at which leaves end.
    pub(super) last_slots: Vec<u32>,
    /// The blob's records, with each first node replaced by the address of the wide root.
    pub(super) meshes: Vec<MeshRecord>,
    /// The address of the top level's root.
    pub(super) top: u32,
    /// The most entries that a ray can have on its stack.
    pub(super) stack: u32,
}

/// A subtree of a mesh with at most `small` slots becomes one leaf, which trades speed for room.
pub(super) fn convert(blob: &Blob<'_>, small: u32) -> Wide {
    let mut wide = Wide::default();
    wide.nodes.reserve(blob.sections().nodes.len() / 4);
    for mesh in blob.meshes() {
        let mut record = *mesh.record;
        let first = record.tree.order.first;
        let leaf = |slots: Range<u32>| {
            wide.last_slots.push(first + slots.end - 1);
            LEAF | (first + slots.start)
        };
        let (root, stack) =
            Collapse { nodes: &mut wide.nodes, tree: mesh.tree(), small, leaf }.run();
        (record.tree.nodes.first, wide.stack) = (root, wide.stack.max(stack));
        wide.meshes.push(record);
    }
    if let Some(tree) = blob.top_level() {
        let leaf = |slots: Range<u32>| PLACEMENT | tree.order[slots.start as usize];
        let (root, stack) = Collapse { nodes: &mut wide.nodes, tree, small: 1, leaf }.run();
        (wide.top, wide.stack) = (root, wide.stack + stack);
    }
    wide
}

/// Turns one binary tree into wide nodes.
struct Collapse<'a, F> {
    nodes: &'a mut Vec<WideNode>,
    tree: Tree<'a>,
    small: u32,
    /// Gives the word for a leaf of these slots.
    leaf: F,
}

impl<F: FnMut(Range<u32>) -> u32> Collapse<'_, F> {
    /// Returns the root's address, and the stack that the tree needs.
    fn run(mut self) -> (u32, u32) {
        match self.tree.nodes.is_empty() {
            true => (self.push_node() * NODE_QUADS, 0),
            false => self.push_subtree(0),
        }
    }

    fn push_node(&mut self) -> u32 {
        self.nodes.push(WideNode::EMPTY);
        self.nodes.len() as u32 - 1
    }

    fn push_subtree(&mut self, from: usize) -> (u32, u32) {
        let (at, (children, count)) = (self.push_node(), self.open_largest(from));
        let mut deepest = 0;
        for (slot, &child) in children[..count].iter().enumerate() {
            let (word, stack) = match self.leaf_slots(child) {
                Some(slots) => ((self.leaf)(slots), 0),
                None => self.push_subtree(child),
            };
            deepest = deepest.max(stack);
            self.nodes[at as usize].set(slot, self.tree.nodes[child].bounds(), word);
        }
        (at.wrapping_mul(NODE_QUADS), count as u32 - 1 + deepest)
    }

    /// The slots under a binary node, if it is to be a leaf.
    fn leaf_slots(&self, node: usize) -> Option<Range<u32>> {
        let binary = self.tree.nodes;
        let mut last = node;
        while !binary[last].is_leaf() {
            last = binary[last].index as usize;
            if last - node >= 2 * self.small as usize - 1 {
                return None;
            }
        }
        let first = binary[node..].iter().find(|node| node.is_leaf())?;
        let slots = first.index..binary[last].index + binary[last].count;
        (last == node || slots.len() <= self.small as usize).then_some(slots)
    }

    /// Up to four nodes that cover the subtree at `from`, found by opening the largest each time.
    fn open_largest(&self, from: usize) -> ([usize; 4], usize) {
        let (binary, mut children) = (self.tree.nodes, [from; 4]);
        for count in 1..4 {
            let area = |slot: &usize| binary[children[*slot]].bounds().area();
            let inner = (0..count).filter(|&slot| self.leaf_slots(children[slot]).is_none());
            let Some(slot) = inner.max_by(|a, b| area(a).total_cmp(&area(b))) else {
                return (children, count);
            };
            children[count] = binary[children[slot]].index as usize;
            children[slot] += 1;
        }
        (children, 4)
    }
}
