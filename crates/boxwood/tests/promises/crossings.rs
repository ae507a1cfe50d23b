//! All hits along a ray.

use crate::support::meshes;
use crate::support::oracle::Oracle;
use crate::support::scenes::Scene;
use crate::support::tracers::cpus;
use boxwood::build::Merge;
use boxwood::{CpuTracer, Face, Quality, Ray, RayQuery};
use fastrand::Rng;
use glam::Vec3;

#[test]
fn all_hits_agree_with_brute_force() {
    for seed in 0..18 {
        let rng = &mut Rng::with_seed(seed);
        let scene = Scene::random(rng, 12);
        let merge = [Merge::All, Merge::Unrepeated, Merge::None][seed as usize % 3];
        let blob = scene.build(crate::random::settings(rng), merge);
        let rays = scene.rays(rng, 200);
        let mut query = RayQuery::CLOSEST;
        query.cull = [None, Some(Face::Back)][seed as usize % 2];
        let oracle = Oracle::new(&scene.triangles(u32::MAX), &rays, query.cull);
        assert!(oracle.certain_hits() > 20);
        for (name, cpu) in cpus(CpuTracer::new(&blob).unwrap()) {
            for (index, ray) in rays.iter().enumerate() {
                oracle.check_all(&format!("seed {seed}, {name}"), index, &cpu.all_hits(ray, query));
            }
        }
    }
}

#[test]
fn a_ray_through_an_edge_or_a_vertex_crosses_once() {
    let rng = &mut Rng::with_seed(1);
    let ball = meshes::ball(rng, 30, 0.02);
    let lines = [-2.0, -1.0, 0.0, 1.0, 2.0];
    let outwards =
        meshes::seams(&ball, rng).into_iter().map(|target| Ray::new(Vec3::ZERO, target)).collect();
    let floor = meshes::terrain(&lines, &lines, || rng.i8(-2..3).into());
    // These also run along the rim, where a triangle has no neighbour.
    let down = (0..81).map(|at| [(at % 9 - 4) as f32 / 2.0, 9.0, (at / 9 - 4) as f32 / 2.0]);
    let down: Vec<_> = down.map(|origin| Ray::new(origin, Vec3::NEG_Y)).collect();
    for (mesh, rays) in [(ball, outwards), (floor, down)] {
        for (name, cpu) in cpus(CpuTracer::new(&mesh.build_with(Quality::Best)).unwrap()) {
            for ray in &rays {
                assert_eq!(cpu.all_hits(ray, RayQuery::ANY).len(), 1, "{name}: {ray:?}");
            }
        }
    }
}
