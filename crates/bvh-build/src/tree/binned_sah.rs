//! Binned SAH: finds the object split that the surface area heuristic rates cheapest (Wald, "On
//! fast construction of SAH-based bounding volume hierarchies", 2007).
//!
//! Each reference goes into one bin on each axis, by its centroid. A sweep from the right and a
//! sweep from the left then give the cost of every plane between two bins.
//!
//! No product is fused with a sum, so every instruction set picks the same plane.

use super::prim_ref::PrimRef;
use crate::{Axes, Settings};
use bvh_format::simd::SimdAabb;
use fearless_simd::{f32x4, i32x4, prelude::*};

const MAX_BINS: usize = Settings::MAX_BINS;

/// Maps a centroid to its bin on each axis.
#[derive(Clone, Copy)]
pub(super) struct BinGrid {
    origin: [f32; 4],
    /// Bins per unit of length. It is 0 on an axis that is not tried, which puts every reference in
    /// the first bin.
    scale: [f32; 4],
    bins: usize,
}

impl BinGrid {
    #[inline(always)]
    pub(super) fn new(centroids: &SimdAabb, count: usize, settings: &Settings) -> Self {
        // A node with few references gains nothing from many bins, and most nodes have few.
        let bins = (settings.bins as usize).min(4 + count / 4);
        let extent = centroids.extent();
        let longest = centroids.longest_axis();
        let mut origin = [0.0; 4];
        let mut scale = [0.0; 4];
        for axis in 0..3 {
            // Just under `bins`, so that the greatest centroid falls in the last bin.
            let per_unit = bins as f32 * 0.999_99 / extent[axis];
            let tried = settings.axes == Axes::All || axis == longest;
            scale[axis] = if tried && per_unit.is_normal() { per_unit } else { 0.0 };
            origin[axis] = -centroids.0[axis];
        }
        Self { origin, scale, bins }
    }

    /// Returns a test of whether a reference is left of `split`. The test repeats the arithmetic of
    /// binning exactly, so it agrees with the bins' counts.
    #[inline(always)]
    pub(super) fn left_test(&self, split: &ObjectSplit) -> impl Fn(&PrimRef) -> bool + use<> {
        let axis = split.axis % 4;
        let bin = split.bin as f32;
        let origin = self.origin[axis];
        let scale = self.scale[axis];
        move |reference| (reference.centroid_on(axis) - origin) * scale < bin
    }
}

/// A plane between two bins, which sends each reference whole to the side of its centroid.
#[derive(Clone, Copy)]
pub(super) struct ObjectSplit {
    pub(super) axis: usize,
    /// The first bin on the right.
    pub(super) bin: usize,
    pub(super) left_count: usize,
    /// The SAH cost: the sum of each child's area times its count, over the node's area.
    pub(super) cost: f32,
}

/// The box and the number of the references in each bin, indexed by bin and then by axis.
#[derive(Clone)]
#[repr(align(32))]
pub(super) struct Bins {
    bounds: [[SimdAabb; 3]; MAX_BINS],
    counts: [[i32; 4]; MAX_BINS],
}

impl Bins {
    pub(super) const EMPTY: Self =
        Self { bounds: [[SimdAabb::EMPTY; 3]; MAX_BINS], counts: [[0; 4]; MAX_BINS] };

    /// Empties the bins, and then bins `references`.
    #[inline(always)]
    pub(super) fn fill<S: Simd>(&mut self, simd: S, grid: &BinGrid, references: &[PrimRef]) {
        self.bounds[..grid.bins].fill([SimdAabb::EMPTY; 3]);
        self.counts[..grid.bins].fill([0; 4]);
        let origin = f32x4::load_array(simd, grid.origin);
        let scale = f32x4::load_array(simd, grid.scale);
        for reference in references {
            let bins = i32x4::truncate_from((reference.centroid(simd) - origin) * scale)
                & (MAX_BINS as i32 - 1);
            for axis in 0..3 {
                let bin = bins[axis] as usize % MAX_BINS;
                self.bounds[bin][axis] = self.bounds[bin][axis].union(simd, reference);
                self.counts[bin][axis] += 1;
            }
        }
    }

