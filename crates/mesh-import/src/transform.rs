//! Affine transforms in `f64`. No product is fused, so every machine gets the same bits.

use crate::error::{Result, malformed};
use crate::vector::{Vector, add, cross, dot, length, mix, narrow, sub, widen};

/// By columns: the x, y and z axes, then the translation.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Transform([Vector; 4]);

impl Transform {
    pub(crate) const IDENTITY: Self =
        Self([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], [0.0; 3]]);

    pub(crate) fn from_matrix(matrix: &[f64; 16]) -> Result<Self> {
        // Writers that invert matrices in `f32` leave some rounding in the last row.
        let last_row = [matrix[3], matrix[7], matrix[11], matrix[15] - 1.0];
        if last_row.iter().any(|value| value.abs() > 1e-5) {
            return Err(malformed("`matrix` is not affine; its last row must be 0, 0, 0, 1"));
        }
        Ok(Self::from_upper_rows(matrix))
    }

    /// From a 4 x 4 matrix by columns, whatever its last row.
    pub(crate) fn from_upper_rows(matrix: &[f64; 16]) -> Self {
        Self([0, 4, 8, 12].map(|at| [matrix[at], matrix[at + 1], matrix[at + 2]]))
    }

    pub(crate) fn from_columns(columns: [Vector; 4]) -> Self {
        Self(columns)
    }

    /// Scales, then rotates, then translates. A part that is missing changes nothing.
    pub(crate) fn from_parts(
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

    pub(crate) fn narrowed(self) -> [[f32; 3]; 4] {
        self.0.map(narrow)
    }

    /// Its columns, unless [`Self::narrowed`] keeps them whole.
    pub(crate) fn if_rounded(self) -> Option<[Vector; 4]> {
        let is_finite = self.0.as_flattened().iter().all(|value| value.is_finite());
        (is_finite && Self::from(self.narrowed()) != self).then_some(self.0)
    }

    /// From glTF's axes, with y up, to the Earth's, with z up and `center` as the file's origin.
    pub(crate) fn onto_the_globe(center: Vector) -> Self {
        Self([[1.0, 0.0, 0.0], [0.0, 0.0, 1.0], [0.0, -1.0, 0.0], center])
    }

    pub(crate) fn point(self, point: Vector) -> Vector {
        let [x, y, z, translation] = self.0;
        add(mix([x, y, z], point), translation)
    }

    /// Adds `weight` times each entry of `other`.
    pub(crate) fn plus(self, other: Self, weight: f64) -> Self {
        Self([0, 1, 2, 3].map(|at| add(self.0[at], other.0[at].map(|value| value * weight))))
    }

    pub(crate) fn is_mirrored(self) -> bool {
        dot(self.0[0], cross(self.0[1], self.0[2])) < 0.0
    }

    /// The matrix for normals: the inverse transpose, scaled to a longest column of 1 so that it
    /// fits `f32` in any unit.
    pub(crate) fn normal_axes(self) -> [Vector; 3] {
        let [x, y, z, _] = self.0;
        let cofactors = [cross(y, z), cross(z, x), cross(x, y)];
        let longest = cofactors.map(length).into_iter().fold(f64::MIN_POSITIVE, f64::max);
        let divisor = longest.copysign(dot(x, cofactors[0]));
        cofactors.map(|column| column.map(|part| part / divisor))
    }

    /// The length of its longest axis.
    pub(crate) fn stretch(self) -> f64 {
        self.0[..3].iter().copied().map(length).fold(0.0, f64::max)
    }

    /// The same placement, for points that count from `pivot` in a world that counts from `origin`.
    pub(crate) fn rebased(self, pivot: Vector, origin: Vector) -> Self {
        let [x, y, z, _] = self.0;
        Self([x, y, z, sub(self.point(pivot), origin)])
    }
}

impl From<[[f32; 3]; 4]> for Transform {
    fn from(columns: [[f32; 3]; 4]) -> Self {
        Self(columns.map(widen))
    }
}

impl std::ops::Mul for Transform {
    type Output = Self;

    /// Applies `inner` first.
    fn mul(self, inner: Self) -> Self {
        let ([x, y, z, _], [a, b, c, translation]) = (self.0, inner.0);
        let [a, b, c] = [a, b, c].map(|axis| mix([x, y, z], axis));
        Self([a, b, c, self.point(translation)])
    }
}
