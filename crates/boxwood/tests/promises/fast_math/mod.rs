//! The kernels keep their promises under fast math, which Metal's compiler uses by default.
//!
//! These need clang, so `cargo xtask test` runs them only with `--all`.

mod clang;

use crate::support::meshes;
use crate::support::probes::{self, Probe};
use crate::support::{in_cube, scenes};
use boxwood::build::Merge;
use boxwood::format::gpu::Packed;
use boxwood::{Blob, CpuTracer, Hit, Kernel, PointQuery, Quality, Ray, RayQuery};
use boxwood_shaders::Shader;
use boxwood_shaders::batch::{Query, point_entry_point};
use bytemuck::{cast_slice, pod_collect_to_vec};
use clang::{Fma, Program};
use fastrand::Rng;
use glam::{DAffine3, DQuat, DVec3, Vec3};
use std::collections::HashMap;

/// A kernel under one compiler, with its programs for each shape of scene.
struct Compiled {
    kernel: Kernel,
    fma: Fma,
    has_fences: bool,
    programs: HashMap<(Shader, &'static str), Program>,
}

impl Compiled {
    fn new(kernel: Kernel, fma: Fma) -> Self {
        Self { kernel, fma, has_fences: true, programs: HashMap::new() }
    }

    fn run(
        &mut self,
        blob: &Blob<'_>,
        entry: &'static str,
        buffers: &[(&str, &[u8])],
        count: usize,
    ) -> Vec<u8> {
        let is_for_points = entry == point_entry_point(true);
        let packed = match is_for_points {
            true => Packed::with_solids(blob, Default::default()).unwrap(),
            false => Packed::new(blob, self.kernel.layout(), Default::default()).unwrap(),
        };
        // One size of stack, so that scenes share programs.
        let mut shape = packed.shape();
        shape.stack_size = 64;
        let shader = Shader::new(self.kernel, shape).unwrap().with_group(1);
        let (names, bytes): (Vec<_>, Vec<_>) = buffers.iter().copied().unzip();
        let compile = || {
            let wgsl = match is_for_points {
                true => shader.point_batch().unwrap(),
                false => shader.batch() + include_str!("../own_shader.wgsl"),
            };
            let wgsl = if self.has_fences { wgsl } else { wgsl.replace("(bxw_scene.zero)", "()") };
            Program::compile(&wgsl, entry, &names, self.fma)
        };
        self.programs.entry((shader, entry)).or_insert_with(compile).run(&packed, &bytes, count)
    }

    /// How many rays do not hit within `tolerance` of 1.
    fn wrong_hits(&mut self, blob: &Blob<'_>, rays: &[Ray], tolerance: f32) -> usize {
        let query = [Query::from(RayQuery::CLOSEST)];
        let hits = vec![Hit::MISS; rays.len()];
        let buffers = [
            ("bxw_query", cast_slice(&query)),
            ("bxw_rays", cast_slice(rays)),
            ("bxw_hits", cast_slice(&hits)),
        ];
        let hits: Vec<Hit> =
            pod_collect_to_vec(&self.run(blob, "bxw_closest_hits", &buffers, rays.len()));
        hits.iter().filter(|hit| !(1.0 - tolerance..1.0 + tolerance).contains(&hit.t)).count()
    }

