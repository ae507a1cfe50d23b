//! The binned surface area heuristic, after Wald (2007).
//!
//! No product is fused with a sum, so every instruction set picks the same plane.

use super::item::{Item, Span};
use crate::{Axes, Settings};
use fearless_simd::{f32x4, i32x4, prelude::*};

const MAX: usize = Settings::MAX_BINS;

/// Maps a centroid to its bin on each axis.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    origin: [f32; 4],
    /// 0 on an axis that is not tried, which puts everything in its first bin.
    scale: [f32; 4],
    bins: usize,
}

impl Grid {
    #[inline(always)]
    pub(super) fn new(centroids: &Span, items: usize, settings: &Settings) -> Self {
        // A few items gain nothing from many bins, and most nodes have few.
        let bins = (settings.bins as usize).min(4 + items / 4);
        let (extent, longest) = (centroids.extent(), centroids.longest_axis());
        let (mut origin, mut scale) = ([0.0; 4], [0.0; 4]);
        for axis in 0..3 {
            // Just under `bins`, so that the greatest centroid falls in the last bin.
            let per_unit = bins as f32 * 0.999_99 / extent[axis];
            let tried = settings.axes == Axes::All || axis == longest;
            scale[axis] = if tried && per_unit.is_normal() { per_unit } else { 0.0 };
            origin[axis] = -centroids.0[axis];
        }
        Self { origin, scale, bins }
    }

    /// Tells whether an item falls before `plane`, by the very sums that binned it.
    #[inline(always)]
    pub(super) fn test(&self, plane: &Plane) -> impl Fn(&Item) -> bool + use<> {
        let (axis, bin) = (plane.axis % 4, plane.bin as f32);
        let (origin, scale) = (self.origin[axis], self.scale[axis]);
        move |item| (item.centroid_on(axis) - origin) * scale < bin
    }
}

/// The best plane between two bins.
#[derive(Clone, Copy)]
pub(super) struct Plane {
    pub(super) axis: usize,
    /// The first bin on the right.
    pub(super) bin: usize,
    /// The number of items on the left.
    pub(super) left: usize,
    /// The children's areas times their counts, over the node's area.
    pub(super) cost: f32,
}

/// The items' boxes and counts, by bin and axis.
#[derive(Clone)]
#[repr(align(32))]
pub(super) struct Bins {
    bounds: [[Span; 3]; MAX],
    counts: [[i32; 4]; MAX],
}

impl Bins {
    pub(super) const EMPTY: Self = Self { bounds: [[Span::EMPTY; 3]; MAX], counts: [[0; 4]; MAX] };

    /// Forgets what the bins held, and bins `items`.
    #[inline(always)]
    pub(super) fn fill<S: Simd>(&mut self, simd: S, grid: &Grid, items: &[Item]) {
        self.bounds[..grid.bins].fill([Span::EMPTY; 3]);
        self.counts[..grid.bins].fill([0; 4]);
        let origin = f32x4::load_array(simd, grid.origin);
        let scale = f32x4::load_array(simd, grid.scale);
        for item in items {
            let bins =
                i32x4::truncate_from((item.centroid(simd) - origin) * scale) & (MAX as i32 - 1);
            for axis in 0..3 {
                let bin = bins[axis] as usize % MAX;
                self.bounds[bin][axis] = self.bounds[bin][axis].union(simd, item);
                self.counts[bin][axis] += 1;
            }
        }
    }

    #[inline(always)]
    pub(super) fn add<S: Simd>(&mut self, simd: S, grid: &Grid, other: &Self) {
        for bin in 0..grid.bins {
            for axis in 0..3 {
                self.bounds[bin][axis] =
                    self.bounds[bin][axis].union(simd, &other.bounds[bin][axis]);
                self.counts[bin][axis] += other.counts[bin][axis];
            }
        }
    }

    /// The cheapest plane with items on both sides. The three axes are swept at once, a lane each.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn best_plane<S: Simd>(&self, simd: S, grid: &Grid, node: &Span) -> Option<Plane> {
        let unit = node.unit();
        let mut right_costs = [[0.0; 4]; MAX];
        let mut right = Side::new(simd);
        for bin in (1..grid.bins).rev() {
            right.take(simd, self, bin);
            right_costs[bin % MAX] = right.cost(simd, unit).to_array();
        }

        let mut left = Side::new(simd);
        let mut least = f32x4::splat(simd, f32::INFINITY);
        let (mut bins, mut counts) = (i32x4::splat(simd, 0), i32x4::splat(simd, 0));
        let total = right.count + i32x4::load_array(simd, self.counts[0]);
        for bin in 1..grid.bins {
            left.take(simd, self, bin - 1);
            let cost = left.cost(simd, unit) + f32x4::load_array(simd, right_costs[bin % MAX]);
            let better = cost.simd_lt(least) & left.count.simd_gt(0) & left.count.simd_lt(total);
            least = better.select(cost, least);
            bins = better.select(i32x4::splat(simd, bin as i32), bins);
            counts = better.select(left.count, counts);
        }

        let axis = (1..3).fold(0, |best, axis| if least[axis] < least[best] { axis } else { best });
        let cost = least[axis] / node.area(unit).max(f32::MIN_POSITIVE);
        let (bin, left) = (bins[axis] as usize, counts[axis] as usize);
        (bin != 0).then_some(Plane { axis, bin, left, cost })
    }

    /// The boxes around the items on each side of `plane`.
    #[inline(always)]
    pub(super) fn sides<S: Simd>(&self, simd: S, grid: &Grid, plane: &Plane) -> [Span; 2] {
        let mut sides = [Span::EMPTY; 2];
        for (bin, bounds) in self.bounds[..grid.bins].iter().enumerate() {
            let side = &mut sides[usize::from(bin >= plane.bin)];
            *side = side.union(simd, &bounds[plane.axis]);
        }
        sides
    }
}

/// All that lies on one side of a plane, for each axis.
struct Side<S: Simd> {
    bounds: [Span; 3],
    count: i32x4<S>,
}

impl<S: Simd> Side<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        Self { bounds: [Span::EMPTY; 3], count: i32x4::splat(simd, 0) }
    }

    #[inline(always)]
    fn take(&mut self, simd: S, bins: &Bins, bin: usize) {
        for axis in 0..3 {
            self.bounds[axis] = self.bounds[axis].union(simd, &bins.bounds[bin % MAX][axis]);
        }
        self.count += i32x4::load_array(simd, bins.counts[bin % MAX]);
    }

    /// Half the area times the count. A lane with no items holds nothing of use.
    #[inline(always)]
    fn cost(&self, simd: S, unit: f32) -> f32x4<S> {
        let [a, b, c] = &self.bounds;
        let (a, b, c) = (extent(simd, a, unit), extent(simd, b, unit), extent(simd, c, unit));
        // From a vector for each box to a vector for each coordinate.
        let ((ac_low, ac_high), (bb_low, bb_high)) = (a.interleave(c), b.interleave(b));
        let ((x, y), z) = (ac_low.interleave(bb_low), ac_high.zip_low(bb_high));
        (x * (y + z) + y * z) * f32x4::float_from(self.count)
    }
}

#[inline(always)]
fn extent<S: Simd>(simd: S, span: &Span, unit: f32) -> f32x4<S> {
    let (negated_min, max) = span.load(simd).split();
    (negated_min + max) * unit
}
