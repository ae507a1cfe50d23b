//! The top-down BVH builder: splits the primitive references recursively, by binned SAH or at the
//! median, until the SAH prefers a leaf. All its splits are object splits, which cut no primitive.
//!
//! Every choice depends on the set of references and not on their order, and leaves are sorted. So
//! the tree is the same however the work is shared among threads.

use super::binned_sah::{BinGrid, Bins, ObjectSplit};
use super::fragment::{Fragment, SubtreeBuffer};
use super::partition;
use super::prim_ref::{CHUNK, Extents, PARALLEL_THRESHOLD, PrimRef, measure};
use super::small_subtree::{MAX_SMALL, SmallSubtreeBuilder};
use crate::progress::Progress;
use crate::{Axes, Error, Method, Settings, parallel};
use fearless_simd::Simd;

/// One thread builds a whole subtree of up to this many references.
pub(super) const MAX_SERIAL_SUBTREE: usize = 2048;

/// A node that is yet to be built.
struct Task<'a> {
    references: &'a mut [PrimRef],
    extents: Extents,
    depth: u32,
}

/// Memory that one thread reuses from node to node.
pub(super) struct Scratch {
    pub(super) bins: Bins,
    small: SmallSubtreeBuilder,
}

impl Scratch {
    pub(super) const EMPTY: Self = Self { bins: Bins::EMPTY, small: SmallSubtreeBuilder::EMPTY };
}

#[derive(Clone, Copy)]
pub(super) struct TopDownBuilder<'a, S> {
    pub(super) simd: S,
    pub(super) settings: &'a Settings,
    pub(super) progress: &'a Progress<'a>,
}

impl<S: Simd> TopDownBuilder<'_, S> {
    pub(super) fn build(
        self,
        references: &mut [PrimRef],
        extents: Extents,
    ) -> Result<Fragment, Error> {
        self.build_parallel(Task { references, extents, depth: 0 })
    }

    /// Appends the subtree of `references`, whose root is at `depth`, on this thread.
    pub(super) fn append(
        self,
        references: &mut [PrimRef],
        depth: u32,
        scratch: &mut Scratch,
        subtree: &mut SubtreeBuffer,
    ) {
        let extents = self.simd.vectorize(
            #[inline(always)]
            || measure(self.simd, references),
        );
        self.build_serial(Task { references, extents, depth }, scratch, subtree);
    }

    /// Builds the subtree for `task`, with the children of each large node on separate threads.
    fn build_parallel(self, task: Task<'_>) -> Result<Fragment, Error> {
        let count = task.references.len();
        let bounds = task.extents.bounds.aabb();
        if count <= MAX_SERIAL_SUBTREE {
            let mut subtree = SubtreeBuffer::with_capacity(count);
            self.build_serial(task, &mut Box::new(Scratch::EMPTY), &mut subtree);
            self.progress.advance(count)?;
            return Ok(subtree.finish());
        }
        self.progress.advance(0)?;
        let children = self.simd.vectorize(
            #[inline(always)]
            || self.split_node(task, &mut Box::new(Bins::EMPTY)),
        );
        let Ok([left, right]) = children else { unreachable!("no leaf is as large as a subtree") };
        let (left, right) =
            parallel::join(|| self.build_parallel(left), || self.build_parallel(right));
        Ok(Fragment::inner(bounds, left?, right?))
    }

    /// Appends the subtree for `task` in preorder, on this thread.
    fn build_serial(self, mut task: Task<'_>, scratch: &mut Scratch, subtree: &mut SubtreeBuffer) {
        let Settings { method, axes, max_depth, .. } = *self.settings;
        self.simd.vectorize(
            #[inline(always)]
            || loop {
                let count = task.references.len();
                let bounds = task.extents.bounds.aabb();
                let fits_depth_cap = task.depth + count as u32 <= max_depth + 1;
                if (2..=MAX_SMALL).contains(&count)
                    && fits_depth_cap
                    && (method, axes) == (Method::Sah, Axes::All)
                {
                    return scratch.small.build(
                        self.simd,
                        task.references,
                        &task.extents.bounds,
                        self.settings,
                        subtree,
                    );
                }
                match self.split_node(task, &mut scratch.bins) {
                    Err(references) => {
                        return subtree
                            .push_leaf(bounds, references.iter().map(PrimRef::primitive));
                    }
                    Ok([left, right]) => {
                        let parent = subtree.push_inner(bounds);
                        self.build_serial(left, scratch, subtree);
                        subtree.start_right_child(parent);
                        task = right;
                    }
                }
            },
        );
    }

    /// Returns the two children, or gives the references back as `Err` if they should be a leaf.
    #[inline(always)]
    fn split_node<'t>(
        self,
        task: Task<'t>,
        bins: &mut Bins,
    ) -> Result<[Task<'t>; 2], &'t [PrimRef]> {
        let Self { simd, settings, .. } = self;
        let Task { references, extents, depth } = task;
        let count = references.len();
        if count == 1 {
            return Err(references);
        }
        let grid = BinGrid::new(&extents.centroids, count, settings);
        let split = self.best_split(references, &extents, depth, &grid, bins);
        if settings.prefers_leaf(count, split.map(|split| split.cost)) {
            return Err(references);
        }
        let (middle, sides) = partition::apply(simd, references, &extents, &grid, split);
        let (left, right) = references.split_at_mut(middle);
        let depth = depth + 1;
        Ok([
            Task { references: left, extents: sides[0], depth },
            Task { references: right, extents: sides[1], depth },
        ])
    }

    /// The object split with the least SAH cost, if both children can then finish under the depth
    /// cap. With `None`, the caller splits at the median, which always fits.
    #[inline(always)]
    pub(super) fn best_split(
        self,
        references: &[PrimRef],
        extents: &Extents,
        depth: u32,
        grid: &BinGrid,
        bins: &mut Bins,
    ) -> Option<ObjectSplit> {
        if self.settings.method == Method::Median || extents.centroids.extent() == [0.0; 3] {
            return None;
        }
        match references.len() > PARALLEL_THRESHOLD {
            true => self.bin_in_parallel(references, grid, bins),
            false => bins.fill(self.simd, grid, references),
        }
        let split = bins.best_split(self.simd, grid, &extents.bounds)?;
        (split.left_count.max(references.len() - split.left_count) as u64
            <= self.settings.capacity(depth + 1))
        .then_some(split)
    }

    fn bin_in_parallel(self, references: &[PrimRef], grid: &BinGrid, bins: &mut Bins) {
        let simd = self.simd;
        if references.len() <= CHUNK {
            return simd.vectorize(
                #[inline(always)]
                || bins.fill(simd, grid, references),
            );
        }
        let (left, right) = references.split_at(references.len() / 2);
        let mut other = Box::new(Bins::EMPTY);
        parallel::join(
            || self.bin_in_parallel(left, grid, bins),
            || self.bin_in_parallel(right, grid, &mut other),
        );
        bins.merge(simd, grid, &other);
    }
}
