//! Boxes in `f64`, to find where a scene is.

use glam::{BVec3, DAffine3, DVec3};

use crate::precision::widen;

#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    min: DVec3,
    max: DVec3,
}

impl Bounds {
    /// Leaves out the points that are not finite as `f32`, since no ray can hit them.
    pub(crate) fn around(points: impl Iterator<Item = DVec3>) -> Option<Self> {
        // This also keeps NaN from glam's `min` and `max`, which may return it.
        let finite = points.filter(|point| point.abs().cmple(DVec3::splat(f32::MAX.into())).all());
        finite
            .map(|point| Self { min: point, max: point })
            .reduce(|all, next| Self { min: all.min.min(next.min), max: all.max.max(next.max) })
    }

    /// Leaves out unused vertices: a stray one at the origin must not hide that the rest is far.
    pub(crate) fn of(positions: &[[f32; 3]], triangles: &[[u32; 3]]) -> Option<Self> {
        let mut is_used = vec![false; positions.len()];
        triangles.as_flattened().iter().for_each(|&vertex| is_used[vertex as usize] = true);
        Self::around(positions.iter().zip(is_used).filter(|it| it.1).map(|it| widen(*it.0)))
    }

    pub(crate) fn of_scene(
        meshes: &[Option<Self>],
        placed: impl Iterator<Item = (usize, DAffine3)>,
    ) -> Option<Self> {
        let placed = placed.filter_map(|(mesh, transform)| Some((meshes[mesh]?, transform)));
        Self::around(
            placed
                .flat_map(|(it, transform)| it.corners().map(|at| transform.transform_point3(at))),
        )
    }

    fn corners(self) -> [DVec3; 8] {
        std::array::from_fn(|corner| {
            let is_max = BVec3::new(corner & 1 != 0, corner & 2 != 0, corner & 4 != 0);
            DVec3::select(is_max, self.max, self.min)
        })
    }

    pub(crate) fn size(self) -> f64 {
        (self.max - self.min).max_element()
    }

    /// The largest coordinate.
    pub(crate) fn reach(self) -> f64 {
        self.min.abs().max(self.max.abs()).max_element()
    }

    /// Whether centring it would gain two bits or more.
    pub(crate) fn is_far(self) -> bool {
        self.reach() > 2.0 * self.size()
    }

    /// Whether centring it would gain eight bits or more.
    pub(crate) fn is_very_far(self) -> bool {
        self.reach() > 128.0 * self.size()
    }

    /// Whether it is far, or so large that in metres `f32` has steps of 2 mm.
    pub(crate) fn may_lose_detail(self) -> bool {
        self.is_far() || self.reach() > 16_384.0
    }

    /// The middle, on a coarse grid: such a number reads well, and is subtracted with no rounding.
    pub(crate) fn round_center(self) -> DVec3 {
        let step = power_of_two_below(self.size()) / 8.0;
        let middle = self.min.midpoint(self.max);
        let rounded = (middle / step).round() * step;
        // A box of no size has a step of zero. Adding zero turns -0 into +0.
        DVec3::select(rounded.is_finite_mask(), rounded, middle) + 0.0
    }
}

/// The greatest power of two that is at most `value`, or zero.
pub(crate) fn power_of_two_below(value: f64) -> f64 {
    f64::from_bits(value.to_bits() & f64::INFINITY.to_bits())
}
