//! Tests of self-intersection: a probe traces a ray, and spawns further rays from its hit. The
//! scenes here are those in which spawning tends to fail.

use super::in_cube;
use super::meshes::{self, Mesh};
use super::scenes::Scene;
use boxwood::build::{Merge, Object};
use boxwood::{Blob, Quality, Ray};
use bytemuck::{Pod, Zeroable};
use fastrand::Rng;
use glam::{DAffine3, DQuat, DVec3, Vec3};

/// A ray, the direction `out` in which to spawn, and the results. It is laid out as `Probe` in
/// `own_shader.wgsl`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Probe {
    pub(crate) ray: Ray,
    pub(crate) out: [f32; 4],
    pub(crate) position: [f32; 4],
    pub(crate) normal: [f32; 4],
    pub(crate) origins: [[f32; 4]; 2],
    pub(crate) transform: [[f32; 4]; 4],
    pub(crate) hits: [[u32; 2]; 4],
}

impl Probe {
    pub(crate) fn new(ray: Ray, out: Vec3) -> Self {
        Self { ray, out: out.extend(0.0).into(), ..Self::zeroed() }
    }
}

/// Convex solids, with probes from within that are aimed at or close to their edges and corners.
pub(crate) fn solids(rng: &mut Rng, count: usize) -> Vec<(String, Blob<'static>, Vec<Probe>)> {
    let regular = [
        Vec3::ONE,
        Vec3::new(1.0, -1.0, -1.0),
        Vec3::new(-1.0, 1.0, -1.0),
        Vec3::new(-1.0, -1.0, 1.0),
    ];
    // Its faces meet at angles down to 11 degrees.
    let wedge = regular.map(|corner| corner * Vec3::new(1.0, 0.1, 1.0));
    let mut all = Vec::new();
    for (corners, away) in [(regular, 0.0), (regular, 1000.0), (wedge, 3.0)] {
        let turn = DQuat::from_scaled_axis(in_cube(rng).as_dvec3());
        let to_world =
            DAffine3::from_rotation_translation(turn, DVec3::new(away, -0.7 * away, 0.3 * away));
        let place = |point: Vec3| to_world.transform_point3(point.as_dvec3());
        let probe = |_| {
            let origin = place(in_cube(rng) * corners[0] * 0.2).as_vec3();
            let [a, b] = [(); 2].map(|()| corners[rng.usize(..4)]);
            let target = place(a.lerp(b, rng.f32()) + in_cube(rng) * 1e-2 * rng.f32().powi(8));
            Probe::new(Ray::new(origin, (target - origin.as_dvec3()).as_vec3()), in_cube(rng))
        };
        let probes: Vec<_> = (0..count).map(probe).collect();
        let solid: Mesh = meshes::tetrahedron(corners);
        let moved = solid.clone().moved(|point| place(point).as_vec3()).build().into_owned();
        let scene = Scene {
            meshes: vec![solid],
            objects: vec![Object::precise(0, to_world.to_cols_array_2d())],
        };
        let [merged, placed] =
            [Merge::All, Merge::None].map(|merge| scene.build(Quality::Balanced, merge));
        for (how, blob) in [("as it is", moved), ("merged", merged), ("placed", placed)] {
            all.push((format!("{how}, {away} away"), blob, probes.clone()));
        }
    }
    all
}

/// Asserts that a ray spawned back into a convex solid hits another face, and that one spawned
/// outwards hits nothing.
#[track_caller]
pub(crate) fn assert_neither_escape_nor_return(context: &str, probes: &[Probe]) {
    for probe in probes {
        let [first, next, from_point, _] = probe.hits;
        let along_normal =
            |vector: &[f32]| Vec3::from_slice(vector).dot(Vec3::from_slice(&probe.normal));
        let goes_on = along_normal(&probe.out) * along_normal(&probe.ray.direction) > 0.0;
        assert!(
            first[0] != u32::MAX && next != first && from_point != first,
            "{context}: {probe:?}"
        );
        assert_eq!(next[0] == u32::MAX, goes_on, "{context}: {probe:?}");
    }
}
