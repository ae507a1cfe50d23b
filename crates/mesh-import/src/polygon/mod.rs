//! Polygon triangulation, by a fan or else by ear clipping. A polygon of n corners becomes exactly
//! n - 2 triangles that cover it.
//!
//! Triangulation libraries drop corners that lie on a straight line. That would renumber every
//! later triangle, and open a crack against the neighbouring face.

mod ear_clipping;
mod kd_tree;

use glam::{DVec2, DVec3};

/// The polygon crosses itself or is too intricate. All n - 2 triangles exist, but may cover the wrong area.
struct Tangled;

/// A replacement for a polygon's fan.
pub(crate) struct Triangulation {
    /// Each triangle's corners, as positions along the polygon's outline.
    triangles: Vec<[usize; 3]>,
    pub(crate) is_tangled: bool,
}

impl Triangulation {
    /// Rewrites the polygon's fan of vertices, or of any other indices.
    pub(crate) fn apply(&self, fan: &mut [[u32; 3]]) {
        let corners: Vec<u32> = corners(fan).collect();
        for (triangle, picked) in fan.iter_mut().zip(&self.triangles) {
            *triangle = picked.map(|corner| corners[corner]);
        }
    }
}

/// A better triangulation than `fan`, if the polygon is concave or a triangle of the fan has collinear
/// corners. The fan must have two triangles or more.
pub(crate) fn retriangulate(
    fan: &[[u32; 3]],
    position: impl Fn(u32) -> DVec3 + Copy,
) -> Option<Triangulation> {
    let normal = |triangle: [u32; 3]| normal(triangle.map(position));
    // A repeated corner leaves a triangle without area however the polygon is cut.
    let is_collinear = |triangle: [u32; 3]| {
        let [a, b, c] = triangle.map(position);
        normal(triangle) == DVec3::ZERO && a != b && b != c && c != a
    };

    // A quad has only one other triangulation, along its second diagonal.
    if let [[a, b, c], [_, _, d]] = *fan {
        let agreement = |first, second| normal(first).dot(normal(second));
        let fan_agreement = agreement([a, b, c], [a, c, d]);
        let is_bad =
            fan_agreement < 0.0 || fan_agreement == 0.0 && fan.iter().copied().any(is_collinear);
        let is_better = is_bad && agreement([a, b, d], [b, c, d]) > 0.0;
        return is_better
            .then(|| Triangulation { triangles: vec![[0, 1, 3], [1, 2, 3]], is_tangled: false });
    }

    let area = fan.iter().map(|&triangle| normal(triangle)).sum::<DVec3>();
    let is_bad = |&triangle: &[u32; 3]| {
        let alignment = normal(triangle).dot(area);
        alignment < 0.0 || alignment == 0.0 && area != DVec3::ZERO && is_collinear(triangle)
    };
    // A finite area means finite corners, so no NaN reaches ear clipping.
    if !fan.iter().any(is_bad) || !area.is_finite() {
        return None;
    }

    let axes = plane_axes(area);
    let outline: Vec<DVec2> =
        corners(fan).map(|vertex| axes.map(|axis| position(vertex)[axis]).into()).collect();
    let (triangles, outcome) = ear_clipping::clip(&outline);
    Some(Triangulation { triangles, is_tangled: outcome.is_err() })
}

fn corners(fan: &[[u32; 3]]) -> impl Iterator<Item = u32> {
    fan[0][..2].iter().copied().chain(fan.iter().map(|triangle| triangle[2]))
}

/// The two axes on which a polygon with this normal looks largest, and runs anticlockwise.
/// Projecting by dropping an axis is exact, whereas a rotation would round.
fn plane_axes(normal: DVec3) -> [usize; 2] {
    let [x, y, z] = normal.abs().to_array();
    let dropped = if x > y.max(z) { 0 } else { 1 + usize::from(z >= y) };
    let first = (dropped + 1) % 3;
    let second = (dropped + 2) % 3;
    if normal[dropped] > 0.0 { [first, second] } else { [second, first] }
}

/// Twice the signed area: positive where the path through the points turns left, zero if they are collinear.
fn orient2d(a: DVec2, b: DVec2, c: DVec2) -> f64 {
    (b - a).perp_dot(c - a)
}

/// A triangle's normal, whose length is twice its area.
fn normal([a, b, c]: [DVec3; 3]) -> DVec3 {
    (b - a).cross(c - a)
}
