//! The `f64` fallback of the watertight test in `triangle.rs`, for rays that pass within rounding of
//! a triangle's edge, or start within rounding of its plane. `triangle_precise.wgsl` does the same
//! on the GPU, in double-floats.
//!
//! The shear and the edge functions are computed again, and a ray on an edge is inside both of its
//! triangles. So no ray is lost at an edge, a T-junction or a triangle without area.
//!
//! Placing or merging an object moves it by a rounding error, which may part it from its neighbours.
//! So a ray that misses by less than that error is a *near miss*, and counts where it finds no true hit.

use crate::instance::RayError;
use crate::ray::ScaledRay;
use crate::rounding::{ROUNDOFF, two_to};
use crate::triangle::{Intersection, face};
use glam::{BVec3, DVec2, DVec3, Vec2Swizzles, Vec3, Vec3A, Vec3Swizzles};

/// A generous bound on the relative error of a sheared corner.
const RELATIVE_ERROR: f64 = two_to(-46) as f64;

/// A triangle, translated and sheared so that the ray is the z axis. `x`, `y`, `t` and `areas` have
/// a value for each corner.
pub(crate) struct ShearedTriangle {
    pub(crate) x: DVec3,
    pub(crate) y: DVec3,
    /// The corners' depths, in units of the ray's `t`.
    t: DVec3,
    /// The edge functions: twice the signed area between the ray and the edge opposite each corner.
    areas: DVec3,
    /// Where the ray meets the triangle's plane.
    plane_t: f64,
    slope: DVec2,
    direction_z: f64,
    /// Bounds on the rounding errors of `x` and `y`, and of any edge function.
    error: DVec2,
    area_error: f64,
    /// How far placing and merging may have moved the ray and the corners, on each axis.
    slack: DVec3,
}

/// The point of a triangle's outline that is nearest to the ray.
pub(crate) struct OutlinePoint {
    /// The point's distance from the ray: the greater of the distances in x and in y.
    gap: f64,
    pub(crate) t: f64,
    /// How much `t` may differ for the same point on a neighbouring triangle, through rounding.
    pub(crate) t_error: f64,
    uv: DVec2,
}

