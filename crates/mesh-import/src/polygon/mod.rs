//! Cuts a polygon of n corners into exactly n - 2 triangles that cover it.
//!
//! Triangulation libraries drop corners that lie on a straight line. That would renumber every
//! later triangle, and open a crack against the neighbouring face.

mod ears;
mod point_tree;

type Point = [f64; 2];
type Vector = [f64; 3];

/// The triangles are all there, but they may cover another area than the polygon's.
pub(crate) struct Tangled;

/// Rewrites a polygon's fan, which has two triangles or more, if the polygon is concave.
pub(crate) fn recut(fan: &mut [[u32; 3]], positions: &[[f32; 3]]) -> Result<(), Tangled> {
    let position = |vertex: u32| positions[vertex as usize].map(f64::from);
    let normal = |triangle: [u32; 3]| normal(triangle.map(position));

    if let [[a, b, c], [_, _, d]] = *fan {
        let agreement = |[first, second]: [[u32; 3]; 2]| dot(normal(first), normal(second));
        let other_cut = [[a, b, d], [b, c, d]];
        if agreement([[a, b, c], [a, c, d]]) < 0.0 && agreement(other_cut) > 0.0 {
            fan.copy_from_slice(&other_cut);
        }
        return Ok(());
    }

    let area = fan.iter().map(|&triangle| normal(triangle)).fold([0.0; 3], add);
    let folds_over = fan.iter().any(|&triangle| dot(normal(triangle), area) < 0.0);
    if !folds_over || !area.iter().all(|part| part.is_finite()) {
        return Ok(());
    }

    let corners: Vec<u32> =
        fan[0][..2].iter().copied().chain(fan.iter().map(|triangle| triangle[2])).collect();
    let axes = plane_axes(area);
    let outline: Vec<Point> =
        corners.iter().map(|&vertex| axes.map(|axis| position(vertex)[axis])).collect();
    let (cut, outcome) = ears::clip(&outline);
    for (triangle, picks) in fan.iter_mut().zip(cut) {
        *triangle = picks.map(|corner| corners[corner]);
    }
    outcome
}

/// The two axes on which a polygon with this normal looks largest, and runs anticlockwise.
/// Dropping an axis rounds nothing, as a rotation would.
fn plane_axes(normal: Vector) -> [usize; 2] {
    let [x, y, z] = normal.map(f64::abs);
    let dropped = if x > y.max(z) { 0 } else { 1 + usize::from(z >= y) };
    let (first, second) = ((dropped + 1) % 3, (dropped + 2) % 3);
    if normal[dropped] > 0.0 { [first, second] } else { [second, first] }
}

/// Positive where the path through three points turns left, zero where they are in line.
fn turn(a: Point, b: Point, c: Point) -> f64 {
    (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
}

fn normal(corners: [Vector; 3]) -> Vector {
    [[1, 2], [2, 0], [0, 1]].map(|axes| {
        let [a, b, c] = corners.map(|corner| axes.map(|axis| corner[axis]));
        turn(a, b, c)
    })
}

fn add(a: Vector, b: Vector) -> Vector {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2]]
}

fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}
