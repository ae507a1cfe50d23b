//! The rules for rays, each with answers known exactly.

use crate::support::meshes::{self, Mesh};
use crate::support::tracers::{assert_distances, kernels, trace_all};
use boxwood::{CpuTracer, Hit, Ray, RayQuery};
use fastrand::Rng;
use glam::{Vec3, vec3};

const INFINITY: f32 = f32::INFINITY;

/// A large triangle about the z axis at each height.
fn sheets(heights: &[f32]) -> Mesh {
    Mesh::of(heights.iter().map(|&z| [vec3(-7.0, -5.0, z), vec3(9.0, -5.0, z), vec3(0.0, 11.0, z)]))
}

#[test]
fn a_hit_names_its_triangle_and_weighs_the_later_corners() {
    let mesh = Mesh::of([[Vec3::ZERO; 3], [Vec3::ZERO, Vec3::X, Vec3::Y]]);
    let rays = [1.0, -1.0].map(|side| Ray::new([0.25, 0.5, 4.0 * side], [0.0, 0.0, -2.0 * side]));
    for (name, hits) in trace_all(&mesh.build(), &rays, RayQuery::CLOSEST) {
        assert_eq!(hits, [Hit { t: 2.0, u: 0.25, v: 0.5, triangle: 1, instance: 0 }; 2], "{name}");
    }
}

#[test]
fn the_range_includes_both_its_ends() {
    let mut expected = Vec::new();
    for step in [1.0, 3.0, 7.0] {
        let ray = Ray::new([0.3, 0.1, 0.0], [0.01, -0.02, step]);
        let first = 21.0 / step;
        let second = 42.0 / step;
        expected.extend([
            (ray, Some(0.0)),
            (ray.within(-5.0, -0.0), Some(0.0)),
            (ray.within(-INFINITY, f32::MAX), Some(0.0)),
            (ray.within(1e-30, first), Some(first)),
            (ray.within(first, first), Some(first)),
            (ray.within(first.next_up(), INFINITY), Some(second)),
            (ray.within(first.next_up(), second.next_down()), None),
            (ray.within(second, first), None),
            (ray.within(-30.0, -1.0), None),
            (ray.within(INFINITY, INFINITY), None),
        ]);
    }
    assert_distances(&sheets(&[-21.0, 0.0, 21.0, 42.0]).build(), &expected, 0.0);
}

#[test]
fn distances_are_in_lengths_of_the_direction() {
    let mut expected = Vec::new();
    for power in -30..=30 {
        let length = 10f32.powi(power);
        let ray = Ray::new([0.0; 3], vec3(0.1, -0.2, 1.0) * length);
        let t = 5.0 / length;
        expected.extend([
            (ray, Some(t)),
            (ray.within(0.9 * t, 1.1 * t), Some(t)),
            (ray.within(0.0, 0.9 * t), None),
        ]);
    }
    assert_distances(&sheets(&[5.0]).build(), &expected, 1e-6);
}

#[test]
fn zeros_of_either_sign_and_residues_change_nothing() {
    let small = [0.0, -0.0, 6e-17, -6e-17, 1e-30, 1e-42, -1e-42];
    let rays =
        small.iter().flat_map(|&x| small.map(|y| (Ray::new([0.0; 3], [x, y, 1.0]), Some(2.0))));
    assert_distances(&sheets(&[-1.0, 2.0, 3.0]).build(), &rays.collect::<Vec<_>>(), 0.0);
}

#[test]
fn invalid_rays_miss_and_cost_nothing() {
    let good = Ray::new([0.0; 3], [0.1, 0.2, 1.0]);
    let spoil = |field: usize, value: f32| {
        let mut words: [f32; 8] = bytemuck::cast(good);
        words[field] = value;
        bytemuck::cast(words)
    };
    let mut rays: Vec<Ray> =
        (0..8).flat_map(|field| [f32::NAN, -f32::NAN].map(|nan| spoil(field, nan))).collect();
    rays.extend(
        [0, 1, 2, 4, 5, 6]
            .into_iter()
            .flat_map(|field| [INFINITY, -INFINITY].map(|far| spoil(field, far))),
    );
    rays.push(Ray::new([0.0; 3], [0.0, -0.0, 0.0]));

    let mesh = sheets(&[0.0, 1.0, 2.0]);
    let blob = mesh.build();
    let mixed: Vec<_> = rays.iter().flat_map(|&ray| [(ray, None), (good, Some(0.0))]).collect();
    assert_distances(&blob, &mixed, 0.0);
    rays.push(good);
    let on_gpu = kernels(&blob)
        .map(|(_, tracer)| pollster::block_on(tracer.work(&rays, RayQuery::CLOSEST)).unwrap());
    for mut work in on_gpu.chain([CpuTracer::new(&blob).unwrap().work(&rays, RayQuery::CLOSEST)]) {
        assert!(work.pop().unwrap().triangles > 0);
        assert!(work.iter().all(|work| (work.boxes, work.triangles) == (0, 0)));
    }
}

#[test]
fn meshes_with_nothing_to_hit_are_missed() {
    let ray = Ray::new([-1.0, 0.0, 0.0], [2.0, 1.0, 1.0]);
    let collapsed = Mesh::of([
        [Vec3::ONE; 3],
        [Vec3::ONE * 0.3, Vec3::ONE * 0.7, Vec3::ONE * 1.9],
        [Vec3::NAN; 3],
    ]);
    for mesh in [Mesh::default(), collapsed] {
        let blob = mesh.build();
        assert_eq!(blob.unhittable_count(), mesh.triangles.len() as u64);
        assert_distances(&blob, &[(ray, None)], 0.0);
    }
}

#[test]
fn a_ray_in_the_plane_of_a_triangle_but_beside_it_misses() {
    let rng = &mut Rng::with_seed(1);
    let across = vec3(0.3, 0.7, 0.2);
    let along = vec3(0.45, -0.35, 0.9);
    let mesh = Mesh::of([[across, across * 1.5 + along * 0.1, across + along]]);
    let ray = |_| (Ray::new(across * 0.9 * rng.f32() - along * 2.0, along), None);
    assert_distances(&mesh.build(), &(0..5000).map(ray).collect::<Vec<_>>(), 0.0);
}

#[test]
fn one_stray_vertex_does_not_slow_the_rest() {
    let rng = &mut Rng::with_seed(2);
    let ball = meshes::ball(rng, 50, 0.05);
    let strayed = Mesh::of(ball.corners().chain([[
        vec3(5.0, 0.0, 0.0),
        vec3(5.0, 1.0, 0.0),
        vec3(1e30, 0.0, 1.0),
    ]]));
    let rays: Vec<_> = (0..200).map(|_| Ray::new([0.0; 3], crate::support::in_cube(rng))).collect();
    for (kernel, tracer) in kernels(&strayed.build()) {
        let work = pollster::block_on(tracer.work(&rays, RayQuery::CLOSEST)).unwrap();
        assert!(work.iter().all(|work| (1..100).contains(&work.triangles)), "{kernel}");
    }
}
