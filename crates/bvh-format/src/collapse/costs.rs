//! Finds a subtree's wide form of least SAH cost, by dynamic programming. After Ylitie, Karras and
//! Laine, "Efficient incoherent ray traversal on GPUs" (2017).
//!
//! A binary node is given some *room*: a number of the places for children in a wide node above it. It
//! either takes one place, as a leaf or a wide node of its own, or shares the room between its two
//! children. Its *share* is what the left child then gets.

use super::{Piece, Source};
use crate::Node;
use crate::simd::{QuickMinMax, best_level, sort_by_kind};
use alloc::vec::Vec;
use core::hint::select_unpredictable;
use core::ops::Range;
use fearless_simd::{dispatch, f32x8, prelude::*, u32x8};

/// Every node and leaf costs at least this. So where boxes have no area, the fewest nodes win.
const LEAST_COST: f32 = 1e-30;
/// The lowest bits of a cost hold the share that gives it, so that a minimum finds both.
const SHARE_MASK: u32 = 7;

/// A node's least cost in a room of 1, 2 and so on, up to `N - 1`.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Costs([f32; 8]);

/// What the table knows of a binary node, besides its costs.
#[derive(Clone, Copy, Default)]
pub(super) struct Row {
    /// The first slot below the node.
    pub(super) first_slot: u32,
    /// The right child of an inner node, counted from the subtree's root.
    pub(super) right: u16,
    /// The slots below the node, up to 255.
    pub(super) slot_count: u8,
    /// The share of the node's own wide node, or 0 if the node stays whole as a leaf.
    pub(super) own_share: u8,
}

/// The table for one subtree, whose nodes it counts from their root. A thread reuses it.
#[derive(Default)]
pub(super) struct CostTable<const N: usize> {
    pub(super) rows: Vec<Row>,
    costs: Vec<Costs>,
    /// The nodes as [`sort_by_kind`] has them.
    by_kind: Vec<u16>,
    leaf_sizes: Vec<u8>,
    /// Beside each of the subtree's slots.
    pieces: Vec<Piece>,
}

impl<const N: usize> CostTable<N> {
    /// The left child's share of `room` places, or 0 if an inner node takes just one.
    #[inline(always)]
    pub(super) fn share(&self, node: usize, room: u32) -> u32 {
        self.costs[node].0[room.saturating_sub(1) as usize % 8].to_bits() & SHARE_MASK
    }

    /// The inner nodes, parents first.
    #[inline(always)]
    pub(super) fn inner_nodes(&self) -> impl Iterator<Item = usize> {
        self.by_kind[self.leaf_sizes.len()..].iter().rev().map(|&node| node.into())
    }

    /// The pieces of a node that is a leaf, followed by others.
    #[inline(always)]
    pub(super) fn pieces(&self, row: &Row) -> &[Piece] {
        &self.pieces[(row.first_slot - self.rows[0].first_slot) as usize..]
    }

    pub(super) fn fill<T: Source>(
        &mut self,
        source: &T,
        scratch: &mut T::Scratch,
        subtree: Range<usize>,
    ) {
        let nodes = &source.tree().nodes()[subtree.clone()];
        self.rows.resize(nodes.len(), Row::default());
        self.costs.resize(self.costs.len().max(nodes.len()), Costs::default());
        self.list_leaves(nodes);
        let Some(last) = nodes.last() else { return };

        let slots = nodes[usize::from(self.by_kind[0])].index as usize..last.slots().end;
        self.pieces.clear();
        self.pieces.resize(slots.len(), Piece::WHOLE);
        source.cut_leaves(scratch, slots, &self.leaf_sizes, &mut self.pieces);

        let root = &nodes[0];
        let longest = (0..3).map(|k| root.max[k] - root.min[k]).fold(0.0, f32::max);
        let rules = Rules::<N> {
            scale: 1.0 / longest.clamp(1e-37, 1e37),
            merged_slots: source.merged_slots(),
            leaf_cost: source.leaf_cost(),
        };
        dispatch!(best_level(), simd => self.fill_rows(simd, rules, nodes, subtree.start));
    }

    fn list_leaves(&mut self, nodes: &[Node]) {
        self.by_kind.resize(nodes.len(), 0);
        let leaves = sort_by_kind(nodes, &mut self.by_kind);
        self.leaf_sizes.clear();
        self.leaf_sizes
            .extend(self.by_kind[..leaves].iter().map(|&at| nodes[usize::from(at)].count as u8));
    }

