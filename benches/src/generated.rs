//! The generated scenes that are measured when `--scenes` is not given.

use crate::scenes::{Camera, Scene};
use boxwood::import::{Mesh, Object};
use fastrand::Rng;
use glam::{Affine3A, Quat, Vec3, vec3};
use std::f32::consts::{PI, TAU};

/// Three scenes: small uniform triangles, thin overlapping ones, and many instances on a large
/// floor.
pub fn scenes(small: bool) -> Vec<Scene> {
    let detail = if small { 20 } else { 400 };
    let scene = |name: &str, meshes, objects, eye| {
        let mut source = boxwood::Scene::default();
        source.meshes = meshes;
        source.objects = objects;
        Scene { name: name.into(), source, camera: Camera { eye, target: Vec3::ZERO, fov: 50.0 } }
    };
    let floor = sheet(1, |u, v| vec3(u - 0.5, 0.0, v - 0.5) * 60.0);
    vec![
        scene("boulder", vec![boulder(detail)], vec![Object::new(0)], vec3(1.2, 1.0, 2.0)),
        scene("straw", vec![straw(detail * detail)], vec![Object::new(0)], vec3(1.8, 1.2, 2.4)),
        scene("scree", vec![floor, boulder(16)], scree(4 * detail), vec3(12.0, 4.0, 16.0)),
    ]
}

/// A surface of `cells` by `cells` quads over the unit square.
fn sheet(cells: u32, surface: impl Fn(f32, f32) -> Vec3) -> Mesh {
    let row = cells + 1;
    let step = 1.0 / cells as f32;
    let positions =
        (0..row * row).map(|at| surface((at % row) as f32 * step, (at / row) as f32 * step).into());
    let corners = (0..cells * cells).map(|cell| cell + cell / cells);
    let triangles =
        corners.flat_map(|at| [[at, at + 1, at + row], [at + 1, at + row + 1, at + row]]);
    Mesh::new(positions.collect(), triangles.collect())
}

/// A lumpy ball of `2 * cells * cells` triangles.
pub fn boulder(cells: u32) -> Mesh {
    sheet(cells, |u, v| {
        let unit = Quat::from_rotation_y(TAU * u) * Quat::from_rotation_x(PI * v) * Vec3::Y;
        let lumps = |size: f32| (unit * size).map(f32::sin).element_product() / size;
        unit * (1.0 + lumps(5.0) + lumps(17.0) + lumps(59.0))
    })
}

fn straw(count: u32) -> Mesh {
    let rng = &mut Rng::with_seed(1);
    let positions = (0..count).flat_map(|_| {
        let start = in_cube(rng);
        [start, start + in_cube(rng) * 0.15, start + in_cube(rng) * 0.004].map(Vec3::into)
    });
    Mesh::new(
        positions.collect(),
        (0..count).map(|index| [0, 1, 2].map(|k| 3 * index + k)).collect(),
    )
}

fn scree(count: u32) -> Vec<Object> {
    let rng = &mut Rng::with_seed(2);
    let stones = (0..count).map(|_| {
        let size = 0.1 + rng.f32().powi(6);
        let turn = Quat::from_scaled_axis(in_cube(rng) * PI);
        let place = in_cube(rng).with_y(0.0) * 15.0;
        let mut stone = Object::new(1);
        stone.transform = Affine3A::from_scale_rotation_translation(Vec3::splat(size), turn, place)
            .to_cols_array_2d();
        stone
    });
    stones.chain([Object::new(0)]).collect()
}

/// A random point whose coordinates are within 1 of 0.
pub fn in_cube(rng: &mut Rng) -> Vec3 {
    vec3(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0
}
