//! Grouping rays, counting their work, and choosing a kernel.

use crate::buffers::{buffer, read};
use crate::support::tracers::{self, GPU, kernels};
use crate::support::{in_cube, meshes};
use boxwood::format::Work;
use boxwood::gpu::{Choice, Error};
use boxwood::wgpu::{self, BufferUsages as Usage};
use boxwood::{Hit, Kernel, Ray, RayQuery, Tracer};
use fastrand::Rng;
use glam::Vec3;
use pollster::block_on;

fn distances(hits: &[Hit]) -> Vec<(u32, u32)> {
    hits.iter().map(|hit| (hit.t.to_bits(), hit.triangle)).collect()
}

#[test]
fn grouping_changes_no_hit_and_keeps_their_order() {
    let rng = &mut Rng::with_seed(1);
    let mesh = meshes::soup(rng, 300);
    let mut rays = mesh.rays(rng, 70_000);
    for (ray, odd) in rays.iter_mut().step_by(5).zip([f32::NAN, f32::INFINITY, 3e38].iter().cycle())
    {
        let vector = if rng.bool() { &mut ray.origin } else { &mut ray.direction };
        vector[rng.usize(..3)] = *odd;
    }
    let alike = vec![rays[1]; 3000];
    let invalid = vec![Ray::new([f32::NAN; 3], [0.0; 3]); 300];
    for (kernel, plain) in kernels(&mesh.build()) {
        let grouped = plain.with_group_rays(true).unwrap();
        for rays in [&rays[..1], &rays[..1025], &rays, &alike, &invalid, &[]] {
            for query in [RayQuery::CLOSEST, RayQuery::ANY] {
                let [plain, grouped] =
                    [&plain, &grouped].map(|tracer| block_on(tracer.trace(rays, query)).unwrap());
                assert!(distances(&plain) == distances(&grouped), "{kernel}, {} rays", rays.len());
            }
        }
    }
}

#[test]
fn grouped_passes_in_one_encoder_and_past_one_dispatch_keep_apart() {
    let gpu = tracers::device(wgpu::Limits {
        max_compute_workgroups_per_dimension: 5,
        ..Default::default()
    });
    let rng = &mut Rng::with_seed(2);
    let mesh = meshes::soup(rng, 300);
    let plain = Tracer::new(&gpu.0, &gpu.1, &mesh.build()).unwrap();
    let rays = mesh.rays(rng, 2000);
    let grouped = plain.with_group_rays(true).unwrap();
    let source = buffer(&gpu.0, bytemuck::cast_slice(&rays), Usage::STORAGE);
    let hits = buffer(&gpu.0, &[0; 2000 * 20], Usage::STORAGE | Usage::COPY_SRC);
    let mut encoder = gpu.0.create_command_encoder(&Default::default());
    for (first, end) in [(0, 64), (64, 2000)] {
        let rays = source.slice(first * 32..end * 32);
        let hits = hits.slice(first * 20..);
        grouped.record(&mut encoder, rays, hits, RayQuery::CLOSEST).unwrap();
    }
    let hits: Vec<Hit> = bytemuck::pod_collect_to_vec(&read(&gpu, encoder, &hits));
    assert!(
        distances(&hits) == distances(&block_on(plain.trace(&rays, RayQuery::CLOSEST)).unwrap())
    );
}

#[test]
fn lane_use_is_full_for_equal_rays_and_rises_with_group_rays() {
    let rng = &mut Rng::with_seed(3);
    let ball = meshes::ball(rng, 60, 0.05);
    let mixed = |_| {
        let outside = rng.bool();
        Ray::new(Vec3::X * if outside { 9.0 } else { 0.0 }, in_cube(rng) + Vec3::X * 2.0)
    };
    let mixed: Vec<_> = (0..8192).map(mixed).collect();
    for (kernel, tracer) in kernels(&ball.build()) {
        let lane_use = |tracer: &Tracer, rays: &[Ray]| {
            Work::lane_use(&block_on(tracer.work(rays, RayQuery::CLOSEST)).unwrap())
        };
        assert_eq!(lane_use(&tracer, &[Ray::new([0.0; 3], [1.0, 0.3, 0.2]); 256]), 1.0, "{kernel}");
        let plain = lane_use(&tracer, &mixed);
        let grouped = lane_use(&tracer.with_group_rays(true).unwrap(), &mixed);
        assert!(plain < 0.6 && grouped > 1.3 * plain, "{kernel}: {plain} and {grouped}");
    }
}

#[test]
fn tuning_times_every_choice_and_its_answer_can_be_stored() {
    let rng = &mut Rng::with_seed(4);
    let mesh = meshes::soup(rng, 100);
    let blob = mesh.build();
    let rays = mesh.rays(rng, 3000);
    let (_, tracer) = kernels(&blob).next().unwrap();
    let tuning = block_on(tracer.tune(&blob, &rays, RayQuery::CLOSEST)).unwrap();
    assert!(tuning.speeds.iter().map(|(choice, _)| *choice).eq(Choice::all()));
    let speed =
        |of| tuning.speeds.iter().find(|(choice, _)| *choice == of).unwrap().1.clone().unwrap();
    assert!(Choice::all().all(|other| speed(other) <= 1.031 * speed(tuning.best)), "{tuning:?}");

    assert!(Choice::all().all(|choice| choice.to_string().parse::<Choice>().unwrap() == choice));
    assert!("wide+sorted".parse::<Choice>().is_err());
    assert!(Tracer::with_options(&GPU.0, &GPU.1, &blob, tuning.best).is_ok());
    assert!(matches!(block_on(tracer.tune(&blob, &[], RayQuery::ANY)), Err(Error::Buffer { .. })));
}

#[test]
fn a_device_with_no_buffer_to_spare_refuses_grouping_and_tunes_without_it() {
    let (device, queue) = tracers::device(wgpu::Limits {
        max_storage_buffers_per_shader_stage: 4,
        max_storage_buffers_in_vertex_stage: 4,
        max_storage_buffers_in_fragment_stage: 4,
        ..Default::default()
    });
    let rng = &mut Rng::with_seed(5);
    let mesh = meshes::soup(rng, 20);
    let blob = mesh.build();
    let tracer = Tracer::with_options(&device, &queue, &blob, Kernel::Wide).unwrap();
    assert!(matches!(tracer.with_group_rays(true), Err(Error::Limit { needed: 5, .. })));
    let tuning = block_on(tracer.tune(&blob, &mesh.rays(rng, 2000), RayQuery::ANY)).unwrap();
    assert!(tuning.speeds.iter().all(|(choice, speed)| speed.is_err() == choice.group_rays));
}
