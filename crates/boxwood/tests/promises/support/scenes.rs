//! Generated scenes of placed meshes.

use super::meshes::{self, Mesh};
use super::{in_cube, oracle};
use boxwood::build::{Merge, Object};
use boxwood::{Blob, Builder, Geometry, Ray, Settings, Transform};
use fastrand::Rng;
use glam::{Affine3A, DAffine3, DVec3, Mat3, Quat, Vec3};

pub(crate) struct Scene {
    pub(crate) meshes: Vec<Mesh>,
    pub(crate) objects: Vec<Object>,
}

/// A random rotation, shear, scale and translation, mirrored half of the time.
pub(crate) fn transform(rng: &mut Rng) -> Transform {
    let scale = in_cube(rng).map(|value| value.signum() * (0.2 + value.abs()));
    let [before, after] =
        [(); 2].map(|()| Mat3::from_quat(Quat::from_scaled_axis(in_cube(rng) * 3.0)));
    Affine3A::from_mat3_translation(after * Mat3::from_diagonal(scale) * before, in_cube(rng) * 3.0)
        .to_cols_array_2d()
        .into()
}

impl Scene {
    /// Meshes that are used once and meshes that are repeated, one of them empty.
    pub(crate) fn random(rng: &mut Rng, objects: usize) -> Self {
        let mesh = |index: usize| match index % 3 {
            _ if index == 1 => Mesh::default(),
            0 => meshes::ball(rng, 5, 0.3),
            1 => meshes::soup(rng, 1),
            _ => meshes::soup(rng, 30),
        };
        let meshes: Vec<_> = (0..2 + objects / 2).map(mesh).collect();
        let mut object = |index| {
            Object::new(if index == 0 { 0 } else { rng.usize(..meshes.len()) }, transform(rng))
        };
        Self { objects: (0..objects).map(&mut object).collect(), meshes }
    }

    pub(crate) fn geometry(&self) -> Vec<Geometry<'_>> {
        self.meshes.iter().map(Mesh::geometry).collect()
    }

    pub(crate) fn build(&self, settings: impl Into<Settings>, merge: Merge) -> Blob<'static> {
        let mut settings = settings.into();
        settings.merge = merge;
        let blob = Builder::new(settings).build_scene(&self.geometry(), &self.objects).unwrap();
        blob.verify().unwrap();
        blob
    }

    /// The triangles of the objects that share a bit with `mask`, placed in `f64`.
    pub(crate) fn triangles(&self, mask: u32) -> Vec<oracle::Triangle> {
        let mut all = Vec::new();
        for (instance, object) in
            (0..).zip(&self.objects).filter(|(_, object)| object.mask & mask != 0)
        {
            let affine = Affine3A::from_cols_array_2d(&object.transform.0).as_daffine3();
            let determinant = affine.matrix3.determinant();
            let triangles = oracle::triangles(&self.meshes[object.mesh])
                .into_iter()
                .filter(|_| determinant.is_normal());
            all.extend(triangles.map(|triangle| {
                let corners = triangle.corners.map(|corner| affine.transform_point3(corner));
                oracle::Triangle {
                    instance,
                    corners,
                    mirrored: determinant < 0.0,
                    slack: 2e-5,
                    ..triangle
                }
            }));
        }
        all
    }

    pub(crate) fn rays(&self, rng: &mut Rng, count: usize) -> Vec<Ray> {
        let placed = self
            .triangles(u32::MAX)
            .into_iter()
            .map(|triangle| triangle.corners.map(|corner| corner.as_vec3()));
        Mesh::of(placed.chain([[Vec3::ZERO; 3]])).rays(rng, count)
    }
}

/// A closed room of 54 square panels `width` wide, about the origin until `to_world` moves it, and
/// rays from inside that reach a joint at `t` = 1. With `is_mixed`, every other panel has a finer
/// mesh of its own, so that the joints are T-junctions between merged objects and placed ones.
pub(crate) fn room(
    rng: &mut Rng,
    width: f32,
    to_world: DAffine3,
    is_mixed: bool,
    rays: usize,
) -> (Scene, Vec<Ray>) {
    let side = f64::from(width);
    let mut scene = Scene {
        meshes: vec![meshes::terrain(&[0.0, width], &[0.0, width], || 0.0)],
        objects: Vec::new(),
    };
    let mut panels = Vec::new();
    for (axis, wall, row, column) in (0..54).map(|at| (at % 3, at / 3 % 2, at / 6 % 3, at / 18)) {
        let [x, y, z] = [0, 1, 2].map(|k| DVec3::AXES[(axis + k) % 3]);
        let steps = x * row as f64 + y * 3.0 * wall as f64 + z * column as f64;
        let panel = to_world * DAffine3::from_cols(x, y, z, (steps - 1.5) * side);
        let mut mesh = 0;
        if is_mixed && panels.len() % 2 == 1 {
            let lines = [0.0, width * (0.1 + 0.8 * rng.f32()), width];
            mesh = scene.meshes.len();
            scene.meshes.push(meshes::terrain(&lines, &lines, || 0.0));
        }
        scene.objects.push(Object::precise(mesh, panel.to_cols_array_2d()));
        panels.push(panel);
    }
    let ray = |_| {
        let along = if rng.u8(..4) == 0 { 0.0 } else { rng.f64() };
        let edge = f64::from(rng.u8(..2));
        let on_panel =
            if rng.bool() { DVec3::new(along, 0.0, edge) } else { DVec3::new(edge, 0.0, along) };
        let target = panels[rng.usize(..panels.len())].transform_point3(on_panel * side);
        let origin = to_world.transform_point3(in_cube(rng).as_dvec3() * 1.3 * side).as_vec3();
        Ray::new(origin, (target - origin.as_dvec3()).as_vec3())
    };
    (scene, (0..rays).map(ray).collect())
}
