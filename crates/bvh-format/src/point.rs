//! What a caller asks of a batch of points.

/// How far to look for each point's closest triangle, and whether its distance has a sign.
///
/// The answer is a [`Hit`](crate::Hit) on that triangle, whose `t` is the distance. With no triangle in
/// reach it is a miss, whose `t` is infinite and still has the sign. A point that is not finite gets
/// [`Hit::MISS`](crate::Hit::MISS).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PointQuery {
    /// Whether the distance is negative inside a solid.
    pub signed: bool,
    /// The greatest distance that counts. A small one is much faster.
    pub radius: f32,
    /// An instance is seen only if its mask shares a bit with this one.
    pub mask: u32,
}

impl PointQuery {
    /// The distance to the closest triangle of any instance, however far.
    pub const UNSIGNED: Self = Self { signed: false, radius: f32::INFINITY, mask: u32::MAX };
    /// The same distance, and negative inside a solid.
    pub const SIGNED: Self = Self { signed: true, ..Self::UNSIGNED };

    /// Looks no farther than `radius`.
    #[must_use]
    pub const fn within(self, radius: f32) -> Self {
        Self { radius, ..self }
    }

    /// Sees only the instances whose mask shares a bit with `mask`.
    #[must_use]
    pub const fn with_mask(self, mask: u32) -> Self {
        Self { mask, ..self }
    }
}
