//! What grows in the garden. Sizes are in metres, and each plant stands on the origin.

use super::model::Model;
use super::paint::Paint;
use crate::scenes::shape::Shape;
use glam::{Quat, Vec2, Vec3};
use std::f32::consts::{FRAC_PI_2, PI};

const BOX_LEAF: f32 = 0.045;
const YEW_LEAF: f32 = 0.07;
const POT_HEIGHT: f32 = 0.5;

/// A low hedge along x.
fn edging(length: f32) -> Shape {
    Shape::block(Vec3::new(length, 0.48, 0.42), 0.06)
}

/// One of the four beds, from `near` to `far` in x and z. An arc of radius `hollow` cuts off its
/// inner corner to clear the pool.
pub(super) fn bed(near: f32, far: f32, hollow: f32) -> Model {
    let mut bed = Model::new("bed");
    let start = (hollow.powi(2) - near.powi(2)).sqrt();
    for (from, z) in [(start, near), (near, far)] {
        let hedge = edging(far - from).moved((from + far) / 2.0, 0.0, z);
        bed.clip(&hedge, Paint::Boxwood, BOX_LEAF);
        let crosswise = |at: Vec3| Vec3::new(2.0 * z - at.z, at.y, at.x);
        bed.clip(&hedge.warped(crosswise), Paint::Boxwood, BOX_LEAF);
    }
    let sweep = FRAC_PI_2 - 2.0 * (near / hollow).asin();
    let curve = edging(sweep * hollow + 0.3).warped(|at| {
        let (sin, cos) = (PI / 4.0 + at.x / hollow).sin_cos();
        Vec3::new(sin, 0.0, cos) * (hollow + at.z) + Vec3::Y * at.y
    });
    bed.clip(&curve, Paint::Boxwood, BOX_LEAF);
    let soil = Shape::sheet(16, 16, |u, v| {
        let at = (near + (far - near) * Vec2::new(v, u)).clamp_length_min(hollow);
        Vec3::new(at.x, 0.03, at.y)
    });
    bed.add(&soil, Paint::Bark, 0.3);
    bed
}

pub(super) fn ball() -> Model {
    let mut ball = Model::new("ball");
    ball.clip(&Shape::ball(0.36).moved(0.0, 0.3, 0.0), Paint::Boxwood, BOX_LEAF);
    ball
}

pub(super) fn cone() -> Model {
    let outline = Shape::turned(&[[0.4, 0.0], [0.62, 0.2], [0.34, 1.3], [0.06, 2.2], [0.0, 2.22]]);
    let mut cone = Model::new("cone");
    cone.clip(&outline, Paint::Boxwood, BOX_LEAF * 1.2);
    cone
}

pub(super) fn spiral() -> Model {
    let coil = Shape::sheet(14, 120, |u, v| {
        let radius = 0.22 * (1.0 - v);
        let thickness = 0.03 + 0.17 * (1.0 - v).powf(0.6);
        let thickness = thickness * (v * 40.0).min((1.0 - v) * 40.0).min(1.0).sqrt();
        let around = Vec2::from_angle(-2.0 * PI * u);
        let (sin, cos) = (10.0 * PI * v).sin_cos();
        let height = POT_HEIGHT + 0.3 + 1.75 * v * (1.35 - 0.35 * v) - thickness * around.y;
        Vec3::new(sin, 0.0, cos) * (radius - thickness * around.x) + Vec3::Y * height
    });
    let mut spiral = potted("spiral", 2.4);
    spiral.clip(&coil, Paint::GoldenBox, BOX_LEAF * 0.85);
    spiral
}

/// Balls on a bare stem, each smaller than the one below.
pub(super) fn standard() -> Model {
    let mut standard = potted("standard", 2.0);
    for (radius, height) in [(0.42, 0.75), (0.27, 1.78)] {
        standard.clip(&Shape::ball(radius).moved(0.0, height, 0.0), Paint::Boxwood, BOX_LEAF);
    }
    standard
}

