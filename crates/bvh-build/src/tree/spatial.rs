//! Top-down building with spatial splits, after Stich, Friedrich and Dietrich (2009).
//!
//! Where the best division of a node's items leaves two boxes that overlap, it may be better to
//! cut the triangles themselves, and put a piece on each side.

use super::bins::{Bins, Grid, Plane};
use super::clip;
use super::item::{CHUNK, Extents, Item, Span, measure};
use super::partition;
use super::pieces::{Piece, Subtree};
use super::slabs::{self, Cut};
use super::top_down::{SUBTREE, TopDown};
use crate::{Error, Geometry, parallel};
use bvh_format::Aabb;
use fearless_simd::Simd;

/// An overlap smaller than this share of the root's area is not worth a cut.
const LEAST_OVERLAP: f64 = 1e-6;

/// A node that is yet to be built.
struct Task {
    items: Vec<Item>,
    extents: Extents,
    depth: u32,
    /// How many more items its subtree may make.
    budget: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Spatial<'a, S> {
    top_down: TopDown<'a, S>,
    geometry: &'a Geometry<'a>,
    root_area: f64,
}

impl<'a, S: Simd> Spatial<'a, S> {
    pub(super) fn build(
        top_down: TopDown<'a, S>,
        geometry: &'a Geometry<'a>,
        items: Vec<Item>,
        extents: Extents,
    ) -> Result<Piece, Error> {
        let wanted = items.len() as f64 * f64::from(top_down.settings.split_budget);
        let budget = (wanted as usize).min(Error::LIMIT as usize - items.len());
        let (share, root_area) = (items.len(), extents.bounds.aabb().area());
        Self { top_down, geometry, root_area }
            .piece(Task { items, extents, depth: 0, budget }, share)
    }

    /// `share` is the part of the progress that the task stands for.
    fn piece(self, task: Task, share: usize) -> Result<Piece, Error> {
        let (count, bounds, mut bins) =
            (task.items.len(), task.extents.bounds.aabb(), Box::new(Bins::EMPTY));
        if count <= SUBTREE {
            let mut subtree = Subtree::with_capacity(count);
            self.grow(task, &mut bins, &mut subtree);
            return self.top_down.progress.advance(share).map(|()| subtree.finish());
        }
        self.top_down.progress.advance(0)?;
        let Ok([left, right]) = self.divide(task, &mut bins) else {
            unreachable!("no leaf is as large as a subtree")
        };
        let left_share = (share as u64 * left.items.len() as u64
            / (left.items.len() + right.items.len()) as u64) as usize;
        let (left, right) = parallel::join(
            || self.piece(left, left_share),
            || self.piece(right, share - left_share),
        );
        Ok(Piece::fork(bounds, left?, right?))
    }

    /// Appends the subtree for `task`, and returns the budget that is left. Only the leaves' boxes
    /// have their margins.
    fn grow(self, task: Task, bins: &mut Bins, subtree: &mut Subtree) -> usize {
        let bounds = task.extents.bounds.aabb();
        match self.divide(task, bins) {
            Err(Task { items, budget, .. }) => {
                let boxes =
                    items.iter().map(|item| clip::with_margin(item.aabb(), &self.corners(item)));
                subtree.push_leaf(
                    boxes.fold(Aabb::EMPTY, |all, one| all.union(&one)),
                    items.iter().map(Item::number),
                );
                budget
            }
            Ok([left, mut right]) => {
                let parent = subtree.push_inner(bounds);
                right.budget += self.grow(left, bins, subtree);
                subtree.start_right_child(parent);
                self.grow(right, bins, subtree)
            }
        }
    }

    #[inline(always)]
    fn corners(&self, item: &Item) -> clip::Corners {
        self.geometry.corners(item.number() as usize)
    }

    /// Returns the two children, or gives the task back as a leaf.
    fn divide(self, task: Task, bins: &mut Bins) -> Result<[Task; 2], Task> {
        self.top_down.simd.vectorize(
            #[inline(always)]
            || self.divide_inline(task, bins),
        )
    }

