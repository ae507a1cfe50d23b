//! Points and boxes in vector registers, for the hot loops of all Boxwood crates.

mod aabb;
mod min_max;

pub use aabb::{SimdAabb, triangle_bounds};
pub use min_max::QuickMinMax;

use crate::Node;
use fearless_simd::{Level, f32x4, prelude::*};

/// The best instruction set of this processor. Without `std`, that of the compilation's target.
pub fn best_level() -> Level {
    Level::try_detect().unwrap_or(Level::baseline())
}

/// A vertex in the first three lanes. The fourth holds anything.
#[inline(always)]
pub fn load_point<S: Simd>(simd: S, positions: &[[f32; 3]], vertex: u32) -> f32x4<S> {
    let at = 3 * vertex as usize;
    match positions.as_flattened().get(at..at + 4) {
        Some(lanes) => f32x4::from_slice(simd, lanes),
        None => f32x4::load_array(simd, padded(positions, vertex)),
    }
}

/// Only the last vertex has no fourth value after it.
#[cold]
fn padded(positions: &[[f32; 3]], vertex: u32) -> [f32; 4] {
    let [x, y, z] = positions[vertex as usize];
    [x, y, z, 0.0]
}

/// From four points, a vector of their x, one of their y, and so on.
#[inline(always)]
pub fn transpose<S: Simd>([a, b, c, d]: [f32x4<S>; 4]) -> [f32x4<S>; 4] {
    let low = [a.zip_low(c), b.zip_low(d)];
    let high = [a.zip_high(c), b.zip_high(d)];
    [
        low[0].zip_low(low[1]),
        low[0].zip_high(low[1]),
        high[0].zip_low(high[1]),
        high[0].zip_high(high[1]),
    ]
}

/// Fills `sorted` with the indices of a subtree's leaves in order, and then those of its inner nodes
/// in reverse, so that children come before their parent. Returns the number of leaves.
///
/// The two kinds come in no pattern, so a loop for each mispredicts far less than one for both.
#[inline]
pub fn sort_by_kind(nodes: &[Node], sorted: &mut [u16]) -> usize {
    let mut leaves = 0;
    for (at, node) in nodes.iter().enumerate() {
        sorted[nodes.len() - 1 - (at - leaves)] = at as u16;
        sorted[leaves] = at as u16;
        leaves += usize::from(node.is_leaf());
    }
    leaves
}
