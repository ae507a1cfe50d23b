//! Divides items from the root down, until each set is better left as a leaf.
//!
//! Every choice depends on the set of items and not on their order, and leaves are sorted. So the
//! tree is the same however the work is shared out.

use super::bins::{Bins, Grid};
use super::item::{CHUNK, Extents, Item};
use super::partition;
use super::pieces::{Piece, Subtree};
use crate::progress::Progress;
use crate::{Error, Method, Settings, parallel};
use fearless_simd::Simd;

/// One thread builds a subtree of up to this many items.
const SUBTREE: usize = 2048;
/// All threads share the passes over a node of more than this many.
const SHARED: usize = 4 * CHUNK;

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
            self.grow(task, &mut Box::new(Bins::EMPTY), &mut subtree);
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
    fn grow(self, mut task: Task<'_>, bins: &mut Bins, subtree: &mut Subtree) {
        self.simd.vectorize(
            #[inline(always)]
            || loop {
                let bounds = task.extents.bounds.aabb();
                match self.divide(task, bins) {
                    Err(items) => return subtree.push_leaf(bounds, items.iter().map(Item::number)),
                    Ok([left, right]) => {
                        let parent = subtree.push_inner(bounds);
                        self.grow(left, bins, subtree);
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
        let may_be_leaf = count <= settings.max_leaf as usize;
        if count == 1 {
            return Err(items);
        }
        let grid = Grid::new(&extents.centroids, count, settings);
        let mut plane = None;
        if settings.method == Method::Sah {
            self.bin(items, &grid, bins);
            plane = bins.best_plane(simd, &grid, &extents.bounds);
        }
        // A plane must leave both sides room to finish under the depth cap. Halving always does.
        let plane = plane.filter(|plane| {
            plane.left.max(count - plane.left) as u64 <= settings.capacity(depth + 1)
        });
        let (visit, test) = (settings.traversal_cost, settings.intersection_cost);
        if may_be_leaf
            && !plane.is_some_and(|plane| visit + plane.cost * test < count as f32 * test)
        {
            return Err(items);
        }

        let (middle, sides) = match plane {
            None => partition::by_median(simd, items, extents.centroids.longest_axis()),
            Some(plane) => {
                let bounds = bins.sides(simd, &grid, &plane);
                let centroids = match count > SHARED {
                    true => partition::by_plane_in_parallel(simd, items, &grid, &plane),
                    false => partition::by_plane(simd, items, &grid, &plane).1,
                };
                (
                    plane.left,
                    [0, 1].map(|side| Extents { bounds: bounds[side], centroids: centroids[side] }),
                )
            }
        };
        let (left, right) = items.split_at_mut(middle);
        let depth = depth + 1;
        Ok([
            Task { items: left, extents: sides[0], depth },
            Task { items: right, extents: sides[1], depth },
        ])
    }

    #[inline(always)]
    fn bin(self, items: &[Item], grid: &Grid, bins: &mut Bins) {
        match items.len() > SHARED {
            true => self.bin_in_parallel(items, grid, bins),
            false => bins.fill(self.simd, grid, items),
        }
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
