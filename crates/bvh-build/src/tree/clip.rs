//! The boxes of a triangle's pieces.

use super::item::{Item, Span};
use bvh_format::Aabb;
use fearless_simd::{f32x8, prelude::*};

pub(super) type Corners = [[f32; 3]; 3];

/// A triangle, ready to give its cross-sections along one axis quickly. They are only estimates.
pub(super) struct Slicer<S: Simd> {
    /// The first two corners along the axis, as boxes of one point, and where on the axis they are.
    corners: [(f32x8<S>, f32); 2],
    /// The change for each unit of the axis: along the long edge, and along the first and second others.
    slopes: [f32x8<S>; 3],
}

impl<S: Simd> Slicer<S> {
    #[inline(always)]
    pub(super) fn new(simd: S, corners: &Corners, axis: usize) -> Self {
        let at = [corners[0][axis % 3], corners[1][axis % 3], corners[2][axis % 3]];
        let (ab, ac, bc) = (at[0] > at[1], at[0] > at[2], at[1] > at[2]);
        let mut order = [0; 4];
        order[usize::from(!ab) + usize::from(bc)] = 1;
        order[usize::from(!ac) + usize::from(!bc)] = 2;
        let (first, middle, last) = (order[0] % 3, order[1] % 3, order[2] % 3);
        let (a, b, c) =
            (point(simd, corners[first]), point(simd, corners[middle]), point(simd, corners[last]));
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
        let ((first, first_at), (start, start_at)) = (self.corners[0], self.corners[edge]);
        (first + self.slopes[0] * (plane - first_at))
            .max(start + self.slopes[1 + edge] * (plane - start_at))
    }

    /// The corner between the other two, and where on the axis it is.
    #[inline(always)]
    pub(super) fn middle(&self) -> (f32x8<S>, f32) {
        self.corners[1]
    }
}

#[inline(always)]
fn point<S: Simd>(simd: S, [x, y, z]: [f32; 3]) -> f32x8<S> {
    f32x8::load_array(simd, [-x, -y, -z, 0.0, x, y, z, 0.0])
}

/// Cuts `item`, a piece of the triangle, at a plane. Together the two pieces hold all that it did.
/// A side is `None` if none of the triangle is there.
pub(super) fn split(item: &Item, corners: &Corners, axis: usize, plane: f32) -> [Option<Item>; 2] {
    let mut section = Aabb::EMPTY;
    for (from, to) in [(0, 1), (1, 2), (2, 0)].map(|(from, to)| (corners[from], corners[to])) {
        if (from[axis] < plane) != (to[axis] < plane) {
            section = section.union(&crossing(from, to, axis, plane));
        }
    }
    let whole = item.aabb();
    [true, false].map(|is_left| {
        let inside = corners.iter().filter(|corner| (corner[axis] < plane) == is_left);
        let Aabb { min, max } = section.union(&Aabb::around(inside.copied()));
        let piece = Aabb {
            min: [0, 1, 2].map(|k| min[k].max(whole.min[k])),
            max: [0, 1, 2].map(|k| max[k].min(whole.max[k])),
        };
        piece.is_valid().then(|| Span::new(piece).numbered(item.number()))
    })
}

/// A box that surely holds the point where an edge crosses a plane.
fn crossing(from: [f32; 3], to: [f32; 3], axis: usize, plane: f32) -> Aabb {
    let [from, to] = [from, to].map(|corner| corner.map(f64::from));
    let share = (f64::from(plane) - from[axis]) / (to[axis] - from[axis]);
    let mut bounds = Aabb::EMPTY;
    for k in 0..3 {
        let step = to[k] - from[k];
        let (value, error) =
            (from[k] + share * step, 8.0 * f64::EPSILON * (from[k].abs() + step.abs()));
        (bounds.min[k], bounds.max[k]) =
            (((value - error) as f32).next_down(), ((value + error) as f32).next_up());
    }
    (bounds.min[axis], bounds.max[axis]) = (plane, plane);
    bounds
}

/// Grows a piece's box by the margin that tracers give its whole triangle's. They grow each box by
/// a share of its own size, and the triangle test errs by a share of the triangle's.
pub(super) fn with_margin(piece: Aabb, corners: &Corners) -> Aabb {
    let whole = Aabb::around(*corners);
    if piece == whole {
        return piece;
    }
    let margin = Span::new(whole).extent().into_iter().fold(0.0, f32::max) * (4.0 * f32::EPSILON);
    Aabb {
        min: piece.min.map(|v| (v - margin).max(f32::MIN)),
        max: piece.max.map(|v| (v + margin).min(f32::MAX)),
    }
}
