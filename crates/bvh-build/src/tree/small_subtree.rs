//! Full-sweep SAH for subtrees of up to eight references, which hold most of a tree's nodes.
//!
//! Binning so few references would cost more than it saves. Instead one table gives the SAH cost of
//! every subset, and each candidate split of each node down to the leaves is then two look-ups.

use super::fragment::SubtreeBuffer;
use super::prim_ref::PrimRef;
use crate::Settings;
use bvh_format::simd::{QuickMinMax, SimdAabb};
use fearless_simd::{f32x8, mask32x8, prelude::*};

/// The most references in a small subtree.
pub(super) const MAX_SMALL: usize = 8;

/// A subset of the references, with a bit for each.
type Subset = u8;

/// The number of references in each subset. Like the other tables, it has 32 rows of 8 lanes, and
/// subset `s` is at `[s / 8][s % 8]`.
static SUBSET_SIZES: [[f32; 8]; 32] = {
    let mut sizes = [[0.0; 8]; 32];
    let mut set = 0usize;
    while set < 256 {
        sizes[set / 8][set % 8] = set.count_ones() as f32;
        set += 1;
    }
    sizes
};

/// The tables for one small subtree. Their memory is reused for the next.
pub(super) struct SmallSubtreeBuilder {
    /// Sorted by primitive number, so that ties do not depend on the order of the input.
    references: [PrimRef; MAX_SMALL],
    count: usize,
    /// For each reference and axis, the references whose centroids come earlier: the left side of a
    /// candidate split.
    before: [[Subset; 3]; MAX_SMALL],
    /// The box of each subset, as six coordinates for eight subsets at a time.
    boxes: [[[f32; 8]; 6]; 32],
    /// Each subset's half area times its size.
    costs: [[f32; 8]; 32],
}

impl SmallSubtreeBuilder {
    pub(super) const EMPTY: Self = Self {
        references: [SimdAabb::EMPTY; MAX_SMALL],
        count: 0,
        before: [[0; 3]; MAX_SMALL],
        boxes: [[[0.0; 8]; 6]; 32],
        costs: [[0.0; 8]; 32],
    };

