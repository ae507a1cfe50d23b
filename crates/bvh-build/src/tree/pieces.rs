//! Subtrees built apart, and their joining into one array in preorder.

use super::Built;
use super::item::{CHUNK, Item};
use crate::parallel;
use bvh_format::{Aabb, Node, Tree};
use bytemuck::Zeroable;
use std::ops::Range;
use std::sync::Arc;

/// Nodes and slots that count from their own start: one subtree, or several in a row.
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

    /// The numbers of nodes and of slots so far.
    pub(super) fn end(&self) -> [usize; 2] {
        [self.nodes.len(), self.order.len()]
    }

    pub(super) fn finish(self) -> Piece {
        let end = self.end();
        Piece::run(&self.share(), [0, 0], end)
    }

    /// Copies a subtree, adding `shift` to the indices of inner nodes and of leaves.
    /// Returns its depth and largest leaf.
    fn copy_nodes(&self, run: Range<usize>, to: &mut [Node], shift: [u32; 2]) -> (u32, u32) {
        // The depths of the right children still to come. No branch depends on the data.
        let (mut pending, mut top) = ([0; Tree::MAX_DEPTH as usize + 2], 1);
        let (mut depth, mut deepest, mut largest) = (0, 0, 0);
        for (to, from) in to.iter_mut().zip(&self.nodes[run]) {
            let leaf = usize::from(from.is_leaf());
            *to = Node { index: from.index.wrapping_add(shift[leaf]), ..*from };
            (deepest, largest) = (deepest.max(depth), largest.max(from.count));
            pending[top] = depth + 1;
            depth = pending[top - leaf];
            top = top + 1 - 2 * leaf;
        }
        (deepest, largest)
    }

    /// Makes it ready for [`Piece::run`]. Small subtrees share one allocation, since threads that
    /// free many at once queue for the allocator.
    pub(super) fn share(mut self) -> Arc<Self> {
        self.nodes.shrink_to_fit();
        Arc::new(self)
    }
}

/// A finished part of a tree, with its sizes.
pub(super) struct Piece {
    nodes: usize,
    slots: usize,
    kind: Kind,
}

enum Kind {
    /// A subtree, by its first node and slot among others.
    Run(Arc<Subtree>, [usize; 2]),
    Fork(Aabb, Box<[Piece; 2]>),
}

impl Piece {
    /// The subtree between two of [`Subtree::end`].
    pub(super) fn run(source: &Arc<Subtree>, from: [usize; 2], to: [usize; 2]) -> Self {
        let kind = Kind::Run(source.clone(), from);
        Self { nodes: to[0] - from[0], slots: to[1] - from[1], kind }
    }

    pub(super) fn fork(bounds: Aabb, left: Self, right: Self) -> Self {
        let (nodes, slots) = (1 + left.nodes + right.nodes, left.slots + right.slots);
        Self { nodes, slots, kind: Kind::Fork(bounds, Box::new([left, right])) }
    }

    /// Joins the pieces. The result lists no unhittable primitives.
    ///
    /// The nodes take over the memory of `spent` items, since touching fresh pages is slow.
    pub(super) fn join(self, spent: Vec<Item>) -> Built {
        let (mut nodes, mut order) = (bytemuck::cast_vec(spent), Vec::new());
        if nodes.capacity() < self.nodes {
            nodes = Vec::new();
        }
        parallel::resize(&mut nodes, self.nodes, Node::zeroed());
        parallel::resize(&mut order, self.slots, 0);
        let (depth, max_leaf) = self.write(&mut nodes, &mut order, [0, 0]);
        nodes.shrink_to_fit();
        Built { nodes, order, depth, max_leaf, ..Built::default() }
    }

    /// Fills `nodes` and `order`, which start `at` a node and a slot of the whole tree.
    /// Returns the piece's depth and largest leaf.
    fn write(&self, nodes: &mut [Node], order: &mut [u32], at: [usize; 2]) -> (u32, u32) {
        match &self.kind {
            Kind::Run(source, from) => {
                order.copy_from_slice(&source.order[from[1]..][..self.slots]);
                let shift = [0, 1].map(|k| at[k].wrapping_sub(from[k]) as u32);
                source.copy_nodes(from[0]..from[0] + self.nodes, nodes, shift)
            }
            Kind::Fork(Aabb { min, max }, children) => {
                let [left, right] = &**children;
                let right_at = [at[0] + 1 + left.nodes, at[1] + left.slots];
                nodes[0] = Node { min: *min, index: right_at[0] as u32, max: *max, count: 0 };
                let (left_nodes, right_nodes) = nodes[1..].split_at_mut(left.nodes);
                let (left_order, right_order) = order.split_at_mut(left.slots);
                let mut left = || left.write(left_nodes, left_order, [at[0] + 1, at[1]]);
                let mut right = || right.write(right_nodes, right_order, right_at);
                let (a, b) = if self.nodes > CHUNK {
                    parallel::join(left, right)
                } else {
                    (left(), right())
                };
                (1 + a.0.max(b.0), a.1.max(b.1))
            }
        }
    }
}