    #[inline(always)]
    fn divide_inline(self, mut task: Task, bins: &mut Bins) -> Result<[Task; 2], Task> {
        let (TopDown { simd, settings, .. }, count) = (self.top_down, task.items.len());
        if count == 1 {
            return Err(task);
        }
        let grid = Grid::new(&task.extents.centroids, count, settings);
        let plane = self.top_down.best_plane(&task.items, &task.extents, task.depth, &grid, bins);
        let overlap = match plane {
            Some(plane) => overlap(bins.sides(simd, &grid, &plane)),
            None => task.extents.bounds.aabb().area(),
        };
        let mut cut = None;
        if task.budget > 0 && overlap > LEAST_OVERLAP * self.root_area {
            cut = slabs::best_cut(simd, self.geometry, &task.extents.bounds, &task.items)
                .filter(|cut| plane.is_none_or(|plane| cut.cost < plane.cost));
        }
        let cut = cut.filter(|cut| !settings.prefers_leaf(count, Some(cut.cost)));
        let sides = match cut.and_then(|cut| self.apply(&task, &cut)) {
            Some(sides) => sides,
            None if settings.prefers_leaf(count, plane.map(|plane| plane.cost)) => {
                return Err(task);
            }
            None => divide_items(simd, &mut task, &grid, plane),
        };
        let budget = task.budget - (sides[0].len() + sides[1].len() - count);
        let [left, right] = sides;
        let (left_extents, right_extents) = (measure(simd, &left), measure(simd, &right));
        // Cuts gain most where many items fill a large box.
        let weight = |items: &[Item], extents: &Extents| {
            (extents.bounds.aabb().area().sqrt() * items.len() as f64).max(f64::MIN_POSITIVE)
        };
        let (left_weight, depth) = (weight(&left, &left_extents), task.depth + 1);
        let left_budget = ((budget as f64 * left_weight
            / (left_weight + weight(&right, &right_extents))) as usize)
            .min(budget);
        Ok([
            Task { items: left, extents: left_extents, depth, budget: left_budget },
            Task { items: right, extents: right_extents, depth, budget: budget - left_budget },
        ])
    }

    /// The items on each side of a cut, if that stays within the budget and the depth cap.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn apply(self, task: &Task, cut: &Cut) -> Option<[Vec<Item>; 2]> {
        let simd = self.top_down.simd;
        let sides = match task.items.len() <= CHUNK {
            true => self.deal(&task.items, cut),
            false => {
                let chunks = parallel::map(task.items.chunks(CHUNK), |chunk| {
                    simd.vectorize(
                        #[inline(always)]
                        || self.deal(chunk, cut),
                    )
                });
                [0, 1].map(|side| {
                    Vec::from_iter(chunks.iter().map(|sides| &sides[side][..])).concat()
                })
            }
        };
        let ([left, right], capacity) =
            (sides.each_ref().map(Vec::len), self.top_down.settings.capacity(task.depth + 1));
        let fits =
            left + right <= task.items.len() + task.budget && left.max(right) as u64 <= capacity;
        (fits && left.min(right) > 0).then_some(sides)
    }

    #[inline(always)]
    fn deal(
        self,
        items: &[Item],
        &Cut { axis, plane, sides: boxes, counts, unit, .. }: &Cut,
    ) -> [Vec<Item>; 2] {
        let simd = self.top_down.simd;
        let mut sides = counts.map(|count| Vec::with_capacity(items.len().min(count as usize)));
        let areas = [boxes[0].area(unit), boxes[1].area(unit)];
        for item in items {
            let (is_left, is_right) = (item.0[4 + axis % 3] <= plane, -item.0[axis % 3] >= plane);
            if is_left | is_right {
                sides[usize::from(!is_left)].push(*item);
                continue;
            }
            // Kept whole, it grows one box and spares the other a piece.
            let loss = |side: usize| {
                (boxes[side].union(simd, item).area(unit) - areas[side]) * counts[side]
                    - areas[1 - side]
            };
            let (left_loss, right_loss) = (loss(0), loss(1));
            if left_loss < 0.0 || right_loss < 0.0 {
                sides[usize::from(right_loss < left_loss)].push(*item);
                continue;
            }
            match clip::split(item, &self.corners(item), axis, plane) {
                [None, None] => sides[0].push(*item),
                pieces => sides.iter_mut().zip(pieces).for_each(|(side, piece)| side.extend(piece)),
            }
        }
        sides
    }
}

/// Divides the items whole: at `plane`, or else in half.
#[inline(always)]
fn divide_items<S: Simd>(
    simd: S,
    task: &mut Task,
    grid: &Grid,
    plane: Option<Plane>,
) -> [Vec<Item>; 2] {
    let mut items = std::mem::take(&mut task.items);
    let (middle, _) = partition::divide(simd, &mut items, &task.extents, grid, plane);
    let right = items.split_off(middle);
    [items, right]
}

/// The area of what two boxes share.
#[inline(always)]
fn overlap([a, b]: [Span; 2]) -> f64 {
    let shared =
        Span(std::array::from_fn(|lane| if a.0[lane] < b.0[lane] { a.0[lane] } else { b.0[lane] }))
            .aabb();
    if shared.is_valid() { shared.area() } else { 0.0 }
}
