//! [`Treelet`]: the shape of one part of a wide tree.

use alloc::vec::Vec;
use core::ops::Range;

/// A connected part of a wide tree, which one thread converts. A small tree is one treelet. A large
/// one has a treelet for its top, and one for each subtree below that.
#[derive(Debug)]
pub struct Treelet<const N: usize> {
    /// The index of the [`Source`](super::Source) that it is part of.
    pub source: usize,
    /// Its leaves, in the order of their slots. A top has none.
    pub leaves: Vec<Leaf>,
    /// For a top, the treelets below it, counted among all that are not tops.
    pub(super) below: Range<usize>,
    /// The children of each wide node. A node comes before its children. With no node, the treelet
    /// is a single leaf.
    pub(super) nodes: Vec<[ChildRef; N]>,
    /// The number of its first node.
    pub(super) first_node: u32,
    /// The most wide nodes on a path from the tree's root to the end of this treelet.
    pub(super) depth: u8,
}

impl<const N: usize> Treelet<N> {
    /// The number of its wide nodes.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub(super) fn is_top(&self) -> bool {
        !self.below.is_empty()
    }
}

/// A leaf of a wide tree: one piece of a binary leaf, or a small subtree that was merged.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Leaf {
    /// The binary node.
    pub node: u32,
    pub(super) first_slot: u32,
    /// The [`Piece::label`].
    pub label: [u8; 3],
    pub(super) slot_count: u8,
}

impl Leaf {
    /// The slots of the whole binary node.
    #[inline]
    pub fn slots(&self) -> Range<usize> {
        self.first_slot as usize..self.first_slot as usize + usize::from(self.slot_count)
    }
}

/// A part of a binary leaf that gets a wide leaf of its own.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(4))]
pub struct Piece {
    /// Whatever the layout needs to tell which primitives the piece holds.
    pub label: [u8; 3],
    /// In a leaf's first piece, how many pieces the leaf has.
    pub count: u8,
}

impl Piece {
    /// The only piece of a leaf that is not cut.
    pub const WHOLE: Self = Self { label: [0; 3], count: 1 };
}

/// A child of a wide node. Leaf `i` of the treelet is `i << 1`, node `i` is `(i + 1) << 1 | 1`, and 1 is unused.
#[derive(Clone, Copy, Debug)]
pub(super) struct ChildRef(u32);

impl ChildRef {
    pub(super) const UNUSED: Self = Self(1);

    /// A leaf or, in a top, a treelet below.
    #[inline(always)]
    pub(super) fn leaf(index: usize) -> Self {
        Self((index as u32) << 1)
    }

    #[inline(always)]
    pub(super) fn node(index: usize) -> Self {
        Self((index as u32 + 1) << 1 | 1)
    }

    /// The child's place in an array of `leaves` leaves, then one unused child, and then the nodes.
    #[inline(always)]
    pub(super) fn position(self, leaves: usize) -> usize {
        (self.0 >> 1) as usize + (self.0 & 1) as usize * leaves
    }
}
