//! The search for a plane at which to cut triangles.

use super::clip::Slicer;
use super::item::{CHUNK, Item, Span};
use crate::{Geometry, parallel};
use fearless_simd::{Simd, f32x4, i32x4, prelude::*};

/// A plane that cuts triangles, and an estimate of what is on each side.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    pub(super) axis: usize,
    pub(super) plane: f32,
    /// The sides' areas times their counts, over the node's area.
    pub(super) cost: f32,
    pub(super) sides: [Span; 2],
    pub(super) counts: [f32; 2],
    /// Areas are measured in this unit.
    pub(super) unit: f32,
}

/// The cheapest cut through a node. Few items are not worth many slabs.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub(super) fn best_cut<S: Simd>(
    simd: S,
    geometry: &Geometry<'_>,
    bounds: &Span,
    items: &[Item],
) -> Option<Cut> {
    let count = items.len();
    if count < 64 {
        return Slabs::<4>::fill(simd, geometry, bounds, items).best_cut(simd, bounds, count);
    }
    if count < 1024 {
        return Slabs::<8>::fill(simd, geometry, bounds, items).best_cut(simd, bounds, count);
    }
    let chunks = parallel::map(items.chunks(CHUNK), |chunk| {
        simd.vectorize(
            #[inline(always)]
            || Box::new(Slabs::<32>::fill(simd, geometry, bounds, chunk)),
        )
    });
    chunks.into_iter().reduce(|all, one| all.add(simd, &one))?.best_cut(simd, bounds, count)
}

/// For each axis and each of `N` equal slabs of a node: the box of the pieces within it, and the
/// numbers of items that start and end there.
struct Slabs<const N: usize> {
    bounds: [[Span; N]; 3],
    entries: [[u32; N]; 3],
    exits: [[u32; N]; 3],
}

impl<const N: usize> Slabs<N> {
    #[inline(always)]
    fn fill<S: Simd>(simd: S, geometry: &Geometry<'_>, bounds: &Span, items: &[Item]) -> Self {
        let mut slabs =
            Self { bounds: [[Span::EMPTY; N]; 3], entries: [[0; N]; 3], exits: [[0; N]; 3] };
        let (least, steps) = (bounds.aabb().min, bounds.extent().map(|extent| extent / N as f32));
        let [x, y, z] = steps.map(|step| if step > 1e-30 { 1.0 / step } else { 0.0 });
        let (scale, negated_least) =
            (f32x4::load_array(simd, [x, y, z, 0.0]), bounds.load(simd).split().0);
        for item in items {
            let (negated_min, max) = item.load(simd).split();
            let firsts =
                i32x4::truncate_from(((negated_least - negated_min) * scale).min(N as f32 - 0.5));
            let lasts = i32x4::truncate_from(((negated_least + max) * scale).min(N as f32 - 0.5));
            let mut corners = None;
            for axis in 0..3 {
                let (first, last, boxes) =
                    (firsts[axis] as usize % N, lasts[axis] as usize % N, &mut slabs.bounds[axis]);
                slabs.entries[axis][first] += 1;
                slabs.exits[axis][last] += 1;
                if first >= last {
                    boxes[first] = boxes[first].union(simd, item);
                    continue;
                }
                let slicer = Slicer::new(
                    simd,
                    corners.get_or_insert_with(|| geometry.corners(item.number() as usize)),
                    axis,
                );
                let ((middle, middle_at), mut from) = (slicer.middle(), -item.0[axis]);
                let mut entry = slicer.section(from);
                for slab in first..last + 1 {
                    let to = if slab == last {
                        item.0[4 + axis]
                    } else {
                        least[axis] + steps[axis] * (slab + 1) as f32
                    };
                    let exit = slicer.section(to);
                    let bend = if (from <= middle_at) & (middle_at <= to) { middle } else { exit };
                    let piece =
                        entry.max_precise(exit).max_precise(bend).min_precise(item.load(simd));
                    boxes[slab % N] = Span(boxes[slab % N].load(simd).max(piece).to_array());
                    (from, entry) = (to, exit);
                }
            }
        }
        slabs
    }

    fn add<S: Simd>(mut self: Box<Self>, simd: S, other: &Self) -> Box<Self> {
        for (axis, slab) in (0..3).flat_map(|axis| (0..N).map(move |slab| (axis, slab))) {
            self.bounds[axis][slab] =
                self.bounds[axis][slab].union(simd, &other.bounds[axis][slab]);
            self.entries[axis][slab] += other.entries[axis][slab];
            self.exits[axis][slab] += other.exits[axis][slab];
        }
        self
    }

    #[cfg_attr(not(target_family = "wasm"), inline(always))]
    fn best_cut<S: Simd>(&self, simd: S, node: &Span, count: usize) -> Option<Cut> {
        let (unit, mut best) = (node.unit(), None::<Cut>);
        let per_area = 1.0 / node.area(unit).max(f32::MIN_POSITIVE);
        for axis in 0..3 {
            let mut rights = self.bounds[axis];
            for slab in (1..N - 1).rev() {
                rights[slab] = rights[slab].union(simd, &rights[slab + 1]);
            }
            let (mut left, mut entered, mut remaining) = (Span::EMPTY, 0, count as u32);
            for (slab, &right) in rights.iter().enumerate().skip(1) {
                left = left.union(simd, &self.bounds[axis][slab - 1]);
                (entered, remaining) = (
                    entered + self.entries[axis][slab - 1],
                    remaining - self.exits[axis][slab - 1],
                );
                let counts = [entered as f32, remaining as f32];
                let cost = (left.area(unit) * counts[0] + right.area(unit) * counts[1]) * per_area;
                if entered > 0
                    && remaining > 0
                    && cost < best.map_or(f32::INFINITY, |best| best.cost)
                {
                    let plane = node.extent()[axis] / N as f32 * slab as f32 - node.0[axis];
                    best = Some(Cut { axis, plane, cost, sides: [left, right], counts, unit });
                }
            }
        }
        best
    }
}
