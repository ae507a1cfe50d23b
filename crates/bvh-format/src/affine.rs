//! Affine transforms in `f64`, which a blob stores as an `f32` transform and a residual: the error
//! of that rounding. No product is fused with a sum, so every machine gets the same bits.

use crate::Transform;
use crate::records::Sections;
use core::array::from_fn;

/// A [`Transform`] in `f64`, by columns: the x, y and z axes, then the translation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Affine(pub [[f64; 3]; 4]);

impl Affine {
    /// A stored placement's `to_world`, with its residual.
    pub fn of_placement(sections: &Sections<'_>, index: usize) -> Self {
        let residual = sections.residuals.get(index).copied().unwrap_or_default();
        Self::from(sections.placements[index].to_world).translated(residual.map(f64::from))
    }

    /// Transforms a point.
    #[inline]
    pub fn point(&self, point: [f64; 3]) -> [f64; 3] {
        let linear = self.vector(point);
        from_fn(|k| linear[k] + self.0[3][k])
    }

    /// As [`Self::point`], rounded alike on every processor.
    #[inline]
    pub fn rounded_point(&self, point: [f64; 3]) -> [f32; 3] {
        round_to_f32(self.point(point))
    }

    #[inline]
    fn vector(&self, [x, y, z]: [f64; 3]) -> [f64; 3] {
        from_fn(|k| self.0[0][k] * x + self.0[1][k] * y + self.0[2][k] * z)
    }

    /// The transform that applies `self`, then `outer`.
    pub fn then(&self, outer: &Self) -> Self {
        let [x, y, z, translation] = self.0;
        Self([outer.vector(x), outer.vector(y), outer.vector(z), outer.point(translation)])
    }

    /// The same transform, for points from which `pivot` has been subtracted.
    pub fn with_pivot(mut self, pivot: [f32; 3]) -> Self {
        self.0[3] = self.point(pivot.map(f64::from));
        self
    }

    /// The same transform, with `origin` subtracted from its results.
    pub fn relative_to(self, origin: [impl Into<f64>; 3]) -> Self {
        self.translated(origin.map(|value| -value.into()))
    }

    /// The same transform, with `offset` added to its results.
    #[must_use]
    pub fn translated(mut self, offset: [f64; 3]) -> Self {
        self.0[3] = from_fn(|k| self.0[3][k] + offset[k]);
        self
    }

    /// The transform that undoes this one, if it has a finite one.
    pub fn inverse(&self) -> Option<Self> {
        let m = |column: usize, row: usize| self.0[column % 3][row % 3];
        let cofactor = |c, r| m(c + 1, r + 1) * m(c + 2, r + 2) - m(c + 1, r + 2) * m(c + 2, r + 1);
        let determinant: f64 = (0..3).map(|row| m(0, row) * cofactor(0, row)).sum();
        let axis = |column: usize| from_fn(|row| cofactor(row, column) / determinant);
        let linear = Self([axis(0), axis(1), axis(2), [0.0; 3]]);
        let inverse = linear.relative_to(linear.vector(self.0[3]));
        Some(inverse).filter(|_| !self.rounded().is_singular())
    }

    /// The nearest [`Transform`].
    pub fn rounded(&self) -> Transform {
        Transform(self.0.map(round_to_f32))
    }

    /// The rounding error of each entry of [`Self::rounded`].
    pub fn residual(&self) -> Transform {
        let lost =
            |value: f64| Some(value - f64::from(value as f32)).filter(|lost| lost.is_finite());
        Transform(self.0.map(|column| round_to_f32(column.map(|value| lost(value).unwrap_or(0.0)))))
    }

    /// A rounded transform with its residual added back.
    pub fn with_residual(rounded: Transform, residual: Transform) -> Self {
        let sum = |column: usize, k: usize| {
            f64::from(rounded.0[column][k]) + f64::from(residual.0[column][k])
        };
        Self(from_fn(|column| from_fn(|k| sum(column, k))))
    }
}

impl<T: Into<Transform>> From<T> for Affine {
    fn from(transform: T) -> Self {
        Self(transform.into().0.map(|column| column.map(f64::from)))
    }
}

impl From<[[f64; 3]; 4]> for Affine {
    fn from(columns: [[f64; 3]; 4]) -> Self {
        Self(columns)
    }
}

fn round_to_f32(vector: [f64; 3]) -> [f32; 3] {
    vector.map(crate::transform::to_canonical_f32)
}
