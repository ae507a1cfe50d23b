//! A primitive's box, in the form that vector instructions like.

use crate::{Geometry, parallel};
use bvh_format::{Aabb, is_hittable};
use bytemuck::{Pod, Zeroable};
use fearless_simd::{f32x4, f32x8, prelude::*};

/// The items that one thread takes at a time in a pass over a large node.
pub(super) const CHUNK: usize = 4096;
/// All threads share the passes over a node of more items than this.
pub(super) const SHARED: usize = 4 * CHUNK;

/// A box as its negated least corner and its greatest corner, so that a union is one `max`.
/// Lanes 3 and 7 are spare.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Span(pub(super) [f32; 8]);

impl Span {
    pub(super) const EMPTY: Self = Self([f32::NEG_INFINITY; 8]);

    /// The sums with zero turn -0 into +0, on which instruction sets disagree in `max`.
    #[inline(always)]
    pub(super) fn new(Aabb { min, max }: Aabb) -> Self {
        let ([a, b, c], [x, y, z]) = (min.map(|v| 0.0 - v), max.map(|v| v + 0.0));
        Self([a, b, c, 0.0, x, y, z, 0.0])
    }

    #[inline(always)]
    pub(super) fn aabb(&self) -> Aabb {
        let [a, b, c, _, x, y, z, _] = self.0;
        Aabb { min: [0.0 - a, 0.0 - b, 0.0 - c], max: [x, y, z] }
    }

    #[inline(always)]
    pub(super) fn load<S: Simd>(&self, simd: S) -> f32x8<S> {
        f32x8::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub(super) fn union<S: Simd>(&self, simd: S, other: &Self) -> Self {
        Self(self.load(simd).max(other.load(simd)).to_array())
    }

    /// Half the centre, which unlike the centre cannot overflow a difference.
    #[inline(always)]
    pub(super) fn centroid<S: Simd>(&self, simd: S) -> f32x4<S> {
        let (negated_min, max) = (self.load(simd) * 0.25).split();
        max - negated_min
    }

    /// One lane of [`Self::centroid`].
    #[inline(always)]
    pub(super) fn centroid_on(&self, axis: usize) -> f32 {
        self.0[4 + axis % 4] * 0.25 - self.0[axis % 4] * 0.25
    }

    /// The box of the single point [`Self::centroid`].
    #[inline(always)]
    pub(super) fn centroid_span<S: Simd>(&self, simd: S) -> f32x8<S> {
        let quarter = self.load(simd) * 0.25;
        quarter - quarter.rotate_elements_left::<4>()
    }

    #[inline(always)]
    pub(super) fn extent(&self) -> [f32; 3] {
        let along = |axis: usize| self.0[axis] + self.0[4 + axis];
        [along(0), along(1), along(2)]
            .map(|extent| if extent < f32::MAX { extent } else { f32::MAX })
    }

    /// The inverse of the longest side. Areas within this box are measured in that unit, so that
    /// they neither overflow nor vanish.
    #[inline(always)]
    pub(super) fn unit(&self) -> f32 {
        1.0 / self.extent()[self.longest_axis()].clamp(1e-33, 1e37)
    }

    /// Half the area.
    #[inline(always)]
    pub(super) fn area(&self, unit: f32) -> f32 {
        let [x, y, z] = self.extent();
        let (x, y, z) = (x * unit, y * unit, z * unit);
        x * (y + z) + y * z
    }

    #[inline(always)]
    pub(super) fn longest_axis(&self) -> usize {
        let [x, y, z] = self.extent();
        if x >= y && x >= z { 0 } else { 1 + usize::from(z > y) }
    }
}

/// A primitive's [`Span`], with the halves of its number in the spare lanes. They are stored as
/// values, since the number's own bits would make subnormal floats, which are slow.
pub(super) type Item = Span;

impl Item {
    #[inline(always)]
    pub(super) fn numbered(mut self, number: u32) -> Self {
        (self.0[3], self.0[7]) = ((number >> 16) as f32, (number & 0xffff) as f32);
        self
    }

    #[inline(always)]
    pub(super) fn number(&self) -> u32 {
        (self.0[3] as u32) << 16 | self.0[7] as u32
    }
}

/// The boxes around a set of items, and around their centroids.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extents {
    pub(super) bounds: Span,
    pub(super) centroids: Span,
}

impl Extents {
    pub(super) const EMPTY: Self = Self { bounds: Span::EMPTY, centroids: Span::EMPTY };

