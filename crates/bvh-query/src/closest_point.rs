//! Closest-point queries: a branch-and-bound search of the BVH, with the point-triangle distance in `f64`.

use crate::rounding::two_to;
use crate::scene::{ResolvedPrimitive, Selection};
use crate::search::Search;
use crate::tracer::{CpuTracer, answer_each};
use bvh_format::{Hit, PointQuery};
use fearless_simd::prelude::*;
use glam::{DVec3, Vec3};

/// The point of a triangle that is closest to another point.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Nearest {
    /// The closest point, in world space.
    pub position: [f32; 3],
    /// The distance from the query point.
    pub distance: f32,
    /// The barycentric weight of the triangle's second corner.
    pub u: f32,
    /// The barycentric weight of the triangle's third corner.
    pub v: f32,
    /// The triangle, within the object's own mesh.
    pub triangle: u32,
    /// The object's instance number.
    pub instance: u32,
}

impl From<Nearest> for Hit {
    /// A hit whose `t` is the distance. A blob or a `Contents` gives its normal.
    fn from(Nearest { distance, u, v, triangle, instance, .. }: Nearest) -> Self {
        Self { t: distance, u, v, triangle, instance }
    }
}

impl CpuTracer<'_> {
    /// The closest point on any triangle. There is none for a point that is not finite.
    pub fn closest_point(&self, point: impl Into<[f32; 3]>) -> Option<Nearest> {
        self.closest_point_within(point, f32::INFINITY)
    }

    /// As [`Self::closest_point`], but no farther than `radius`. A small radius is much faster.
    pub fn closest_point_within(&self, point: impl Into<[f32; 3]>, radius: f32) -> Option<Nearest> {
        self.nearest(point.into(), radius, self.mask.into())
    }

    /// The distance to the closest triangle, negative [inside](Self::is_inside) a solid. There is none for a point that is not finite.
    pub fn signed_distance(&self, point: impl Into<[f32; 3]>) -> Option<f32> {
        let hit = self.distance(point, PointQuery::SIGNED);
        hit.is_hit().then_some(hit.t)
    }

    /// For each point, a hit on its closest triangle whose `t` is the distance, as [`PointQuery`]
    /// describes. With the `rayon` feature it runs on all cores.
    pub fn distances(&self, points: &[[f32; 3]], query: PointQuery) -> Vec<Hit> {
        answer_each(points, |&point| self.distance(point, query))
    }

    /// As [`Self::distances`], for one point.
    pub fn distance(&self, point: impl Into<[f32; 3]>, query: PointQuery) -> Hit {
        let point = point.into();
        let mask = query.mask & self.mask;
        let hit = self.nearest(point, query.radius, mask.into()).map_or(Hit::MISS, Hit::from);
        let is_inside = query.signed && hit.t > 0.0 && self.is_inside_for(point, mask);
        if is_inside { Hit { t: -hit.t, ..hit } } else { hit }
    }

    pub(crate) fn nearest(
        &self,
        point: [f32; 3],
        radius: f32,
        selection: Selection<'_>,
    ) -> Option<Nearest> {
        let point = Some(point).filter(|&point| Vec3::from(point).is_finite() && radius >= 0.0)?;
        let mut closest =
            ClosestPointSearch { point, distance_squared: 0.0, limit_squared: 0.0, best: None };
        closest.shrink_to(f64::from(radius).powi(2));
        self.search(selection, &mut closest);
        let ClosestSoFar { offset, uv: [u, v], ids: [placement, primitive] } = closest.best?;
        let ResolvedPrimitive { instance, number: triangle, .. } =
            self.scene.resolve_primitive(placement, primitive);
        let position = (Vec3::from(point).as_dvec3() + offset).as_vec3().into();
        let distance = closest.distance_squared.sqrt() as f32;
        Some(Nearest { position, distance, u: u as f32, v: v as f32, triangle, instance })
    }
}

