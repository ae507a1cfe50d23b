//! Collapses binary BVHs into wide ones, on all cores. The GPU's BVH4 and the CPU's BVH8 both come
//! from here, and differ only in their leaves.
//!
//! | File | Step |
//! |---|---|
//! | `top` | collapses the top of a large tree greedily, down to subtrees that fit a core's cache |
//! | `costs` | from a subtree's leaves up, dynamic programming finds its wide form of least SAH cost |
//! | `listing` | from its root down, that form becomes a [`Treelet`]: lists of nodes and leaves |
//! | `nodes` | given the boxes of a treelet's leaves, its nodes are filled in |
//!
//! [`Collapse::new`] takes the first three steps, and keeps about ten bytes a triangle and 200 a tree. Every size
//! and index is then known, so [`Collapse::fill`] can write each treelet straight to its final
//! place. The result does not depend on the number of threads.
//!
//! You need this module only to make a wide layout of your own. It changes with the kernels.

mod costs;
mod listing;
mod nodes;
mod top;
mod treelet;

pub use nodes::{Child, EMPTY_PLANE, Margin, NO_CHILD, Planes};
pub use treelet::{Leaf, Piece, Treelet};

use crate::{Tree, parallel};
use alloc::vec::Vec;
use core::ops::Range;
use costs::CostTable;
use listing::Lists;

/// A subtree of up to this many binary nodes is one treelet.
const MAX_SUBTREE: usize = 4096;

/// A binary tree, with the rules for the leaves of its wide form.
pub trait Source: Sync {
    /// Memory that a thread reuses from one call of [`Self::cut_leaves`] to the next.
    type Scratch: Default;

    /// The tree.
    fn tree(&self) -> Tree<'_>;

    /// A subtree of up to this many slots may become one leaf. Leaves so small must not be cut.
    fn merged_slots(&self) -> u8;

    /// The SAH cost of testing a leaf. Testing a wide node costs 1.
    fn leaf_cost(&self) -> f32;

    /// Cuts binary leaves into pieces, each of which becomes a wide leaf. The leaves have these
    /// `sizes`, and take `slots` in turn. `pieces` has an item for each slot, at first
    /// [`Piece::WHOLE`], and a leaf's pieces go there from its first slot on.
    fn cut_leaves(
        &self,
        scratch: &mut Self::Scratch,
        slots: Range<usize>,
        sizes: &[u8],
        pieces: &mut [Piece],
    );
}

/// The plan of some wide trees with up to `N` children to a node, for `N` of 4 or 8. Their nodes
/// are numbered as if in one array.
#[derive(Debug)]
#[non_exhaustive]
pub struct Collapse<const N: usize> {
    /// The parts of every tree, in the order of their nodes. A tree's top comes first.
    pub treelets: Vec<Treelet<N>>,
    /// Each tree's root. Even an empty tree has one.
    pub roots: Vec<u32>,
    /// For each tree, the number of wide nodes on its longest path.
    pub depths: Vec<u32>,
    /// The number of wide nodes.
    pub node_count: usize,
    is_large: bool,
}

impl<const N: usize> Collapse<N> {
    /// Plans the wide form of each of `sources`.
    pub fn new<T: Source>(sources: &[T]) -> Self {
        const { assert!(N == 4 || N == 8) };
        let mut subtrees = Vec::new();
        let mut tops = Vec::new();
        for (index, source) in sources.iter().enumerate() {
            tops.extend(top::collapse::<N>(index, source.tree().nodes(), &mut subtrees));
        }
        let is_large =
            subtrees.iter().map(|subtree| subtree.nodes.len()).sum::<usize>() > MAX_SUBTREE;
        let lower = parallel::map_if_large(is_large, subtrees, |scratch, subtree| {
            let (table, lists, cutter): &mut (CostTable<N>, Lists<N>, T::Scratch) = scratch;
            let source = &sources[subtree.source];
            table.fill(source, cutter, subtree.nodes.clone());
            lists.list(table, &subtree)
        });
        // Each top goes just before the treelets below it.
        let mut treelets = Vec::with_capacity(lower.len() + tops.len());
        let mut tops = tops.into_iter().peekable();
        for (index, treelet) in lower.into_iter().enumerate() {
            treelets.extend(core::iter::from_fn(|| tops.next_if(|top| top.below.start == index)));
            treelets.push(treelet);
        }
        treelets.extend(tops);

        let mut roots = Vec::new();
        let mut depths = Vec::new();
        let mut node_count = 0;
        for tree in treelets.chunk_by_mut(|a, b| a.source == b.source) {
            roots.push(node_count as u32);
            depths.push(tree.iter().map(|treelet| u32::from(treelet.depth)).fold(0, u32::max));
            for treelet in tree {
                treelet.first_node = node_count as u32;
                node_count += treelet.node_count();
            }
        }
        Self { treelets, roots, depths, node_count, is_large }
    }

    /// Calls `convert(scratch, treelet, destination, children)` for each treelet, on all cores, with
    /// the matching one of `destinations`. It must push a [`Child`] for each of the treelet's leaves
    /// to `children`, and then pass them to [`Treelet::fill_nodes`].
    pub fn fill<S: Default, D: Send>(
        &self,
        destinations: impl IntoIterator<Item = D>,
        convert: impl Fn(&mut S, &Treelet<N>, D, &mut Vec<Child>) + Sync,
    ) {
        let mut tops = Vec::new();
        let mut others = Vec::with_capacity(self.treelets.len());
        for job in self.treelets.iter().zip(destinations) {
            if job.0.is_top() { &mut tops } else { &mut others }.push(job);
        }
        let run = |scratch: &mut (S, Vec<Child>), (treelet, destination), below: &[Child]| {
            let (own, children) = scratch;
            children.clear();
            children.extend_from_slice(below);
            convert(own, treelet, destination, children);
            Treelet::root(treelet, children)
        };
        let roots =
            parallel::map_if_large(self.is_large, others, |scratch, job| run(scratch, job, &[]));
        // A top has the roots of the treelets below it in place of leaves.
        parallel::map_with_scratch(tops, |scratch, job| {
            let below = job.0.below.clone();
            run(scratch, job, &roots[below])
        });
    }
}
