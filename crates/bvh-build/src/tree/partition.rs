//! Partitions primitive references in place, into the two sides of an object split.

use super::binned_sah::{BinGrid, ObjectSplit};
use super::prim_ref::{CHUNK, Extents, PARALLEL_THRESHOLD, PrimRef, measure};
use crate::parallel;
use fearless_simd::Simd;

/// Partitions at `split`, or at the median if there is none. Returns the number of references on
/// the left, and each side's extents.
#[cfg_attr(not(target_family = "wasm"), inline(always))]
pub(super) fn apply<S: Simd>(
    simd: S,
    references: &mut [PrimRef],
    extents: &Extents,
    grid: &BinGrid,
    split: Option<ObjectSplit>,
) -> (usize, [Extents; 2]) {
    match split {
        Some(split) if references.len() > PARALLEL_THRESHOLD => {
            (split.left_count, partition_parallel(simd, references, grid, &split))
        }
        Some(split) => partition_serial(simd, references, grid, &split),
        None => {
            let half = partition_at_median(references, extents.centroids.longest_axis());
            (half, [measure(simd, &references[..half]), measure(simd, &references[half..])])
        }
    }
}

#[inline(always)]
fn partition_serial<S: Simd>(
    simd: S,
    references: &mut [PrimRef],
    grid: &BinGrid,
    split: &ObjectSplit,
) -> (usize, [Extents; 2]) {
    let goes_left = grid.left_test(split);
    let mut count = 0;
    // Lomuto's scheme with an unconditional swap: no branch depends on the data.
    for index in 0..references.len() {
        let is_left = goes_left(&references[index]);
        references.swap(index, count);
        count += usize::from(is_left);
    }
    (count, [Extents::of(simd, &references[..count]), Extents::of(simd, &references[count..])])
}

/// Partitions each chunk on its own, then swaps the runs that are on the wrong side.
fn partition_parallel<S: Simd>(
    simd: S,
    references: &mut [PrimRef],
    grid: &BinGrid,
    split: &ObjectSplit,
) -> [Extents; 2] {
    let chunks = parallel::map(references.chunks_mut(CHUNK), |chunk| {
        simd.vectorize(
            #[inline(always)]
            || partition_serial(simd, chunk, grid, split),
        )
    });
    let mut misplaced_rights = Vec::new();
    let mut misplaced_lefts = Vec::new();
    for (index, (chunk, &(count, _))) in references.chunks_mut(CHUNK).zip(&chunks).enumerate() {
        let border = split.left_count.saturating_sub(index * CHUNK).min(chunk.len());
        match count < border {
            true => misplaced_rights.push(&mut chunk[count..border]),
            false => misplaced_lefts.push(&mut chunk[border..count]),
        }
    }
    let mut swaps = Vec::new();
    while let (Some(rights), Some(lefts)) = (misplaced_rights.pop(), misplaced_lefts.pop()) {
        let length = rights.len().min(lefts.len());
        let (rights, other_rights) = rights.split_at_mut(length);
        let (lefts, other_lefts) = lefts.split_at_mut(length);
        swaps.push((rights, lefts));
        misplaced_rights.extend(Some(other_rights).filter(|rest| !rest.is_empty()));
        misplaced_lefts.extend(Some(other_lefts).filter(|rest| !rest.is_empty()));
    }
    parallel::map(swaps, |(rights, lefts)| rights.swap_with_slice(lefts));
    [0, 1].map(|side| {
        chunks.iter().fold(Extents::EMPTY, |all, chunk| all.union(simd, &chunk.1[side]))
    })
}

/// Splits the references at the median along `axis`. Where centroids coincide, the primitives'
/// numbers decide.
fn partition_at_median(references: &mut [PrimRef], axis: usize) -> usize {
    let half = references.len() / 2;
    let order = |a: &PrimRef, b: &PrimRef| {
        let along = a.centroid_on(axis).total_cmp(&b.centroid_on(axis));
        along.then_with(|| a.primitive().cmp(&b.primitive()))
    };
    if !references.is_sorted_by(|a, b| order(a, b).is_le()) {
        references.select_nth_unstable_by(half, order);
    }
    half
}
