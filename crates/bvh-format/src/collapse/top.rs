//! Collapses the top of a large tree, by opening the child of largest area until a node is full.
//!
//! That needs nothing from below, so each subtree is visited only once. And it comes close to the
//! least cost up here, where every node can be filled.

use super::MAX_SUBTREE;
use super::treelet::{ChildRef, Treelet};
use crate::Node;
use alloc::vec::Vec;
use core::ops::Range;

/// Binary nodes that are to become one treelet.
pub(super) struct Subtree {
    pub(super) source: usize,
    pub(super) nodes: Range<usize>,
    /// The number of wide nodes above it.
    pub(super) depth: u8,
}

/// Adds a tree's subtrees to `subtrees`, and returns the top above them unless the tree is small.
pub(super) fn collapse<const N: usize>(
    source: usize,
    nodes: &[Node],
    subtrees: &mut Vec<Subtree>,
) -> Option<Treelet<N>> {
    let first_subtree = subtrees.len();
    let mut top = Top { source, nodes, wide_nodes: Vec::new(), subtrees, first_subtree };
    top.add(0..nodes.len(), 0);
    let Top { wide_nodes: nodes, .. } = top;
    let below = first_subtree..subtrees.len();
    (!nodes.is_empty()).then_some(Treelet {
        source,
        leaves: Vec::new(),
        below,
        nodes,
        first_node: 0,
        depth: 0,
    })
}

struct Top<'a, const N: usize> {
    source: usize,
    nodes: &'a [Node],
    wide_nodes: Vec<[ChildRef; N]>,
    subtrees: &'a mut Vec<Subtree>,
    first_subtree: usize,
}

impl<const N: usize> Top<'_, N> {
    /// Adds the subtree that has `nodes`, and returns the child that stands for it.
    fn add(&mut self, nodes: Range<usize>, depth: u8) -> ChildRef {
        if nodes.len() <= MAX_SUBTREE {
            self.subtrees.push(Subtree { source: self.source, nodes, depth });
            return ChildRef::leaf(self.subtrees.len() - 1 - self.first_subtree);
        }
        let index = self.wide_nodes.len();
        self.wide_nodes.push([ChildRef::UNUSED; N]);
        let mut children = Vec::with_capacity(N);
        children.push(nodes);
        while children.len() < N
            && let Some(largest) = self.largest_inner(&children)
        {
            let Range { start, end } = children[largest];
            let right = self.nodes[start].index as usize;
            children.splice(largest..=largest, [start + 1..right, right..end]);
        }
        for (slot, child) in children.into_iter().enumerate() {
            self.wide_nodes[index][slot] = self.add(child, depth + 1);
        }
        ChildRef::node(index)
    }

    /// The subtree of largest area that is not a leaf, and of those the one with most nodes.
    fn largest_inner(&self, subtrees: &[Range<usize>]) -> Option<usize> {
        let size = |&at: &usize| {
            (self.nodes[subtrees[at].start].bounds().area().to_bits(), subtrees[at].len())
        };
        (0..subtrees.len()).filter(|&at| subtrees[at].len() > 1).max_by_key(size)
    }
}
