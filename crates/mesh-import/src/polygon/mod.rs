//! Cuts a polygon of n corners into exactly n - 2 triangles that cover it.
//!
//! Triangulation libraries drop corners that lie on a straight line. That would renumber every
//! later triangle, and open a crack against the neighbouring face.

mod ears;
mod point_tree;

use glam::{DVec2, DVec3};

/// The triangles are all there, but they may cover another area than the polygon's.
struct Tangled;

/// A better way to cut a polygon than its fan.
pub(crate) struct Cut {
    /// Triangles of the polygon's corners, which are numbered around it.
    picks: Vec<[usize; 3]>,
    pub(crate) is_tangled: bool,
}

impl Cut {
    /// Rewrites the polygon's fan of vertices, or of any other indices.
    pub(crate) fn apply(&self, fan: &mut [[u32; 3]]) {
        let corners: Vec<u32> = corners(fan).collect();
        for (triangle, picks) in fan.iter_mut().zip(&self.picks) {
            *triangle = picks.map(|corner| corners[corner]);
        }
    }
}

/// How to cut a polygon if it is concave, or if its fan of two triangles or more has one whose
/// corners are in a row.
pub(crate) fn recut(fan: &[[u32; 3]], position: impl Fn(u32) -> DVec3 + Copy) -> Option<Cut> {
    let normal = |triangle: [u32; 3]| normal(triangle.map(position));
    // A repeated corner leaves a triangle without area however the polygon is cut.
    let is_in_a_row = |triangle: [u32; 3]| {
        let [a, b, c] = triangle.map(position);
        normal(triangle) == DVec3::ZERO && a != b && b != c && c != a
    };

    if let [[a, b, c], [_, _, d]] = *fan {
        let agreement = |first, second| normal(first).dot(normal(second));
        let own = agreement([a, b, c], [a, c, d]);
        let is_bad = own < 0.0 || own == 0.0 && fan.iter().copied().any(is_in_a_row);
        let is_better = is_bad && agreement([a, b, d], [b, c, d]) > 0.0;
        return is_better.then(|| Cut { picks: vec![[0, 1, 3], [1, 2, 3]], is_tangled: false });
    }

    let area = fan.iter().map(|&triangle| normal(triangle)).sum::<DVec3>();
    let is_bad = |&triangle: &[u32; 3]| {
        let share = normal(triangle).dot(area);
        share < 0.0 || share == 0.0 && area != DVec3::ZERO && is_in_a_row(triangle)
    };
    // A finite area means finite corners, so no NaN reaches ear clipping.
    if !fan.iter().any(is_bad) || !area.is_finite() {
        return None;
    }

    let axes = plane_axes(area);
    let outline: Vec<DVec2> =
        corners(fan).map(|vertex| axes.map(|axis| position(vertex)[axis]).into()).collect();
    let (picks, outcome) = ears::clip(&outline);
    Some(Cut { picks, is_tangled: outcome.is_err() })
}

fn corners(fan: &[[u32; 3]]) -> impl Iterator<Item = u32> {
    fan[0][..2].iter().copied().chain(fan.iter().map(|triangle| triangle[2]))
}

/// The two axes on which a polygon with this normal looks largest, and runs anticlockwise.
/// Dropping an axis rounds nothing, as a rotation would.
fn plane_axes(normal: DVec3) -> [usize; 2] {
    let [x, y, z] = normal.abs().to_array();
    let dropped = if x > y.max(z) { 0 } else { 1 + usize::from(z >= y) };
    let (first, second) = ((dropped + 1) % 3, (dropped + 2) % 3);
    if normal[dropped] > 0.0 { [first, second] } else { [second, first] }
}

/// Positive where the path through three points turns left, zero where they are in line.
fn turn(a: DVec2, b: DVec2, c: DVec2) -> f64 {
    (b - a).perp_dot(c - a)
}

fn normal([a, b, c]: [DVec3; 3]) -> DVec3 {
    (b - a).cross(c - a)
}
