//! The escape layout, which is walked with no stack.

use crate::{Blob, Error, Node, Tree};
use alloc::vec::Vec;

/// The tree's nodes with their two words replaced.
///
/// `index` is the node to go to when this one is missed or finished: its own index plus the size
/// of its subtree. `count` is 0 in an inner node, and `first << 8 | count` in a leaf.
pub fn escape_nodes(tree: Tree<'_>) -> Result<Vec<Node>, Error> {
    if tree.order.len() > 1 << 24 {
        return Err(Error::TooManySlots(tree.order.len()));
    }
    let mut nodes = tree.nodes.to_vec();
    // Backwards, since a subtree ends where that of its right child does.
    for at in (0..nodes.len()).rev() {
        let Node { index, count, .. } = nodes[at];
        (nodes[at].index, nodes[at].count) = match count {
            0 => (nodes[index as usize].index, 0),
            _ => (at as u32 + 1, index << 8 | count),
        };
    }
    Ok(nodes)
}

/// Every tree of the blob, each in its own place.
pub(super) fn convert(blob: &Blob<'_>) -> Result<Vec<Node>, Error> {
    let mut nodes = Vec::with_capacity(blob.sections().nodes.len());
    for tree in blob.meshes().map(|mesh| mesh.tree()).chain(blob.top_level()) {
        nodes.append(&mut escape_nodes(tree)?);
    }
    Ok(nodes)
}
