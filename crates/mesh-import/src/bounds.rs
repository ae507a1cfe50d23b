//! Boxes in `f64`, to find where a scene is.

use crate::transform::Transform;
use crate::vector::{Vector, sub, widen};

#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    min: Vector,
    max: Vector,
}

impl Bounds {
    /// Leaves out the points that are not finite as `f32`, since no ray can hit them.
    pub(crate) fn around(points: impl Iterator<Item = Vector>) -> Option<Self> {
        let finite = points.filter(|point| point.iter().all(|it| it.abs() <= f32::MAX.into()));
        finite.map(|point| Self { min: point, max: point }).reduce(|all, next| Self {
            min: [0, 1, 2].map(|axis| all.min[axis].min(next.min[axis])),
            max: [0, 1, 2].map(|axis| all.max[axis].max(next.max[axis])),
        })
    }

    /// Leaves out unused vertices: a stray one at the origin must not hide that the rest is far.
    pub(crate) fn of(positions: &[[f32; 3]], triangles: &[[u32; 3]]) -> Option<Self> {
        let mut is_used = vec![false; positions.len()];
        triangles.as_flattened().iter().for_each(|&vertex| is_used[vertex as usize] = true);
        Self::around(positions.iter().zip(is_used).filter(|it| it.1).map(|it| widen(*it.0)))
    }

    pub(crate) fn of_scene(
        meshes: &[Option<Self>],
        placed: impl Iterator<Item = (usize, Transform)>,
    ) -> Option<Self> {
        let placed = placed.filter_map(|(mesh, transform)| Some((meshes[mesh]?, transform)));
        Self::around(placed.flat_map(|(it, transform)| it.corners().map(|at| transform.point(at))))
    }

    fn corners(self) -> [Vector; 8] {
        let ends = [self.min, self.max];
        std::array::from_fn(|corner| [0, 1, 2].map(|axis| ends[corner >> axis & 1][axis]))
    }

    pub(crate) fn size(self) -> f64 {
        sub(self.max, self.min).into_iter().fold(0.0, f64::max)
    }

    /// The largest coordinate.
    pub(crate) fn reach(self) -> f64 {
        self.min.into_iter().chain(self.max).map(f64::abs).fold(0.0, f64::max)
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
    pub(crate) fn round_center(self) -> Vector {
        let step = power_of_two_below(self.size()) / 8.0;
        let round = |value: f64| Some((value / step).round() * step).filter(|it| it.is_finite());
        let middle = [0, 1, 2].map(|axis| self.min[axis].midpoint(self.max[axis]));
        middle.map(|value| round(value).unwrap_or(value) + 0.0)
    }
}

/// The greatest power of two that is at most `value`, or zero.
pub(crate) fn power_of_two_below(value: f64) -> f64 {
    f64::from_bits(value.to_bits() & f64::INFINITY.to_bits())
}