    #[inline(always)]
    pub(super) fn merge<S: Simd>(&mut self, simd: S, grid: &BinGrid, other: &Self) {
        for bin in 0..grid.bins {
            for axis in 0..3 {
                self.bounds[bin][axis] =
                    self.bounds[bin][axis].union(simd, &other.bounds[bin][axis]);
                self.counts[bin][axis] += other.counts[bin][axis];
            }
        }
    }

    /// The cheapest split with references on both sides. The three axes are swept at once, one in
    /// each lane.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn best_split<S: Simd>(
        &self,
        simd: S,
        grid: &BinGrid,
        node: &SimdAabb,
    ) -> Option<ObjectSplit> {
        let area_scale = node.inverse_size();
        let mut right_costs = [[0.0; 4]; MAX_BINS];
        let mut right = Sweep::new(simd);
        for bin in (1..grid.bins).rev() {
            right.add_bin(simd, self, bin);
            right_costs[bin % MAX_BINS] = right.cost(simd, area_scale).to_array();
        }

        let mut left = Sweep::new(simd);
        let mut best_costs = f32x4::splat(simd, f32::INFINITY);
        let mut bins = i32x4::splat(simd, 0);
        let mut counts = i32x4::splat(simd, 0);
        let total = right.count + i32x4::load_array(simd, self.counts[0]);
        for bin in 1..grid.bins {
            left.add_bin(simd, self, bin - 1);
            let cost =
                left.cost(simd, area_scale) + f32x4::load_array(simd, right_costs[bin % MAX_BINS]);
            let better =
                cost.simd_lt(best_costs) & left.count.simd_gt(0) & left.count.simd_lt(total);
            best_costs = better.select(cost, best_costs);
            bins = better.select(i32x4::splat(simd, bin as i32), bins);
            counts = better.select(left.count, counts);
        }

        let axis = (1..3)
            .fold(0, |best, axis| if best_costs[axis] < best_costs[best] { axis } else { best });
        let cost = best_costs[axis] / node.half_area(area_scale).max(f32::MIN_POSITIVE);
        let bin = bins[axis] as usize;
        let left_count = counts[axis] as usize;
        (bin != 0).then_some(ObjectSplit { axis, bin, left_count, cost })
    }

    /// The boxes of the two children that `split` makes.
    #[inline(always)]
    pub(super) fn child_bounds<S: Simd>(
        &self,
        simd: S,
        grid: &BinGrid,
        split: &ObjectSplit,
    ) -> [SimdAabb; 2] {
        let mut sides = [SimdAabb::EMPTY; 2];
        for (bin, bounds) in self.bounds[..grid.bins].iter().enumerate() {
            let side = &mut sides[usize::from(bin >= split.bin)];
            *side = side.union(simd, &bounds[split.axis]);
        }
        sides
    }
}

/// The running box and count of the bins on one side of a sweep's plane, for each axis.
struct Sweep<S: Simd> {
    bounds: [SimdAabb; 3],
    count: i32x4<S>,
}

impl<S: Simd> Sweep<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        Self { bounds: [SimdAabb::EMPTY; 3], count: i32x4::splat(simd, 0) }
    }

    #[inline(always)]
    fn add_bin(&mut self, simd: S, bins: &Bins, bin: usize) {
        for axis in 0..3 {
            self.bounds[axis] = self.bounds[axis].union(simd, &bins.bounds[bin % MAX_BINS][axis]);
        }
        self.count += i32x4::load_array(simd, bins.counts[bin % MAX_BINS]);
    }

    /// Half the area times the count, for each axis. A lane with no references is meaningless.
    #[inline(always)]
    fn cost(&self, simd: S, area_scale: f32) -> f32x4<S> {
        let [a, b, c] = &self.bounds;
        let a = scaled_extent(simd, a, area_scale);
        let b = scaled_extent(simd, b, area_scale);
        let c = scaled_extent(simd, c, area_scale);
        // Transpose, from a vector for each box to a vector for each coordinate.
        let (ac_low, ac_high) = a.interleave(c);
        let (bb_low, bb_high) = b.interleave(b);
        let (x, y) = ac_low.interleave(bb_low);
        let z = ac_high.zip_low(bb_high);
        (x * (y + z) + y * z) * f32x4::float_from(self.count)
    }
}

#[inline(always)]
fn scaled_extent<S: Simd>(simd: S, bounds: &SimdAabb, area_scale: f32) -> f32x4<S> {
    let (negated_min, max) = bounds.load(simd).split();
    (negated_min + max) * area_scale
}
