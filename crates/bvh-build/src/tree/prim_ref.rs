//! Primitive references: the 32-byte boxes that the builders sort and split in place of primitives.

use crate::{Geometry, parallel};
use bvh_format::simd::{QuickMinMax, SimdAabb, triangle_bounds};
use bytemuck::Zeroable;
use fearless_simd::prelude::*;

/// The number of references that one thread takes at a time in a pass over a large node.
pub(super) const CHUNK: usize = 4096;
/// All threads share the passes over a node with more references than this.
pub(super) const PARALLEL_THRESHOLD: usize = 4 * CHUNK;

/// A primitive reference: the box of a primitive, or of a piece of one after a spatial split.
///
/// The spare lanes hold the two halves of the primitive's number. The halves are converted to
/// floats, since the number's own bits would make subnormal floats, which are slow.
pub(super) type PrimRef = SimdAabb;

/// The box around a set of references, and the box around their centroids.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extents {
    pub(super) bounds: SimdAabb,
    pub(super) centroids: SimdAabb,
}

impl Extents {
    pub(super) const EMPTY: Self = Self { bounds: SimdAabb::EMPTY, centroids: SimdAabb::EMPTY };

    #[inline(always)]
    pub(super) fn of<S: Simd>(simd: S, references: &[PrimRef]) -> Self {
        let mut bounds = SimdAabb::EMPTY.load(simd);
        let mut centroids = SimdAabb::EMPTY.load(simd);
        for reference in references {
            bounds = bounds.quick_max(reference.load(simd));
            centroids = centroids.quick_max(reference.centroid_bounds(simd));
        }
        Self { bounds: SimdAabb(bounds.to_array()), centroids: SimdAabb(centroids.to_array()) }
    }

    #[inline(always)]
    pub(super) fn union<S: Simd>(&self, simd: S, other: &Self) -> Self {
        let bounds = self.bounds.union(simd, &other.bounds);
        Self { bounds, centroids: self.centroids.union(simd, &other.centroids) }
    }
}

/// [`Extents::of`], on all threads if there are many references.
#[inline(always)]
pub(super) fn measure<S: Simd>(simd: S, references: &[PrimRef]) -> Extents {
    if references.len() <= PARALLEL_THRESHOLD {
        return Extents::of(simd, references);
    }
    let chunks = parallel::map(references.chunks(CHUNK), |chunk| {
        simd.vectorize(
            #[inline(always)]
            || Extents::of(simd, chunk),
        )
    });
    chunks.iter().fold(Extents::EMPTY, |all, chunk| all.union(simd, chunk))
}

/// References to the primitives of a mesh that can be hit, and the numbers of the other primitives.
pub(super) struct Gathered {
    pub(super) references: Vec<PrimRef>,
    pub(super) extents: Extents,
    pub(super) unhittable: Vec<u32>,
}

pub(super) fn gather<S: Simd>(simd: S, geometry: &Geometry<'_>) -> Gathered {
    // The nodes take this memory over, and usually number a little more than the references.
    let mut references = Vec::with_capacity(geometry.len() + geometry.len() / 4);
    parallel::resize(&mut references, geometry.len(), PrimRef::zeroed());
    let chunks = parallel::map(references.chunks_mut(CHUNK).enumerate(), |(chunk, references)| {
        simd.vectorize(
            #[inline(always)]
            || gather_chunk(simd, geometry, chunk * CHUNK, references),
        )
    });
    let extents = chunks.iter().fold(Extents::EMPTY, |all, chunk| all.union(simd, &chunk.0));
    let unhittable: Vec<u32> = chunks.into_iter().flat_map(|chunk| chunk.1).collect();
    // The order of references does not matter, so the last ones can fill the gaps.
    for &number in unhittable.iter().rev() {
        references.swap_remove(number as usize);
    }
    Gathered { references, extents, unhittable }
}

/// Writes the references of the primitives from number `first` on. Returns their extents, and the
/// unhittable primitives, whose places are left as gaps.
#[inline(always)]
fn gather_chunk<S: Simd>(
    simd: S,
    geometry: &Geometry<'_>,
    first: usize,
    references: &mut [PrimRef],
) -> (Extents, Vec<u32>) {
    let mut unhittable = Vec::new();
    for (number, reference) in (first..).zip(references.iter_mut()) {
        let bounds = match geometry.boxes {
            Some(boxes) => boxes[number].is_valid().then(|| SimdAabb::new(boxes[number])),
            None => triangle_bounds(simd, geometry.corners(number)),
        };
        match bounds {
            Some(bounds) => *reference = bounds.with_primitive(number as u32),
            None => unhittable.push(number as u32),
        }
    }
    let mut extents = Extents::EMPTY;
    let mut from = 0;
    for gap in unhittable.iter().map(|&number| number as usize - first).chain([references.len()]) {
        extents = extents.union(simd, &Extents::of(simd, &references[from..gap]));
        from = gap + 1;
    }
    (extents, unhittable)
}
