//! Collects coloured shapes, scatters leaves and pebbles over them, and joins all into one mesh.

use super::paint::Paint;
use crate::scenes::shape::Shape;
use boxwood::import::{Group, Mesh};
use glam::Vec3;
use std::collections::BTreeMap;

pub(super) struct Model {
    name: &'static str,
    by_material: BTreeMap<usize, Shape>,
    random: fastrand::Rng,
}

impl Model {
    pub(super) fn new(name: &'static str) -> Self {
        Self { name, by_material: BTreeMap::new(), random: fastrand::Rng::with_seed(1) }
    }

    pub(super) fn random(&mut self) -> f32 {
        self.random.f32()
    }

    pub(super) fn add(&mut self, shape: &Shape, paint: Paint, lightness: f32) -> &mut Self {
        self.by_material.entry(paint.shade(lightness)).or_default().append(shape);
        self
    }

    /// Adds a trimmed shrub: `shape` as a dark core, covered in leaves of about the length `leaf`.
    pub(super) fn clip(&mut self, shape: &Shape, paint: Paint, leaf: f32) -> &mut Self {
        self.add(shape, paint, 0.0).strew(shape, paint, leaf, 2.6)
    }

    /// Scatters leaves or petals over `shape`, `thickness` of them to each area of `length`
    /// squared.
    pub(super) fn strew(
        &mut self,
        shape: &Shape,
        paint: Paint,
        length: f32,
        thickness: f32,
    ) -> &mut Self {
        for (point, normal) in shape.scatter(thickness / length.powi(2), &mut self.random) {
            let height = self.random();
            let facing = (normal + 0.8 * self.direction()).normalize();
            let along =
                facing.cross(self.direction()).normalize_or(facing.any_orthonormal_vector());
            let centre = point + normal * length * height * 0.7;
            // Young leaves are the outermost and the highest, and they are lighter.
            let lightness = 0.4 * height + 0.4 * self.random() + 0.2 * normal.y;
            self.add(&leaf(centre, along * length, facing), paint, lightness);
        }
        self
    }

    /// Scatters pebbles of about the given width, `density` to each unit of the shape's area.
    pub(super) fn pebble(&mut self, shape: &Shape, width: f32, density: f32) -> &mut Self {
        for (point, _) in shape.scatter(density, &mut self.random) {
            let radius = width * (0.3 + 0.4 * self.random());
            let twist = self.random();
            let lightness = self.random();
            let mut positions = vec![point + Vec3::Y * radius * 0.5];
            positions.extend((0..4).map(|corner| {
                let (sin, cos) = ((corner as f32 + twist) * std::f32::consts::FRAC_PI_2).sin_cos();
                point + radius * Vec3::new(sin, 0.0, cos)
            }));
            let triangles = vec![[0, 1, 2], [0, 2, 3], [0, 3, 4], [0, 4, 1]];
            self.add(&Shape { positions, triangles }, Paint::Gravel, lightness);
        }
        self
    }

    /// A random vector in the cube from -1 to 1. It is not normalized.
    pub(super) fn direction(&mut self) -> Vec3 {
        Vec3::new(self.random(), self.random(), self.random()) * 2.0 - 1.0
    }

    pub(super) fn mesh(&self) -> Mesh {
        let mut whole = Shape::default();
        let mut groups = Vec::new();
        for (&material, shape) in &self.by_material {
            let first = whole.triangles.len();
            whole.append(shape);
            groups.push(Group::new(first..whole.triangles.len(), Some(material)));
        }
        let positions = whole.positions.iter().map(Vec3::to_array).collect();
        let mut mesh = Mesh::new(positions, whole.triangles);
        mesh.name = self.name.into();
        mesh.groups = groups;
        mesh
    }
}

/// Two triangles, folded along the midrib.
fn leaf(centre: Vec3, midrib: Vec3, facing: Vec3) -> Shape {
    let side = facing.cross(midrib) * 0.33;
    let fold = facing * midrib.length() * 0.12;
    let corners = [-midrib / 2.0, fold - side, midrib / 2.0, fold + side];
    Shape {
        positions: corners.map(|corner| centre + corner).into(),
        triangles: vec![[0, 1, 2], [0, 2, 3]],
    }
}
