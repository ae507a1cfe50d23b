//! Affine transforms.
//!
//! Results are stored in blobs, whose bytes must be the same on every processor. So they are computed
//! in `f64` with no fused operation, and rounded once.

use crate::Aabb;
use bytemuck::{Pod, Zeroable};
use core::array::from_fn;

/// An affine transform, by columns: the x, y and z axes, then the translation.
///
/// This is the order of glam's `Affine3A::to_cols_array_2d` and of WGSL's `mat4x3f`.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Transform(pub [[f32; 3]; 4]);

impl Transform {
    /// Leaves every point where it is.
    pub const IDENTITY: Self = Self::translation([0.0; 3]);

    /// Moves every point by `offset`.
    pub const fn translation(offset: [f32; 3]) -> Self {
        Self([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], offset])
    }

    /// Transforms a point.
    #[inline]
    pub fn point(&self, point: [f32; 3]) -> [f32; 3] {
        from_fn(|k| to_canonical_f32(self.row_times(k, point) + f64::from(self.0[3][k])))
    }

    /// The axis-aligned box around the transformed `bounds`.
    pub fn bounds(&self, bounds: &Aabb) -> Aabb {
        let corner = |row: usize, is_max: bool| {
            let ends = [bounds.min, bounds.max];
            let point = from_fn(|k| ends[usize::from((self.0[k][row] >= 0.0) == is_max)][k]);
            self.point(point)[row]
        };
        Aabb { min: from_fn(|k| corner(k, false)), max: from_fn(|k| corner(k, true)) }
    }

    /// The transform that applies `self`, then `outer`.
    #[must_use]
    pub fn then(&self, outer: &Self) -> Self {
        let axis =
            |column: usize| from_fn(|k| to_canonical_f32(outer.row_times(k, self.0[column])));
        Self([axis(0), axis(1), axis(2), outer.point(self.0[3])])
    }

    /// Whether the transform flips handedness: its determinant is negative.
    pub fn is_mirrored(&self) -> bool {
        self.cofactors().1 < 0.0
    }

    /// Whether the transform has no finite inverse, so that no ray can be taken back through it.
    pub fn is_singular(&self) -> bool {
        self.inverse_rows().is_none()
    }

    /// Whether the transform squashes space into a plane, or so nearly that rays cannot be taken back
    /// through it in `f32`: one axis is under 2^-20 of both others, or lies within about 1/64 of their plane.
    ///
    /// Such an object is still a visible surface. A build stores a flattened copy of its mesh.
    pub fn flattens(&self) -> bool {
        let lengths = [0, 1, 2].map(|axis| max_abs(self.0[axis]));
        let unit =
            |axis: usize| self.0[axis].map(|value| value / lengths[axis].max(f32::MIN_POSITIVE));
        let (cofactors, volume) = Self([unit(0), unit(1), unit(2), [0.0; 3]]).cofactors();
        let area =
            cofactors.as_flattened().iter().fold(0.0, |largest, value| value.abs().max(largest));
        let is_thin =
            |k: usize| lengths[k] * 1_048_576.0 < lengths[(k + 1) % 3].min(lengths[(k + 2) % 3]);
        self.0.as_flattened().iter().all(|value| value.is_finite())
            && area > 0.0
            && ((0..3).any(is_thin) || volume.abs() * 64.0 < area)
    }

    /// Whether the transform leaves nothing to hit: it shrinks space to a line or a point, or is not finite.
    pub fn hides(&self) -> bool {
        self.is_singular() && !self.flattens()
    }

    /// The rows of the linear part's inverse.
    pub(crate) fn inverse_rows(&self) -> Option<[[f32; 3]; 3]> {
        let (cofactors, determinant) = self.cofactors();
        let rows = cofactors.map(|row| row.map(|value| to_canonical_f32(value / determinant)));
        rows.iter().chain(&self.0).flatten().all(|value| value.is_finite()).then_some(rows)
    }

    /// The cofactors of each column, and the determinant, which is 0 if within its rounding error of 0.
    fn cofactors(&self) -> ([[f64; 3]; 3], f64) {
        let m = |column: usize, row: usize| f64::from(self.0[column % 3][row % 3]);
        let cofactor = |c, r| m(c + 1, r + 1) * m(c + 2, r + 2) - m(c + 1, r + 2) * m(c + 2, r + 1);
        let [a, b, c] = from_fn(|row| m(0, row) * cofactor(0, row));
        let error_bound = 4.0 * f64::EPSILON * (a.abs() + b.abs() + c.abs());
        let determinant = if (a + b + c).abs() > error_bound { a + b + c } else { 0.0 };
        (from_fn(|column| from_fn(|row| cofactor(column, row))), determinant)
    }

    #[inline]
    fn row_times(&self, row: usize, vector: [f32; 3]) -> f64 {
        let term = |k: usize| f64::from(self.0[k][row]) * f64::from(vector[k]);
        term(0) + term(1) + term(2)
    }
}

impl Default for Transform {
    fn default() -> Self {
        Self::IDENTITY
    }
}

impl From<[[f32; 3]; 4]> for Transform {
    fn from(columns: [[f32; 3]; 4]) -> Self {
        Self(columns)
    }
}

fn max_abs(vector: [f32; 3]) -> f32 {
    vector.iter().fold(0.0, |largest, value| value.abs().max(largest))
}

/// Rounds to `f32`, with one zero and one NaN, since processors differ in the NaNs they make.
#[inline]
pub(crate) fn to_canonical_f32(value: f64) -> f32 {
    if value.is_nan() { f32::from_bits(0x7fc0_0000) } else { value as f32 + 0.0 }
}
