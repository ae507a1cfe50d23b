//! Validates a BVH's nodes and indices. They are most of a blob, so large trees are checked in parallel.

use crate::error::Item;
use crate::records::{Sections, TreeRecord};
use crate::{Error, Fault, Node, Tree, parallel};
use core::hint::select_unpredictable;
use core::ops::Range;

/// One thread checks up to this many bytes at a time.
const BYTES_PER_JOB: usize = 1 << 17;

pub(super) fn check_tree(
    sections: &Sections<'_>,
    owner: Item,
    tree: &TreeRecord,
    primitives: u64,
) -> Result<(), Error> {
    let nodes = Nodes { all: &sections.nodes[tree.nodes.range()], first: tree.nodes.first };
    let (bad_slot, found) = join(
        nodes.all.len() > BYTES_PER_JOB / size_of::<Node>(),
        || first_out_of_range(&sections.order[tree.order.range()], primitives),
        || nodes.check_subtree(0..tree.nodes.count, TreeStats::default()),
    );
    if let Some((at, number)) = bad_slot {
        Item("slot", tree.order.first as usize + at).below("primitive", number, primitives)?;
    }
    let found = found?;
    owner.equals("number of slots", tree.order.count, found.slots)?;
    owner.equals("recorded depth", tree.depth, found.depth)?;
    owner.equals("recorded largest leaf", tree.max_leaf, found.max_leaf)
}

/// The slots up to the end of a subtree, and the subtree's greatest depth and largest leaf.
#[derive(Clone, Copy, Default)]
struct TreeStats {
    slots: u64,
    depth: u32,
    max_leaf: u32,
}

/// A tree's nodes, and where they start in their section.
#[derive(Clone, Copy)]
struct Nodes<'a> {
    all: &'a [Node],
    first: u32,
}

impl Nodes<'_> {
    fn item(self, index: u32) -> Item {
        Item("node", self.first as usize + index as usize)
    }

    /// Checks that `run` is one subtree in preorder, whose leaves take the slots in turn.
    /// `root` gives the subtree's own depth and its first slot. A large subtree is split across threads.
    fn check_subtree(self, run: Range<u32>, root: TreeStats) -> Result<TreeStats, Error> {
        if run.len() <= BYTES_PER_JOB / size_of::<Node>() || self.all[run.start as usize].is_leaf()
        {
            return self.check_subtree_serially(run, root);
        }
        let child = self.check_inner(run.start, run.end, root.depth)?;
        // Trust the right subtree's first leaf for its first slot, and check afterwards that the left
        // subtree's slots end there.
        let leaf = (child..run.end).find(|&index| self.all[index as usize].is_leaf());
        let leaf = leaf.unwrap_or(child);
        let depth = root.depth + 1;
        let slots = self.all[leaf as usize].index.into();
        let (left, right) = join(
            true,
            || self.check_subtree(run.start + 1..child, TreeStats { depth, ..root }),
            || self.check_subtree(child..run.end, TreeStats { depth, slots, ..root }),
        );
        let left = left?;
        let right = right?;
        self.item(leaf).equals("first slot", slots, left.slots)?;
        let depth = left.depth.max(right.depth);
        let max_leaf = left.max_leaf.max(right.max_leaf);
        Ok(TreeStats { slots: right.slots, depth, max_leaf })
    }

    fn check_subtree_serially(
        self,
        run: Range<u32>,
        mut found: TreeStats,
    ) -> Result<TreeStats, Error> {
        // For each left turn on the way down: where the right child starts, and its depth.
        // The bottom entry is the end of the subtree.
        let mut pending = [(run.end, 0); Tree::MAX_DEPTH as usize + 2];
        let mut top = 0;
        let mut depth = found.depth;
        for index in run {
            let node = &self.all[index as usize];
            let (end, right_depth) = pending[top];
            // Leaves and inner nodes come in no pattern, so one test without branches serves both.
            let is_leaf = node.is_leaf();
            let good_leaf = (index + 1 == end)
                & (u64::from(node.index) == found.slots)
                & (node.count <= Tree::MAX_LEAF);
            let good_inner =
                (index + 1 < node.index) & (node.index < end) & (depth < Tree::MAX_DEPTH);
            if !(node.bounds().is_valid() & (is_leaf & good_leaf | !is_leaf & good_inner)) {
                match is_leaf {
                    true => self.check_leaf(index, end, found.slots)?,
                    false => _ = self.check_inner(index, end, depth)?,
                }
            }
            found.slots += u64::from(node.count);
            found.depth = found.depth.max(depth);
            found.max_leaf = found.max_leaf.max(node.count);
            pending[top + 1] = (node.index, depth + 1);
            top = select_unpredictable(is_leaf, top.saturating_sub(1), top + 1);
            depth = select_unpredictable(is_leaf, right_depth, depth + 1);
        }
        Ok(found)
    }

    #[cold]
    fn check_leaf(self, index: u32, end: u32, slot: u64) -> Result<(), Error> {
        let item = self.item(index);
        let node = &self.all[index as usize];
        item.require(node.bounds().is_valid(), Fault::BadBox)?;
        item.equals("subtree's end", index + 1, end)?;
        item.equals("first slot", node.index, slot)?;
        item.below("count", node.count, u64::from(Tree::MAX_LEAF) + 1)
    }

    /// Returns the right child of an inner node whose subtree must stop at `end`.
    #[cold]
    fn check_inner(self, index: u32, end: u32, depth: u32) -> Result<u32, Error> {
        let item = self.item(index);
        let node = &self.all[index as usize];
        let child = node.index;
        item.require(node.bounds().is_valid(), Fault::BadBox)?;
        item.require(index + 1 < child && child < end, Fault::NotPreorder { child })?;
        item.below("depth", depth, Tree::MAX_DEPTH.into())?;
        Ok(child)
    }
}

/// The position and value of the first index that is out of range.
pub(super) fn first_out_of_range(indices: &[u32], limit: u64) -> Option<(usize, u32)> {
    if size_of_val(indices) > 4 * BYTES_PER_JOB {
        let (left, right) = indices.split_at(indices.len() / 2);
        let found =
            join(true, || first_out_of_range(left, limit), || first_out_of_range(right, limit));
        return found.0.or(found.1.map(|(at, index)| (left.len() + at, index)));
    }
    let limit = u32::try_from(limit).ok()?;
    // Looking with no early exit first lets the compiler use vector instructions.
    let any = indices.iter().fold(false, |any, &index| any | (index >= limit));
    any.then(|| indices.iter().copied().enumerate().find(|&(_, index)| index >= limit))?
}

/// Runs both closures, on two threads if they are `large`.
fn join<A: Send, B: Send>(
    large: bool,
    a: impl FnOnce() -> A + Send,
    b: impl FnOnce() -> B + Send,
) -> (A, B) {
    if large { parallel::join(a, b) } else { (a(), b()) }
}
