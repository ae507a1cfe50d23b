//! Decodes meshopt's filters, which re-encode attributes so that they compress better.

use glam::DVec3;
use serde::Deserialize;

use crate::error::{Result, malformed};

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum Filter {
    None,
    Octahedral,
    Quaternion,
    Exponential,
    Color,
}

impl Filter {
    pub(super) fn decode(self, bytes: &mut [u8], stride: usize) -> Result<()> {
        match (self, stride) {
            (Self::None, _) => {}
            (Self::Octahedral, 4 | 8) => map_vectors(bytes, stride, octahedral),
            (Self::Quaternion, 8) => map_vectors(bytes, stride, quaternion),
            (Self::Color, 4 | 8) => map_vectors(bytes, stride, color),
            (Self::Exponential, _) => bytes.as_chunks_mut().0.iter_mut().for_each(exponential),
            _ => return Err(malformed(format!("the meshopt filter allows no stride of {stride}"))),
        }
        Ok(())
    }
}

/// Rewrites elements of four signed components. `decode` is also given the largest value that one can hold.
fn map_vectors(bytes: &mut [u8], stride: usize, decode: impl Fn([i32; 4], i32) -> [f64; 4]) {
    let size = stride / 4;
    let largest = (1 << (8 * size - 1)) - 1;
    for element in bytes.chunks_exact_mut(stride) {
        let parts = std::array::from_fn(|at| match size {
            1 => element[at].cast_signed().into(),
            _ => i16::from_le_bytes([element[2 * at], element[2 * at + 1]]).into(),
        });
        for (part, value) in element.chunks_exact_mut(size).zip(decode(parts, largest)) {
            part.copy_from_slice(&(value.round() as i32).to_le_bytes()[..size]);
        }
    }
}

/// Decodes an octahedral unit vector. The third component holds the value that stands for 1.
fn octahedral(parts: [i32; 4], largest: i32) -> [f64; 4] {
    let [x, y, one, w] = parts.map(f64::from);
    let z = one - x.abs() - y.abs();
    let fold = |value: f64| value - z.min(0.0).copysign(value);
    let direction = DVec3::new(fold(x), fold(y), z).normalize_or_zero();
    let [x, y, z] = (direction * f64::from(largest)).to_array();
    [x, y, z, w]
}

/// Decodes a "smallest three" quaternion. The fourth component holds the scale of the three, and in
/// its low two bits the index of the largest, which was left out.
fn quaternion([a, b, c, last]: [i32; 4], largest: i32) -> [f64; 4] {
    let scale = std::f64::consts::FRAC_1_SQRT_2 / f64::from(last | 3);
    let [a, b, c] = [a, b, c].map(|part| f64::from(part) * scale);
    let mut parts = [(1.0 - a * a - b * b - c * c).max(0.0).sqrt(), a, b, c];
    parts.rotate_right(last as usize & 3);
    parts.map(|part| part * f64::from(largest))
}

/// Decodes YCoCg colour (luma, orange and green chroma), and an alpha whose highest set bit marks the precision.
fn color([luma, orange, green, alpha]: [i32; 4], largest: i32) -> [f64; 4] {
    let full = 2 * largest + 1;
    let luma = luma & full;
    let alpha = alpha & full;
    let one = (2 << alpha.max(1).ilog2()) - 1;
    let opacity = (alpha << 1 & one) | (alpha & 1);
    let parts = [luma + orange - green, luma + green, luma - orange - green, opacity];
    parts.map(|part| f64::from(part) * f64::from(full) / f64::from(one))
}

/// A signed mantissa of 24 bits under a signed exponent of 8.
fn exponential(bytes: &mut [u8; 4]) {
    let bits = i32::from_le_bytes(*bytes);
    let power = f64::from_bits(((1023 + (bits >> 24)) as u64) << 52);
    *bytes = ((f64::from(bits << 8 >> 8) * power) as f32).to_le_bytes();
}
