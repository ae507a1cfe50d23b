//! All hits along a ray, and inside or outside.

use crate::support::oracle::{self, Oracle};
use crate::support::scenes::{self, Scene};
use crate::support::tracers::cpus;
use crate::support::{in_cube, meshes};
use boxwood::build::{Merge, Object};
use boxwood::{CpuTracer, Face, Quality, Ray, RayQuery};
use fastrand::Rng;
use glam::{DVec3, Vec3};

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

/// How many times the triangles wrap around a point, by their solid angles.
fn winding(triangles: &[oracle::Triangle], point: DVec3) -> f64 {
    let angle = |triangle: &oracle::Triangle| {
        let [a, b, c] = triangle.corners.map(|corner| (corner - point).normalize());
        a.dot(b.cross(c)).atan2(1.0 + a.dot(b) + b.dot(c) + c.dot(a))
    };
    triangles.iter().map(angle).sum::<f64>().abs() / std::f64::consts::TAU
}

#[test]
fn inside_agrees_with_the_winding_number_of_overlapping_objects() {
    for (seed, merge) in (0..).zip([Merge::All, Merge::Unrepeated, Merge::None]) {
        let rng = &mut Rng::with_seed(seed);
        let objects = (0..16).map(|_| Object::new(0, scenes::transform(rng))).collect();
        let scene =
            Scene { meshes: vec![meshes::ball(rng, 8, 0.3).moved(|point| point * 2.0)], objects };
        let blob = scene.build(Quality::Best, merge);
        let triangles = scene.triangles(u32::MAX);
        let points: Vec<_> = (0..500).map(|_| in_cube(rng) * 3.0).collect();
        let is_inside = |point: &Vec3| {
            let mut objects = triangles.chunk_by(|a, b| a.instance == b.instance);
            objects.any(|object| winding(object, point.as_dvec3()) > 0.5)
        };
        let expected: Vec<_> = points.iter().map(is_inside).collect();
        assert!((50..450).contains(&expected.iter().filter(|&&inside| inside).count()));
        for (name, cpu) in cpus(CpuTracer::new(&blob).unwrap().with_filter(|_| false)) {
            assert!(
                points.iter().map(|&point| cpu.is_inside(point)).eq(expected.clone()),
                "{name}"
            );
        }
    }
}

#[test]
fn inside_is_right_in_line_with_vertices_edges_and_faces() {
    let rng = &mut Rng::with_seed(2);
    let corner = |bits: u8| {
        Vec3::new((bits & 1).into(), (bits >> 1 & 1).into(), (bits >> 2).into()) * 2.0 - 1.0
    };
    let faces =
        [[0, 1, 3, 2], [4, 5, 7, 6], [0, 1, 5, 4], [2, 3, 7, 6], [0, 2, 6, 4], [1, 3, 7, 5]];
    let halves = faces.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]);
    let cube = meshes::Mesh::of(halves.map(|half| half.map(corner)));
    let octahedron =
        meshes::Mesh::of((0..8).map(|bits| Vec3::AXES.map(|axis| axis * corner(bits))));
    let norms: [fn(Vec3) -> f32; 2] =
        [|point| point.abs().max_element(), |point| point.abs().element_sum()];
    for (mesh, norm) in [cube, octahedron].iter().zip(norms) {
        for (name, cpu) in cpus(CpuTracer::new(&mesh.build()).unwrap()) {
            let points = (0..3000).map(|_| (in_cube(rng) * 6.0).round() / 4.0);
            for point in points.filter(|&point| norm(point) != 1.0) {
                assert_eq!(cpu.is_inside(point), norm(point) < 1.0, "{name}: {point}");
            }
            assert!(!cpu.is_inside([f32::NAN; 3]));
            assert_eq!(cpu.instances_around([0.0; 3]), [0]);
        }
    }
}
