//! Scenes past one binding.

use crate::support::oracle::Oracle;
use crate::support::scenes::Scene;
use crate::support::tracers::{self, GPU};
use crate::support::{in_cube, meshes};
use boxwood::build::{Merge, Object};
use boxwood::format::gpu::{Layout, Limits, Packed};
use boxwood::gpu::{Error, Options};
use boxwood::{Builder, CpuTracer, Kernel, Quality, Ray, RayQuery, Tracer, Transform, wgpu};
use fastrand::Rng;
use pollster::block_on;
use std::collections::{BTreeSet, HashSet};

#[test]
fn as_bindings_shrink_a_scene_is_indexed_then_paged_then_refused() {
    let rng = &mut Rng::with_seed(1);
    let mut scene = Scene::random(rng, 6);
    scene.meshes[0] = meshes::ball(rng, 48, 0.2);
    let blob = scene.build(Quality::Balanced, Merge::None);
    let rays = scene.rays(rng, 300);
    let oracle = Oracle::new(&scene.triangles(u32::MAX), &rays, None);

    for (kernel, layout) in [(Kernel::Wide, Layout::Wide), (Kernel::Ordered, Layout::Binary)] {
        let mut buffer_counts = BTreeSet::new();
        let mut sizes = BTreeSet::new();
        let mut shapes = HashSet::new();
        let mut limits = Limits::default();
        for kilobytes in (4..400).rev() {
            limits.binding_bytes = kilobytes << 10;
            let device = || {
                tracers::device(wgpu::Limits {
                    max_storage_buffer_binding_size: kilobytes << 10,
                    ..Default::default()
                })
            };
            let Ok(packed) = Packed::new(&blob, layout, limits) else {
                let (device, queue) = device();
                let error = Tracer::with_options(&device, &queue, &blob, kernel).unwrap_err();
                assert!(
                    matches!(error, Error::Blob(boxwood::format::Error::TooLarge { needed, limit }) if needed > limit),
                    "{error}"
                );
                break;
            };
            assert!(packed.buffers().iter().all(|buffer| buffer.size <= limits.binding_bytes));
            buffer_counts.insert(packed.buffers().len());
            let size: u64 = packed.buffers().iter().map(|buffer| buffer.size).sum();
            if shapes.insert(packed.shape()) | sizes.insert(size >> 10) {
                let (device, queue) = device();
                let tracer = Tracer::with_options(&device, &queue, &blob, kernel).unwrap();
                let hits = block_on(tracer.trace(&rays, RayQuery::CLOSEST)).unwrap();
                oracle.check(&format!("{kernel}, {kilobytes} KiB"), &hits, RayQuery::CLOSEST);
            }
        }
        assert!(
            buffer_counts.len() > 1
                && (kernel != Kernel::Wide || buffer_counts.len() == 3 && sizes.len() >= 3),
            "{buffer_counts:?} {sizes:?}"
        );
    }
}

#[test]
fn a_scene_leaves_the_spare_buffers_alone() {
    let mesh = meshes::ball(&mut Rng::with_seed(2), 48, 0.2);
    let (device, queue) = tracers::device(wgpu::Limits {
        max_storage_buffer_binding_size: 64 << 10,
        ..Default::default()
    });
    let upload = |spare| {
        let mut options = Options::default();
        options.spare_storage_buffers = spare;
        Tracer::with_options(&device, &queue, &mesh.build(), options)
    };
    assert!(upload(0).is_ok());
    assert!(matches!(upload(4), Err(Error::Blob(_))));
    assert!(matches!(upload(5), Err(Error::Limit { needed: 9, .. })));
}

#[test]
fn a_million_instances_build_and_trace() {
    let tile = meshes::terrain(&[0.0, 0.5], &[0.0, 0.5], || 0.0);
    let corner =
        |number: u32| [(number % 1000) as f32, (number % 7) as f32, (number / 1000) as f32];
    let objects: Vec<_> = (0..1_000_000)
        .map(|number| Object::new(0, Transform::translation(corner(number))))
        .collect();
    let blob = Builder::default().build_scene(&[tile.geometry()], &objects).unwrap();

    let numbers = || (0..1_000_000).step_by(97);
    let rays: Vec<_> = numbers()
        .map(corner)
        .map(|[x, _, z]| Ray::new([x + 0.2, 9.0, z + 0.1], [0.0, -1.0, 0.0]))
        .collect();
    for (name, hits) in tracers::trace_all(&blob, &rays, RayQuery::CLOSEST) {
        let expected = numbers().map(|number| (number, 9.0 - corner(number)[1]));
        assert!(hits.iter().map(|hit| (hit.instance, hit.t)).eq(expected), "{name}");
    }
}

#[test]
fn ten_million_triangles_trace_within_the_default_limits() {
    let rng = &mut Rng::with_seed(3);
    let ball = meshes::ball(rng, 2237, 0.001);
    let blob = Builder::default().build(ball.geometry()).unwrap();
    assert!(blob.triangle_count() > 10_000_000);
    let rays: Vec<_> = (0..20_000).map(|_| Ray::new([0.0; 3], in_cube(rng).normalize())).collect();
    let expected = CpuTracer::new(&blob).unwrap().trace(&rays, RayQuery::CLOSEST);
    for kernel in [Kernel::Wide, Kernel::Ordered] {
        let tracer = Tracer::with_options(&GPU.0, &GPU.1, &blob, kernel).unwrap();
        let hits = block_on(tracer.trace(&rays, RayQuery::CLOSEST)).unwrap();
        assert!(hits.iter().all(|hit| (0.9999..1.0011).contains(&hit.t)), "{kernel}");
        let same =
            hits.iter().zip(&expected).filter(|(hit, expected)| hit.triangle == expected.triangle);
        assert!(same.count() > 19_950, "{kernel}");
    }
}
