//! The escape layout: a threaded BVH, whose skip links let a ray traverse it with no stack.

use super::super::contract::ESCAPE_COUNT_BITS;
use crate::{Blob, Error, Node, Tree};
use alloc::vec::Vec;
use bytemuck::{Pod, Zeroable};

/// A [`Node`] with a skip link in place of its right child. It keeps its index and its size.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct EscapeNode {
    /// The minimum corner of the box.
    pub min: [f32; 3],
    /// The node to go to when this one is missed or finished: its own index plus the size of its
    /// subtree.
    pub escape: u32,
    /// The maximum corner of the box.
    pub max: [f32; 3],
    /// 0 in an inner node. In a leaf, `first << 8 | count` of its slots.
    pub slots: u32,
}

/// The tree's nodes in the escape layout. It refuses a tree of more than 2^24 slots.
pub fn escape_nodes(tree: Tree<'_>) -> Result<Vec<EscapeNode>, Error> {
    if tree.order().len() > 1 << (32 - ESCAPE_COUNT_BITS) {
        return Err(Error::TooManySlots(tree.order().len()));
    }
    let mut nodes = alloc::vec![EscapeNode::zeroed(); tree.nodes().len()];
    // Backwards, since a subtree ends where that of its right child does.
    for (at, &Node { min, index, max, count }) in tree.nodes().iter().enumerate().rev() {
        let (escape, slots) = match count {
            0 => (nodes[index as usize].escape, 0),
            _ => (at as u32 + 1, index << ESCAPE_COUNT_BITS | count),
        };
        nodes[at] = EscapeNode { min, escape, max, slots };
    }
    Ok(nodes)
}

/// Converts every tree of the blob. Each node keeps its index in the `NODE` section.
pub(in super::super) fn convert(blob: &Blob<'_>) -> Result<Vec<EscapeNode>, Error> {
    let mut nodes = Vec::with_capacity(blob.sections().nodes.len());
    for tree in blob.meshes().map(|mesh| mesh.tree()).chain(blob.top_level()) {
        nodes.append(&mut escape_nodes(tree)?);
    }
    Ok(nodes)
}