    /// `nodes` start at node `first` of their tree.
    #[inline(always)]
    fn fill_rows<S: Simd>(&mut self, simd: S, rules: Rules<N>, nodes: &[Node], first: usize) {
        let (leaves, inner_nodes) = self.by_kind.split_at(self.leaf_sizes.len());
        let rows = &mut self.rows[..nodes.len()];
        let costs = &mut self.costs[..nodes.len()];
        let mut slot = 0;
        for at in leaves.iter().map(|&at| usize::from(at)) {
            let node = &nodes[at];
            rows[at] =
                Row { first_slot: node.index, slot_count: node.count as u8, ..Row::default() };
            costs[at] = rules.leaf(simd, node, self.pieces[slot].count);
            slot += node.count as usize;
        }
        for at in inner_nodes.iter().map(|&at| usize::from(at)) {
            let right = nodes[at].index as usize - first;
            let Row { first_slot, slot_count, .. } = rows[at + 1];
            let slot_count = slot_count.saturating_add(rows[right].slot_count);
            let own_share;
            (costs[at], own_share) =
                rules.inner(simd, &nodes[at], &costs[at + 1], &costs[right], slot_count);
            rows[at] = Row { first_slot, right: right as u16, slot_count, own_share };
        }
    }
}

#[derive(Clone, Copy)]
struct Rules<const N: usize> {
    /// Lengths are multiplied by this, so that no area overflows.
    scale: f32,
    merged_slots: u8,
    leaf_cost: f32,
}

impl<const N: usize> Rules<N> {
    #[inline(always)]
    fn area<S: Simd>(self, simd: S, node: &Node) -> f32 {
        // The fourth lanes hold integers, which would be slow subnormal floats.
        let axes = u32x8::load_array(simd, [!0, !0, !0, 0, !0, !0, !0, 0]);
        let corners = u32x8::load_array_ref(simd, bytemuck::cast_ref(node)) & axes;
        let (min, max) = f32x8::from_bits(corners).split();
        let [x, y, z, _] = ((max - min) * self.scale).min(1.0).to_array();
        x * (y + z) + y * z
    }

    /// A leaf whose pieces do not fit its room needs a wide node of its own.
    #[inline(always)]
    fn leaf<S: Simd>(self, simd: S, node: &Node, pieces: u8) -> Costs {
        let area = self.area(simd, node);
        let rooms = u32x8::load_array(simd, [1, 2, 3, 4, 5, 6, 7, 8]);
        let cost = f32x8::splat(simd, area * self.leaf_cost + LEAST_COST);
        Costs(rooms.simd_lt(u32::from(pieces)).select(cost + (area + LEAST_COST), cost).to_array())
    }

    /// An inner node's costs, and its [`Row::own_share`].
    #[inline(always)]
    fn inner<S: Simd>(
        self,
        simd: S,
        node: &Node,
        left: &Costs,
        right: &Costs,
        slots: u8,
    ) -> (Costs, u8) {
        let right = f32x8::load_array_ref(simd, &right.0);
        let mut divided = with_share::<S, 1>(left, right)
            .quick_min(with_share::<S, 2>(left, right))
            .quick_min(with_share::<S, 3>(left, right));
        if N > 4 {
            let more = with_share::<S, 4>(left, right).quick_min(with_share::<S, 5>(left, right));
            let most = with_share::<S, 6>(left, right).quick_min(with_share::<S, 7>(left, right));
            divided = divided.quick_min(more.quick_min(most));
        }
        let area = self.area(simd, node);
        let merges = slots <= self.merged_slots;
        let children = divided[N - 1];
        let as_leaf = area * self.leaf_cost + LEAST_COST;
        let as_node = area + LEAST_COST + children;
        let whole = select_unpredictable(merges, as_leaf.to_bits(), as_node.to_bits());
        let own_share = select_unpredictable(merges, 0, children.to_bits() & SHARE_MASK);
        (
            Costs(
                divided
                    .quick_min(f32x8::splat(simd, f32::from_bits(whole & !SHARE_MASK)))
                    .to_array(),
            ),
            own_share as u8,
        )
    }
}

/// The cost in each room if the left child gets `SHARE` of it.
#[inline(always)]
fn with_share<S: Simd, const SHARE: usize>(left: &Costs, right: f32x8<S>) -> f32x8<S> {
    const TOO_SMALL_A_ROOM: f32 = 1e30;
    let costs = right.shift_elements_right::<SHARE>(TOO_SMALL_A_ROOM) + left.0[SHARE - 1];
    f32x8::from_bits(costs.to_bits() & !SHARE_MASK | SHARE as u32)
}
