//! The lawn, the paths and the stonework.

use super::model::Model;
use super::paint::Paint;
use crate::scenes::shape::Shape;
use glam::{Quat, Vec3};
use std::f32::consts::TAU;

/// A level square about the origin.
fn square(side: f32, height: f32) -> Shape {
    Shape::sheet(1, 1, |u, v| Vec3::new((u - 0.5) * side, height, (0.5 - v) * side))
}

pub(super) fn lawn() -> Model {
    let mut lawn = Model::new("lawn");
    lawn.add(&square(160.0, -0.02), Paint::Grass, 0.8);
    lawn
}

pub(super) fn gravel(side: f32) -> Model {
    let mut gravel = Model::new("gravel");
    let ground = square(side, 0.0);
    gravel.add(&ground, Paint::Gravel, 0.6).pebble(&ground, 0.035, 500.0);
    gravel
}

/// Flagstones along z, two abreast.
pub(super) fn paving(from: f32, to: f32) -> Model {
    const PITCH: f32 = 0.56;
    let mut paving = Model::new("paving");
    for row in 0..((to - from) / PITCH) as u32 {
        let joint = 0.4 * (paving.random() - 0.5);
        for (left, right) in [(-PITCH, joint), (joint, PITCH)] {
            let slab = Shape::block(Vec3::new(right - left - 0.03, 0.035, PITCH - 0.03), 0.0);
            let slab = slab.moved((left + right) / 2.0, 0.0, from + PITCH * (row as f32 + 0.5));
            let lightness = paving.random();
            paving.add(&slab, Paint::Stone, lightness);
        }
    }
    paving
}

/// A round pool with water lilies, and a tiered basin in its middle.
pub(super) fn pool(radius: f32) -> Model {
    const WATER: f32 = 0.2;
    const KERBS: u32 = 16;
    let mut pool = Model::new("pool");
    for kerb in 0..KERBS {
        let size = Vec3::new(TAU * radius / KERBS as f32 - 0.015, 0.3, 0.26);
        let stone = Shape::block(size, 0.02).warped(|at| {
            let angle = TAU * kerb as f32 / KERBS as f32 + at.x / radius;
            Quat::from_rotation_y(angle) * Vec3::new(0.0, at.y, radius + at.z)
        });
        let lightness = pool.random();
        pool.add(&stone, Paint::Stone, lightness);
    }
    pool.add(&Shape::turned(&[[radius, WATER], [0.0, WATER]]), Paint::Water, 0.5);
    for _ in 0..22 {
        let angle = TAU * pool.random();
        let distance = radius * (0.4 + 0.38 * pool.random());
        let x = distance * angle.sin();
        let z = distance * angle.cos();
        let size = 0.07 + 0.05 * pool.random();
        let lightness = pool.random();
        let pad = Shape::turned(&[[size, 0.0], [0.0, 0.01]]).moved(x, WATER + 0.01 * lightness, z);
        pool.add(&pad, Paint::Grass, lightness);
        if lightness > 0.7 {
            pool.strew(&Shape::ball(0.02).moved(x, WATER + 0.02, z), Paint::Rose, 0.06, 12.0);
        }
    }
    for (scale, height) in [(1.0, WATER), (0.55, 0.9)] {
        let tier = |shape: Shape| shape.warped(|at| at * scale).moved(0.0, height, 0.0);
        pool.add(&tier(Shape::turned(&BASIN)), Paint::Stone, 0.9);
        pool.add(&tier(Shape::turned(&[[0.58, 0.75], [0.0, 0.75]])), Paint::Water, 0.9);
    }
    pool.add(&Shape::ball(0.08).moved(0.0, 1.31, 0.0), Paint::Stone, 0.9);
    pool
}

#[rustfmt::skip]
const BASIN: [[f32; 2]; 13] = [
    [0.3, 0.0], [0.3, 0.08], [0.16, 0.14], [0.1, 0.24], [0.15, 0.36], [0.1, 0.5], [0.3, 0.55],
    [0.48, 0.63], [0.58, 0.73], [0.64, 0.75], [0.64, 0.79], [0.57, 0.79], [0.55, 0.72],
];
