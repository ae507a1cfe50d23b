//! The point of the scene's surface that is closest to a given one.

use crate::frame::two_to;
use crate::tracer::CpuTracer;
use crate::visit::{Next, Primitive, Visitor};
use bvh_format::Aabb;
use glam::{DVec3, Vec3, Vec3A};

/// The point of a triangle that is closest to another point.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Nearest {
    /// Where it is in the world.
    pub position: [f32; 3],
    /// How far it is from the point that was asked about.
    pub distance: f32,
    /// The weight of the triangle's second corner.
    pub u: f32,
    /// The weight of the triangle's third corner.
    pub v: f32,
    /// The triangle, within the object's own mesh.
    pub triangle: u32,
    /// The object.
    pub instance: u32,
}

impl CpuTracer<'_> {
    /// The closest point on any triangle. There is none for a point that is not finite.
    pub fn closest_point(&self, point: impl Into<[f32; 3]>) -> Option<Nearest> {
        self.closest_point_within(point, f32::INFINITY)
    }

    /// As [`Self::closest_point`], but no farther than `radius`. A small one is much faster.
    pub fn closest_point_within(&self, point: impl Into<[f32; 3]>, radius: f32) -> Option<Nearest> {
        let point =
            Some(point.into()).filter(|&point| Vec3::from(point).is_finite() && radius >= 0.0)?;
        let mut closest = Closest { point, squared: 0.0, reach: 0.0, best: None };
        closest.shrink_to(f64::from(radius).powi(2));
        match &self.wide {
            Some(wide) => wide.closest(self, &mut closest),
            None => self.visit(&mut closest),
        }
        let Best { offset, uv: [u, v], label: [mut instance, mut triangle] } = closest.best?;
        if self.wide.is_some() {
            let name = self.name(instance, triangle);
            (instance, triangle) = (name.instance, name.number);
        }
        let position = (Vec3::from(point).as_dvec3() + offset).as_vec3().into();
        let distance = closest.squared.sqrt() as f32;
        Some(Nearest { position, distance, u: u as f32, v: v as f32, triangle, instance })
    }
}

/// A search for the closest point.
pub(crate) struct Closest {
    pub(crate) point: [f32; 3],
    /// The squared distance to beat.
    squared: f64,
    /// That, and all that a box's squared distance in `f32` may err by.
    pub(crate) reach: f32,
    best: Option<Best>,
}

struct Best {
    offset: DVec3,
    uv: [f64; 2],
    /// Whatever the walk needs to name the triangle.
    label: [u32; 2],
}

impl Closest {
    #[inline(always)]
    fn shrink_to(&mut self, squared: f64) {
        self.squared = squared;
        self.reach = squared as f32 * (1.0 + two_to(-20)) + f32::MIN_POSITIVE;
    }

    #[inline(always)]
    pub(crate) fn offer(&mut self, corners: [[f32; 3]; 3], label: [u32; 2]) {
        let (offset, uv) = on_triangle(from_point(corners, self.point));
        let squared = offset.length_squared();
        if squared <= self.squared {
            self.shrink_to(squared);
            self.best = Some(Best { offset, uv, label });
        }
    }
}

impl Visitor for Closest {
    fn rank(&mut self, Aabb { min, max }: Aabb) -> Option<f32> {
        let point = Vec3A::from(self.point);
        let gap = (Vec3A::from(min) - point).max(point - Vec3A::from(max)).max(Vec3A::ZERO);
        Some(gap.length_squared()).filter(|&squared| squared <= self.reach)
    }

    fn limit(&self) -> f32 {
        self.reach
    }

    fn primitive(&mut self, primitive: &Primitive) -> Next {
        if let Some(corners) = primitive.corners {
            self.offer(corners, [primitive.instance, primitive.triangle]);
        }
        Next::Continue
    }
}

/// Corners as seen from `point`, in `f64`, whose range holds the fourth power of any `f32`.
#[inline(always)]
pub(crate) fn from_point([a, b, c]: [[f32; 3]; 3], point: [f32; 3]) -> [DVec3; 3] {
    let offset = |corner: [f32; 3]| Vec3::from(corner).as_dvec3() - Vec3::from(point).as_dvec3();
    [offset(a), offset(b), offset(c)]
}

/// The point of a triangle that is closest to the origin, and its weights `u` and `v`.
#[inline(always)]
pub(crate) fn on_triangle([a, b, c]: [DVec3; 3]) -> (DVec3, [f64; 2]) {
    let normal = (b - a).cross(c - a);
    let (u, v, whole) =
        (normal.dot((c - a).cross(a)), normal.dot(a.cross(b - a)), normal.length_squared());
    if u > 0.0 && v > 0.0 && u + v < whole {
        let uv = [u / whole, v / whole];
        return (a + (b - a) * uv[0] + (c - a) * uv[1], uv);
    }
    // It is on an edge, which also serves a triangle that placing has flattened.
    let on_edge = |from: DVec3, to: DVec3| {
        let along = -from.dot(to - from) / (to - from).length_squared().max(f64::MIN_POSITIVE);
        (from + (to - from) * along.clamp(0.0, 1.0), along.clamp(0.0, 1.0))
    };
    let (ab, ac, bc) = (on_edge(a, b), on_edge(a, c), on_edge(b, c));
    let nearer = |one: (DVec3, [f64; 2]), other: (DVec3, [f64; 2])| {
        if other.0.length_squared() < one.0.length_squared() { other } else { one }
    };
    nearer(nearer((ab.0, [ab.1, 0.0]), (ac.0, [0.0, ac.1])), (bc.0, [1.0 - bc.1, bc.1]))
}
