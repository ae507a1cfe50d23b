//! A capsule that moves against one triangle, in `f64`.
//!
//! Both are convex, so their distance is a convex function of time. Newton's method therefore nears
//! the first contact from below, and never steps over it: this is conservative advancement (Mirtich, 1996).

use crate::closest_point::closest_on_triangle;
use glam::DVec3;

/// Newton's method ends within this share of the radius.
const PRECISION: f64 = 1e-9;
/// On a graze each step only halves the time that is left.
const MAX_STEPS: usize = 64;

/// A capsule from the origin to `axis`, which moves by `motion` in a time of 1.
#[derive(Clone, Copy)]
pub(super) struct Sweep {
    pub(super) axis: DVec3,
    pub(super) radius: f64,
    pub(super) motion: DVec3,
}

/// The shortest way from a triangle to the capsule's segment.
#[derive(Clone, Copy)]
pub(super) struct Gap {
    /// Its start, on the triangle.
    pub(super) point: DVec3,
    pub(super) normal: DVec3,
    /// If the segment passes through the triangle, minus how far it must move to get clear.
    pub(super) distance: f64,
}

impl Sweep {
    /// A time before which the capsule cannot touch the triangle's plane, unless that is past `limit`.
    #[inline]
    pub(super) fn earliest(&self, &[a, b, c]: &[DVec3; 3], limit: f64) -> Option<f64> {
        let normal = (b - a).cross(c - a);
        let side = -normal.dot(a);
        let normal = if side < 0.0 { -normal } else { normal };
        let clearance = side.abs() + normal.dot(self.axis).min(0.0)
            - self.radius * normal.length() * (1.0 + 1e-6);
        let approach = -normal.dot(self.motion);
        if clearance <= 0.0 {
            Some(0.0)
        } else {
            (clearance <= approach * limit).then(|| clearance / approach)
        }
    }

    /// From a time and its gap, the first time up to `limit` at which the gap is `distance` or less.
    #[inline]
    pub(super) fn advance(
        &self,
        corners: &[DVec3; 3],
        (mut t, mut gap): (f64, Gap),
        distance: f64,
        limit: f64,
    ) -> Option<(f64, Gap)> {
        for _ in 0..MAX_STEPS {
            let short = gap.distance - distance;
            if short <= PRECISION * self.radius {
                break;
            }
            let approach = -gap.normal.dot(self.motion);
            if short > approach * (limit - t) {
                return None;
            }
            t += short / approach;
            gap = self.gap(corners, t);
        }
        Some((t, gap))
    }

    /// The gap at time `t`.
    pub(super) fn gap(&self, corners: &[DVec3; 3], t: f64) -> Gap {
        let start = self.motion * t;
        let corners = corners.map(|corner| corner - start);
        let (point, on_segment) = if self.axis == DVec3::ZERO {
            (closest_on_triangle(corners).0, DVec3::ZERO)
        } else {
            closest_to_segment(corners, self.axis)
        };
        let distance = point.distance(on_segment);
        if distance > PRECISION * self.radius {
            return Gap { point: point + start, normal: (on_segment - point) / distance, distance };
        }
        // With no way between them, the way out is along the normal, on the side with more of the capsule.
        let [a, b, c] = corners;
        let normal = (b - a).cross(c - a).normalize_or(DVec3::Y);
        let heights = [DVec3::ZERO, self.axis].map(|end| normal.dot(end - a));
        let side = if heights[0] + heights[1] < -PRECISION * self.radius { -1.0 } else { 1.0 };
        Gap {
            point: point + start,
            normal: normal * side,
            distance: (heights[0] * side).min(heights[1] * side).min(0.0),
        }
    }
}

/// Whether a unit direction is a triangle's normal, of either side.
pub(super) fn has_normal(&[a, b, c]: &[DVec3; 3], direction: DVec3) -> bool {
    (b - a).cross(c - a).normalize_or_zero().dot(direction).abs() > 1.0 - 1e-6
}

/// A triangle's least height.
pub(super) fn width(&[a, b, c]: &[DVec3; 3]) -> f64 {
    (b - a).cross(c - a).length() / a.distance(b).max(b.distance(c)).max(c.distance(a))
}

/// The closest points of a triangle, and of the segment from the origin to `axis`.
fn closest_to_segment(corners @ [a, b, c]: [DVec3; 3], axis: DVec3) -> (DVec3, DVec3) {
    // The point of the segment that is nearest to the plane is the answer if it lies over the face.
    let normal = (b - a).cross(c - a);
    let rate = normal.dot(axis);
    let along = if rate == 0.0 { 0.0 } else { (normal.dot(a) / rate).clamp(0.0, 1.0) };
    let on_segment = axis * along;
    let is_inside = |from: DVec3, to: DVec3| normal.dot((to - from).cross(on_segment - from)) > 0.0;
    if is_inside(a, b) && is_inside(b, c) && is_inside(c, a) {
        return (
            on_segment + normal * (normal.dot(a - on_segment) / normal.length_squared()),
            on_segment,
        );
    }
    let pairs =
        [0, 1, 2].map(|edge| closest_on_segments(corners[edge], corners[(edge + 1) % 3], axis));
    let length = |(from, to): (DVec3, DVec3)| from.distance_squared(to);
    let nearer = |one, other| if length(other) < length(one) { other } else { one };
    nearer(nearer(pairs[0], pairs[1]), pairs[2])
}

/// The closest points of an edge, and of the segment from the origin to `axis`.
#[inline(always)]
fn closest_on_segments(from: DVec3, to: DVec3, axis: DVec3) -> (DVec3, DVec3) {
    let edge = to - from;
    let clamped = |above: f64, below: f64| (above / below.max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
    // Where the two lines are closest, then the nearest on the other to that, and back again.
    let across = edge.cross(axis);
    let on_edge = from + edge * clamped(axis.cross(from).dot(across), across.length_squared());
    let on_segment = axis * clamped(on_edge.dot(axis), axis.length_squared());
    (from + edge * clamped((on_segment - from).dot(edge), edge.length_squared()), on_segment)
}
