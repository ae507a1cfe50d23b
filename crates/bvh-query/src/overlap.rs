//! Overlap queries: the triangles and the objects that touch a box, a sphere or a frustum.

use crate::closest_point::{closest_on_triangle, relative_to};
use crate::tracer::CpuTracer;
use crate::visit::{Next, Primitive, Visitor};
use bvh_format::Aabb;
use glam::{DMat4, DVec3, DVec4, Mat4, Vec3};

/// A box, a sphere or a frustum in world space, its surface included. A region that has a NaN, or
/// is inside out, holds nothing.
#[derive(Clone, Copy, Debug)]
pub struct Region(Shape);

#[derive(Clone, Copy, Debug)]
enum Shape {
    Sphere([f32; 3], f32),
    /// A convex volume: the points `p` with `plane.dot((p, 1)) >= 0` for every plane.
    Planes([DVec4; 6]),
}

impl From<Aabb> for Region {
    fn from(Aabb { min, max }: Aabb) -> Self {
        if !Vec3::from(min).cmple(max.into()).all() {
            return Self::NOTHING;
        }
        Self(Shape::Planes(std::array::from_fn(|side| match (DVec3::AXES[side / 2], side % 2) {
            (axis, 0) => axis.extend(-f64::from(min[side / 2])),
            (axis, _) => (-axis).extend(max[side / 2].into()),
        })))
    }
}

impl Region {
    const NOTHING: Self = Self(Shape::Sphere([0.0; 3], -1.0));

    /// A solid ball.
    pub fn sphere(center: impl Into<[f32; 3]>, radius: f32) -> Self {
        Self(Shape::Sphere(center.into(), radius))
    }

    /// What a camera sees, given the columns of its matrix from the world to WebGPU's clip space,
    /// where depth runs from 0 to 1. Depth may be reversed, and the far plane infinitely far.
    pub fn frustum(view_projection: [[f32; 4]; 4]) -> Self {
        let matrix: DMat4 = Mat4::from_cols_array_2d(&view_projection).as_dmat4();
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| matrix.row(row));
        if w == DVec4::ZERO {
            Self::NOTHING
        } else {
            Self(Shape::Planes([w + x, w - x, w + y, w - y, z, w - z]))
        }
    }

    /// False only if no point of the box is in the region.
    fn may_overlap_box(&self, Aabb { min, max }: Aabb) -> bool {
        let [min, max] =
            [min, max].map(|corner| Vec3::from(corner).clamp(Vec3::MIN, Vec3::MAX).as_dvec3());
        match self.0 {
            Shape::Sphere(center, radius) => {
                let center = Vec3::from(center).as_dvec3();
                center.distance(center.max(min).min(max)) <= radius.into()
            }
            Shape::Planes(planes) => planes.iter().all(|plane| {
                let farthest = DVec3::select(plane.truncate().cmpge(DVec3::ZERO), max, min);
                plane.dot(farthest.extend(1.0)) >= 0.0
            }),
        }
    }

    /// True only if all of the box is in the region.
    fn contains_box(&self, Aabb { min, max }: Aabb) -> bool {
        let [min, max] = [min, max].map(|corner| Vec3::from(corner).as_dvec3());
        match self.0 {
            Shape::Sphere(center, radius) => {
                let center = Vec3::from(center).as_dvec3();
                (center - min).max(max - center).length() <= radius.into()
            }
            Shape::Planes(planes) => planes.iter().all(|plane| {
                let nearest = DVec3::select(plane.truncate().cmpge(DVec3::ZERO), min, max);
                plane.dot(nearest.extend(1.0)) >= 0.0
            }),
        }
    }

    fn overlaps_triangle(&self, corners: [[f32; 3]; 3]) -> bool {
        match self.0 {
            Shape::Sphere(center, radius) => {
                closest_on_triangle(relative_to(corners, center)).0.length() <= radius.into()
            }
            Shape::Planes(planes) => survives_clipping(relative_to(corners, [0.0; 3]), &planes),
        }
    }
}

