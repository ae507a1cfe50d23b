//! An axis-aligned bounding box (AABB) that fills one vector of eight floats.

use super::QuickMinMax;
use crate::{Aabb, is_hittable};
use bytemuck::{Pod, Zeroable};
use fearless_simd::{f32x4, f32x8, prelude::*};

/// A box stored as its negated minimum in lanes 0 to 2 and its maximum in lanes 4 to 6, so that a
/// union is one vector `max`. Lanes 3 and 7 are spare.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct SimdAabb(pub [f32; 8]);

impl SimdAabb {
    /// The box that adds nothing to a union.
    pub const EMPTY: Self = Self([f32::NEG_INFINITY; 8]);

    /// The sums with zero turn -0 into +0, because instruction sets disagree on `max(-0, +0)`.
    #[inline(always)]
    pub fn new(Aabb { min, max }: Aabb) -> Self {
        let [a, b, c] = min.map(|v| 0.0 - v);
        let [x, y, z] = max.map(|v| v + 0.0);
        Self([a, b, c, 0.0, x, y, z, 0.0])
    }

    /// The box as two corners.
    #[inline(always)]
    pub fn aabb(&self) -> Aabb {
        let [a, b, c, _, x, y, z, _] = self.0;
        Aabb { min: [0.0 - a, 0.0 - b, 0.0 - c], max: [x, y, z] }
    }

    /// The box as a vector.
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> f32x8<S> {
        f32x8::load_array_ref(simd, &self.0)
    }

    /// The smallest box that holds both.
    #[inline(always)]
    pub fn union<S: Simd>(&self, simd: S, other: &Self) -> Self {
        Self(self.load(simd).quick_max(other.load(simd)).to_array())
    }

    /// Half the box's centre. Halving keeps the difference of two centroids from overflowing.
    #[inline(always)]
    pub fn centroid<S: Simd>(&self, simd: S) -> f32x4<S> {
        let (negated_min, max) = (self.load(simd) * 0.25).split();
        max - negated_min
    }

    /// One lane of [`Self::centroid`].
    #[inline(always)]
    pub fn centroid_on(&self, axis: usize) -> f32 {
        self.0[4 + axis % 4] * 0.25 - self.0[axis % 4] * 0.25
    }

    /// The box of the single point [`Self::centroid`].
    #[inline(always)]
    pub fn centroid_bounds<S: Simd>(&self, simd: S) -> f32x8<S> {
        let quarter = self.load(simd) * 0.25;
        quarter - quarter.rotate_elements_left::<4>()
    }

    /// The lengths of the sides, capped at `f32::MAX`.
    #[inline(always)]
    pub fn extent(&self) -> [f32; 3] {
        let along = |axis: usize| self.0[axis] + self.0[4 + axis];
        [along(0), along(1), along(2)]
            .map(|extent| if extent < f32::MAX { extent } else { f32::MAX })
    }

    /// The inverse of the longest side. Lengths within this box are multiplied by this scale before
    /// an area is taken, so that the area neither overflows nor underflows.
    #[inline(always)]
    pub fn inverse_size(&self) -> f32 {
        1.0 / self.extent()[self.longest_axis()].clamp(1e-33, 1e37)
    }

    /// Half the surface area, after each side is multiplied by `area_scale`.
    #[inline(always)]
    pub fn half_area(&self, area_scale: f32) -> f32 {
        let [x, y, z] = self.extent();
        let x = x * area_scale;
        let y = y * area_scale;
        let z = z * area_scale;
        x * (y + z) + y * z
    }

    /// The axis of the longest side.
    #[inline(always)]
    pub fn longest_axis(&self) -> usize {
        let [x, y, z] = self.extent();
        if x >= y && x >= z { 0 } else { 1 + usize::from(z > y) }
    }

    /// Keeps a primitive's number in the spare lanes, as two floats, so that vector sums stay quick.
    #[inline(always)]
    pub fn with_primitive(mut self, number: u32) -> Self {
        self.0[3] = (number >> 16) as f32;
        self.0[7] = (number & 0xffff) as f32;
        self
    }

    /// The number that [`Self::with_primitive`] gave.
    #[inline(always)]
    pub fn primitive(&self) -> u32 {
        (self.0[3] as u32) << 16 | self.0[7] as u32
    }
}

/// The box of a triangle, or `None` if no ray can hit the triangle.
#[inline(always)]
pub fn triangle_bounds<S: Simd>(simd: S, corners: [[f32; 3]; 3]) -> Option<SimdAabb> {
    let [[ax, ay, az], [bx, by, bz], [cx, cy, cz]] = corners;
    let a = f32x4::load_array(simd, [ax, ay, az, ax]);
    let b = f32x4::load_array(simd, [bx, by, bz, bx]);
    let c = f32x4::load_array(simd, [cx, cy, cz, cx]);
    // Nearly every triangle has a cross product far above its rounding error, and needs no exact
    // test.
    let left = (b - a) * (c - a).rotate_elements_left::<1>();
    let right = (c - a) * (b - a).rotate_elements_left::<1>();
    let rounding_error = (left.abs() + right.abs()) * (8.0 * f32::EPSILON) + 1e-36;
    let surely_has_area = (left - right).abs().simd_gt(rounding_error).any_true()
        & rounding_error.simd_lt(f32::INFINITY).all_true();
    let bounds = (-a.quick_min(b).quick_min(c)).combine(a.quick_max(b).quick_max(c)) + 0.0;
    (surely_has_area || is_hittable(corners)).then(|| SimdAabb(bounds.to_array()))
}