impl ShearedTriangle {
    /// `was_transformed` says whether a bake transformed the corners, and so rounded them.
    pub(crate) fn new(
        ray: &ScaledRay,
        ray_error: &RayError,
        corners: [&[f32; 3]; 3],
        was_transformed: bool,
    ) -> Self {
        let last = ray.direction.abs().max_position();
        let permute = |v: Vec3A| [v.yzx(), v.zxy(), v][last].as_dvec3();
        let origin = permute(ray.origin);
        let direction = permute(ray.direction);
        let [a, b, c] = corners.map(|&corner| permute(Vec3::from(corner).into()));
        let on = |axis: usize| DVec3::new(a[axis], b[axis], c[axis]) - origin[axis];

        let slope = direction.xy() / direction.z;
        let z = on(2);
        let x = on(0) - slope.x * z;
        let y = on(1) - slope.y * z;
        let size = DVec2::new(x.abs().max_element(), y.abs().max_element());
        let error = (slope.abs() * z.abs().max_element() + size) * RELATIVE_ERROR;
        let normal = (b - a).cross(c - a);
        let plane_t = normal.dot(a - origin) / normal.dot(direction);

        let t = z / direction.z;
        let distance = plane_t.abs().min(t.abs().max_element());
        let mut slack = permute(ray_error.at_origin) + permute(ray_error.per_t) * distance;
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
            direction_z: direction.z,
            error,
            area_error,
            slack,
        }
    }

    /// The hit or the near miss, if there is one.
    pub(crate) fn intersect(&self, t_min: f32) -> Option<Intersection> {
        let area = self.areas.element_sum();
        let weights = self.areas * area.signum();
        let tolerance = self.area_errors() + self.slack_areas();
        let touches = self.areas.cmpge(-tolerance).all() || self.areas.cmple(tolerance).all();
        if !(touches && 4.0 * area.abs() > self.area_error) {
            return None;
        }
        let face = face(area > 0.0, self.direction_z < 0.0);
        // A ray on an edge counts as inside. The plane of an extremely thin triangle gives an
        // unreliable depth, so such a triangle is handled below, as a near miss is.
        if weights.cmpge(-self.area_errors()).all() && area.abs() > 2048.0 * self.area_error {
            let inside = weights.max(DVec3::ZERO);
            let uv = (inside.yz() / inside.element_sum()).as_vec2().into();
            return Some(Intersection { t: self.plane_t as f32, uv, face, tie_range: None });
        }

        // A near miss hits at the outline. A spawned ray may start within the slack of an edge, but
        // the triangle's plane is then behind it, so `is_ahead` prevents a self-intersection.
        let outline = self.nearest_on_outline();
        let is_ahead = self.plane_t.min(outline.t) as f32 >= t_min;
        let tie_range = 8.0 * self.slack.max_element() / self.direction_z.abs();
        let t = self.plane_t.max(outline.t - tie_range).min(outline.t + tie_range);
        let uv = outline.uv.as_vec2().into();
        (is_ahead && outline.gap <= self.max_gap()).then_some(Intersection {
            t: t as f32,
            uv,
            face,
            tie_range: Some(tie_range as f32),
        })
    }

    /// For the edge opposite each corner: whether the ray is so close that it may also hit the
    /// neighbour across that edge. The bound is loose, since the neighbour's errors may be larger.
    pub(crate) fn close_edges(&self) -> BVec3 {
        self.areas.abs().cmple(1024.0 * self.area_errors() + 2.0 * self.slack_areas())
    }

    pub(crate) fn nearest_on_outline(&self) -> OutlinePoint {
        // Each lane has the edge from one corner to the next.
        let run = self.x.yzx() - self.x;
        let rise = self.y.yzx() - self.y;
        let squared_lengths = (run * run + rise * rise).max(DVec3::splat(f64::MIN_POSITIVE));
        let along =
            (-(self.x * run + self.y * rise) / squared_lengths).max(DVec3::ZERO).min(DVec3::ONE);
        let gaps = (self.x + along * run).abs().max((self.y + along * rise).abs());
        let edge = gaps.min_position();
        let uv = [[along.x, 0.0], [1.0 - along.y, along.y], [0.0, 1.0 - along.z]][edge];

        let edge_t_extent = (self.t.yzx() - self.t)[edge];
        let sideways = 4.0 * self.max_gap() + 1024.0 * self.error.element_sum();
        let edge_fraction = (sideways / squared_lengths[edge].sqrt()).min(1.0);
        OutlinePoint {
            gap: gaps[edge],
            t: self.t[edge] + along[edge] * edge_t_extent,
            t_error: sideways / self.direction_z.abs() + edge_fraction * edge_t_extent.abs(),
            uv: uv.into(),
        }
    }

    /// A bound on the rounding error of each edge function.
    fn area_errors(&self) -> DVec3 {
        let ends = |values: DVec3| values.yzx().abs() + values.zxy().abs();
        ends(self.y) * self.error.x + ends(self.x) * self.error.y
    }

    /// How much the slack may change each edge function.
    fn slack_areas(&self) -> DVec3 {
        let run = self.x.zxy() - self.x.yzx();
        let rise = self.y.zxy() - self.y.yzx();
        let along_ray = (run * self.slope.y - rise * self.slope.x).abs();
        rise.abs() * self.slack.x + run.abs() * self.slack.y + along_ray * self.slack.z
    }

    /// The widest gap between the ray and the triangle that errors may account for.
    fn max_gap(&self) -> f64 {
        2.0 * (self.error + self.slack.xy() + self.slope.abs() * self.slack.z).element_sum()
    }
}
