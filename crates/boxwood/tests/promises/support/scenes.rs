//! Generated scenes of placed meshes.

use super::meshes::{self, Mesh};
use super::{in_cube, oracle};
use boxwood::build::{Merge, Object};
use boxwood::{Blob, Builder, Geometry, Ray, Settings, Transform};
use fastrand::Rng;
use glam::{Affine3A, Mat3, Quat, Vec3};

pub(crate) struct Scene {
    pub(crate) meshes: Vec<Mesh>,
    pub(crate) objects: Vec<Object>,
}

/// Any turn, shear and scale, mirrored half of the time.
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
