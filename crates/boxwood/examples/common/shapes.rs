//! Generated meshes, and a way to place them.

use glam::{Affine3A, Quat, Vec3, vec3};
use std::f32::consts::{PI, TAU};

pub(crate) struct Shape {
    pub(crate) positions: Vec<[f32; 3]>,
    pub(crate) normals: Vec<[f32; 3]>,
    pub(crate) triangles: Vec<[u32; 3]>,
}

/// A transform that scales, turns about the y axis, and then moves.
pub(crate) fn place(position: [f32; 3], scale: [f32; 3], turn: f32) -> [[f32; 3]; 4] {
    let turn = Quat::from_rotation_y(turn);
    Affine3A::from_scale_rotation_translation(scale.into(), turn, position.into())
        .to_cols_array_2d()
}

/// A square from -1 to 1 in x and z, facing up.
pub(crate) fn square() -> Shape {
    grid(1, 1, |u, v| (vec3(2.0 * u - 1.0, 0.0, 1.0 - 2.0 * v), Vec3::Y))
}

/// A sphere of radius 1.
pub(crate) fn ball() -> Shape {
    grid(32, 16, |u, v| {
        let point = around(u) * (PI * v).sin() - Vec3::Y * (PI * v).cos();
        (point, point)
    })
}

/// A cylinder of radius 1, from 0 to 1 in y, with open ends.
pub(crate) fn tube() -> Shape {
    grid(16, 1, |u, v| (around(u) + Vec3::Y * v, around(u)))
}

/// A torus of radius 1 and thickness 0.6, standing on its rim.
pub(crate) fn ring() -> Shape {
    let upright = Quat::from_rotation_x(PI / 2.0);
    grid(48, 16, |u, v| {
        let normal = around(u) * (TAU * v).cos() + Vec3::Y * (TAU * v).sin();
        (upright * (around(u) + 0.3 * normal), upright * normal)
    })
}

/// A box from -1 to 1 in x and z, and from 0 to 1 in y, with no bottom face.
pub(crate) fn block() -> Shape {
    let corners = [[1.0, 1.0], [1.0, -1.0], [-1.0, -1.0], [-1.0, 1.0]];
    grid(4, 2, |u, v| {
        let [x, z] = corners[(4.0 * u) as usize % 4];
        (if v < 1.0 { vec3(x, 2.0 * v, z) } else { Vec3::Y }, Vec3::ZERO)
    })
}

fn around(turns: f32) -> Vec3 {
    Quat::from_rotation_y(TAU * turns.fract()) * Vec3::X
}

/// A mesh of the points and normals that `surface` gives over the unit square.
fn grid(columns: u32, rows: u32, surface: impl Fn(f32, f32) -> (Vec3, Vec3)) -> Shape {
    let mut shape = Shape { positions: vec![], normals: vec![], triangles: vec![] };
    for (row, column) in (0..=rows).flat_map(|row| (0..=columns).map(move |column| (row, column))) {
        let (position, normal) = surface(column as f32 / columns as f32, row as f32 / rows as f32);
        let here = row * (columns + 1) + column;
        let above = (row + 1) * (columns + 1) + column;
        shape.positions.push(position.into());
        shape.normals.push(normal.into());
        if row < rows && column < columns {
            shape.triangles.extend([[here, here + 1, above], [above + 1, above, here + 1]]);
        }
    }
    shape
}
