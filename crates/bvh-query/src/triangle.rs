//! The watertight ray-triangle test (Woop, Benthin and Wald, 2013) in `f32`, with a bound on each
//! rounding error. `triangle.wgsl` does the same on the GPU.
//!
//! The triangle is translated and sheared so that the ray is the z axis. Each edge function, here
//! called an area, then says which side of one edge the ray is on. The ray is inside if all three
//! have one sign, and the edge functions over their sum are the barycentric coordinates.
//!
//! The test answers only where rounding cannot have changed a sign. It leaves the few other rays, and
//! those whose distance is inaccurate, to the `f64` test in `triangle_precise.rs`. So no ray passes
//! between two triangles that share an edge, even if they round differently.

use crate::ray::Frame;
use crate::rounding::ROUNDOFF;
use bvh_format::Face;
use glam::{Vec2, Vec3A};

/// A hit's `t` is computed again in `f64` if its likely relative error is above this.
pub(crate) const DEPTH_TOLERANCE: f32 = 256.0 * ROUNDOFF;

/// A transposed triangle: for each of a [`Frame`]'s axes, the three corners' coordinates on it.
pub(crate) type Columns = [Vec3A; 3];

/// Where a ray's line meets a primitive.
#[derive(Clone, Copy)]
pub(crate) struct Intersection {
    pub(crate) t: f32,
    /// A triangle's barycentric coordinates, or a custom primitive's own values.
    pub(crate) uv: [f32; 2],
    /// The side that the ray sees, or `None` for a custom primitive.
    pub(crate) face: Option<Face>,
    /// Set only for a near miss (see `triangle_precise.rs`): a true hit up to this much later in
    /// `t` is the better answer.
    pub(crate) tie_range: Option<f32>,
}

/// The result of the `f32` test.
pub(crate) enum TriangleTest {
    Miss,
    Hit(Intersection),
    /// Rounding may have changed the answer, so `triangle_precise.rs` must decide.
    Uncertain,
}

/// The side that a ray sees, given the winding of the sheared corners and whether the ray runs
/// towards negative z.
#[inline(always)]
pub(crate) fn face(is_anticlockwise: bool, runs_backwards: bool) -> Option<Face> {
    Some(if is_anticlockwise == runs_backwards { Face::Front } else { Face::Back })
}

impl Frame {
    /// A bound on the relative error of a sheared corner, and of a transformed ray's direction.
    pub(crate) const RELATIVE_ERROR: f32 = 24.0 * ROUNDOFF;

    #[inline(always)]
    pub(crate) fn columns(&self, [a, b, c]: [&[f32; 3]; 3]) -> Columns {
        let [x, y, z] = self.axes;
        let on = |axis: usize| Vec3A::new(a[axis], b[axis], c[axis]);
        [on(x), on(y), on(z)]
    }

    /// Tests the ray's whole line against a triangle, so a hit may be outside `t_min..=t_max`.
    /// The range only saves the `f64` test for an inaccurate hit that is surely outside it.
    #[inline(always)]
    pub(crate) fn intersect_triangle(
        &self,
        [x, y, z]: Columns,
        [t_min, t_max]: [f32; 2],
    ) -> TriangleTest {
        // Translate and shear the corners, so that the ray is the z axis.
        let z = z - self.origin[2];
        let x = x - self.origin[0] - self.slope.x * z;
        let y = y - self.origin[1] - self.slope.y * z;
        // The edge functions: twice the signed area between the ray and the edge opposite each corner.
        let areas = x.cross(y);
        let size = Vec2::new(x.abs().max_element(), y.abs().max_element());
        let max_depth = z.abs().max_element();
        // Reject a ray that is well outside. This loose bound includes all that a near miss may add.
        let position_error =
            self.thickness + Self::RELATIVE_ERROR * (size.max_element() + max_depth);
        let tolerance = 2.0 * size.element_sum() * position_error + f32::MIN_POSITIVE;
        if areas.min_element() < -tolerance && areas.max_element() > tolerance {
            return TriangleTest::Miss;
        }

        // Go on only with a ray that is inside all three edges by more than a tight bound.
        let error = (self.slope.abs() * max_depth + size) * (6.0 * ROUNDOFF);
        let area_error = 2.0 * (error.x * size.y + error.y * size.x) + 4.0 * f32::MIN_POSITIVE;
        let signed_area = areas.element_sum();
        let weights = areas * signed_area.signum();
        let area = signed_area.abs();
        if !weights.cmpgt(Vec3A::splat(area_error)).all() {
            return TriangleTest::Uncertain;
        }

        // Interpolate `t`. Its error grows with the triangle's extent along the ray. That matters on
        // a sliver, whose products cancel, and where the ray starts close to a large triangle, as a
        // spawned ray does.
        let barycentrics = weights / area;
        let depth_offsets = z - z.x;
        let t = (z.x + barycentrics.dot(depth_offsets)) / self.direction_z;
        let t_extent = depth_offsets.abs().max_element() / self.direction_z.abs();
        let likely_error = 8.0 * ROUNDOFF * t_extent * (size.x * size.y / area + 1.0);
        let worst_error = 6.0 * t_extent * (area_error / area) + 8.0 * ROUNDOFF * t.abs();
        let is_inaccurate = likely_error > DEPTH_TOLERANCE * t.abs() || worst_error > t.abs();
        if is_inaccurate && t + worst_error >= t_min && t - worst_error <= t_max {
            return TriangleTest::Uncertain;
        }
        let face = face(signed_area > 0.0, self.direction_z < 0.0);
        TriangleTest::Hit(Intersection {
            t,
            uv: [barycentrics.y, barycentrics.z],
            face,
            tie_range: None,
        })
    }
}
