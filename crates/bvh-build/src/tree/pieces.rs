//! Subtrees built apart, and their joining into one array in preorder.

use super::Built;
use crate::parallel;
use bvh_format::{Aabb, Node};

/// Nodes and slots that count from their own start.
pub(super) struct Subtree {
    nodes: Vec<Node>,
    order: Vec<u32>,
}

impl Subtree {
    pub(super) fn with_capacity(items: usize) -> Self {
        Self { nodes: Vec::with_capacity(2 * items), order: Vec::with_capacity(items) }
    }

    #[inline]
    pub(super) fn push_leaf(&mut self, bounds: Aabb, numbers: impl Iterator<Item = u32>) {
        let first = self.order.len();
        self.push_leaf_unsorted(bounds, numbers);
        self.order[first..].sort_unstable();
    }

    /// For numbers whose order does not depend on how work was shared out.
    #[inline(always)]
    pub(super) fn push_leaf_unsorted(
        &mut self,
        Aabb { min, max }: Aabb,
        numbers: impl Iterator<Item = u32>,
    ) {
        let first = self.order.len();
        self.order.extend(numbers);
        let count = (self.order.len() - first) as u32;
        self.nodes.push(Node { min, index: first as u32, max, count });
    }

    #[inline]
    pub(super) fn set_bounds(&mut self, node: usize, Aabb { min, max }: Aabb) {
        (self.nodes[node].min, self.nodes[node].max) = (min, max);
    }

    /// Adds an inner node, whose left child is to follow, and returns its index.
    #[inline]
    pub(super) fn push_inner(&mut self, Aabb { min, max }: Aabb) -> usize {
        self.nodes.push(Node { min, index: 0, max, count: 0 });
        self.nodes.len() - 1
    }

    /// Makes the next node the right child of `parent`.
    #[inline]
    pub(super) fn start_right_child(&mut self, parent: usize) {
        self.nodes[parent].index = self.nodes.len() as u32;
    }

    pub(super) fn finish(mut self) -> Piece {
        self.nodes.shrink_to_fit();
        Piece { nodes: self.nodes.len(), slots: self.order.len(), kind: Kind::Subtree(self) }
    }
}

/// A finished part of a tree, with its sizes.
pub(super) struct Piece {
    nodes: usize,
    slots: usize,
    kind: Kind,
}

enum Kind {
    Subtree(Subtree),
    Fork(Aabb, Box<[Piece; 2]>),
}

impl Piece {
    pub(super) fn fork(bounds: Aabb, left: Self, right: Self) -> Self {
        let (nodes, slots) = (1 + left.nodes + right.nodes, left.slots + right.slots);
        Self { nodes, slots, kind: Kind::Fork(bounds, Box::new([left, right])) }
    }

    /// Joins the pieces. The result lists no unhittable primitives.
    pub(super) fn join(self) -> Built {
        let (mut nodes, mut order) = (bytemuck::zeroed_vec(self.nodes), vec![0; self.slots]);
        let (depth, max_leaf) = self.write(&mut nodes, &mut order, 0, 0);
        Built { nodes, order, depth, max_leaf, ..Built::default() }
    }

    /// Fills `nodes` and `order`, which start at `node` and `slot` in the whole tree.
    /// Returns the piece's depth and largest leaf.
    fn write(self, nodes: &mut [Node], order: &mut [u32], node: u32, slot: u32) -> (u32, u32) {
        match self.kind {
            Kind::Subtree(subtree) => {
                order.copy_from_slice(&subtree.order);
                let mut depths = vec![0u8; nodes.len() + 1];
                for (at, (to, from)) in nodes.iter_mut().zip(&subtree.nodes).enumerate() {
                    *to = Node {
                        index: from.index + if from.is_leaf() { slot } else { node },
                        ..*from
                    };
                    // A leaf writes to the spare last entry, which saves a branch.
                    let (spare, below) = (subtree.nodes.len(), depths[at] + 1);
                    depths[if from.is_leaf() { spare } else { at + 1 }] = below;
                    depths[if from.is_leaf() { spare } else { from.index as usize }] = below;
                }
                let depth = depths[..nodes.len()].iter().max().copied().unwrap_or(0);
                (depth.into(), nodes.iter().map(|node| node.count).max().unwrap_or(0))
            }
            Kind::Fork(Aabb { min, max }, children) => {
                let [left, right] = *children;
                let (right_node, right_slot) =
                    (node + 1 + left.nodes as u32, slot + left.slots as u32);
                nodes[0] = Node { min, index: right_node, max, count: 0 };
                let (left_nodes, right_nodes) = nodes[1..].split_at_mut(left.nodes);
                let (left_order, right_order) = order.split_at_mut(left.slots);
                let (a, b) = parallel::join(
                    || left.write(left_nodes, left_order, node + 1, slot),
                    || right.write(right_nodes, right_order, right_node, right_slot),
                );
                (1 + a.0.max(b.0), a.1.max(b.1))
            }
        }
    }
}
