//! The SBVH builder: top-down SAH with spatial splits (Stich, Friedrich and Dietrich, 2009).
//!
//! Each node first finds its best object split. If the two children's boxes overlap, the node also
//! tries a spatial split, which cuts the triangles that cross a plane and puts a reference on each
//! side. The split with the lower SAH cost wins.
//!
//! A budget bounds the extra references, and each node divides what is left between its children.
//! The pieces of a triangle always cover the whole triangle. Only the leaves' boxes get
//! [`clip::with_margin`], so `reinsertion::optimize` must then refit the inner nodes.

use super::binned_sah::{BinGrid, Bins, ObjectSplit};
use super::clip;
use super::fragment::{Fragment, SubtreeBuffer};
use super::partition;
use super::prim_ref::{CHUNK, Extents, PrimRef, measure};
use super::small_subtree::MAX_SMALL;
use super::spatial_bins::{self, SpatialSplit};
use super::top_down::{MAX_SERIAL_SUBTREE, Scratch, TopDownBuilder};
use crate::{Error, Geometry, parallel};
use bvh_format::Aabb;
use bvh_format::simd::SimdAabb;
use fearless_simd::Simd;

/// No spatial split is tried if the children overlap by less than this share of the root's area.
const MIN_OVERLAP: f64 = 1e-5;
/// Nor in a node of up to [`MAX_SMALL`] references whose box has less than this share.
const MIN_AREA_OF_FEW: f64 = 1e-4;

/// A node that is yet to be built.
struct Task {
    references: Vec<PrimRef>,
    extents: Extents,
    depth: u32,
    /// The number of extra references that spatial splits may add in this subtree.
    budget: usize,
}

#[derive(Clone, Copy)]
pub(super) struct SbvhBuilder<'a, S> {
    top_down: TopDownBuilder<'a, S>,
    geometry: &'a Geometry<'a>,
    root_area: f64,
}

impl<'a, S: Simd> SbvhBuilder<'a, S> {
    pub(super) fn build(
        top_down: TopDownBuilder<'a, S>,
        geometry: &'a Geometry<'a>,
        references: Vec<PrimRef>,
        extents: Extents,
    ) -> Result<Fragment, Error> {
        let wanted = references.len() as f64 * f64::from(top_down.settings.split_budget);
        let budget = (wanted as usize).min(Error::LIMIT as usize - references.len());
        let work = references.len();
        let root_area = extents.bounds.aabb().area();
        Self { top_down, geometry, root_area }
            .build_parallel(Task { references, extents, depth: 0, budget }, work)
    }

    /// Builds the subtree for `task`, with the children of each large node on separate threads. The
    /// task stands for `work` steps of progress.
    fn build_parallel(self, task: Task, work: usize) -> Result<Fragment, Error> {
        let count = task.references.len();
        let bounds = task.extents.bounds.aabb();
        let mut scratch = Box::new(Scratch::EMPTY);
        if count <= MAX_SERIAL_SUBTREE {
            let mut subtree = SubtreeBuffer::with_capacity(count);
            self.build_serial(task, &mut scratch, &mut subtree);
            return self.top_down.progress.advance(work).map(|()| subtree.finish());
        }
        self.top_down.progress.advance(0)?;
        let Ok([left, right]) = self.split_node(task, &mut scratch.bins) else {
            unreachable!("no leaf is as large as a subtree")
        };
        let left_work = (work as u64 * left.references.len() as u64
            / (left.references.len() + right.references.len()) as u64)
            as usize;
        let (left, right) = parallel::join(
            || self.build_parallel(left, left_work),
            || self.build_parallel(right, work - left_work),
        );
        Ok(Fragment::inner(bounds, left?, right?))
    }

