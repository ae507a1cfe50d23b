//! How many rounds, levels and bytes a build on the GPU takes.

use super::super::contract::Vec4;
use super::super::contract::dynamic::{
    BINARY_NODE_VEC4S, CLUSTER_RATIO, DIGIT_BITS, HEIGHT_BITS, LANES, LIST_COUNT, LISTS, SORT_BLOCK,
};
use super::Error;
use crate::dynamic::Reservation;

/// The most workgroups that WebGPU promises in a dimension.
pub(super) const MAX_GROUPS: u32 = 65_535;

// What `Error::check_build` takes for granted. The greatest depth cap is one short of the greatest
// height that a binary node can record.
const _: () = assert!(LANES == 256 && CLUSTER_RATIO == 4 && (1 << HEIGHT_BITS) - 2 == 62);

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
        Error::check_build(leaf_count, max_depth, what)?;
        let rounds = leaf_count.next_power_of_two().ilog2().div_ceil(CLUSTER_RATIO.ilog2());
        // A deeper tree than this gains little, and each level costs a dispatch and a stack entry.
        let depth = max_depth.min(4 * rounds);
        Ok(Self { leaf_count, rounds, max_depth: depth, levels: Self::most_levels(depth) })
    }

    /// A leaf for each triangle of a reserved mesh, and an even number of them.
    pub(super) fn of_reserved(mesh: Reservation) -> Result<Self, Error> {
        Self::new(mesh.triangle_count.saturating_add(1) & !1, mesh.max_depth, "triangles")
    }

    /// The wide levels that a binary tree of this depth is given.
    pub(super) fn most_levels(depth: u32) -> u32 {
        depth.min(depth.div_ceil(2) + 3).max(1)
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
