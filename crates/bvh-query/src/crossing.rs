//! The triangle test, in the sheared space of Woop, Benthin and Wald (2013), with a bound on each
//! error: the twin of `crossing.wgsl`. `seams.rs` takes the few rays that 32 bits cannot settle.

use crate::frame::{Frame, ROUNDOFF};
use bvh_format::Face;
use glam::{Vec2, Vec3A};

/// A depth is computed again if its error may pass this share of it.
const DEPTH_TOLERANCE: f32 = 256.0 * ROUNDOFF;

/// A triangle's corners' coordinates on each of a frame's axes.
pub(crate) type Columns = [Vec3A; 3];

/// Where a ray's line crosses a triangle.
#[derive(Clone, Copy)]
pub(crate) struct Crossing {
    pub(crate) t: f32,
    pub(crate) uv: [f32; 2],
    /// None for a custom primitive.
    pub(crate) face: Option<Face>,
    /// For a near miss: a true hit up to this much later is the better answer.
    pub(crate) grace: Option<f32>,
}

/// What 32 bits can tell of a ray and a triangle.
pub(crate) enum Verdict {
    Miss,
    Hit(Crossing),
    Unsure,
}

/// The side that a ray sees, given whether the sheared corners run anticlockwise.
#[inline(always)]
pub(crate) fn face(is_anticlockwise: bool, runs_backwards: bool) -> Option<Face> {
    Some(if is_anticlockwise == runs_backwards { Face::Front } else { Face::Back })
}

impl Frame {
    /// The error of a sheared corner, and of a placed ray's direction, as a share of their sizes.
    pub(crate) const RELATIVE_ERROR: f32 = 24.0 * ROUNDOFF;

    #[inline(always)]
    pub(crate) fn columns(&self, [a, b, c]: [&[f32; 3]; 3]) -> Columns {
        let [x, y, z] = self.axes;
        let on = |axis: usize| Vec3A::new(a[axis], b[axis], c[axis]);
        [on(x), on(y), on(z)]
    }

    /// The crossing of the ray's line, which may be outside `range`.
    #[inline(always)]
    pub(crate) fn cross(&self, [x, y, z]: Columns, [t_min, t_max]: [f32; 2]) -> Verdict {
        let z = z - self.origin[2];
        let x = x - self.origin[0] - self.slope.x * z;
        let y = y - self.origin[1] - self.slope.y * z;
        // Twice the signed area between the ray and the edge opposite each corner.
        let areas = x.cross(y);
        let size = Vec2::new(x.abs().max_element(), y.abs().max_element());
        let reach = z.abs().max_element();
        let width = self.thickness + Self::RELATIVE_ERROR * (size.max_element() + reach);
        let tolerance = 2.0 * size.element_sum() * width + f32::MIN_POSITIVE;
        if areas.min_element() < -tolerance && areas.max_element() > tolerance {
            return Verdict::Miss;
        }

        let error = (self.slope.abs() * reach + size) * (6.0 * ROUNDOFF);
        let area_error = 2.0 * (error.x * size.y + error.y * size.x) + 4.0 * f32::MIN_POSITIVE;
        let signed_area = areas.element_sum();
        let (weights, area) = (areas * signed_area.signum(), signed_area.abs());
        if !weights.cmpgt(Vec3A::splat(area_error)).all() {
            return Verdict::Unsure;
        }

        // Interpolation errs with the triangle's extent along the ray. That matters on a sliver, whose
        // products cancel, and where the ray starts close to a large triangle, as a spawned ray does.
        let (shares, rises) = (weights / area, z - z.x);
        let t = (z.x + shares.dot(rises)) / self.step;
        let rise = rises.abs().max_element() / self.step.abs();
        let likely_error = 8.0 * ROUNDOFF * rise * (size.x * size.y / area + 1.0);
        let worst_error = 6.0 * rise * (area_error / area) + 8.0 * ROUNDOFF * t.abs();
        let is_rough = likely_error > DEPTH_TOLERANCE * t.abs() || worst_error > t.abs();
        if is_rough && t + worst_error >= t_min && t - worst_error <= t_max {
            return Verdict::Unsure;
        }
        let face = face(signed_area > 0.0, self.step < 0.0);
        Verdict::Hit(Crossing { t, uv: [shares.y, shares.z], face, grace: None })
    }
}