    /// Appends the subtree for `task` on this thread, and returns the unused budget. Only the
    /// leaves' boxes have their margins.
    fn build_serial(
        self,
        mut task: Task,
        scratch: &mut Scratch,
        subtree: &mut SubtreeBuffer,
    ) -> usize {
        let bounds = task.extents.bounds.aabb();
        let min_area =
            if task.references.len() <= MAX_SMALL { MIN_AREA_OF_FEW } else { MIN_OVERLAP };
        // Where no spatial split can follow, the top-down builder is much quicker.
        if task.budget == 0 || bounds.area() <= min_area * self.root_area {
            for reference in &mut task.references {
                *reference = SimdAabb::new(self.with_margin(reference))
                    .with_primitive(reference.primitive());
            }
            self.top_down.append(&mut task.references, task.depth, scratch, subtree);
            return task.budget;
        }
        match self.split_node(task, &mut scratch.bins) {
            Err(Task { references, budget, .. }) => {
                let boxes = references.iter().map(|reference| self.with_margin(reference));
                subtree.push_leaf(
                    boxes.fold(Aabb::EMPTY, |all, one| all.union(&one)),
                    references.iter().map(PrimRef::primitive),
                );
                budget
            }
            Ok([left, mut right]) => {
                let parent = subtree.push_inner(bounds);
                right.budget += self.build_serial(left, scratch, subtree);
                subtree.start_right_child(parent);
                self.build_serial(right, scratch, subtree)
            }
        }
    }

    #[inline(always)]
    fn with_margin(&self, reference: &PrimRef) -> Aabb {
        clip::with_margin(reference.aabb(), &self.corners(reference))
    }

    #[inline(always)]
    fn corners(&self, reference: &PrimRef) -> clip::Corners {
        self.geometry.corners(reference.primitive() as usize)
    }

    /// Returns the two children, or gives the task back as `Err` if it should be a leaf.
    fn split_node(self, task: Task, bins: &mut Bins) -> Result<[Task; 2], Task> {
        self.top_down.simd.vectorize(
            #[inline(always)]
            || self.split_node_inline(task, bins),
        )
    }

    #[inline(always)]
    fn split_node_inline(self, mut task: Task, bins: &mut Bins) -> Result<[Task; 2], Task> {
        let TopDownBuilder { simd, settings, .. } = self.top_down;
        let count = task.references.len();
        if count == 1 {
            return Err(task);
        }
        let grid = BinGrid::new(&task.extents.centroids, count, settings);
        let object_split =
            self.top_down.best_split(&task.references, &task.extents, task.depth, &grid, bins);
        let overlap = match object_split {
            Some(object_split) => overlap_area(bins.child_bounds(simd, &grid, &object_split)),
            None => task.extents.bounds.aabb().area(),
        };
        let mut spatial_split = None;
        if task.budget > 0 && overlap > MIN_OVERLAP * self.root_area {
            spatial_split = spatial_bins::best_split(
                simd,
                self.geometry,
                &task.extents.bounds,
                &task.references,
            )
            .filter(|split| object_split.is_none_or(|object| split.cost < object.cost));
        }
        let spatial_split =
            spatial_split.filter(|split| !settings.prefers_leaf(count, Some(split.cost)));
        let (sides, [left_extents, right_extents]) =
            match spatial_split.and_then(|split| self.apply_spatial_split(&task, &split)) {
                Some(sides) => {
                    let extents = [measure(simd, &sides[0]), measure(simd, &sides[1])];
                    (sides, extents)
                }
                None if settings.prefers_leaf(count, object_split.map(|split| split.cost)) => {
                    return Err(task);
                }
                None => apply_object_split(simd, &mut task, &grid, object_split),
            };
        let budget = task.budget - (sides[0].len() + sides[1].len() - count);
        let [left, right] = sides;
        // Spatial splits gain most where many references fill a large box, so such a child gets
        // more of the budget.
        let weight = |references: &[PrimRef], extents: &Extents| {
            (extents.bounds.aabb().area().sqrt() * references.len() as f64).max(f64::MIN_POSITIVE)
        };
        let left_weight = weight(&left, &left_extents);
        let depth = task.depth + 1;
        let left_budget = ((budget as f64 * left_weight
            / (left_weight + weight(&right, &right_extents))) as usize)
            .min(budget);
        Ok([
            Task { references: left, extents: left_extents, depth, budget: left_budget },
            Task { references: right, extents: right_extents, depth, budget: budget - left_budget },
        ])
    }

