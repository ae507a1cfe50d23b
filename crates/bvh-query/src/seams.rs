//! Rays that pass within rounding of a triangle's outline, or start within rounding of its plane:
//! the twin of `seams.wgsl`.
//!
//! `f64` decides them, so no ray is lost at an edge, a T-junction or a triangle without area.
//! Placing or merging an object moves it by a rounding error, which may part it from its neighbours.
//! So a ray that misses by less than that error is a *near miss*, and counts where it finds no true hit.

use crate::crossing::{Crossing, face};
use crate::frame::{ROUNDOFF, RayError, Scaled, two_to};
use glam::{BVec3, DVec2, DVec3, Vec2Swizzles, Vec3, Vec3A, Vec3Swizzles};

/// A generous bound on the relative error of a sheared corner.
const PRECISION: f64 = two_to(-46) as f64;

/// A triangle seen along a ray, which is then the z axis. Each vector has a value for each corner.
pub(crate) struct Sheared {
    pub(crate) x: DVec3,
    pub(crate) y: DVec3,
    /// In the ray's `t`.
    t: DVec3,
    /// Twice the signed area between the ray and the edge opposite each corner.
    areas: DVec3,
    /// Where the ray meets the triangle's plane.
    plane_t: f64,
    slope: DVec2,
    step: f64,
    /// A bound on the errors in `x` and `y`, and on that of each area.
    error: DVec2,
    area_error: f64,
    /// How far the ray and the corners may be from their places, on each axis.
    slack: DVec3,
}

/// The point of a triangle's outline that is nearest to the ray.
pub(crate) struct OutlinePoint {
    /// Its distance from the ray, on whichever of x and y that is greater.
    gap: f64,
    pub(crate) t: f64,
    /// How far `t` may be from that of a point which is the same but for rounding.
    pub(crate) t_error: f64,
    uv: DVec2,
}

impl Sheared {
    /// `was_transformed` says whether a bake transformed the corners, and so rounded them.
    pub(crate) fn new(
        ray: &Scaled,
        ray_error: &RayError,
        corners: [&[f32; 3]; 3],
        was_transformed: bool,
    ) -> Self {
        let last = ray.direction.abs().max_position();
        let turn = |v: Vec3A| [v.yzx(), v.zxy(), v][last].as_dvec3();
        let (origin, direction) = (turn(ray.origin), turn(ray.direction));
        let [a, b, c] = corners.map(|&corner| turn(Vec3::from(corner).into()));
        let on = |axis: usize| DVec3::new(a[axis], b[axis], c[axis]) - origin[axis];

        let (slope, z) = (direction.xy() / direction.z, on(2));
        let (x, y) = (on(0) - slope.x * z, on(1) - slope.y * z);
        let size = DVec2::new(x.abs().max_element(), y.abs().max_element());
        let error = (slope.abs() * z.abs().max_element() + size) * PRECISION;
        let normal = (b - a).cross(c - a);
        let plane_t = normal.dot(a - origin) / normal.dot(direction);

        let t = z / direction.z;
        let distance = plane_t.abs().min(t.abs().max_element());
        let mut slack = turn(ray_error.at_origin) + turn(ray_error.per_step) * distance;
        if was_transformed {
            slack += a.abs().max(b.abs()).max(c.abs()) * f64::from(2.0 * ROUNDOFF);
        }
        let area_error = 2.0 * error.dot(size.yx());
        Self {
            x,
            y,
            t,
            areas: x.cross(y),
            plane_t,
            slope,
            step: direction.z,
            error,
            area_error,
            slack,
        }
    }

    /// The hit or the near miss, if there is one.
    pub(crate) fn cross(&self, t_min: f32) -> Option<Crossing> {
        let area = self.areas.element_sum();
        let weights = self.areas * area.signum();
        let tolerance = self.rounding() + self.moving();
        let touches = self.areas.cmpge(-tolerance).all() || self.areas.cmple(tolerance).all();
        if !(touches && 4.0 * area.abs() > self.area_error) {
            return None;
        }
        let face = face(area > 0.0, self.step < 0.0);
        // A tie counts as inside. The very thinnest triangles have no depth to trust but their outline's.
        if weights.cmpge(-self.rounding()).all() && area.abs() > 2048.0 * self.area_error {
            let inside = weights.max(DVec3::ZERO);
            let uv = (inside.yz() / inside.element_sum()).as_vec2().into();
            return Some(Crossing { t: self.plane_t as f32, uv, face, grace: None });
        }

        // A ray that leaves a surface starts within reach of its edges, but has their planes behind it.
        let outline = self.nearest_on_outline();
        let is_ahead = self.plane_t.min(outline.t) as f32 >= t_min;
        let grace = 8.0 * self.slack.max_element() / self.step.abs();
        let t = self.plane_t.max(outline.t - grace).min(outline.t + grace);
        let uv = outline.uv.as_vec2().into();
        (is_ahead && outline.gap <= self.width()).then_some(Crossing {
            t: t as f32,
            uv,
            face,
            grace: Some(grace as f32),
        })
    }

    /// The edges, each opposite its corner, that are so close to the ray that a neighbour across
    /// them may be found too. That neighbour's errors may be the larger.
    pub(crate) fn close_edges(&self) -> BVec3 {
        self.areas.abs().cmple(1024.0 * self.rounding() + 2.0 * self.moving())
    }

    pub(crate) fn nearest_on_outline(&self) -> OutlinePoint {
        // Each lane has the edge from one corner to the next.
        let (run, rise) = (self.x.yzx() - self.x, self.y.yzx() - self.y);
        let lengths = (run * run + rise * rise).max(DVec3::splat(f64::MIN_POSITIVE));
        let along = (-(self.x * run + self.y * rise) / lengths).max(DVec3::ZERO).min(DVec3::ONE);
        let gaps = (self.x + along * run).abs().max((self.y + along * rise).abs());
        let edge = gaps.min_position();
        let uv = [[along.x, 0.0], [1.0 - along.y, along.y], [0.0, 1.0 - along.z]][edge];

        let climb = (self.t.yzx() - self.t)[edge];
        let sideways = 4.0 * self.width() + 1024.0 * self.error.element_sum();
        let share = (sideways / lengths[edge].sqrt()).min(1.0);
        OutlinePoint {
            gap: gaps[edge],
            t: self.t[edge] + along[edge] * climb,
            t_error: sideways / self.step.abs() + share * climb.abs(),
            uv: uv.into(),
        }
    }

    /// A bound on the error of each of the areas.
    fn rounding(&self) -> DVec3 {
        let ends = |values: DVec3| values.yzx().abs() + values.zxy().abs();
        ends(self.y) * self.error.x + ends(self.x) * self.error.y
    }

    /// How much the slack may change each of the areas.
    fn moving(&self) -> DVec3 {
        let (run, rise) = (self.x.zxy() - self.x.yzx(), self.y.zxy() - self.y.yzx());
        let along_ray = (run * self.slope.y - rise * self.slope.x).abs();
        rise.abs() * self.slack.x + run.abs() * self.slack.y + along_ray * self.slack.z
    }

    /// The widest gap between the ray and the triangle that errors may account for.
    fn width(&self) -> f64 {
        2.0 * (self.error + self.slack.xy() + self.slope.abs() * self.slack.z).element_sum()
    }
}
