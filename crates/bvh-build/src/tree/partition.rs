//! Moves each item to its side of a split, in place.

use super::bins::{Grid, Plane};
use super::item::{CHUNK, Extents, Item, Span};
use crate::parallel;
use fearless_simd::{mask32x8, prelude::*};

/// Returns the number on the left, and the box around each side's centroids.
#[inline(always)]
pub(super) fn by_plane<S: Simd>(
    simd: S,
    items: &mut [Item],
    grid: &Grid,
    plane: &Plane,
) -> (usize, [Span; 2]) {
    let empty = Span::EMPTY.load(simd);
    let (mut left, mut right, mut count) = (empty, empty, 0);
    // Lomuto's scheme with an unconditional swap: no branch depends on the data.
    for index in 0..items.len() {
        let item = items[index];
        let is_left = grid.is_before(&item, plane.axis, plane.bin as f32);
        items[index] = items[count];
        items[count] = item;
        count += usize::from(is_left);
        let (side, centroid) = (mask32x8::splat(simd, is_left), item.centroid_span(simd));
        left = left.max(side.select(centroid, empty));
        right = right.max(side.select(empty, centroid));
    }
    (count, [Span(left.to_array()), Span(right.to_array())])
}

/// Partitions each chunk on its own, then swaps the runs that are on the wrong side.
pub(super) fn by_plane_in_parallel<S: Simd>(
    simd: S,
    items: &mut [Item],
    grid: &Grid,
    plane: &Plane,
) -> [Span; 2] {
    let chunks = parallel::map(items.chunks_mut(CHUNK), |chunk| {
        simd.vectorize(
            #[inline(always)]
            || by_plane(simd, chunk, grid, plane),
        )
    });
    let mut centroids = [Span::EMPTY; 2];
    let (mut too_early, mut too_late) = (Vec::new(), Vec::new());
    for (index, (chunk, (count, sides))) in items.chunks_mut(CHUNK).zip(chunks).enumerate() {
        centroids = [0, 1].map(|side| centroids[side].union(simd, &sides[side]));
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
    centroids
}

/// Halves the items along `axis`. Where centroids coincide, the primitives' numbers decide.
#[inline(always)]
pub(super) fn by_median<S: Simd>(
    simd: S,
    items: &mut [Item],
    axis: usize,
) -> (usize, [Extents; 2]) {
    let half = items.len() / 2;
    select(items, half, axis);
    (half, [Extents::of(simd, &items[..half]), Extents::of(simd, &items[half..])])
}

fn select(items: &mut [Item], nth: usize, axis: usize) {
    let order = |a: &Item, b: &Item| {
        let along = a.centroid_on(axis).total_cmp(&b.centroid_on(axis));
        along.then_with(|| a.number().cmp(&b.number()))
    };
    if !items.is_sorted_by(|a, b| order(a, b).is_le()) {
        items.select_nth_unstable_by(nth, order);
    }
}
