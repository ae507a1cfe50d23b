//! The binary BVH and its 32-byte node, stored in depth-first preorder.

use crate::records::TreeRecord;
use crate::{Aabb, Transform};
use bytemuck::{Pod, Zeroable};
use core::ops::Range;

/// One node of a binary tree stored in preorder.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Node {
    /// The minimum corner of the box.
    pub min: [f32; 3],
    /// In an inner node, the right child; the left child is the next node.
    /// In a leaf, the first slot in the tree's `order`.
    pub index: u32,
    /// The maximum corner of the box.
    pub max: [f32; 3],
    /// 0 in an inner node. In a leaf, the number of slots.
    pub count: u32,
}

const _: () = assert!(size_of::<Node>() == 32);

impl Node {
    /// The box around the node's whole subtree.
    #[inline]
    pub fn bounds(&self) -> Aabb {
        Aabb { min: self.min, max: self.max }
    }

    /// Whether the node holds primitives, not children.
    #[inline]
    pub fn is_leaf(&self) -> bool {
        self.count != 0
    }

    /// A leaf's range of the tree's `order`.
    #[inline]
    pub fn slots(&self) -> Range<usize> {
        self.index as usize..(self.index as usize).saturating_add(self.count as usize)
    }
}

/// A validated BLAS or TLAS within a [`Blob`](crate::Blob). Node 0 is the root; an empty tree has none.
#[derive(Clone, Copy, Debug)]
pub struct Tree<'a> {
    pub(crate) nodes: &'a [Node],
    pub(crate) order: &'a [u32],
    pub(crate) record: &'a TreeRecord,
}

impl<'a> Tree<'a> {
    /// The greatest depth that a tree may have.
    pub const MAX_DEPTH: u32 = 64;
    /// The most primitives that a leaf may have.
    pub const MAX_LEAF: u32 = 255;

    /// The nodes, in preorder.
    #[inline]
    pub fn nodes(&self) -> &'a [Node] {
        self.nodes
    }

    /// The primitive references, leaf by leaf. Each entry is a *slot*, which holds a primitive's
    /// number or, in the TLAS, a placement's.
    #[inline]
    pub fn order(&self) -> &'a [u32] {
        self.order
    }

    /// The depth of the deepest leaf. The root has depth 0.
    pub fn max_depth(&self) -> u32 {
        self.record.depth
    }

    /// The size of the largest leaf.
    pub fn max_leaf(&self) -> u32 {
        self.record.max_leaf
    }

    /// The root's box.
    pub fn bounds(&self) -> Option<Aabb> {
        self.nodes.first().map(Node::bounds)
    }

    /// The greatest magnitude of any coordinate of the root's box, or 0 for an empty tree.
    #[inline]
    pub fn radius(&self) -> f32 {
        self.nodes.first().map_or(0.0, |root| root.bounds().radius())
    }

    /// The cost by the surface area heuristic (SAH): the inner nodes' areas, plus each leaf's area
    /// times its count, over the root's area.
    pub fn sah_cost(&self) -> f64 {
        self.weighted_area(|node| f64::from(node.count.max(1)))
    }

    pub(crate) fn weighted_area(&self, weight: impl Fn(&Node) -> f64) -> f64 {
        let total: f64 = self.nodes.iter().map(|node| node.bounds().area() * weight(node)).sum();
        if total > 0.0 { total / self.nodes[0].bounds().area() } else { 0.0 }
    }
}

/// The world-space box of a placed BLAS, rounded outwards. It is empty if no ray can hit the
/// placement. `nodes` must be a valid tree.
pub fn placed_bounds(nodes: &[Node], to_world: &Transform) -> Aabb {
    /// The union of the placed boxes `levels` below a node, which is much tighter than the node's
    /// own box once rotated.
    fn subtree_bounds(nodes: &[Node], index: usize, levels: u32, to_world: &Transform) -> Aabb {
        let node = &nodes[index];
        if levels == 0 || node.is_leaf() {
            return to_world.bounds(&node.bounds());
        }
        let child = |index| subtree_bounds(nodes, index, levels - 1, to_world);
        child(index + 1).union(&child(node.index as usize))
    }

    if nodes.is_empty() || to_world.is_singular() {
        return Aabb::EMPTY;
    }
    let Aabb { min, max } = subtree_bounds(nodes, 0, 3, to_world);
    let finite = |value: f32| value.clamp(f32::MIN, f32::MAX);
    Aabb { min: min.map(|v| finite(v.next_down())), max: max.map(|v| finite(v.next_up())) }
}
