//! The constants that bounds on rounding errors are made of.

/// The unit roundoff: the greatest relative error of one `f32` operation.
pub(crate) const ROUNDOFF: f32 = two_to(-24);

/// Two to the `power`, which must be in the range of normal `f32`.
pub(crate) const fn two_to(power: i32) -> f32 {
    f32::from_bits(((127 + power) as u32) << 23)
}
