//! Affine transforms in `f64`. No product is fused, so every machine gets the same bits.

use crate::error::{Result, malformed};
use crate::vector::narrow;

/// By columns: the x, y and z axes, then the translation.
#[derive(Clone, Copy)]
pub(super) struct Transform([[f64; 3]; 4]);

impl Transform {
    pub(super) fn from_matrix(matrix: &[f64; 16]) -> Result<Self> {
        // Writers that invert matrices in `f32` leave some rounding in the last row.
        let last_row = [matrix[3], matrix[7], matrix[11], matrix[15] - 1.0];
        if last_row.iter().any(|value| value.abs() > 1e-5) {
            return Err(malformed("`matrix` is not affine; its last row must be 0, 0, 0, 1"));
        }
        Ok(Self([0, 4, 8, 12].map(|at| [matrix[at], matrix[at + 1], matrix[at + 2]])))
    }

    /// Scales, then rotates, then translates. A part that is missing changes nothing.
    pub(super) fn from_parts(
        translation: Option<[f64; 3]>,
        rotation: Option<[f64; 4]>,
        scale: Option<[f64; 3]>,
    ) -> Self {
        let [x, y, z, w] = rotation.unwrap_or([0.0, 0.0, 0.0, 1.0]);
        // Rounded and quantized quaternions are not quite of unit length.
        let norm = x * x + y * y + z * z + w * w;
        let s = if norm == 0.0 { 0.0 } else { 2.0 / norm };
        let axes = [
            [1.0 - s * (y * y + z * z), s * (x * y + z * w), s * (x * z - y * w)],
            [s * (x * y - z * w), 1.0 - s * (x * x + z * z), s * (y * z + x * w)],
            [s * (x * z + y * w), s * (y * z - x * w), 1.0 - s * (x * x + y * y)],
        ];
        let scale = scale.unwrap_or([1.0; 3]);
        let [x, y, z] = [0, 1, 2].map(|axis| axes[axis].map(|value| value * scale[axis]));
        Self([x, y, z, translation.unwrap_or_default()])
    }

    pub(super) fn narrowed(self) -> [[f32; 3]; 4] {
        self.0.map(narrow)
    }
}

impl std::ops::Mul for Transform {
    type Output = Self;

    /// Applies `inner` first.
    fn mul(self, inner: Self) -> Self {
        let [x, y, z, translation] = self.0;
        let turned = |v: [f64; 3]| [0, 1, 2].map(|i| x[i] * v[0] + y[i] * v[1] + z[i] * v[2]);
        let [x, y, z, offset] = inner.0.map(turned);
        Self([x, y, z, [0, 1, 2].map(|i| offset[i] + translation[i])])
    }
}
