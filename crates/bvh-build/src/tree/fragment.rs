//! Joins subtrees that were built on different threads into one node array in preorder.
//!
//! A thread writes nodes to its own [`SubtreeBuffer`]. A [`Fragment`] is one finished subtree in
//! such a buffer, or an inner node over two fragments. Fragments know their sizes, so all threads
//! can copy them to their final places at once.

use super::Bvh;
use super::prim_ref::{CHUNK, PrimRef};
use crate::parallel;
use bvh_format::{Aabb, Node, Tree};
use bytemuck::Zeroable;
use std::ops::Range;
use std::sync::Arc;

/// A place in a tree's array of nodes, and in its array of slots.
#[derive(Clone, Copy, Default)]
pub(super) struct Position {
    node: usize,
    slot: usize,
}

/// The nodes and slots of one subtree, or of several in a row. Indices count from the buffer's
/// start.
pub(super) struct SubtreeBuffer {
    nodes: Vec<Node>,
    order: Vec<u32>,
}

impl SubtreeBuffer {
    pub(super) fn with_capacity(references: usize) -> Self {
        Self { nodes: Vec::with_capacity(2 * references), order: Vec::with_capacity(references) }
    }

    #[inline]
    pub(super) fn push_leaf(&mut self, bounds: Aabb, primitives: impl Iterator<Item = u32>) {
        let first = self.order.len();
        self.push_leaf_unsorted(bounds, primitives);
        self.order[first..].sort_unstable();
    }

    /// As [`Self::push_leaf`], for primitives whose order already does not depend on the threads.
    #[inline(always)]
    pub(super) fn push_leaf_unsorted(
        &mut self,
        Aabb { min, max }: Aabb,
        primitives: impl Iterator<Item = u32>,
    ) {
        let first = self.order.len();
        self.order.extend(primitives);
        let count = (self.order.len() - first) as u32;
        self.nodes.push(Node { min, index: first as u32, max, count });
    }

    #[inline]
    pub(super) fn set_bounds(&mut self, node: usize, Aabb { min, max }: Aabb) {
        self.nodes[node].min = min;
        self.nodes[node].max = max;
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

    /// The position of the next node and the next slot.
    pub(super) fn end(&self) -> Position {
        Position { node: self.nodes.len(), slot: self.order.len() }
    }

    /// Turns a buffer that holds one subtree into a fragment.
    pub(super) fn finish(self) -> Fragment {
        let end = self.end();
        Fragment::subtree(&self.share(), Position::default(), end)
    }

    /// Copies a subtree, adding `shift[0]` to the indices of inner nodes and `shift[1]` to those of
    /// leaves. Returns the subtree's depth and largest leaf.
    fn copy_nodes(&self, run: Range<usize>, to: &mut [Node], shift: [u32; 2]) -> (u32, u32) {
        // The depths of the right children still to come. No branch depends on the data.
        let mut pending = [0; Tree::MAX_DEPTH as usize + 2];
        let mut top = 1;
        let mut depth = 0;
        let mut deepest = 0;
        let mut largest = 0;
        for (to, from) in to.iter_mut().zip(&self.nodes[run]) {
            let leaf = usize::from(from.is_leaf());
            *to = Node { index: from.index.wrapping_add(shift[leaf]), ..*from };
            deepest = deepest.max(depth);
            largest = largest.max(from.count);
            pending[top] = depth + 1;
            depth = pending[top - leaf];
            top = top + 1 - 2 * leaf;
        }
        (deepest, largest)
    }

    /// Readies the buffer for [`Fragment::subtree`]. Small subtrees share one allocation, since
    /// threads that free many at once queue for the allocator.
    pub(super) fn share(mut self) -> Arc<Self> {
        self.nodes.shrink_to_fit();
        Arc::new(self)
    }
}

/// A finished part of a tree, with its numbers of nodes and slots.
pub(super) struct Fragment {
    nodes: usize,
    slots: usize,
    kind: Kind,
}

enum Kind {
    /// A subtree, and where it starts in its buffer.
    Subtree(Arc<SubtreeBuffer>, Position),
    /// An inner node's box and children.
    Inner(Aabb, Box<[Fragment; 2]>),
}

impl Fragment {
    /// The subtree that lies between two values of [`SubtreeBuffer::end`].
    pub(super) fn subtree(source: &Arc<SubtreeBuffer>, from: Position, to: Position) -> Self {
        let kind = Kind::Subtree(source.clone(), from);
        Self { nodes: to.node - from.node, slots: to.slot - from.slot, kind }
    }

    pub(super) fn inner(bounds: Aabb, left: Self, right: Self) -> Self {
        let nodes = 1 + left.nodes + right.nodes;
        let slots = left.slots + right.slots;
        Self { nodes, slots, kind: Kind::Inner(bounds, Box::new([left, right])) }
    }

    /// Joins the fragments into one BVH, which lists no unhittable primitives.
    ///
    /// The nodes take over the memory of the `spent` references, since touching fresh pages is
    /// slow.
    pub(super) fn into_bvh(self, spent: Vec<PrimRef>) -> Bvh {
        let mut nodes = bytemuck::cast_vec(spent);
        let mut order = Vec::new();
        if nodes.capacity() < self.nodes {
            nodes = Vec::new();
        }
        parallel::resize(&mut nodes, self.nodes, Node::zeroed());
        parallel::resize(&mut order, self.slots, 0);
        let (depth, max_leaf) = self.write(&mut nodes, &mut order, Position::default());
        nodes.shrink_to_fit();
        Bvh { nodes, order, depth, max_leaf, ..Bvh::default() }
    }

    /// Fills `nodes` and `order`, which start at position `at` of the whole tree. Returns the
    /// fragment's depth and largest leaf.
    fn write(&self, nodes: &mut [Node], order: &mut [u32], at: Position) -> (u32, u32) {
        match &self.kind {
            Kind::Subtree(source, from) => {
                order.copy_from_slice(&source.order[from.slot..][..self.slots]);
                let shift = [
                    at.node.wrapping_sub(from.node) as u32,
                    at.slot.wrapping_sub(from.slot) as u32,
                ];
                source.copy_nodes(from.node..from.node + self.nodes, nodes, shift)
            }
            Kind::Inner(Aabb { min, max }, children) => {
                let [left, right] = &**children;
                let right_at =
                    Position { node: at.node + 1 + left.nodes, slot: at.slot + left.slots };
                let left_at = Position { node: at.node + 1, ..at };
                nodes[0] = Node { min: *min, index: right_at.node as u32, max: *max, count: 0 };
                let (left_nodes, right_nodes) = nodes[1..].split_at_mut(left.nodes);
                let (left_order, right_order) = order.split_at_mut(left.slots);
                let mut left = || left.write(left_nodes, left_order, left_at);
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
