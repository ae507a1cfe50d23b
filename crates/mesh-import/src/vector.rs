//! Vectors in `f64`. No product is fused, so every machine gets the same bits.

pub(crate) type Vector = [f64; 3];

#[inline]
pub(crate) fn widen(vector: [f32; 3]) -> Vector {
    vector.map(f64::from)
}

#[inline]
pub(crate) fn narrow(vector: Vector) -> [f32; 3] {
    vector.map(|value| value as f32)
}

pub(crate) fn add(a: Vector, b: Vector) -> Vector {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2]]
}

pub(crate) fn sub(a: Vector, b: Vector) -> Vector {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

pub(crate) fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

pub(crate) fn cross(a: Vector, b: Vector) -> Vector {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

pub(crate) fn length(vector: Vector) -> f64 {
    dot(vector, vector).sqrt()
}

/// The direction, unless the vector is zero or not finite.
pub(crate) fn unit(vector: Vector) -> Option<Vector> {
    let length = length(vector);
    length.is_normal().then(|| vector.map(|part| part / length))
}

/// The weighted sum of three vectors, which is also a matrix's columns times a vector.
pub(crate) fn mix<const N: usize>([a, b, c]: [[f64; N]; 3], weights: Vector) -> [f64; N] {
    std::array::from_fn(|at| dot([a[at], b[at], c[at]], weights))
}
