//! What glam's `DAffine3` lacks for node transforms: glTF's rules, normal matrices and rounding to `f32`.
//!
//! A file may hold any numbers, so nothing here calls a glam function that asserts under `glam-assert`.

use glam::{DAffine3, DMat3, DMat4, DQuat, DVec3, DVec4};

use crate::error::{Result, malformed};

/// Reads a column-major 4 x 4 matrix, and refuses one that is not affine.
pub(crate) fn from_matrix(matrix: &[f64; 16]) -> Result<DAffine3> {
    let matrix = DMat4::from_cols_array(matrix);
    // Writers that invert matrices in `f32` leave some rounding in the last row.
    if (matrix.row(3) - DVec4::W).abs().cmpgt(DVec4::splat(1e-5)).any() {
        return Err(malformed("`matrix` is not affine; its last row must be 0, 0, 0, 1"));
    }
    Ok(DAffine3::from_mat4(matrix))
}

/// glTF's TRS properties: scales, then rotates, then translates. A missing part changes nothing.
pub(crate) fn from_trs(
    translation: Option<[f64; 3]>,
    rotation: Option<[f64; 4]>,
    scale: Option<[f64; 3]>,
) -> DAffine3 {
    let rotation = rotation.map_or(DMat3::IDENTITY, |it| rotation_matrix(DQuat::from_array(it)));
    let scale = scale.map_or(DVec3::ONE, DVec3::from);
    DAffine3::from_cols(
        rotation.x_axis * scale.x,
        rotation.y_axis * scale.y,
        rotation.z_axis * scale.z,
        translation.unwrap_or_default().into(),
    )
}

/// The rotation of a quaternion of any length, since rounded and quantized ones are not quite unit.
/// A zero quaternion gives the identity.
///
/// `DMat3::from_quat` needs a unit quaternion, and the square root in normalizing one would make
/// quarter turns inexact.
fn rotation_matrix(rotation: DQuat) -> DMat3 {
    let length_squared = rotation.length_squared();
    let s = if length_squared == 0.0 { 0.0 } else { 2.0 / length_squared };
    let [x, y, z, w] = rotation.to_array();
    DMat3::from_cols_array_2d(&[
        [1.0 - s * (y * y + z * z), s * (x * y + z * w), s * (x * z - y * w)],
        [s * (x * y - z * w), 1.0 - s * (x * x + z * z), s * (y * z + x * w)],
        [s * (x * z + y * w), s * (y * z - x * w), 1.0 - s * (x * x + y * y)],
    ])
}

/// From glTF's y-up axes to Earth-centred, Earth-fixed (ECEF) ones, with the file's origin at `center`.
pub(crate) fn gltf_to_ecef(center: [f64; 3]) -> DAffine3 {
    DAffine3::from_cols(DVec3::X, DVec3::Z, DVec3::NEG_Y, center.into())
}

pub(crate) fn from_f32(columns: [[f32; 3]; 4]) -> DAffine3 {
    DAffine3::from_cols_array_2d(&columns.map(|column| column.map(f64::from)))
}

pub(crate) fn to_f32(transform: DAffine3) -> [[f32; 3]; 4] {
    transform.to_cols_array_2d().map(|column| column.map(|value| value as f32))
}

/// The columns in `f64`, if they are finite and [`to_f32`] would change them.
pub(crate) fn precise_columns(transform: DAffine3) -> Option<[[f64; 3]; 4]> {
    let is_rounded = transform.is_finite() && from_f32(to_f32(transform)) != transform;
    is_rounded.then(|| transform.to_cols_array_2d())
}

/// The matrix for normals: the inverse transpose, scaled to a longest column of 1 so that it
/// fits `f32` in any unit. It is made of cofactors, which a singular transform has too.
pub(crate) fn normal_matrix(transform: DAffine3) -> DMat3 {
    let DMat3 { x_axis: x, y_axis: y, z_axis: z } = transform.matrix3;
    let cofactors = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
    let divisor = longest_column(cofactors).max(f64::MIN_POSITIVE);
    // A flattened object is not mirrored, even if its determinant is -0.
    cofactors / if transform.matrix3.determinant() < 0.0 { -divisor } else { divisor }
}

/// The length of the longest column that is not NaN. `DVec3::max_element` may return a NaN.
pub(crate) fn longest_column(matrix: DMat3) -> f64 {
    [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(DVec3::length).into_iter().fold(0.0, f64::max)
}
