//! Triangle clipping for the SBVH: the boxes of the pieces into which planes cut a triangle.
//!
//! [`TriangleSlicer`] is fast and approximate, for choosing a plane. [`split`] rounds outwards, so
//! that the boxes in the tree lose no part of the triangle.

use super::prim_ref::PrimRef;
use bvh_format::Aabb;
use bvh_format::simd::SimdAabb;
use fearless_simd::{f32x8, prelude::*};

pub(super) type Corners = [[f32; 3]; 3];

/// A triangle with its corners sorted along one axis, to estimate its cross-sections quickly.
pub(super) struct TriangleSlicer<S: Simd> {
    /// The first and middle corners, each as the box of one point and its coordinate on the axis.
    corners: [(f32x8<S>, f32); 2],
    /// The change in position per unit of the axis, along three edges: first corner to last, first
    /// to middle, and middle to last.
    slopes: [f32x8<S>; 3],
}

impl<S: Simd> TriangleSlicer<S> {
    #[inline(always)]
    pub(super) fn new(simd: S, corners: &Corners, axis: usize) -> Self {
        let at = [corners[0][axis % 3], corners[1][axis % 3], corners[2][axis % 3]];
        let ab = at[0] > at[1];
        let ac = at[0] > at[2];
        let bc = at[1] > at[2];
        let mut order = [0; 4];
        order[usize::from(!ab) + usize::from(bc)] = 1;
        order[usize::from(!ac) + usize::from(!bc)] = 2;
        let first = order[0] % 3;
        let middle = order[1] % 3;
        let last = order[2] % 3;
        let a = point_box(simd, corners[first]);
        let b = point_box(simd, corners[middle]);
        let c = point_box(simd, corners[last]);
        let per_unit = |from: usize, to: usize| 1.0 / (at[to] - at[from]).max(1e-30);
        let slopes = [
            (c - a) * per_unit(first, last),
            (b - a) * per_unit(first, middle),
            (c - b) * per_unit(middle, last),
        ];
        Self { corners: [(a, at[first]), (b, at[middle])], slopes }
    }

    /// The box of the cross-section at `plane`.
    #[inline(always)]
    pub(super) fn section(&self, plane: f32) -> f32x8<S> {
        let edge = usize::from(plane > self.corners[1].1);
        let (first, first_at) = self.corners[0];
        let (start, start_at) = self.corners[edge];
        (first + self.slopes[0] * (plane - first_at))
            .max(start + self.slopes[1 + edge] * (plane - start_at))
    }

    /// The middle corner, and its coordinate on the axis.
    #[inline(always)]
    pub(super) fn middle(&self) -> (f32x8<S>, f32) {
        self.corners[1]
    }
}

#[inline(always)]
fn point_box<S: Simd>(simd: S, [x, y, z]: [f32; 3]) -> f32x8<S> {
    f32x8::load_array(simd, [-x, -y, -z, 0.0, x, y, z, 0.0])
}

/// Cuts `reference`, which bounds all or part of the triangle, at a plane. The two results together
/// cover as much of the triangle as `reference` did. A side is `None` if none of the triangle is
/// there.
pub(super) fn split(
    reference: &PrimRef,
    corners: &Corners,
    axis: usize,
    plane: f32,
) -> [Option<PrimRef>; 2] {
    let mut section = Aabb::EMPTY;
    for (from, to) in [(0, 1), (1, 2), (2, 0)].map(|(from, to)| (corners[from], corners[to])) {
        if (from[axis] < plane) != (to[axis] < plane) {
            section = section.union(&edge_crossing(from, to, axis, plane));
        }
    }
    let whole = reference.aabb();
    [true, false].map(|is_left| {
        let inside = corners.iter().filter(|corner| (corner[axis] < plane) == is_left);
        let Aabb { min, max } = section.union(&Aabb::around(inside.copied()));
        let piece = Aabb {
            min: [0, 1, 2].map(|k| min[k].max(whole.min[k])),
            max: [0, 1, 2].map(|k| max[k].min(whole.max[k])),
        };
        piece.is_valid().then(|| SimdAabb::new(piece).with_primitive(reference.primitive()))
    })
}

/// A conservative box around the point where an edge crosses a plane.
fn edge_crossing(from: [f32; 3], to: [f32; 3], axis: usize, plane: f32) -> Aabb {
    let [from, to] = [from, to].map(|corner| corner.map(f64::from));
    let fraction = (f64::from(plane) - from[axis]) / (to[axis] - from[axis]);
    let mut bounds = Aabb::EMPTY;
    for k in 0..3 {
        let step = to[k] - from[k];
        let value = from[k] + fraction * step;
        let error = 8.0 * f64::EPSILON * (from[k].abs() + step.abs());
        bounds.min[k] = ((value - error) as f32).next_down();
        bounds.max[k] = ((value + error) as f32).next_up();
    }
    bounds.min[axis] = plane;
    bounds.max[axis] = plane;
    bounds
}

/// Grows a piece's box by the margin that tracers would give the whole triangle's box. Tracers grow
/// each box in proportion to its own size, but the triangle test's error is in proportion to the
/// triangle's size.
pub(super) fn with_margin(piece: Aabb, corners: &Corners) -> Aabb {
    let whole = Aabb::around(*corners);
    if piece == whole {
        return piece;
    }
    let margin =
        SimdAabb::new(whole).extent().into_iter().fold(0.0, f32::max) * (4.0 * f32::EPSILON);
    Aabb {
        min: piece.min.map(|v| (v - margin).max(f32::MIN)),
        max: piece.max.map(|v| (v + margin).min(f32::MAX)),
    }
}
