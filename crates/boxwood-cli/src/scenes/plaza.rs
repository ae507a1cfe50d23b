//! The viewer's default scene: a round plaza of 2,000 ornaments in 50 materials. Some are glass,
//! and some hover and move.

use super::shape::Shape;
use boxwood::Scene;
use boxwood::import::{AlphaMode, Group, Material, Mesh, Object};
use glam::{Affine3A, DVec3, Quat, Vec2, Vec3};
use std::f32::consts::TAU;

/// The eye and the target.
pub(crate) const VIEW: [DVec3; 2] = [DVec3::new(14.0, 13.0, 37.0), DVec3::new(0.0, 0.0, 8.0)];

const OBJECTS: usize = 2000;
const MATERIALS: usize = 50;
const RADIUS: f32 = 32.0;
/// One object in this many hovers and moves.
const HOVER_INTERVAL: usize = 12;

pub(crate) fn scene() -> Scene {
    let mut scene = Scene::default();
    let shapes = shapes();
    scene.materials = (0..MATERIALS).map(material).collect();
    let mut add = |name: String, shape: &Shape, material: usize, transform: Affine3A| {
        let key = format!("{name} {material}");
        let mesh = scene.meshes.iter().position(|mesh| mesh.name == key).unwrap_or_else(|| {
            let mut mesh = Mesh::new(
                shape.positions.iter().map(|at| at.to_array()).collect(),
                shape.triangles.clone(),
            );
            mesh.name = key;
            mesh.groups = vec![Group::new(0..shape.triangles.len(), Some(material))];
            scene.meshes.push(mesh);
            scene.meshes.len() - 1
        });
        let mut object = Object::new(mesh);
        object.name = name;
        object.transform = transform.to_cols_array_2d();
        scene.objects.push(object);
    };
    let floor = Shape::turned(&[[RADIUS + 2.0, -0.6], [RADIUS + 2.0, 0.0], [0.0, 0.0]]);
    add("floor".into(), &floor, 0, Affine3A::IDENTITY);
    let mut random = fastrand::Rng::with_seed(1);
    for index in 1..OBJECTS {
        // Hues follow the angle, with some scatter, so that neighbours in the list differ.
        let hue = (spiral(index).to_angle() / TAU + 1.0 + 0.12 * random.f32()).fract();
        let material = 1 + (hue * (MATERIALS - 1) as f32) as usize;
        let (name, shape) = &shapes[(material + random.usize(..2)) % shapes.len()];
        add((*name).into(), shape, material, place(index, 0.0));
    }
    scene
}

/// The number of each moving object, and its transform at `time`.
pub(crate) fn motion(time: f32) -> impl Iterator<Item = (u32, [[f32; 3]; 4])> {
    (HOVER_INTERVAL..OBJECTS)
        .step_by(HOVER_INTERVAL)
        .map(move |index| (index as u32, place(index, time).to_cols_array_2d()))
}

/// A point of Vogel's spiral, which spreads the objects evenly over a disc.
fn spiral(index: usize) -> Vec2 {
    Vec2::from_angle(2.399_963 * index as f32) * RADIUS * (index as f32 / OBJECTS as f32).sqrt()
}

fn place(index: usize, time: f32) -> Affine3A {
    let Vec2 { x, y: z } = spiral(index);
    let phase = index as f32;
    if index.is_multiple_of(HOVER_INTERVAL) {
        let turn =
            Quat::from_scaled_axis(Vec3::new(phase.sin(), 1.0, phase.cos()) * (phase + time) * 0.7);
        let height = 9.0 - 0.15 * x.hypot(z) + (phase + time).sin();
        return Affine3A::from_rotation_translation(turn, Vec3::new(x, height, z));
    }
    let stature = 1.0
        + (2.0 + 1.6 * (0.5 * x.hypot(z)).cos())
            * (1.05 - x.hypot(z) / RADIUS)
            * (0.8 + 0.2 * phase.sin());
    Affine3A::from_scale_rotation_translation(
        Vec3::new(1.0, stature, 1.0),
        Quat::from_rotation_y(phase),
        Vec3::new(x, 0.0, z),
    )
}

fn shapes() -> [(&'static str, Shape); 4] {
    [
        ("egg", Shape::ball(0.5)),
        (
            "block",
            Shape::round(4, 2, |_, v| if v < 1.0 { Vec2::new(0.55, 2.0 * v) } else { Vec2::Y }),
        ),
        ("cone", Shape::turned(&[[0.0, 0.0], [0.5, 0.0], [0.0, 1.2]])),
        (
            "vase",
            Shape::turned(&[
                [0.0, 0.0],
                [0.25, 0.0],
                [0.48, 0.35],
                [0.4, 0.6],
                [0.16, 0.85],
                [0.3, 1.0],
                [0.0, 0.95],
            ]),
        ),
    ]
}

fn material(index: usize) -> Material {
    let hue = TAU * index as f32 / (MATERIALS - 1) as f32;
    let color =
        Vec3::new(hue, hue - 2.1, hue + 2.1).map(|phase| (0.62 + 0.33 * phase.cos()).powi(3));
    let is_glass = index % 7 == 3;
    let color = if index == 0 { Vec3::splat(0.6) } else { color };
    let mut material = Material::new(color.extend(if is_glass { 0.45 } else { 1.0 }).into());
    material.alpha_mode = if is_glass { AlphaMode::Blend } else { AlphaMode::Opaque };
    material
}