    /// The references on each side of a spatial split. Returns `None` if they would exceed the
    /// budget or the depth cap, or leave a side empty.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn apply_spatial_split(
        self,
        task: &Task,
        spatial_split: &SpatialSplit,
    ) -> Option<[Vec<PrimRef>; 2]> {
        let simd = self.top_down.simd;
        let sides = match task.references.len() <= CHUNK {
            true => self.distribute(&task.references, spatial_split),
            false => {
                let chunks = parallel::map(task.references.chunks(CHUNK), |chunk| {
                    simd.vectorize(
                        #[inline(always)]
                        || self.distribute(chunk, spatial_split),
                    )
                });
                [0, 1].map(|side| {
                    Vec::from_iter(chunks.iter().map(|sides| &sides[side][..])).concat()
                })
            }
        };
        let [left, right] = sides.each_ref().map(Vec::len);
        let capacity = self.top_down.settings.capacity(task.depth + 1);
        let fits = left + right <= task.references.len() + task.budget
            && left.max(right) as u64 <= capacity;
        (fits && left.min(right) > 0).then_some(sides)
    }

    /// Sends each reference to its side of the plane. One that crosses the plane is clipped in two,
    /// unless keeping it whole costs less.
    #[inline(always)]
    fn distribute(
        self,
        references: &[PrimRef],
        &SpatialSplit { axis, plane, child_bounds: boxes, counts, area_scale, .. }: &SpatialSplit,
    ) -> [Vec<PrimRef>; 2] {
        let simd = self.top_down.simd;
        let mut sides =
            counts.map(|count| Vec::with_capacity(references.len().min(count as usize)));
        let areas = [boxes[0].half_area(area_scale), boxes[1].half_area(area_scale)];
        for reference in references {
            let is_left = reference.0[4 + axis % 3] <= plane;
            let is_right = -reference.0[axis % 3] >= plane;
            if is_left | is_right {
                sides[usize::from(!is_left)].push(*reference);
                continue;
            }
            // Reference unsplitting: the change in SAH cost if the reference goes whole to `side`.
            // That side's box grows, and the other side has one reference fewer.
            let unsplit_cost = |side: usize| {
                (boxes[side].union(simd, reference).half_area(area_scale) - areas[side])
                    * counts[side]
                    - areas[1 - side]
            };
            let left_cost = unsplit_cost(0);
            let right_cost = unsplit_cost(1);
            if left_cost < 0.0 || right_cost < 0.0 {
                sides[usize::from(right_cost < left_cost)].push(*reference);
                continue;
            }
            match clip::split(reference, &self.corners(reference), axis, plane) {
                [None, None] => sides[0].push(*reference),
                pieces => sides.iter_mut().zip(pieces).for_each(|(side, piece)| side.extend(piece)),
            }
        }
        sides
    }
}

/// Partitions the references without cutting any: at `object_split`, or else at the median.
/// Returns each side, and its extents.
#[inline(always)]
fn apply_object_split<S: Simd>(
    simd: S,
    task: &mut Task,
    grid: &BinGrid,
    object_split: Option<ObjectSplit>,
) -> ([Vec<PrimRef>; 2], [Extents; 2]) {
    let mut references = std::mem::take(&mut task.references);
    let (middle, extents) =
        partition::apply(simd, &mut references, &task.extents, grid, object_split);
    let right = references.split_off(middle);
    ([references, right], extents)
}

/// The surface area of the intersection of two boxes.
#[inline(always)]
fn overlap_area([a, b]: [SimdAabb; 2]) -> f64 {
    let shared =
        SimdAabb(std::array::from_fn(
            |lane| if a.0[lane] < b.0[lane] { a.0[lane] } else { b.0[lane] },
        ))
        .aabb();
    if shared.is_valid() { shared.area() } else { 0.0 }
}
