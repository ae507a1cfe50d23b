//! Divides items from the root down, until each set is better left as a leaf.
//!
//! Every choice depends on the set of items and not on their order, and leaves are sorted. So the
//! tree is the same however the work is shared out.

use super::bins::{Bins, Grid, Plane};
use super::few::{FEW, Few};
use super::item::{CHUNK, Extents, Item, SHARED};
use super::partition;
use super::pieces::{Piece, Subtree};
use crate::progress::Progress;
use crate::{Axes, Error, Method, Settings, parallel};
use fearless_simd::Simd;

/// One thread builds a subtree of up to this many items.
pub(super) const SUBTREE: usize = 2048;

/// A node that is yet to be built.
struct Task<'a> {
    items: &'a mut [Item],
    extents: Extents,
    depth: u32,
}

#[derive(Clone, Copy)]
pub(super) struct TopDown<'a, S> {
    pub(super) simd: S,
    pub(super) settings: &'a Settings,
    pub(super) progress: &'a Progress<'a>,
}

impl<S: Simd> TopDown<'_, S> {
    pub(super) fn build(self, items: &mut [Item], extents: Extents) -> Result<Piece, Error> {
        self.piece(Task { items, extents, depth: 0 })
    }

    fn piece(self, task: Task<'_>) -> Result<Piece, Error> {
        let (count, bounds) = (task.items.len(), task.extents.bounds.aabb());
        if count <= SUBTREE {
            let mut subtree = Subtree::with_capacity(count);
            self.grow(task, &mut Box::new((Bins::EMPTY, Few::EMPTY)), &mut subtree);
            self.progress.advance(count)?;
            return Ok(subtree.finish());
        }
        self.progress.advance(0)?;
        let halves = self.simd.vectorize(
            #[inline(always)]
            || self.divide(task, &mut Box::new(Bins::EMPTY)),
        );
        let Ok([left, right]) = halves else { unreachable!("no leaf is as large as a subtree") };
        let (left, right) = parallel::join(|| self.piece(left), || self.piece(right));
        Ok(Piece::fork(bounds, left?, right?))
    }

    /// Appends the subtree for `task`, in preorder.
    fn grow(self, mut task: Task<'_>, memory: &mut (Bins, Few), subtree: &mut Subtree) {
        let Settings { method, axes, max_depth, .. } = *self.settings;
        self.simd.vectorize(
            #[inline(always)]
            || loop {
                let (count, bounds) = (task.items.len(), task.extents.bounds.aabb());
                let has_room = task.depth + count as u32 <= max_depth + 1;
                if (2..=FEW).contains(&count)
                    && has_room
                    && (method, axes) == (Method::Sah, Axes::All)
                {
                    return memory.1.grow(
                        self.simd,
                        task.items,
                        &task.extents.bounds,
                        self.settings,
                        subtree,
                    );
                }
                match self.divide(task, &mut memory.0) {
                    Err(items) => return subtree.push_leaf(bounds, items.iter().map(Item::number)),
                    Ok([left, right]) => {
                        let parent = subtree.push_inner(bounds);
                        self.grow(left, memory, subtree);
                        subtree.start_right_child(parent);
                        task = right;
                    }
                }
            },
        );
    }

    /// Returns the two children, or gives the items back as a leaf.
    #[inline(always)]
    fn divide<'t>(self, task: Task<'t>, bins: &mut Bins) -> Result<[Task<'t>; 2], &'t [Item]> {
        let (Self { simd, settings, .. }, Task { items, extents, depth }) = (self, task);
        let count = items.len();
        if count == 1 {
            return Err(items);
        }
        let grid = Grid::new(&extents.centroids, count, settings);
        let plane = self.best_plane(items, &extents, depth, &grid, bins);
        if settings.prefers_leaf(count, plane.map(|plane| plane.cost)) {
            return Err(items);
        }
        let (middle, sides) = partition::divide(simd, items, &extents, &grid, plane);
        let ((left, right), depth) = (items.split_at_mut(middle), depth + 1);
        Ok([
            Task { items: left, extents: sides[0], depth },
            Task { items: right, extents: sides[1], depth },
        ])
    }

    /// The best plane between bins, if it leaves both sides room to finish under the depth cap.
    /// Halving always does.
    #[inline(always)]
    pub(super) fn best_plane(
        self,
        items: &[Item],
        extents: &Extents,
        depth: u32,
        grid: &Grid,
        bins: &mut Bins,
    ) -> Option<Plane> {
        if self.settings.method == Method::Median || extents.centroids.extent() == [0.0; 3] {
            return None;
        }
        match items.len() > SHARED {
            true => self.bin_in_parallel(items, grid, bins),
            false => bins.fill(self.simd, grid, items),
        }
        let plane = bins.best_plane(self.simd, grid, &extents.bounds)?;
        (plane.left.max(items.len() - plane.left) as u64 <= self.settings.capacity(depth + 1))
            .then_some(plane)
    }

    fn bin_in_parallel(self, items: &[Item], grid: &Grid, bins: &mut Bins) {
        let simd = self.simd;
        if items.len() <= CHUNK {
            return simd.vectorize(
                #[inline(always)]
                || bins.fill(simd, grid, items),
            );
        }
        let ((left, right), mut other) = (items.split_at(items.len() / 2), Box::new(Bins::EMPTY));
        parallel::join(
            || self.bin_in_parallel(left, grid, bins),
            || self.bin_in_parallel(right, grid, &mut other),
        );
        bins.add(simd, grid, &other);
    }
}
