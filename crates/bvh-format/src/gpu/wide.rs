//! The wide layout: four children a node, and triangles copied into leaf order.
//!
//! Its bytes are no contract. A change to them changes `wide.wgsl` and raises [`super::VERSION`].

use super::Quad;
use crate::records::MeshRecord;
use crate::{Aabb, Blob, MeshView, Node, Tree};
use alloc::vec::Vec;
use bytemuck::{Pod, Zeroable};

// A child's word is one of these kinds plus an address, or with neither a node's address.
const LEAF: u32 = 2 << 30;
const PLACEMENT: u32 = 1 << 30;
const NOTHING: u32 = u32::MAX;
/// Marks the last primitive of a leaf.
const LAST: u32 = 1 << 31;
const NODE_QUADS: usize = size_of::<WideNode>() / size_of::<Quad>();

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
    pub(super) leaves: Vec<Quad>,
    /// The blob's records, with each first node replaced by the address of the wide root.
    pub(super) meshes: Vec<MeshRecord>,
    /// The address of the top level's root.
    pub(super) top: u32,
    /// The most entries that a ray can have on its stack.
    pub(super) stack: u32,
}

pub(super) fn convert(blob: &Blob<'_>) -> Wide {
    let sections = blob.sections();
    let mut wide = Wide::default();
    wide.nodes.reserve(sections.nodes.len() / 4);
    wide.leaves.reserve(3 * sections.order.len());
    for mesh in blob.meshes() {
        let leaf = &mut |leaf: &Node| push_leaf(&mut wide.leaves, mesh, leaf);
        let (root, stack) = push_tree(&mut wide.nodes, mesh.tree(), leaf);
        wide.stack = wide.stack.max(stack);
        let mut record = *mesh.record;
        record.tree.nodes.first = root;
        wide.meshes.push(record);
    }
    if let Some(top) = blob.top_level() {
        let leaf = &mut |leaf: &Node| PLACEMENT | top.order[leaf.index as usize];
        let (root, stack) = push_tree(&mut wide.nodes, top, leaf);
        (wide.top, wide.stack) = (root, wide.stack + stack);
    }
    wide
}

/// Returns the root's address, and the stack that the tree needs.
fn push_tree(
    nodes: &mut Vec<WideNode>,
    tree: Tree<'_>,
    leaf: &mut impl FnMut(&Node) -> u32,
) -> (u32, u32) {
    let root = nodes.len();
    nodes.push(WideNode::EMPTY);
    let stack = if tree.nodes.is_empty() { 0 } else { fill(nodes, root, tree.nodes, 0, leaf) };
    ((root * NODE_QUADS) as u32, stack)
}

/// Makes `nodes[at]` from the subtree at `binary[from]`, and returns the stack that it needs.
fn fill(
    nodes: &mut Vec<WideNode>,
    at: usize,
    binary: &[Node],
    from: usize,
    leaf: &mut impl FnMut(&Node) -> u32,
) -> u32 {
    let (children, count) = open_largest(binary, from);
    let mut deepest = 0;
    for (slot, &child) in children[..count].iter().enumerate() {
        let word = if binary[child].is_leaf() {
            leaf(&binary[child])
        } else {
            let below = nodes.len();
            nodes.push(WideNode::EMPTY);
            deepest = deepest.max(fill(nodes, below, binary, child, leaf));
            (below * NODE_QUADS) as u32
        };
        nodes[at].set(slot, binary[child].bounds(), word);
    }
    count as u32 - 1 + deepest
}

/// Up to four nodes that cover the subtree at `from`, found by opening the largest each time.
fn open_largest(binary: &[Node], from: usize) -> ([usize; 4], usize) {
    let mut children = [from; 4];
    for count in 1..4 {
        let area = |slot: &usize| binary[children[*slot]].bounds().area();
        let inner = (0..count).filter(|&slot| !binary[children[slot]].is_leaf());
        let Some(slot) = inner.max_by(|a, b| area(a).total_cmp(&area(b))) else {
            return (children, count);
        };
        children[count] = binary[children[slot]].index as usize;
        children[slot] += 1;
    }
    (children, 4)
}

/// A triangle is one quad for each axis, so that a ray loads them in the order it needs.
/// Their last words hold its number, its part, and nothing. A custom primitive is one quad.
fn push_leaf(leaves: &mut Vec<Quad>, mesh: MeshView<'_>, leaf: &Node) -> u32 {
    let word = LEAF | leaves.len() as u32;
    let primitives = &mesh.tree().order[leaf.slots()];
    for (slot, &primitive) in primitives.iter().enumerate() {
        let last = if slot + 1 == primitives.len() { LAST } else { 0 };
        if mesh.is_custom() {
            leaves.push([0, 0, 0, primitive | last]);
            continue;
        }
        let part = mesh.parts().partition_point(|part| part.primitives.first <= primitive) - 1;
        let tags = [primitive, mesh.record.parts.first + part as u32, 0];
        let [a, b, c] = mesh.corners(primitive).map(|corner| corner.map(f32::to_bits));
        leaves.extend((0..3).map(|k| [a[k], b[k], c[k], tags[k] | last]));
    }
    word
}
