//! Subtrees of a few items, which are most of a tree's nodes.
//!
//! Bins would cost more than the items do. Instead one table gives the cost of every subset, and
//! each plane of each node down to the leaves is then two look-ups.

use super::item::{Item, Span};
use super::pieces::Subtree;
use crate::Settings;
use fearless_simd::{f32x8, mask32x8, prelude::*};

/// The most items in such a subtree.
pub(super) const FEW: usize = 8;

/// A bit for each item.
type Set = u8;

/// The size of each set.
static SIZES: [[f32; 8]; 32] = {
    let (mut sizes, mut set) = ([[0.0; 8]; 32], 0usize);
    while set < 256 {
        sizes[set / 8][set % 8] = set.count_ones() as f32;
        set += 1;
    }
    sizes
};

/// Memory that is reused from one subtree to the next.
pub(super) struct Few {
    /// By rising number, so that ties do not depend on the order in which they came.
    items: [Item; FEW],
    count: usize,
    /// For each item and axis, the items whose centroids come before it.
    before: [[Set; 3]; FEW],
    /// The box of each set, as six coordinates for eight sets at a time.
    spans: [[[f32; 8]; 6]; 32],
    /// Each set's area times its size.
    costs: [[f32; 8]; 32],
}

impl Few {
    pub(super) const EMPTY: Self = Self {
        items: [Span::EMPTY; FEW],
        count: 0,
        before: [[0; 3]; FEW],
        spans: [[[0.0; 8]; 6]; 32],
        costs: [[0.0; 8]; 32],
    };

    /// Appends the subtree of `items`, which `bounds` holds. It is less deep than they are many.
    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    pub(super) fn grow<S: Simd>(
        &mut self,
        simd: S,
        items: &[Item],
        bounds: &Span,
        settings: &Settings,
        subtree: &mut Subtree,
    ) {
        self.take(simd, items);
        self.tabulate(simd, bounds.unit());

        // Each entry is a right child and its parent.
        let (mut pending, mut height) = ([(0, 0); FEW], 0);
        let mut set = Set::MAX >> (FEW - items.len());
        loop {
            let bounds = self.span(set).aabb();
            if let Some(left) = self.divide(set, settings) {
                pending[height % FEW] = (set ^ left, subtree.push_inner(bounds));
                (set, height) = (left, height + 1);
                continue;
            }
            subtree
                .push_leaf_unsorted(bounds, members(set).map(|member| self.items[member].number()));
            let Some(below) = height.checked_sub(1) else { return };
            (set, height) = (pending[below % FEW].0, below);
            subtree.start_right_child(pending[below % FEW].1);
        }
    }

    #[inline(always)]
    fn take<S: Simd>(&mut self, simd: S, items: &[Item]) {
        let mut numbers = [u32::MAX; FEW];
        numbers.iter_mut().zip(items).for_each(|(number, item)| *number = item.number());
        let mut centroids = [[f32::INFINITY; FEW]; 3];
        for (index, item) in items.iter().enumerate() {
            // A triangle is in a node once, so no two numbers are equal.
            let rank =
                numbers.iter().filter(|&&number| number < numbers[index % FEW]).count() % FEW;
            self.items[rank] = *item;
            let centroid = item.centroid(simd);
            (0..3).for_each(|axis| centroids[axis][rank] = centroid[axis]);
        }
        self.count = items.len();
        for (axis, centroids) in centroids.iter().enumerate() {
            let all = f32x8::load_array_ref(simd, centroids);
            for (index, (before, &own)) in
                self.before.iter_mut().zip(centroids).enumerate().take(items.len())
            {
                let earlier = (1 << index) - 1;
                before[axis] = (all.simd_lt(own).to_bitmask()
                    | all.simd_eq(own).to_bitmask() & earlier)
                    as Set;
            }
        }
    }

    /// The lanes hold the sets of the first three items, and each further item doubles the rows.
    #[inline(always)]
    fn tabulate<S: Simd>(&mut self, simd: S, unit: f32) {
        const LANES: [usize; 6] = [0, 1, 2, 4, 5, 6];
        let nothing = f32x8::splat(simd, f32::NEG_INFINITY);
        let mut first = [nothing; 6];
        for (item, lanes) in self.items.iter().zip([0xaa, 0xcc, 0xf0]) {
            let has_it = mask32x8::from_bitmask(simd, lanes);
            for k in 0..6 {
                first[k] =
                    first[k].max(has_it.select(f32x8::splat(simd, item.0[LANES[k]]), nothing));
            }
        }
        self.set_row(simd, 0, first, unit);
        for (index, item) in self.items.into_iter().enumerate().take(self.count).skip(3) {
            let rows = 1 << (index - 3);
            for row in 0..rows {
                let mut spans = first;
                for k in 0..6 {
                    spans[k] =
                        f32x8::load_array_ref(simd, &self.spans[row % 32][k]).max(item.0[LANES[k]]);
                }
                self.set_row(simd, rows + row, spans, unit);
            }
        }
        self.costs[0][0] = f32::INFINITY;
    }

    #[inline(always)]
    fn set_row<S: Simd>(&mut self, simd: S, row: usize, spans: [f32x8<S>; 6], unit: f32) {
        let [a, b, c, d, e, f] = spans;
        let (x, y, z) = (
            (a + d).min(f32::MAX) * unit,
            (b + e).min(f32::MAX) * unit,
            (c + f).min(f32::MAX) * unit,
        );
        self.costs[row % 32] =
            ((x * (y + z) + y * z) * f32x8::load_array_ref(simd, &SIZES[row % 32])).to_array();
        self.spans[row % 32] =
            [a.to_array(), b.to_array(), c.to_array(), d.to_array(), e.to_array(), f.to_array()];
    }

    #[inline(always)]
    fn span(&self, set: Set) -> Span {
        let ([a, b, c, x, y, z], lane) = (&self.spans[set as usize / 8], set as usize % 8);
        Span([a[lane], b[lane], c[lane], 0.0, x[lane], y[lane], z[lane], 0.0])
    }

    /// The left side of the best plane, unless `set` is better left as a leaf.
    #[inline(always)]
    fn divide(&self, set: Set, settings: &Settings) -> Option<Set> {
        let cost = |set: Set| self.costs.as_flattened()[set as usize];
        let count = set.count_ones();
        let left = match count {
            1 => return None,
            2 => set & set.wrapping_neg(),
            // The side rides in the low bits of its cost, so that finding the least has no branch.
            _ => self.before[..self.count].as_flattened().iter().fold(u32::MAX, |best, before| {
                let left = before & set;
                best.min((cost(left) + cost(set ^ left)).to_bits() & !0xff | u32::from(left))
            }) as Set,
        };
        let (visit, test) = (settings.traversal_cost, settings.intersection_cost);
        let divided = visit * cost(set) / count as f32 + test * (cost(left) + cost(set ^ left));
        (count > settings.max_leaf || divided < test * cost(set)).then_some(left)
    }
}

#[inline(always)]
fn members(mut set: Set) -> impl Iterator<Item = usize> {
    (0..set.count_ones()).map(move |_| {
        let lowest = set.trailing_zeros() as usize % FEW;
        set &= set.wrapping_sub(1);
        lowest
    })
}
