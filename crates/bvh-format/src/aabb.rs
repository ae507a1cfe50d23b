//! Axis-aligned bounding boxes (AABBs).

use bytemuck::{Pod, Zeroable};
use core::array::from_fn;

/// An axis-aligned box, faces included.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Aabb {
    /// The minimum corner.
    pub min: [f32; 3],
    /// The maximum corner.
    pub max: [f32; 3],
}

impl Aabb {
    /// The box that holds nothing, and adds nothing to a union.
    pub const EMPTY: Self = Self { min: [f32::INFINITY; 3], max: [f32::NEG_INFINITY; 3] };

    /// The box between two corners.
    #[inline]
    pub fn new(min: impl Into<[f32; 3]>, max: impl Into<[f32; 3]>) -> Self {
        Self { min: min.into(), max: max.into() }
    }

    /// The smallest box that holds all the points.
    #[inline]
    pub fn around(points: impl IntoIterator<Item = [f32; 3]>) -> Self {
        points.into_iter().fold(Self::EMPTY, |all, point| all.union(&Self::new(point, point)))
    }

    /// The smallest box that holds both boxes.
    #[inline]
    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        // Unlike `f32::min`, a comparison picks between 0 and -0 alike on every processor.
        let pick = |replace: bool, new: f32, old: f32| if replace { new } else { old };
        Self {
            min: from_fn(|k| pick(other.min[k] < self.min[k], other.min[k], self.min[k])),
            max: from_fn(|k| pick(other.max[k] > self.max[k], other.max[k], self.max[k])),
        }
    }

    /// The overlap of two boxes, which is inside out if they are apart.
    #[must_use]
    pub fn intersection(&self, other: &Self) -> Self {
        let min = from_fn(|k| self.min[k].max(other.min[k]));
        Self { min, max: from_fn(|k| self.max[k].min(other.max[k])) }
    }

    /// Whether `other` lies wholly inside.
    #[inline]
    pub fn contains(&self, other: &Self) -> bool {
        (0..3).all(|k| self.min[k] <= other.min[k] && other.max[k] <= self.max[k])
    }

    /// Whether the corners are finite and in order. A box may be flat, or a single point.
    #[inline]
    pub fn is_valid(&self) -> bool {
        (0..3).fold(true, |valid, k| {
            let min = self.min[k];
            let max = self.max[k];
            valid & (f32::MIN <= min) & (min <= max) & (max <= f32::MAX)
        })
    }

    /// The greatest magnitude of any coordinate of a valid box.
    #[inline]
    pub(crate) fn radius(&self) -> f32 {
        (0..3).map(|k| self.max[k].max(-self.min[k])).fold(0.0, f32::max)
    }

    /// The surface area of a valid box.
    #[inline]
    pub fn area(&self) -> f64 {
        let [x, y, z] = from_fn(|k| f64::from(self.max[k]) - f64::from(self.min[k]));
        2.0 * (x * y + y * z + z * x)
    }
}
