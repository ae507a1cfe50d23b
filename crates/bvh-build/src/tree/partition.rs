//! Moves each item to its side of a split, in place.

use super::bins::{Grid, Plane};
use super::item::{CHUNK, Extents, Item, SHARED, measure};
use crate::parallel;
use fearless_simd::Simd;

/// Divides at `plane`, or else in half. Returns the number on the left, and each side's extents.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub(super) fn divide<S: Simd>(
    simd: S,
    items: &mut [Item],
    extents: &Extents,
    grid: &Grid,
    plane: Option<Plane>,
) -> (usize, [Extents; 2]) {
    match plane {
        Some(plane) if items.len() > SHARED => (plane.left, in_parallel(simd, items, grid, &plane)),
        Some(plane) => in_turn(simd, items, grid, &plane),
        None => {
            let half = by_median(items, extents.centroids.longest_axis());
            (half, [measure(simd, &items[..half]), measure(simd, &items[half..])])
        }
    }
}

#[inline(always)]
fn in_turn<S: Simd>(
    simd: S,
    items: &mut [Item],
    grid: &Grid,
    plane: &Plane,
) -> (usize, [Extents; 2]) {
    let (is_before, mut count) = (grid.test(plane), 0);
    // Lomuto's scheme with an unconditional swap: no branch depends on the data.
    for index in 0..items.len() {
        let is_left = is_before(&items[index]);
        items.swap(index, count);
        count += usize::from(is_left);
    }
    (count, [Extents::of(simd, &items[..count]), Extents::of(simd, &items[count..])])
}

/// Partitions each chunk on its own, then swaps the runs that are on the wrong side.
fn in_parallel<S: Simd>(simd: S, items: &mut [Item], grid: &Grid, plane: &Plane) -> [Extents; 2] {
    let chunks = parallel::map(items.chunks_mut(CHUNK), |chunk| {
        simd.vectorize(
            #[inline(always)]
            || in_turn(simd, chunk, grid, plane),
        )
    });
    let (mut too_early, mut too_late) = (Vec::new(), Vec::new());
    for (index, (chunk, &(count, _))) in items.chunks_mut(CHUNK).zip(&chunks).enumerate() {
        let border = plane.left.saturating_sub(index * CHUNK).min(chunk.len());
        match count < border {
            true => too_early.push(&mut chunk[count..border]),
            false => too_late.push(&mut chunk[border..count]),
        }
    }
    let mut swaps = Vec::new();
    while let (Some(early), Some(late)) = (too_early.pop(), too_late.pop()) {
        let length = early.len().min(late.len());
        let ((early, early_rest), (late, late_rest)) =
            (early.split_at_mut(length), late.split_at_mut(length));
        swaps.push((early, late));
        too_early.extend(Some(early_rest).filter(|rest| !rest.is_empty()));
        too_late.extend(Some(late_rest).filter(|rest| !rest.is_empty()));
    }
    parallel::map(swaps, |(early, late)| early.swap_with_slice(late));
    [0, 1].map(|side| {
        chunks.iter().fold(Extents::EMPTY, |all, chunk| all.union(simd, &chunk.1[side]))
    })
}

/// Halves the items along `axis`. Where centroids coincide, the primitives' numbers decide.
fn by_median(items: &mut [Item], axis: usize) -> usize {
    let half = items.len() / 2;
    let order = |a: &Item, b: &Item| {
        let along = a.centroid_on(axis).total_cmp(&b.centroid_on(axis));
        along.then_with(|| a.number().cmp(&b.number()))
    };
    if !items.is_sorted_by(|a, b| order(a, b).is_le()) {
        items.select_nth_unstable_by(half, order);
    }
    half
}
