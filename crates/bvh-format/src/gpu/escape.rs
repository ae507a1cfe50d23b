//! The escape layout, which is walked with no stack.

use crate::{Blob, Error, Node, Tree};
use alloc::vec::Vec;
use bytemuck::{Pod, Zeroable};

/// A [`Node`] with its two words replaced. It keeps its index and its size.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct EscapeNode {
    /// The least corner of the box.
    pub min: [f32; 3],
    /// The node to go to when this one is missed or finished: its own index plus the size of its
    /// subtree.
    pub escape: u32,
    /// The greatest corner of the box.
    pub max: [f32; 3],
    /// 0 in an inner node. In a leaf, `first << 8 | count` of its slots.
    pub slots: u32,
}

/// The tree's nodes in the escape layout. It refuses a tree of more than 2^24 slots.
pub fn escape_nodes(tree: Tree<'_>) -> Result<Vec<EscapeNode>, Error> {
    if tree.order.len() > 1 << 24 {
        return Err(Error::TooManySlots(tree.order.len()));
    }
    let mut nodes = alloc::vec![EscapeNode::zeroed(); tree.nodes.len()];
    // Backwards, since a subtree ends where that of its right child does.
    for (at, &Node { min, index, max, count }) in tree.nodes.iter().enumerate().rev() {
        let (escape, slots) = match count {
            0 => (nodes[index as usize].escape, 0),
            _ => (at as u32 + 1, index << 8 | count),
        };
        nodes[at] = EscapeNode { min, escape, max, slots };
    }
    Ok(nodes)
}

/// Every tree of the blob, each in its own place.
pub(super) fn convert(blob: &Blob<'_>) -> Result<Vec<EscapeNode>, Error> {
    let mut nodes = Vec::with_capacity(blob.sections().nodes.len());
    for tree in blob.meshes().map(|mesh| mesh.tree()).chain(blob.top_level()) {
        nodes.append(&mut escape_nodes(tree)?);
    }
    Ok(nodes)
}
