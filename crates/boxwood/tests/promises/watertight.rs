//! No ray passes between triangles. Run these on a real GPU too: only there are sums fused.

use crate::support::in_cube;
use crate::support::meshes::{self, Mesh, seams};
use crate::support::tracers::{assert_distances, trace_all};
use boxwood::{Quality, Ray, RayQuery};
use fastrand::Rng;
use glam::Vec3;

#[track_caller]
fn assert_no_leaks(mesh: &Mesh, rays: &[Ray]) {
    for quality in [Quality::Fast, Quality::Balanced, Quality::Best] {
        let blob = mesh.build_with(quality);
        for query in [RayQuery::CLOSEST, RayQuery::ANY] {
            for (name, hits) in trace_all(&blob, rays, query) {
                let leaks: Vec<_> =
                    rays.iter().zip(hits).filter(|(_, hit)| !hit.is_hit()).collect();
                assert!(
                    leaks.is_empty(),
                    "{name}, {quality:?}: {} leaks, as {:?}",
                    leaks.len(),
                    leaks[0].0
                );
            }
        }
    }
}

#[test]
fn no_ray_leaks_from_a_ball_of_100_000_triangles() {
    let rng = &mut Rng::with_seed(1);
    let ball = meshes::ball(rng, 224, 0.02);
    assert!(ball.triangles.len() >= 100_000);
    let mut rays = Vec::new();
    for target in seams(&ball, rng) {
        let origin = in_cube(rng) * 0.5;
        rays.extend([
            Ray::new(Vec3::ZERO, target),
            Ray::new(origin, (target - origin).normalize()),
        ]);
    }
    assert_no_leaks(&ball, &rays);
}

#[test]
fn no_ray_leaks_at_any_scale_or_offset() {
    let rng = &mut Rng::with_seed(2);
    for (scale, offset) in
        [(1e-13, 0.0), (1e-11, 0.0), (1e11, 0.0), (1e13, 0.0), (1.0, 1e3), (300.0, 5e6)]
    {
        let ball = meshes::ball(rng, 40, 0.2).moved(|point| point * scale + offset);
        let ray = |target: Vec3| {
            let origin = in_cube(rng) * 0.4 * scale + offset;
            Ray::new(origin, target - origin)
        };
        let rays: Vec<_> = seams(&ball, &mut Rng::with_seed(3)).into_iter().map(ray).collect();
        assert_no_leaks(&ball, &rays);
    }
}

#[test]
fn rays_along_the_faces_of_boxes_hit_a_height_map() {
    let rng = &mut Rng::with_seed(4);
    let lines: Vec<_> = (-20..=20).map(|step| step as f32 * 0.1).collect();
    for roughness in [0.0, 0.3] {
        let mut rays = Vec::new();
        for (x, z) in lines.iter().flat_map(|&x| lines.iter().map(move |&z| (x, z))) {
            for zero in [0.0, -0.0] {
                rays.push(Ray::new([x, 1e6, z], [zero, -1.0, -zero]));
                rays.push(Ray::new([x, -2.0, z * rng.f32()], [zero, 3.0, zero]));
            }
        }
        assert_no_leaks(&meshes::terrain(&lines, &lines, || roughness * rng.f32()), &rays);
    }
}

/// The triangle test errs by the size of the triangle, which here is far more than that of `t`.
#[test]
fn short_rays_find_the_seam_between_long_strips() {
    let rng = &mut Rng::with_seed(5);
    let lines: Vec<_> = (-16..=16).map(|step| step as f32 * 30.0).collect();
    let floor = meshes::terrain(&lines, &[-1000.0, 1300.0], || 0.0);
    let ray = |_| {
        let direction = Vec3::new(rng.f32() - 0.5, -0.1 - 0.4 * rng.f32(), 1.0);
        Ray::new(Vec3::X * (rng.f32() - 0.5) * 1e-4 - direction * 0.01, direction)
    };
    assert_no_leaks(&floor, &(0..50_000).map(ray).collect::<Vec<_>>());
}

/// The error of a distance must grow with a sliver's length, not with the square of it.
#[test]
fn no_ray_leaks_from_a_long_thin_tube() {
    let (tube, rays) = meshes::thin_tube(&mut Rng::with_seed(6), 20_000);
    let expected: Vec<_> = rays.into_iter().map(|ray| (ray, Some(1.0))).collect();
    // The wall is from 0.995 to 1 away, and its corners are known to 0.001.
    for quality in [Quality::Fast, Quality::Balanced] {
        assert_distances(&tube.build_with(quality), &expected, 0.02);
    }
}

#[test]
fn the_distance_to_a_huge_floor_is_exact() {
    let rng = &mut Rng::with_seed(7);
    for (size, height) in [(1e4, 0.01), (1e6, 0.01), (1e3, 0.0)] {
        let floor = meshes::terrain(&[-size, size], &[-size, size], || 0.0);
        let ray = |_| {
            let direction = in_cube(rng).with_y(-0.01 - rng.f32());
            (Ray::new(in_cube(rng).with_y(height), direction), Some(height / -direction.y))
        };
        assert_distances(&floor.build(), &(0..5000).map(ray).collect::<Vec<_>>(), 1e-5);
    }
}
