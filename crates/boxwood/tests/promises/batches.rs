//! The quicker ways through a batch, packets on the CPU and refilled lanes on the GPU, change no answer.

use crate::support::scenes::Scene;
use crate::support::tracers::{GPU, cpus};
use crate::support::{in_cube, meshes};
use boxwood::build::Merge;
use boxwood::{CpuTracer, Face, Hit, Quality, Ray, RayQuery, Tracer};
use fastrand::Rng;
use glam::Vec3;
use pollster::block_on;

/// Runs of rays that stay close together, each aimed at one of `targets` from up to `size` away. A few are invalid.
fn beams(rng: &mut Rng, targets: &[Vec3], size: f32) -> Vec<Ray> {
    let mut rays = Vec::new();
    for _ in 0..200 {
        let target = targets[rng.usize(..targets.len())];
        let eye = target + in_cube(rng) * size;
        let [eye_spread, spread] = [0; 2].map(|_| [0.0, 1e-7, 1e-3, 0.05][rng.usize(..4)] * size);
        for _ in 0..32 {
            let origin = eye + in_cube(rng) * eye_spread;
            let length = 10f32.powi(rng.i32(-8..8));
            let direction = (target + in_cube(rng) * spread - origin) * length;
            let range =
                [[0.0, f32::INFINITY], [0.9, 1.1], [1.05, 3.0], [-1.0, 0.95]][rng.usize(..4)];
            let ray = Ray::new(origin, direction).within(range[0] / length, range[1] / length);
            rays.push(if rng.u8(..) == 0 { Ray::new(origin, [f32::NAN; 3]) } else { ray });
        }
    }
    rays
}

#[test]
fn coherent_rays_in_a_batch_hit_what_each_hits_alone() {
    let mut hit_count = 0;
    for seed in 0..8 {
        let rng = &mut Rng::with_seed(seed);
        let mesh =
            if seed % 2 == 0 { meshes::ball(rng, 24, 0.3) } else { meshes::dirty_soup(rng, 500) };
        let mut corners = Vec::from_iter(mesh.corners().flatten());
        corners.retain(|corner| corner.is_finite());
        let rays = beams(rng, &corners, 2.0);
        let blob = mesh.build_with(if seed < 4 { Quality::Best } else { Quality::Fast });
        for (name, tracer) in cpus(CpuTracer::new(&blob).unwrap()) {
            for query in [RayQuery::CLOSEST, RayQuery::ANY] {
                for (ray, hit) in rays.iter().zip(tracer.trace(&rays, query)) {
                    let alone = tracer.hit(ray, query).unwrap_or(Hit::MISS);
                    let is_as_far = query.any_hit
                        || hit.t == alone.t
                        || (hit.t - alone.t).abs() < 1e-4 * alone.t;
                    assert!(
                        hit.is_hit() == alone.is_hit() && is_as_far,
                        "{name}: {ray:?} gave {hit:?}, not {alone:?}"
                    );
                    hit_count += usize::from(hit.is_hit());
                }
            }
        }
    }
    assert!(hit_count > 50_000, "{hit_count}");
}

#[test]
fn a_packet_names_the_object_and_the_point_that_each_ray_does_alone() {
    let rng = &mut Rng::with_seed(2);
    let scene = Scene::random(rng, 40);
    let triangles = scene.triangles(u32::MAX);
    let corners = Vec::from_iter(triangles.iter().map(|own| own.corners[0].as_vec3()));
    let rays = beams(rng, &corners, 2.0);
    let blob = scene.build(Quality::Best, Merge::All);
    let tracer = CpuTracer::new(&blob).unwrap().prepared();
    let mut same = 0;
    for (ray, hit) in rays.iter().zip(tracer.trace(&rays, RayQuery::CLOSEST)) {
        let Some(alone) = tracer.closest_hit(ray) else { continue };
        // A tie may go to another triangle, but only at the same point.
        let [at, expected] = [hit, alone].map(|hit| Vec3::from(blob.position(&hit).unwrap()));
        assert!(at.distance(expected) < 1e-3, "{ray:?} gave {hit:?}, not {alone:?}");
        same += usize::from(hit == alone);
    }
    assert!(same > 2000, "{same}");
}

#[test]
fn refilling_lanes_changes_no_hit() {
    let rng = &mut Rng::with_seed(1);
    let scene = Scene::random(rng, 12);
    // On lavapipe the longer batch passes the limit on loops, and so is traced again by the second pass.
    let mut scattered = scene.rays(rng, 200_000);
    rng.shuffle(&mut scattered);
    scattered.iter_mut().step_by(7).for_each(|ray| ray.direction[1] = f32::NAN);
    let coherent = vec![scattered[1]; 300];
    for (merge, query) in
        [(Merge::All, RayQuery::CLOSEST), (Merge::None, RayQuery::CLOSEST.with_culling(Face::Back))]
    {
        let plain = Tracer::new(&GPU.0, &GPU.1, &scene.build(Quality::Best, merge)).unwrap();
        let [plain, refilled] = [u64::MAX, 0].map(|rays| plain.with_refill_threshold(rays));
        for rays in [&scattered[..], &scattered[..3001], &scattered[..2], &coherent] {
            let [expected, hits] =
                [&plain, &refilled].map(|tracer| block_on(tracer.trace(rays, query)).unwrap());
            assert!(
                rays.len() < 1000
                    || expected.iter().filter(|hit| hit.is_hit()).count() > rays.len() / 20
            );
            for (hit, expected) in hits.iter().zip(expected) {
                let is_as_far =
                    hit.t == expected.t || (hit.t - expected.t).abs() <= 1e-5 * expected.t;
                assert!(
                    hit.is_hit() == expected.is_hit() && is_as_far,
                    "{merge:?}: {hit:?}, not {expected:?}"
                );
            }
        }
    }
}