fn potted(name: &'static str, stem_height: f32) -> Model {
    let pot = [[0.24, 0.0], [0.35, 0.8], [0.39, 0.82], [0.39, 1.0], [0.33, 1.0], [0.32, 0.85]];
    let pot = Shape::turned(&pot.map(|[radius, height]| [radius, height * POT_HEIGHT]));
    let soil = 0.9 * POT_HEIGHT;
    let stem = Shape::turned(&[[0.33, soil], [0.04, soil], [0.02, stem_height]]);
    let mut plant = Model::new(name);
    plant.add(&pot, Paint::Terracotta, 0.7).add(&stem, Paint::Bark, 0.6);
    plant
}

pub(super) fn lavender() -> Model {
    let mut bush = Model::new("lavender");
    bush.clip(&Shape::ball(0.2), Paint::Grass, 0.07);
    for _ in 0..130 {
        let lean = (bush.direction() * 0.62 + Vec3::Y).normalize();
        let length = 0.34 + 0.16 * bush.random();
        let lightness = bush.random();
        let spike = |radius: f32, from: f32, to: f32| {
            let turn = Quat::from_rotation_arc(Vec3::Y, lean);
            Shape::round(3, 2, |_, v| Vec2::new(radius * (PI * v).sin(), from + (to - from) * v))
                .warped(|at| turn * at)
        };
        bush.add(&spike(0.004, 0.0, length), Paint::Grass, lightness);
        bush.add(&spike(0.014, length - 0.05, length + 0.06), Paint::Lavender, lightness);
    }
    bush
}

pub(super) fn roses() -> Model {
    let mut bush = Model::new("roses");
    bush.clip(&Shape::ball(0.28), Paint::Yew, 0.06);
    for _ in 0..22 {
        let at = (bush.direction() + Vec3::Y * 0.7).normalize() * 0.34;
        bush.strew(&Shape::ball(0.022).moved(at.x, at.y + 0.27, at.z), Paint::Rose, 0.05, 8.0);
    }
    bush
}

/// A length of the tall hedge, along x.
pub(super) fn yew_wall(length: f32) -> Model {
    let mut wall = Model::new("yew wall");
    wall.clip(&Shape::block(Vec3::new(length, 2.1, 0.8), 0.1), Paint::Yew, YEW_LEAF);
    wall
}

/// A gateway through the tall hedge.
pub(super) fn yew_arch(radius: f32) -> Model {
    const SPRING: f32 = 2.0;
    let length = 2.0 * SPRING + PI * radius;
    let bent = Shape::block(Vec3::new(length, 0.7, 1.1), 0.1).warped(|at| {
        let on_curve = at.x.clamp(-radius * FRAC_PI_2, radius * FRAC_PI_2);
        let flat = Vec2::from_angle(FRAC_PI_2 - on_curve / radius) * (radius + at.y);
        Vec3::new(flat.x, SPRING + flat.y - (at.x - on_curve).abs(), at.z)
    });
    let mut arch = Model::new("yew arch");
    arch.clip(&bent, Paint::Yew, YEW_LEAF);
    arch
}

pub(super) fn cypress() -> Model {
    let flame = Shape::round(16, 24, |turn, v| {
        let ripple = 1.0 + 0.1 * (6.0 * PI * turn + 14.0 * v).sin();
        Vec2::new(0.75 * ripple * (PI * v.powf(0.6)).sin().max(0.0).powf(0.8), 6.5 * v)
    });
    let mut cypress = Model::new("cypress");
    cypress.clip(&flame, Paint::Yew, 0.12);
    cypress
}

pub(super) fn beech() -> Model {
    let mut tree = Model::new("beech");
    tree.add(&Shape::turned(&[[0.35, 0.0], [0.22, 0.6], [0.15, 4.0]]), Paint::Bark, 0.8);
    for _ in 0..36 {
        let at = tree.direction().normalize() * Vec3::new(2.0, 1.6, 2.0);
        let bough = Shape::ball(0.45 + 0.45 * tree.random()).moved(at.x, at.y + 3.4, at.z);
        tree.strew(&bough, Paint::Beech, 0.17, 2.4);
    }
    tree
}