    fn follow(&mut self, blob: &Blob<'_>, probes: &[Probe]) -> Vec<Probe> {
        pod_collect_to_vec(&self.run(
            blob,
            "compute",
            &[("probes", cast_slice(probes))],
            probes.len(),
        ))
    }
}

/// Closed scenes, with rays that reach their surface at 1, and a tolerance on that.
fn closed_scenes(rng: &mut Rng) -> Vec<(String, Blob<'static>, Vec<Ray>, f32)> {
    let (tube, rays) = meshes::thin_tube(rng, 20_000);
    let mut all = vec![("tube".into(), tube.build().into_owned(), rays, 0.02)];
    for (scale, offset) in [(1.0, 0.0), (1.0, 1e3), (1e-13, 0.0), (1e13, 0.0)] {
        let ball = meshes::ball(rng, 60, 0.005).moved(|point| point * scale + offset);
        let ray = |target: Vec3| {
            let origin = in_cube(rng) * 0.3 * scale + offset;
            Ray::new(origin, target - origin)
        };
        let rays = meshes::seams(&ball, &mut Rng::with_seed(1)).into_iter().map(ray).collect();
        all.push((format!("ball of {scale} at {offset}"), ball.build().into_owned(), rays, 1e-3));
    }
    let to_world = DAffine3::from_rotation_translation(
        DQuat::from_scaled_axis(DVec3::ONE),
        DVec3::splat(20.1),
    );
    let (room, rays) = scenes::room(rng, 0.7, to_world, true, 20_000);
    for merge in [Merge::All, Merge::Unrepeated] {
        all.push((
            format!("room, {merge:?}"),
            room.build(Quality::Balanced, merge),
            rays.clone(),
            1e-3,
        ));
    }
    all
}

#[test]
fn no_kernel_leaks() {
    let scenes = closed_scenes(&mut Rng::with_seed(1));
    for (kernel, fma) in [
        (Kernel::Wide, Fma::Fused),
        (Kernel::Wide, Fma::Split),
        (Kernel::Ordered, Fma::Split),
        (Kernel::Workgroup, Fma::Fused),
        (Kernel::Stackless, Fma::Fused),
    ] {
        let mut compiled = Compiled::new(kernel, fma);
        for (name, blob, rays, tolerance) in &scenes {
            assert_eq!(compiled.wrong_hits(blob, rays, *tolerance), 0, "{kernel}, {fma:?}, {name}");
        }
    }
}

#[test]
fn spawned_rays_neither_escape_nor_return() {
    let solids = probes::solids(&mut Rng::with_seed(2), 30_000);
    for (kernel, fma) in [(Kernel::Wide, Fma::Fused), (Kernel::Ordered, Fma::Split)] {
        let mut compiled = Compiled::new(kernel, fma);
        for (name, blob, probes) in &solids {
            probes::assert_neither_escape_nor_return(
                &format!("{kernel}, {fma:?}, {name}"),
                &compiled.follow(blob, probes),
            );
        }
    }
}

#[test]
fn signed_distances_are_those_of_the_cpu() {
    let rng = &mut Rng::with_seed(4);
    let mut compiled = Compiled::new(Kernel::Wide, Fma::Fused);
    let mut cases = crate::distances::needles(rng);
    // These points lie in the plane of a missing face, and on the edge between its caps.
    let mut nested = meshes::block(Vec3::NEG_ONE, Vec3::ONE).moved(|point| point * 0.7);
    nested.triangles.truncate(10);
    let around = meshes::block(Vec3::splat(-3.0), Vec3::splat(3.0));
    let on_diagonals = (0..200)
        .map(|at| (rng.f32() - 0.5) * Vec3::new(1.0, [1.0, -1.0][at % 2], 0.0) + Vec3::Z * 0.7);
    cases
        .push((meshes::Mesh::of(nested.corners().chain(around.corners())), on_diagonals.collect()));
    for (mesh, points) in cases {
        let points = Vec::from_iter(points.iter().map(Vec3::to_array));
        let expected =
            CpuTracer::new(&mesh.build()).unwrap().distances(&points, PointQuery::SIGNED);
        let query = [Query::from(PointQuery::SIGNED)];
        let hits = vec![Hit::MISS; points.len()];
        let buffers = [
            ("bxw_query", cast_slice(&query)),
            ("bxw_points", cast_slice(&points)),
            ("bxw_hits", cast_slice(&hits)),
        ];
        let hits: Vec<Hit> = pod_collect_to_vec(&compiled.run(
            &mesh.build(),
            point_entry_point(true),
            &buffers,
            points.len(),
        ));
        for (hit, expected) in hits.iter().zip(expected) {
            assert!(
                (hit.t - expected.t).abs() <= 2e-5 * expected.t.abs() + 1e-6,
                "{hit:?}, not {expected:?}"
            );
        }
    }
}

/// Otherwise this compiler would show nothing.
#[test]
fn without_its_fences_a_kernel_goes_wrong() {
    let (tube, rays) = meshes::thin_tube(&mut Rng::with_seed(3), 20_000);
    let mut unfenced = Compiled { has_fences: false, ..Compiled::new(Kernel::Wide, Fma::Fused) };
    assert!(unfenced.wrong_hits(&tube.build(), &rays, 0.02) > 100);
}
