//! Chopped binning: finds the SBVH's cheapest spatial split (Stich, Friedrich and Dietrich, 2009).
//!
//! A node's box is divided into equal bins on each axis. Each triangle is clipped to every bin that
//! it crosses, and is counted in the bins where it enters and exits. A sweep then gives the SAH
//! cost of every plane between two bins. The boxes here are estimates that only choose the plane;
//! [`split`](super::clip::split) makes the conservative ones that go in the tree.

use super::clip::TriangleSlicer;
use super::prim_ref::{CHUNK, PrimRef};
use crate::{Geometry, parallel};
use bvh_format::simd::SimdAabb;
use fearless_simd::{Simd, f32x4, i32x4, prelude::*};

/// An axis is tried only if the node's side is over this share of its longest. A short side rarely has
/// the best plane, and costs the most, since its narrow bins cut the most triangles.
const MIN_SIDE: f32 = 0.6;

/// A plane that cuts triangles, and an estimate of the child on each side.
#[derive(Clone, Copy)]
pub(super) struct SpatialSplit {
    pub(super) axis: usize,
    pub(super) plane: f32,
    /// The SAH cost: the sum of each child's area times its count, over the node's area.
    pub(super) cost: f32,
    pub(super) child_bounds: [SimdAabb; 2],
    pub(super) counts: [f32; 2],
    /// The node's [`SimdAabb::inverse_size`].
    pub(super) area_scale: f32,
}

/// The cheapest spatial split of a node. A node with fewer references gets fewer bins.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub(super) fn best_split<S: Simd>(
    simd: S,
    geometry: &Geometry<'_>,
    bounds: &SimdAabb,
    references: &[PrimRef],
) -> Option<SpatialSplit> {
    let count = references.len();
    if count < 256 {
        return SpatialBins::<4>::fill(simd, geometry, bounds, references)
            .best_split(simd, bounds, count);
    }
    if count < 4096 {
        return SpatialBins::<8>::fill(simd, geometry, bounds, references)
            .best_split(simd, bounds, count);
    }
    let chunks = parallel::map(references.chunks(CHUNK), |chunk| {
        simd.vectorize(
            #[inline(always)]
            || Box::new(SpatialBins::<32>::fill(simd, geometry, bounds, chunk)),
        )
    });
    chunks.into_iter().reduce(|all, one| all.merge(simd, &one))?.best_split(simd, bounds, count)
}

/// For each axis and each of a node's `N` equal bins: the box of the triangle pieces in the bin,
/// and the numbers of references that enter and exit there.
struct SpatialBins<const N: usize> {
    bounds: [[SimdAabb; N]; 3],
    entries: [[u32; N]; 3],
    exits: [[u32; N]; 3],
}

impl<const N: usize> SpatialBins<N> {
    #[inline(always)]
    fn fill<S: Simd>(
        simd: S,
        geometry: &Geometry<'_>,
        bounds: &SimdAabb,
        references: &[PrimRef],
    ) -> Self {
        let mut bins =
            Self { bounds: [[SimdAabb::EMPTY; N]; 3], entries: [[0; N]; 3], exits: [[0; N]; 3] };
        let node_min = bounds.aabb().min;
        let bin_widths = bounds.extent().map(|extent| extent / N as f32);
        let shortest = (bin_widths.into_iter().fold(0.0, f32::max) * MIN_SIDE).max(1e-30);
        let [x, y, z] = bin_widths.map(|width| if width > shortest { 1.0 / width } else { 0.0 });
        let scale = f32x4::load_array(simd, [x, y, z, 0.0]);
        let negated_node_min = bounds.load(simd).split().0;
        for reference in references {
            let (negated_min, max) = reference.load(simd).split();
            let first_bins = i32x4::truncate_from(
                ((negated_node_min - negated_min) * scale).min(N as f32 - 0.5),
            );
            let last_bins =
                i32x4::truncate_from(((negated_node_min + max) * scale).min(N as f32 - 0.5));
            let mut corners = None;
            for axis in 0..3 {
                let first = first_bins[axis] as usize % N;
                let last = last_bins[axis] as usize % N;
                let boxes = &mut bins.bounds[axis];
                bins.entries[axis][first] += 1;
                bins.exits[axis][last] += 1;
                if first >= last {
                    boxes[first] = boxes[first].union(simd, reference);
                    continue;
                }
                let slicer = TriangleSlicer::new(
                    simd,
                    corners.get_or_insert_with(|| geometry.corners(reference.primitive() as usize)),
                    axis,
                );
                let (middle, middle_at) = slicer.middle();
                let mut from = -reference.0[axis];
                let mut entry = slicer.section(from);
                for bin in first..last + 1 {
                    let to = if bin == last {
                        reference.0[4 + axis]
                    } else {
                        node_min[axis] + bin_widths[axis] * (bin + 1) as f32
                    };
                    let exit = slicer.section(to);
                    // A piece is bounded by its two cross-sections, and by the middle corner if
                    // that lies between them.
                    let corner =
                        if (from <= middle_at) & (middle_at <= to) { middle } else { exit };
                    let piece = entry
                        .max_precise(exit)
                        .max_precise(corner)
                        .min_precise(reference.load(simd));
                    boxes[bin % N] = SimdAabb(boxes[bin % N].load(simd).max(piece).to_array());
                    from = to;
                    entry = exit;
                }
            }
        }
        bins
    }

    fn merge<S: Simd>(mut self: Box<Self>, simd: S, other: &Self) -> Box<Self> {
        for (axis, bin) in (0..3).flat_map(|axis| (0..N).map(move |bin| (axis, bin))) {
            self.bounds[axis][bin] = self.bounds[axis][bin].union(simd, &other.bounds[axis][bin]);
            self.entries[axis][bin] += other.entries[axis][bin];
            self.exits[axis][bin] += other.exits[axis][bin];
        }
        self
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn best_split<S: Simd>(&self, simd: S, node: &SimdAabb, count: usize) -> Option<SpatialSplit> {
        let area_scale = node.inverse_size();
        let mut best = None::<SpatialSplit>;
        let per_area = 1.0 / node.half_area(area_scale).max(f32::MIN_POSITIVE);
        for axis in 0..3 {
            let mut rights = self.bounds[axis];
            for bin in (1..N - 1).rev() {
                rights[bin] = rights[bin].union(simd, &rights[bin + 1]);
            }
            let mut left = SimdAabb::EMPTY;
            let mut left_count = 0;
            let mut right_count = count as u32;
            for (bin, &right) in rights.iter().enumerate().skip(1) {
                left = left.union(simd, &self.bounds[axis][bin - 1]);
                left_count += self.entries[axis][bin - 1];
                right_count -= self.exits[axis][bin - 1];
                let counts = [left_count as f32, right_count as f32];
                let cost = (left.half_area(area_scale) * counts[0]
                    + right.half_area(area_scale) * counts[1])
                    * per_area;
                if left_count > 0
                    && right_count > 0
                    && cost < best.map_or(f32::INFINITY, |best| best.cost)
                {
                    let plane = node.extent()[axis] / N as f32 * bin as f32 - node.0[axis];
                    best = Some(SpatialSplit {
                        axis,
                        plane,
                        cost,
                        child_bounds: [left, right],
                        counts,
                        area_scale,
                    });
                }
            }
        }
        best
    }
}
