//! Moves each item to its side of a split, in place.

use super::bins::{Grid, Plane};
use super::item::{CHUNK, Item, SHARED};
use crate::parallel;

/// Returns the number on the left.
#[inline(always)]
pub(super) fn by_plane(items: &mut [Item], grid: &Grid, plane: &Plane) -> usize {
    match items.len() > SHARED {
        true => in_parallel(items, grid, plane),
        false => in_turn(items, grid, plane),
    }
}

#[inline(always)]
fn in_turn(items: &mut [Item], grid: &Grid, plane: &Plane) -> usize {
    let (is_before, mut count) = (grid.test(plane), 0);
    // Lomuto's scheme with an unconditional swap: no branch depends on the data.
    for index in 0..items.len() {
        let is_left = is_before(&items[index]);
        items.swap(index, count);
        count += usize::from(is_left);
    }
    count
}

/// Partitions each chunk on its own, then swaps the runs that are on the wrong side.
fn in_parallel(items: &mut [Item], grid: &Grid, plane: &Plane) -> usize {
    let counts = parallel::map(items.chunks_mut(CHUNK), |chunk| in_turn(chunk, grid, plane));
    let (mut too_early, mut too_late) = (Vec::new(), Vec::new());
    for (index, (chunk, count)) in items.chunks_mut(CHUNK).zip(counts).enumerate() {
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
    plane.left
}

/// Halves the items along `axis`. Where centroids coincide, the primitives' numbers decide.
pub(super) fn by_median(items: &mut [Item], axis: usize) -> usize {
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