/// Whether anything is left of a triangle after Sutherland-Hodgman clipping (1974) by each plane.
fn survives_clipping(corners: [DVec3; 3], planes: &[DVec4; 6]) -> bool {
    // A plane adds at most one corner to a convex polygon. Rounding can make the polygon concave,
    // and so add a few more.
    const MAX_CORNERS: usize = 16;
    let mut polygon = [DVec3::ZERO; MAX_CORNERS];
    let mut count = 3;
    polygon[..3].copy_from_slice(&corners);
    for plane in planes {
        let signed_distance = |point: DVec3| plane.dot(point.extend(1.0));
        if polygon[..count].iter().all(|&point| signed_distance(point) >= 0.0) {
            continue;
        }
        let unclipped = polygon;
        let corners = std::mem::take(&mut count);
        for index in 0..corners {
            let from = unclipped[index];
            let to = unclipped[(index + 1) % corners];
            let from_distance = signed_distance(from);
            let to_distance = signed_distance(to);
            // The crossing is pushed onto the plane, so that a box with no thickness still overlaps.
            let crossing = (from_distance * to_distance < 0.0).then(|| {
                // Unlike `lerp`, this leaves a coordinate that both ends share exactly as it is.
                let point = from + (to - from) * (from_distance / (from_distance - to_distance));
                point
                    - plane.truncate()
                        * (signed_distance(point) / plane.truncate().length_squared())
            });
            for point in [(from_distance >= 0.0).then_some(from), crossing].into_iter().flatten() {
                polygon[count.min(MAX_CORNERS - 1)] = point;
                count = (count + 1).min(MAX_CORNERS);
            }
        }
    }
    count > 0
}

impl CpuTracer<'_> {
    /// The `(instance, triangle)` of each triangle with a point in `region`, in rising order.
    ///
    /// A custom primitive is listed if the box of its leaf may reach the region.
    pub fn triangles_in(&self, region: impl Into<Region>) -> Vec<(u32, u32)> {
        self.gather(region.into(), Next::Continue, |instance, triangle| (instance, triangle))
    }

    /// The instances of [`Self::triangles_in`], in rising order. An object that is not merged with
    /// others costs one box test if it is wholly inside.
    pub fn instances_in(&self, region: impl Into<Region>) -> Vec<u32> {
        self.gather(region.into(), Next::Instance, |instance, _| instance)
    }

    fn gather<T: Ord>(
        &self,
        region: Region,
        after_overlap: Next,
        key: fn(u32, u32) -> T,
    ) -> Vec<T> {
        let mut collector = OverlapCollector { region, after_overlap, key, found: Vec::new() };
        self.visit(&mut collector);
        collector.found.sort_unstable();
        collector.found.dedup();
        collector.found
    }
}

struct OverlapCollector<T> {
    region: Region,
    /// What the traversal does after each overlap that it finds.
    after_overlap: Next,
    key: fn(u32, u32) -> T,
    found: Vec<T>,
}

impl<T: PartialEq> Visitor for OverlapCollector<T> {
    fn rank(&mut self, bounds: Aabb) -> Option<f32> {
        self.region.may_overlap_box(bounds).then_some(0.0)
    }

    fn instance(&mut self, instance: u32, bounds: Aabb) -> Next {
        if self.after_overlap != Next::Instance || !self.region.contains_box(bounds) {
            return Next::Continue;
        }
        self.found.push((self.key)(instance, 0));
        Next::Instance
    }

    fn primitive(&mut self, primitive: &Primitive) -> Next {
        let key = (self.key)(primitive.instance, primitive.triangle);
        if self.found.last() == Some(&key) {
            return self.after_overlap;
        }
        if primitive.corners.is_some_and(|corners| !self.region.overlaps_triangle(corners)) {
            return Next::Continue;
        }
        self.found.push(key);
        self.after_overlap
    }
}
