//! How many rounds, levels and bytes a build on the GPU takes.

use super::super::contract::Vec4;
use super::super::contract::dynamic::{
    BINARY_NODE_VEC4S, CLUSTER_RATIO, DIGIT_BITS, HEIGHT_BITS, LANES, LIST_COUNT, LISTS, SORT_BLOCK,
};
use super::Error;

/// The most workgroups that WebGPU promises in a dimension.
pub(super) const MAX_GROUPS: u32 = 65_535;
/// The greatest depth cap: one short of the greatest height that a binary node can record.
const MAX_DEPTH: u32 = (1 << HEIGHT_BITS) - 2;

/// The size of a build. It depends only on the number of leaves, so nothing need be read back.
#[derive(Clone, Copy, Debug)]
pub(super) struct BuildSchedule {
    pub(super) leaf_count: u32,
    /// The rounds of PLOC, each of which leaves a quarter as many clusters.
    pub(super) rounds: u32,
    /// The binary tree's greatest depth.
    pub(super) max_depth: u32,
    /// The wide tree's most levels.
    pub(super) levels: u32,
}

impl BuildSchedule {
    pub(super) fn new(leaf_count: u32, max_depth: u32, what: &'static str) -> Result<Self, Error> {
        let leaf_count = leaf_count.max(1);
        let limit = u64::from(MAX_GROUPS * LANES);
        if u64::from(leaf_count) > limit {
            return Err(Error::TooMany { what, count: leaf_count.into(), limit });
        }
        let rounds = leaf_count.next_power_of_two().ilog2().div_ceil(CLUSTER_RATIO.ilog2());
        if !(2 * rounds..=MAX_DEPTH).contains(&max_depth) {
            return Err(Error::DepthCap { count: leaf_count, max_depth, needed: 2 * rounds });
        }
        // A deeper tree than this gains little, and each level costs a dispatch and a stack entry.
        let depth = max_depth.min(4 * rounds);
        Ok(Self {
            leaf_count,
            rounds,
            max_depth: depth,
            levels: depth.min(depth.div_ceil(2) + 3).max(1),
        })
    }

    /// The most wide nodes. One with fewer than four children has only leaves, and at least two.
    pub(super) fn max_nodes(&self) -> u64 {
        u64::from(self.leaf_count) * 2 / 3 + 1
    }

    /// The bytes of the two scratch buffers.
    pub(super) fn scratch(&self) -> [u64; 2] {
        let leaf_count = u64::from(self.leaf_count);
        let blocks = u64::from(self.leaf_count.div_ceil(SORT_BLOCK));
        let binary_tree = 2 * leaf_count * u64::from(BINARY_NODE_VEC4S) * size_of::<Vec4>() as u64;
        let words = u64::from(LISTS) + u64::from(LIST_COUNT) * leaf_count + (blocks << DIGIT_BITS);
        [binary_tree, 4 * words]
    }
}
