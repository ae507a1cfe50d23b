//! Parametric meshes for the generated scenes. Their triangles face outwards, and y is up.

use glam::{Vec2, Vec3};
use std::f32::consts::{PI, TAU};

#[derive(Clone, Default)]
pub(crate) struct Shape {
    pub(crate) positions: Vec<Vec3>,
    pub(crate) triangles: Vec<[u32; 3]>,
}

impl Shape {
    /// The surface `point(u, v)` over the unit square. From outside, u runs right and v up.
    pub(crate) fn sheet(columns: u32, rows: u32, point: impl Fn(f32, f32) -> Vec3) -> Self {
        let grid = |columns, rows| (0..rows).flat_map(move |y| (0..columns).map(move |x| (x, y)));
        let positions = grid(columns + 1, rows + 1)
            .map(|(x, y)| point(x as f32 / columns as f32, y as f32 / rows as f32));
        let triangles = grid(columns, rows).flat_map(|(x, y)| {
            let low = y * (columns + 1) + x;
            let high = (y + 1) * (columns + 1) + x;
            [[low, low + 1, high + 1], [low, high + 1, high]]
        });
        Self { positions: positions.collect(), triangles: triangles.collect() }
    }

    /// A surface of revolution about the y axis. `outline(turn, v)` gives a radius and a height.
    pub(crate) fn round(columns: u32, rows: u32, outline: impl Fn(f32, f32) -> Vec2) -> Self {
        Self::sheet(columns, rows, |turn, v| {
            let Vec2 { x: radius, y } = outline(turn, v);
            let (sin, cos) = (TAU * turn).sin_cos();
            Vec3::new(radius * sin, y, radius * cos)
        })
    }

    /// Revolves a profile about the y axis, like a lathe. Its points are `[radius, height]`, bottom
    /// up.
    pub(crate) fn turned(profile: &[[f32; 2]]) -> Self {
        let rows = profile.len() as u32 - 1;
        Self::round(48, rows, |_, v| profile[(v * rows as f32).round() as usize].into())
    }

    /// A ball that stands on the origin.
    pub(crate) fn ball(radius: f32) -> Self {
        Self::round(20, 12, |_, v| radius * Vec2::new((PI * v).sin(), 1.0 - (PI * v).cos()))
    }

    /// A box with rounded edges that stands on the origin, divided finely enough to be bent.
    pub(crate) fn block(size: Vec3, rounding: f32) -> Self {
        let half = size / 2.0;
        let [x, y, z] = Vec3::AXES;
        let inner = half - rounding;
        let mut block = Self::default();
        for (right, up) in [(x, y), (y, x), (y, z), (z, y), (z, x), (x, z)] {
            let sign = right.cross(up).element_sum();
            let cells = |axis: Vec3| (size.dot(axis) / 0.08).ceil().clamp(1.0, 48.0) as u32;
            block.append(&Self::sheet(cells(right), cells(up), |u, v| {
                let out = (Vec3::ONE - right - up) * sign;
                let on_box = half * (out + right * (2.0 * u - 1.0) + up * (2.0 * v - 1.0));
                let core = on_box.clamp(-inner, inner);
                core + (on_box - core).normalize_or_zero() * rounding + y * half.y
            }));
        }
        block
    }

    pub(crate) fn warped(mut self, warp: impl Fn(Vec3) -> Vec3) -> Self {
        self.positions.iter_mut().for_each(|position| *position = warp(*position));
        self
    }

    pub(crate) fn moved(self, x: f32, y: f32, z: f32) -> Self {
        self.warped(|position| position + Vec3::new(x, y, z))
    }

    pub(crate) fn append(&mut self, other: &Self) {
        let first = self.positions.len() as u32;
        self.positions.extend(&other.positions);
        self.triangles.extend(other.triangles.iter().map(|corners| corners.map(|at| first + at)));
    }

    /// Random points with their normals, `density` to each unit of area.
    pub(crate) fn scatter(&self, density: f32, random: &mut fastrand::Rng) -> Vec<(Vec3, Vec3)> {
        let mut points = Vec::new();
        for corners in &self.triangles {
            let [a, b, c] = corners.map(|corner| self.positions[corner as usize]);
            let (normal, twice_area) = (b - a).cross(c - a).normalize_and_length();
            for _ in 0..(density * twice_area / 2.0 + random.f32()) as usize {
                points.push((a.lerp(b.lerp(c, random.f32()), random.f32().sqrt()), normal));
            }
        }
        points
    }
}
