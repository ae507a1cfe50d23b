//! Axis-aligned bounding boxes (AABBs) in `f64`, to tell how far a scene is from the origin.

use glam::{BVec3, DAffine3, DVec3};

use crate::precision::widen;

/// A box that is never empty, and whose coordinates are finite as `f32`.
#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    min: DVec3,
    max: DVec3,
}

impl Bounds {
    /// Leaves out the points that are not finite as `f32`, since no ray can hit them.
    pub(crate) fn from_points(points: impl Iterator<Item = DVec3>) -> Option<Self> {
        // This also keeps NaN from glam's `min` and `max`, which may return it.
        let finite = points.filter(|point| point.abs().cmple(DVec3::splat(f32::MAX.into())).all());
        finite
            .map(|point| Self { min: point, max: point })
            .reduce(|all, next| Self { min: all.min.min(next.min), max: all.max.max(next.max) })
    }

    /// Leaves out unused vertices: a stray one at the origin must not hide that the rest is far.
    pub(crate) fn of_mesh(positions: &[[f32; 3]], triangles: &[[u32; 3]]) -> Option<Self> {
        let mut is_used = vec![false; positions.len()];
        triangles.as_flattened().iter().for_each(|&vertex| is_used[vertex as usize] = true);
        Self::from_points(positions.iter().zip(is_used).filter(|it| it.1).map(|it| widen(*it.0)))
    }

    /// The world bounds, given each mesh's bounds and each object's mesh index and transform.
    pub(crate) fn of_scene(
        meshes: &[Option<Self>],
        placed: impl Iterator<Item = (usize, DAffine3)>,
    ) -> Option<Self> {
        let placed = placed.filter_map(|(mesh, transform)| Some((meshes[mesh]?, transform)));
        Self::from_points(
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

    /// The length of the longest side.
    pub(crate) fn size(self) -> f64 {
        (self.max - self.min).max_element()
    }

    pub(crate) fn max_abs_coordinate(self) -> f64 {
        self.min.abs().max(self.max.abs()).max_element()
    }

    /// Whether centring the box on the origin would gain two bits of precision or more.
    pub(crate) fn is_far(self) -> bool {
        self.max_abs_coordinate() > 2.0 * self.size()
    }

    /// Whether centring the box on the origin would gain eight bits of precision or more.
    pub(crate) fn is_very_far(self) -> bool {
        self.max_abs_coordinate() > 128.0 * self.size()
    }

    /// Whether the box is far, or so large that in metres `f32` has steps of 2 mm.
    pub(crate) fn may_lose_detail(self) -> bool {
        self.is_far() || self.max_abs_coordinate() > 16_384.0
    }

    /// The centre, snapped to a coarse power-of-two grid so that it prints short and is subtracted with no rounding.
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
