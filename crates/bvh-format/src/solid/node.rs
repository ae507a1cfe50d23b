//! A node of the fast winding number (Barill, Dickson, Schmidt, Levin and Jacobson, 2018).
//!
//! Each node has the first two terms of a Taylor series for the solid angle of all the caps below it.
//! From far enough away those stand for the caps, so a query opens few nodes.

use super::Solid;
use crate::vector::{
    Vector, area_normal, cross, length, minus, narrow, scaled, weighted_sum, widen,
};
use crate::{Aabb, Transform};
use bytemuck::{Pod, Zeroable};
use core::array::from_fn;

/// The least distance, in radii, from which a node's series is used.
const MIN_REACH: f64 = 1.5;
/// A node with more area is opened from farther away: until its area over its squared radius, over the
/// fourth power of its reach, is under this. That quotient is in proportion to the series' error.
const MAX_ERROR: f64 = 0.4;

/// A node of a binary tree in preorder, which is walked without a stack.
///
/// Its *radius* is the length of `half_size`. Areas and moments are divided by the radius's square
/// and cube, so that they fit `f32` at any scale.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct SolidNode {
    /// The middle of its box.
    pub center: [f32; 3],
    /// The distance, in radii, from which the series is accurate enough. It is 0 without caps.
    pub reach: f32,
    /// Half the sides of its box, rounded up.
    pub half_size: [f32; 3],
    /// The nodes in its subtree, itself included. Adding this to its index skips them.
    pub size: u32,
    /// The sum of the caps' normals, each times its area.
    pub dipole: [f32; 3],
    /// The sum of their areas.
    pub area: f32,
    /// The same sum as `dipole`, with each term times its offset from the centre along x.
    pub moment_x: [f32; 3],
    /// A leaf's first cap. Over placements, a leaf's placement.
    pub first: u32,
    /// As `moment_x`, along y.
    pub moment_y: [f32; 3],
    /// The number of a leaf's caps.
    pub count: u32,
    /// As `moment_x`, along z.
    pub moment_z: [f32; 3],
    /// The `instance` of the part that has all its caps, or [`Self::MANY_OWNERS`]. Over placements, their mask.
    pub owner: u32,
}

impl SolidNode {
    /// The `owner` of a node that has the caps of several objects.
    pub const MANY_OWNERS: u32 = u32::MAX;

    /// Its box, rounded outwards.
    pub(super) fn bounds(&self) -> Aabb {
        Aabb {
            min: from_fn(|k| (self.center[k] - self.half_size[k]).next_down().max(f32::MIN)),
            max: from_fn(|k| (self.center[k] + self.half_size[k]).next_up().min(f32::MAX)),
        }
    }

    /// The leaf for a placed mesh. Its box holds the whole mesh, so that a point in there opens it.
    pub(super) fn of_placement(index: u32, solid: &Solid, to_world: &Transform) -> Self {
        let Aabb { min, max } = to_world.bounds(&solid.bounds);
        let finite = |value: f32| value.clamp(f32::MIN, f32::MAX);
        let bounds =
            Aabb::new(min.map(|v| finite(v.next_down())), max.map(|v| finite(v.next_up())));
        let series = solid.nodes.first().map(|root| root.series().placed(to_world));
        Self { first: index, ..Self::new(bounds, series) }
    }

    /// A leaf around `bounds`, with the sum of some series.
    pub(super) fn new(Aabb { min, max }: Aabb, parts: impl IntoIterator<Item = Series>) -> Self {
        let center: [f32; 3] = from_fn(|k| min[k] / 2.0 + max[k] / 2.0);
        let half_size = from_fn(|k| (max[k] - center[k]).max(center[k] - min[k]).next_up());
        let mut sum = Series { center: widen(center), ..Series::default() };
        parts.into_iter().for_each(|part| sum.add(&part));

        let radius = length(widen(half_size));
        let per_area = 1.0 / (radius * radius);
        let area = sum.area * per_area;
        let reach = if area > 0.0 { (area / MAX_ERROR).sqrt().sqrt().max(MIN_REACH) } else { 0.0 };
        let [moment_x, moment_y, moment_z] =
            sum.moments.map(|own| narrow(scaled(own, per_area / radius)));
        Self {
            center,
            reach: reach as f32,
            half_size,
            size: 1,
            dipole: narrow(scaled(sum.dipole, per_area)),
            area: area as f32,
            moment_x,
            first: 0,
            moment_y,
            count: 0,
            moment_z,
            owner: Self::MANY_OWNERS,
        }
    }

    pub(super) fn series(&self) -> Series {
        let radius = length(widen(self.half_size));
        let square = radius * radius;
        let moments = [self.moment_x, self.moment_y, self.moment_z];
        Series {
            center: widen(self.center),
            area: f64::from(self.area) * square,
            dipole: scaled(widen(self.dipole), square),
            moments: moments.map(|own| scaled(widen(own), square * radius)),
        }
    }
}

/// The terms of a [`SolidNode`], not yet divided by its radius.
#[derive(Clone, Copy, Default)]
pub(super) struct Series {
    center: Vector,
    area: f64,
    dipole: Vector,
    moments: [Vector; 3],
}

impl Series {
    #[inline]
    pub(super) fn of_triangle(corners @ [a, b, c]: [[f32; 3]; 3]) -> Self {
        let dipole = scaled(area_normal(corners), 0.5);
        let center = weighted_sum([widen(a), widen(b), widen(c)], [1.0 / 3.0; 3]);
        Self { center, area: length(dipole), dipole, ..Self::default() }
    }

    #[inline]
    fn add(&mut self, other: &Self) {
        let offset = minus(other.center, self.center);
        self.area += other.area;
        self.dipole = from_fn(|k| self.dipole[k] + other.dipole[k]);
        for (axis, moment) in self.moments.iter_mut().enumerate() {
            *moment =
                from_fn(|k| moment[k] + other.moments[axis][k] + offset[axis] * other.dipole[k]);
        }
    }

    /// The series in the world. A mirrored surface keeps its outside, and `area` becomes a bound.
    fn placed(&self, to_world: &Transform) -> Self {
        let [x, y, z, translation] = to_world.0.map(widen);
        let sign = if to_world.is_mirrored() { -1.0 } else { 1.0 };
        let cofactors = [cross(y, z), cross(z, x), cross(x, y)].map(|own| scaled(own, sign));
        let moments = self.moments.map(|own| weighted_sum(cofactors, own));
        let [cx, cy, cz] = self.center;
        Self {
            center: weighted_sum([x, y, z, translation], [cx, cy, cz, 1.0]),
            area: self.area * cofactors.into_iter().map(length).fold(0.0, f64::max),
            dipole: weighted_sum(cofactors, self.dipole),
            moments: from_fn(|axis| weighted_sum(moments, [x[axis], y[axis], z[axis]])),
        }
    }
}