/// The state of one closest-point query.
struct ClosestPointSearch {
    point: [f32; 3],
    /// The squared distance to beat.
    distance_squared: f64,
    /// The squared distance beyond which boxes are skipped: `distance_squared`, plus a bound on
    /// the error of a box's squared distance in `f32`.
    limit_squared: f32,
    best: Option<ClosestSoFar>,
}

struct ClosestSoFar {
    /// From the query point to the closest point.
    offset: DVec3,
    uv: [f64; 2],
    /// The placement, and the primitive within its mesh.
    ids: [u32; 2],
}

impl ClosestPointSearch {
    #[inline(always)]
    fn shrink_to(&mut self, distance_squared: f64) {
        self.distance_squared = distance_squared;
        self.limit_squared = distance_squared as f32 * (1.0 + two_to(-20)) + f32::MIN_POSITIVE;
    }
}

impl Search for ClosestPointSearch {
    /// The squared distance to each box.
    #[inline(always)]
    fn ranks<S: Simd, V: SimdFloat<S, Element = f32>>(&self, simd: S, boxes: [[V; 2]; 3]) -> V {
        let zero = V::splat(simd, 0.0);
        let mut sum = zero;
        for ([min, max], coordinate) in boxes.into_iter().zip(self.point) {
            let point = V::splat(simd, coordinate);
            let gap = (min - point).max(point - max).max(zero);
            sum = gap.mul_add(gap, sum);
        }
        sum
    }

    #[inline(always)]
    fn limit(&self) -> f32 {
        self.limit_squared
    }

    #[inline(always)]
    fn test_triangle(&mut self, corners: [[f32; 3]; 3], ids: [u32; 2]) {
        let (offset, uv) = closest_on_triangle(relative_to(corners, self.point));
        let distance_squared = offset.length_squared();
        if distance_squared <= self.distance_squared {
            self.shrink_to(distance_squared);
            self.best = Some(ClosestSoFar { offset, uv, ids });
        }
    }
}

/// The corners relative to `point`, in `f64`, whose range holds the fourth power of any `f32`.
#[inline(always)]
pub(crate) fn relative_to([a, b, c]: [[f32; 3]; 3], point: [f32; 3]) -> [DVec3; 3] {
    let offset = |corner: [f32; 3]| Vec3::from(corner).as_dvec3() - Vec3::from(point).as_dvec3();
    [offset(a), offset(b), offset(c)]
}

/// The point of a triangle that is closest to the origin, and its barycentric `u` and `v`.
#[inline(always)]
pub(crate) fn closest_on_triangle([a, b, c]: [DVec3; 3]) -> (DVec3, [f64; 2]) {
    let normal = (b - a).cross(c - a);
    let u = normal.dot((c - a).cross(a));
    let v = normal.dot(a.cross(b - a));
    let normal_squared = normal.length_squared();
    if u > 0.0 && v > 0.0 && u + v < normal_squared {
        let uv = [u / normal_squared, v / normal_squared];
        return (a + (b - a) * uv[0] + (c - a) * uv[1], uv);
    }
    // The closest point is on an edge. This also handles a triangle that its transform made degenerate.
    let on_edge = |from: DVec3, to: DVec3| {
        let along = -from.dot(to - from) / (to - from).length_squared().max(f64::MIN_POSITIVE);
        (from + (to - from) * along.clamp(0.0, 1.0), along.clamp(0.0, 1.0))
    };
    let ab = on_edge(a, b);
    let ac = on_edge(a, c);
    let bc = on_edge(b, c);
    let nearer = |one: (DVec3, [f64; 2]), other: (DVec3, [f64; 2])| {
        if other.0.length_squared() < one.0.length_squared() { other } else { one }
    };
    nearer(nearer((ab.0, [ab.1, 0.0]), (ac.0, [0.0, ac.1])), (bc.0, [1.0 - bc.1, bc.1]))
}
