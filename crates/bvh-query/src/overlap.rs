//! The triangles and the objects that reach into a region.

use crate::nearest::{from_point, on_triangle};
use crate::tracer::CpuTracer;
use crate::visit::{Next, Primitive, Visitor};
use bvh_format::Aabb;
use glam::{DMat4, DVec3, DVec4, Mat4, Vec3};

/// A part of the world, its surface included. One with a NaN, or inside out, holds nothing.
#[derive(Clone, Copy, Debug)]
pub struct Region(Shape);

#[derive(Clone, Copy, Debug)]
enum Shape {
    Sphere([f32; 3], f32),
    /// The points at which none of these, times the point with a 1 after it, is negative.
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
    fn may_reach(&self, Aabb { min, max }: Aabb) -> bool {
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
    fn holds(&self, Aabb { min, max }: Aabb) -> bool {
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

    fn reaches(&self, corners: [[f32; 3]; 3]) -> bool {
        match self.0 {
            Shape::Sphere(center, radius) => {
                on_triangle(from_point(corners, center)).0.length() <= radius.into()
            }
            Shape::Planes(planes) => survives(from_point(corners, [0.0; 3]), &planes),
        }
    }
}

/// Whether anything is left of a triangle that is clipped by each plane in turn
/// (Sutherland and Hodgman, 1974).
fn survives(corners: [DVec3; 3], planes: &[DVec4; 6]) -> bool {
    // A plane adds one corner to a convex outline. Rounding can dent it, and add a few more.
    const ROOM: usize = 16;
    let (mut outline, mut count) = ([DVec3::ZERO; ROOM], 3);
    outline[..3].copy_from_slice(&corners);
    for plane in planes {
        let height = |point: DVec3| plane.dot(point.extend(1.0));
        if outline[..count].iter().all(|&point| height(point) >= 0.0) {
            continue;
        }
        let (whole, corners) = (outline, std::mem::take(&mut count));
        for index in 0..corners {
            let (from, to) = (whole[index], whole[(index + 1) % corners]);
            let (here, there) = (height(from), height(to));
            // The crossing is pushed onto the plane, so that a box with no thickness still cuts.
            let crossing = (here * there < 0.0).then(|| {
                // Unlike `lerp`, this leaves a coordinate that both ends share exactly as it is.
                let point = from + (to - from) * (here / (here - there));
                point - plane.truncate() * (height(point) / plane.truncate().length_squared())
            });
            for point in [(here >= 0.0).then_some(from), crossing].into_iter().flatten() {
                (outline[count.min(ROOM - 1)], count) = (point, (count + 1).min(ROOM));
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

    fn gather<T: Ord>(&self, region: Region, then: Next, key: fn(u32, u32) -> T) -> Vec<T> {
        let mut gather = Gather { region, then, key, found: Vec::new() };
        self.visit(&mut gather);
        gather.found.sort_unstable();
        gather.found.dedup();
        gather.found
    }
}

struct Gather<T> {
    region: Region,
    /// What to do after each find.
    then: Next,
    key: fn(u32, u32) -> T,
    found: Vec<T>,
}

impl<T: PartialEq> Visitor for Gather<T> {
    fn rank(&mut self, bounds: Aabb) -> Option<f32> {
        self.region.may_reach(bounds).then_some(0.0)
    }

    fn instance(&mut self, instance: u32, bounds: Aabb) -> Next {
        if self.then != Next::Instance || !self.region.holds(bounds) {
            return Next::Continue;
        }
        self.found.push((self.key)(instance, 0));
        Next::Instance
    }

    fn primitive(&mut self, primitive: &Primitive) -> Next {
        let key = (self.key)(primitive.instance, primitive.triangle);
        if self.found.last() == Some(&key) {
            return self.then;
        }
        if primitive.corners.is_some_and(|corners| !self.region.reaches(corners)) {
            return Next::Continue;
        }
        self.found.push(key);
        self.then
    }
}
