//! Vectors in `f64`, for the surface at a hit.

use core::array::from_fn;

pub(crate) type Vector = [f64; 3];

pub(crate) fn widen(vector: [f32; 3]) -> Vector {
    vector.map(f64::from)
}

pub(crate) fn narrow(vector: Vector) -> [f32; 3] {
    vector.map(|value| value as f32)
}

pub(crate) fn abs(vector: Vector) -> Vector {
    vector.map(f64::abs)
}

pub(crate) fn scaled(vector: Vector, factor: f64) -> Vector {
    vector.map(|value| value * factor)
}

pub(crate) fn minus(a: Vector, b: Vector) -> Vector {
    from_fn(|k| a[k] - b[k])
}

pub(crate) fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

pub(crate) fn cross(a: Vector, b: Vector) -> Vector {
    from_fn(|k| a[(k + 1) % 3] * b[(k + 2) % 3] - a[(k + 2) % 3] * b[(k + 1) % 3])
}

pub(crate) fn length(vector: Vector) -> f64 {
    dot(vector, vector).sqrt()
}

pub(crate) fn max_element(vector: Vector) -> f64 {
    vector[0].max(vector[1]).max(vector[2])
}

/// The weighted sum of some vectors, which is also a matrix's columns times a vector.
pub(crate) fn weighted_sum<const N: usize>(vectors: [Vector; N], weights: [f64; N]) -> Vector {
    from_fn(|k| vectors.iter().zip(weights).map(|(vector, weight)| vector[k] * weight).sum())
}