    #[inline(always)]
    pub(super) fn of<S: Simd>(simd: S, items: &[Item]) -> Self {
        let (mut bounds, mut centroids) = (Span::EMPTY.load(simd), Span::EMPTY.load(simd));
        for item in items {
            bounds = bounds.max(item.load(simd));
            centroids = centroids.max(item.centroid_span(simd));
        }
        Self { bounds: Span(bounds.to_array()), centroids: Span(centroids.to_array()) }
    }

    #[inline(always)]
    pub(super) fn union<S: Simd>(&self, simd: S, other: &Self) -> Self {
        let bounds = self.bounds.union(simd, &other.bounds);
        Self { bounds, centroids: self.centroids.union(simd, &other.centroids) }
    }
}

/// [`Extents::of`], on all threads if there are many items.
#[inline(always)]
pub(super) fn measure<S: Simd>(simd: S, items: &[Item]) -> Extents {
    if items.len() <= SHARED {
        return Extents::of(simd, items);
    }
    let chunks = parallel::map(items.chunks(CHUNK), |chunk| {
        simd.vectorize(
            #[inline(always)]
            || Extents::of(simd, chunk),
        )
    });
    chunks.iter().fold(Extents::EMPTY, |all, chunk| all.union(simd, chunk))
}

/// The primitives of a mesh, sorted into those that go in the tree and those that do not.
pub(super) struct Gathered {
    pub(super) items: Vec<Item>,
    pub(super) extents: Extents,
    pub(super) unhittable: Vec<u32>,
}

pub(super) fn gather<S: Simd>(simd: S, geometry: &Geometry<'_>) -> Gathered {
    // The nodes take this memory over, and usually number a little more than the items.
    let mut items = Vec::with_capacity(geometry.len() + geometry.len() / 4);
    parallel::resize(&mut items, geometry.len(), Item::zeroed());
    let chunks = parallel::map(items.chunks_mut(CHUNK).enumerate(), |(chunk, items)| {
        simd.vectorize(
            #[inline(always)]
            || fill(simd, geometry, chunk * CHUNK, items),
        )
    });
    let extents = chunks.iter().fold(Extents::EMPTY, |all, chunk| all.union(simd, &chunk.0));
    let unhittable: Vec<u32> = chunks.into_iter().flat_map(|chunk| chunk.1).collect();
    // The order of items is free, so the last ones can fill the gaps.
    for &number in unhittable.iter().rev() {
        items.swap_remove(number as usize);
    }
    Gathered { items, extents, unhittable }
}

#[inline(always)]
fn fill<S: Simd>(
    simd: S,
    geometry: &Geometry<'_>,
    first: usize,
    items: &mut [Item],
) -> (Extents, Vec<u32>) {
    let mut unhittable = Vec::new();
    for (number, item) in (first..).zip(items.iter_mut()) {
        let span = match geometry.boxes {
            Some(boxes) => boxes[number].is_valid().then(|| Span::new(boxes[number])),
            None => triangle_span(simd, geometry.corners(number)),
        };
        match span {
            Some(span) => *item = span.numbered(number as u32),
            None => unhittable.push(number as u32),
        }
    }
    let (mut extents, mut from) = (Extents::EMPTY, 0);
    for gap in unhittable.iter().map(|&number| number as usize - first).chain([items.len()]) {
        extents = extents.union(simd, &Extents::of(simd, &items[from..gap]));
        from = gap + 1;
    }
    (extents, unhittable)
}

/// The box of a triangle that can be hit.
#[inline(always)]
pub(super) fn triangle_span<S: Simd>(simd: S, corners: [[f32; 3]; 3]) -> Option<Span> {
    let [[ax, ay, az], [bx, by, bz], [cx, cy, cz]] = corners;
    let a = f32x4::load_array(simd, [ax, ay, az, ax]);
    let b = f32x4::load_array(simd, [bx, by, bz, bx]);
    let c = f32x4::load_array(simd, [cx, cy, cz, cx]);
    // Nearly every triangle has an area far beyond rounding, and needs no exact test.
    let (left, right) = (
        (b - a) * (c - a).rotate_elements_left::<1>(),
        (c - a) * (b - a).rotate_elements_left::<1>(),
    );
    let noise = (left.abs() + right.abs()) * (8.0 * f32::EPSILON) + 1e-36;
    let is_plain =
        (left - right).abs().simd_gt(noise).any_true() & noise.simd_lt(f32::INFINITY).all_true();
    let span = (-a.min(b).min(c)).combine(a.max(b).max(c)) + 0.0;
    (is_plain || is_hittable(corners)).then(|| Span(span.to_array()))
}
