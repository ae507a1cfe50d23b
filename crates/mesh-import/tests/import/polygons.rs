//! Polygon triangulation: n corners give n - 2 triangles that tile the polygon.

use std::collections::HashMap;
use std::f64::consts::TAU;

use mesh_import::{Scene, Warning};

use crate::common::{area, scene};

type Point = [f64; 2];

/// Imports one face that lies in a plane perpendicular to axis `flat`.
fn face(outline: &[Point], flat: usize) -> Scene {
    let mut text = String::new();
    for &[u, v] in outline {
        let mut point = [7.0, u, v];
        point.rotate_right(flat);
        text += &format!("v {} {} {}\n", point[0], point[1], point[2]);
    }
    text += "f";
    text.extend((1..=outline.len()).map(|number| format!(" {number}")));
    scene("a.obj", text)
}

/// Triangles tile a polygon if none is flipped and their edges cancel, all but the outline's.
/// Returns how many have no area.
fn assert_tiled(outline: &[Point], flat: usize) -> usize {
    let scene = face(outline, flat);
    let mesh = &scene.meshes[0];
    let count = outline.len() as u32;
    let shown = &outline[..outline.len().min(80)];
    assert_eq!((mesh.triangles.len(), &scene.warnings), (outline.len() - 2, &vec![]), "{shown:?}");

    let point =
        |vertex: u32| [1, 2].map(|i| mesh.positions[vertex as usize][(flat + i) % 3].into());
    let areas: Vec<f64> = mesh.triangles.iter().map(|triangle| area(triangle.map(point))).collect();
    let winding: f64 = areas.iter().sum();
    assert!(areas.iter().all(|area| area * winding >= 0.0), "{shown:?}");

    let inner = mesh.triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]);
    let mut balance = HashMap::new();
    for (from, to) in inner.chain((0..count).map(|at| ((at + 1) % count, at))) {
        *balance.entry((from.min(to), from.max(to))).or_insert(0) += if from < to { 1 } else { -1 };
    }
    assert!(balance.values().all(|&sum| sum == 0), "{shown:?}");
    areas.iter().filter(|&&area| area == 0.0).count()
}

/// Returns the most triangles without area that any starting corner or winding gave.
fn assert_tiled_from_every_corner(outline: &[[i32; 2]]) -> usize {
    let mut most = 0;
    let mut outline: Vec<Point> = outline.iter().map(|point| point.map(f64::from)).collect();
    for turn in 0..2 * outline.len() {
        if turn == outline.len() {
            outline.reverse();
        }
        outline.rotate_left(1);
        most = most.max(assert_tiled(&outline, turn % 3));
    }
    most
}

fn polar_outline(count: usize, mut radius: impl FnMut(f64) -> f64) -> Vec<Point> {
    let angles = (0..count).map(|at| TAU * at as f64 / count as f64);
    angles.map(|angle| (angle, radius(angle))).map(|(a, r)| [r * a.cos(), r * a.sin()]).collect()
}

#[test]
fn a_convex_polygon_is_a_fan() {
    let scene = face(&polar_outline(5, |_| 1.0), 0);
    assert_eq!(scene.meshes[0].triangles, [[0, 1, 2], [0, 2, 3], [0, 3, 4]]);
}

#[test]
fn a_concave_quad_is_cut_through_its_dent() {
    assert_tiled_from_every_corner(&[[0, 0], [4, 2], [0, 4], [1, 2]]);
}

#[test]
fn repeated_corners_and_corners_in_line_keep_their_triangles() {
    let top = [[3, 2], [2, 2], [2, 1], [2, 1], [1, 1], [1, 2], [0, 2], [0, 1]];
    assert_tiled_from_every_corner(&[&[[0, 0], [1, 0], [2, 0], [3, 0]], &top[..]].concat());
}

#[test]
fn corners_in_a_row_make_no_triangle_without_area() {
    let outlines: [&[[i32; 2]]; 5] = [
        &[[0, 0], [1, 0], [4, 0], [1, 3]],
        &[[0, 0], [1, 1], [2, 2], [5, 5], [0, 3]],
        &[[0, 0], [1, 0], [2, 0], [1, 1], [0, 2], [0, 1]],
        &[[0, 0], [1, 0], [2, 0], [2, 1], [2, 2], [1, 2], [0, 2], [0, 1]],
        &[[0, 0], [1, 0], [2, 0], [2, 1], [1, 1], [1, 2], [0, 2], [0, 1]],
    ];
    for outline in outlines {
        assert_eq!(assert_tiled_from_every_corner(outline), 0, "{outline:?}");
    }
}

#[test]
fn a_hole_reached_by_a_bridge_stays_open() {
    let outer = [[0, 0], [3, 0], [3, 3], [0, 3], [0, 0]];
    let hole = [[1, 1], [1, 2], [2, 2], [2, 1], [1, 1]];
    assert_tiled_from_every_corner(&[outer, hole].concat());
}

#[test]
fn lobes_that_touch_in_a_point_are_not_joined() {
    assert_tiled_from_every_corner(&[[0, 0], [2, 1], [9, 9], [0, 0], [-9, 9], [-2, 1]]);
    assert_tiled_from_every_corner(&[[0, 0], [4, 2], [9, 9], [0, 0], [-4, 9], [-1, 1]]);
}

#[test]
fn random_stars_and_skylines_are_tiled() {
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..300 {
        assert_tiled(&polar_outline(random.usize(5..60), |_| 0.1 + random.f64()), round % 3);

        let width = random.i32(2..20);
        let mut wall = |sign: i32| -> Vec<Point> {
            let steps = (0..width).map(|x| (x, sign * random.i32(1..4)));
            steps.flat_map(|(x, y)| [[x, y], [x + 1, y]]).map(|at| at.map(f64::from)).collect()
        };
        let mut outline = wall(-1);
        let top = wall(1);
        outline.extend(top.iter().rev());
        // A step that keeps its height repeats a corner.
        assert_tiled(&outline, round % 3);
        outline.dedup();
        assert_eq!(assert_tiled(&outline, round % 3), 0, "{outline:?}");
    }
}

#[test]
fn a_coastline_and_a_spiral_of_100_000_corners_are_tiled() {
    let wave = |angle: f64| 3.0 + (7.0 * angle).sin() + 0.1 * (900.0 * angle).sin();
    assert_tiled(&polar_outline(100_000, wave), 2);

    let arm = |lift: f64| {
        let angles = (0..50_000).map(|at| f64::from(at) / 200.0);
        angles.map(move |angle| [angle.cos(), angle.sin()].map(|part| part * (angle + lift)))
    };
    assert_tiled(&arm(8.0).chain(arm(5.0).rev()).collect::<Vec<_>>(), 2);
}

#[test]
fn a_huge_scribble_keeps_its_count_and_is_reported() {
    let mut random = fastrand::Rng::with_seed(2);
    let outline: Vec<Point> = (0..50_000).map(|_| [random.f64(), random.f64()]).collect();
    let scene = face(&outline, 2);
    assert_eq!(scene.meshes[0].triangles.len(), 49_998);
    assert_eq!(scene.warnings, [Warning::TangledPolygons(1)]);
}
