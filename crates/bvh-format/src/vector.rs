//! Vectors in `f64`, for the surface at a hit and for solids.

use core::array::from_fn;

pub(crate) type Vector = [f64; 3];

#[inline]
pub(crate) fn widen(vector: [f32; 3]) -> Vector {
    [vector[0].into(), vector[1].into(), vector[2].into()]
}

#[inline]
pub(crate) fn narrow(vector: Vector) -> [f32; 3] {
    [vector[0] as f32, vector[1] as f32, vector[2] as f32]
}

#[inline]
pub(crate) fn abs(vector: Vector) -> Vector {
    vector.map(f64::abs)
}

#[inline]
pub(crate) fn scaled(vector: Vector, factor: f64) -> Vector {
    [vector[0] * factor, vector[1] * factor, vector[2] * factor]
}

#[inline]
pub(crate) fn minus(a: Vector, b: Vector) -> Vector {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

#[inline]
pub(crate) fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[inline]
pub(crate) fn cross(a: Vector, b: Vector) -> Vector {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

#[inline]
pub(crate) fn length(vector: Vector) -> f64 {
    dot(vector, vector).sqrt()
}

#[inline]
pub(crate) fn max_element(vector: Vector) -> f64 {
    vector[0].max(vector[1]).max(vector[2])
}

/// The weighted sum of some vectors, which is also a matrix's columns times a vector.
#[inline]
pub(crate) fn weighted_sum<const N: usize>(vectors: [Vector; N], weights: [f64; N]) -> Vector {
    from_fn(|k| vectors.iter().zip(weights).map(|(vector, weight)| vector[k] * weight).sum())
}

/// The positions of a triangle's vertices.
#[inline]
pub(crate) fn corners_of(positions: &[[f32; 3]], [a, b, c]: [u32; 3]) -> [[f32; 3]; 3] {
    [positions[a as usize], positions[b as usize], positions[c as usize]]
}

/// The cross product of a triangle's sides: its normal, twice as long as its area is large.
#[inline]
pub(crate) fn area_normal([a, b, c]: [[f32; 3]; 3]) -> Vector {
    cross(minus(widen(b), widen(a)), minus(widen(c), widen(a)))
}
