//! Conversions between the `f32` arrays of a scene and the `f64` vectors that the crate computes with.
//!
//! Use only glam's scalar types, such as `DVec3` and `DAffine3`. They have no SIMD paths and fuse no
//! products, so every machine gets the same bits.

use glam::{DVec3, Vec3};

#[inline]
pub(crate) fn widen(vector: [f32; 3]) -> DVec3 {
    Vec3::from(vector).as_dvec3()
}

#[inline]
pub(crate) fn narrow(vector: DVec3) -> [f32; 3] {
    vector.as_vec3().to_array()
}