    /// Appends the subtree of `references`, which lie within `bounds`. Its depth is at most
    /// `references.len() - 1`.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn build<S: Simd>(
        &mut self,
        simd: S,
        references: &[PrimRef],
        bounds: &SimdAabb,
        settings: &Settings,
        subtree: &mut SubtreeBuffer,
    ) {
        self.load(simd, references);
        self.tabulate(simd, bounds.inverse_size());

        // Each entry is the subset of a right child that is still to build, and its parent's index.
        let mut pending = [(0, 0); MAX_SMALL];
        let mut stack_len = 0;
        let mut set = Subset::MAX >> (MAX_SMALL - references.len());
        loop {
            let bounds = self.bounds_of(set).aabb();
            if let Some(left) = self.best_split(set, settings) {
                pending[stack_len % MAX_SMALL] = (set ^ left, subtree.push_inner(bounds));
                set = left;
                stack_len += 1;
                continue;
            }
            subtree.push_leaf_unsorted(
                bounds,
                members(set).map(|member| self.references[member].primitive()),
            );
            let Some(top) = stack_len.checked_sub(1) else { return };
            set = pending[top % MAX_SMALL].0;
            stack_len = top;
            subtree.start_right_child(pending[top % MAX_SMALL].1);
        }
    }

    /// Copies the references in, and fills `before`.
    #[inline(always)]
    fn load<S: Simd>(&mut self, simd: S, references: &[PrimRef]) {
        let mut numbers = [u32::MAX; MAX_SMALL];
        numbers
            .iter_mut()
            .zip(references)
            .for_each(|(number, reference)| *number = reference.primitive());
        let mut centroids = [[f32::INFINITY; MAX_SMALL]; 3];
        for (index, reference) in references.iter().enumerate() {
            // A triangle is in a node once, so no two numbers are equal.
            let rank =
                numbers.iter().filter(|&&number| number < numbers[index % MAX_SMALL]).count()
                    % MAX_SMALL;
            self.references[rank] = *reference;
            let centroid = reference.centroid(simd);
            (0..3).for_each(|axis| centroids[axis][rank] = centroid[axis]);
        }
        self.count = references.len();
        for (axis, centroids) in centroids.iter().enumerate() {
            let all = f32x8::load_array_ref(simd, centroids);
            for (index, (before, &centroid)) in
                self.before.iter_mut().zip(centroids).enumerate().take(references.len())
            {
                let earlier = (1 << index) - 1;
                before[axis] = (all.simd_lt(centroid).to_bitmask()
                    | all.simd_eq(centroid).to_bitmask() & earlier)
                    as Subset;
            }
        }
    }

    /// Fills the box and the cost of every subset. Row 0 holds the subsets of the first three
    /// references, and each further reference doubles the number of rows.
    #[inline(always)]
    fn tabulate<S: Simd>(&mut self, simd: S, area_scale: f32) {
        const LANES: [usize; 6] = [0, 1, 2, 4, 5, 6];
        let empty = f32x8::splat(simd, f32::NEG_INFINITY);
        let mut first = [empty; 6];
        for (reference, lanes) in self.references.iter().zip([0xaa, 0xcc, 0xf0]) {
            let is_member = mask32x8::from_bitmask(simd, lanes);
            for k in 0..6 {
                first[k] = first[k]
                    .quick_max(is_member.select(f32x8::splat(simd, reference.0[LANES[k]]), empty));
            }
        }
        self.set_row(simd, 0, first, area_scale);
        for (index, reference) in self.references.into_iter().enumerate().take(self.count).skip(3) {
            let rows = 1 << (index - 3);
            for row in 0..rows {
                let mut boxes = first;
                for k in 0..6 {
                    boxes[k] = f32x8::load_array_ref(simd, &self.boxes[row % 32][k])
                        .quick_max(f32x8::splat(simd, reference.0[LANES[k]]));
                }
                self.set_row(simd, rows + row, boxes, area_scale);
            }
        }
        self.costs[0][0] = f32::INFINITY;
    }

    #[inline(always)]
    fn set_row<S: Simd>(&mut self, simd: S, row: usize, boxes: [f32x8<S>; 6], area_scale: f32) {
        let [a, b, c, d, e, f] = boxes;
        let most = f32x8::splat(simd, f32::MAX);
        let x = (a + d).quick_min(most) * area_scale;
        let y = (b + e).quick_min(most) * area_scale;
        let z = (c + f).quick_min(most) * area_scale;
        self.costs[row % 32] = ((x * (y + z) + y * z)
            * f32x8::load_array_ref(simd, &SUBSET_SIZES[row % 32]))
        .to_array();
        self.boxes[row % 32] =
            [a.to_array(), b.to_array(), c.to_array(), d.to_array(), e.to_array(), f.to_array()];
    }

    #[inline(always)]
    fn bounds_of(&self, set: Subset) -> SimdAabb {
        let [a, b, c, x, y, z] = &self.boxes[set as usize / 8];
        let lane = set as usize % 8;
        SimdAabb([a[lane], b[lane], c[lane], 0.0, x[lane], y[lane], z[lane], 0.0])
    }

    /// The left side of the cheapest split, or `None` if `set` is better left as a leaf.
    #[inline(always)]
    fn best_split(&self, set: Subset, settings: &Settings) -> Option<Subset> {
        let cost = |set: Subset| self.costs.as_flattened()[set as usize];
        let count = set.count_ones();
        let left = match count {
            1 => return None,
            2 => set & set.wrapping_neg(),
            // The left subset replaces the low 8 bits of its cost, so that finding the cheapest
            // needs no branch.
            _ => self.before[..self.count].as_flattened().iter().fold(u32::MAX, |best, before| {
                let left = before & set;
                best.min((cost(left) + cost(set ^ left)).to_bits() & !0xff | u32::from(left))
            }) as Subset,
        };
        let Settings { traversal_cost, intersection_cost, .. } = *settings;
        let split_cost = traversal_cost * cost(set) / count as f32
            + intersection_cost * (cost(left) + cost(set ^ left));
        (count > settings.max_leaf || split_cost < intersection_cost * cost(set)).then_some(left)
    }
}

#[inline(always)]
fn members(mut set: Subset) -> impl Iterator<Item = usize> {
    (0..set.count_ones()).map(move |_| {
        let lowest = set.trailing_zeros() as usize % MAX_SMALL;
        set &= set.wrapping_sub(1);
        lowest
    })
}
