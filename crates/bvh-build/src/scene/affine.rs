//! Affine transforms in `f64`, which a blob stores as an `f32` transform and a residual: the error
//! of that rounding. No product is fused with a sum, so every machine gets the same bits.

use bvh_format::Transform;
use bvh_format::records::Sections;
use std::array::from_fn;

/// By columns: the x, y and z axes, then the translation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Affine(pub(super) [[f64; 3]; 4]);

impl Affine {
    /// A stored placement's `to_world`, with its residual.
    pub(super) fn of_placement(sections: &Sections<'_>, index: usize) -> Self {
        let residual = sections.residuals.get(index).copied().unwrap_or_default();
        Self::from(sections.placements[index].to_world).translated(residual.map(f64::from))
    }

    pub(super) fn point(&self, point: [f64; 3]) -> [f64; 3] {
        let linear = self.vector(point);
        from_fn(|k| linear[k] + self.0[3][k])
    }

    fn vector(&self, [x, y, z]: [f64; 3]) -> [f64; 3] {
        from_fn(|k| self.0[0][k] * x + self.0[1][k] * y + self.0[2][k] * z)
    }

    /// The transform that applies `self`, then `outer`.
    pub(super) fn then(&self, outer: &Self) -> Self {
        let [x, y, z, translation] = self.0;
        Self([outer.vector(x), outer.vector(y), outer.vector(z), outer.point(translation)])
    }

    /// The same transform, for points from which `pivot` has been subtracted.
    pub(super) fn with_pivot(mut self, pivot: [f32; 3]) -> Self {
        self.0[3] = self.point(pivot.map(f64::from));
        self
    }

    /// The same transform, with `origin` subtracted from its results.
    pub(super) fn relative_to(self, origin: [impl Into<f64>; 3]) -> Self {
        self.translated(origin.map(|value| -value.into()))
    }

    fn translated(mut self, offset: [f64; 3]) -> Self {
        self.0[3] = from_fn(|k| self.0[3][k] + offset[k]);
        self
    }

    pub(super) fn rounded(&self) -> Transform {
        Transform(self.0.map(round_to_f32))
    }

    /// The rounding error of each entry of [`Self::rounded`].
    pub(super) fn residual(&self) -> Transform {
        let lost =
            |value: f64| Some(value - f64::from(value as f32)).filter(|lost| lost.is_finite());
        Transform(self.0.map(|column| round_to_f32(column.map(|value| lost(value).unwrap_or(0.0)))))
    }

    /// A rounded transform with its residual added back.
    pub(super) fn with_residual(rounded: Transform, residual: Transform) -> Self {
        let sum = |column: usize, k: usize| {
            f64::from(rounded.0[column][k]) + f64::from(residual.0[column][k])
        };
        Self(from_fn(|column| from_fn(|k| sum(column, k))))
    }
}

impl From<Transform> for Affine {
    fn from(transform: Transform) -> Self {
        Self(transform.0.map(|column| column.map(f64::from)))
    }
}

/// Rounds to `f32`, turning -0 into +0 and every NaN into one bit pattern, since processors differ
/// in the NaNs they make.
pub(super) fn round_to_f32(vector: [f64; 3]) -> [f32; 3] {
    vector
        .map(|value| if value.is_nan() { f32::from_bits(0x7fc0_0000) } else { value as f32 + 0.0 })
}
