//! Batches of closest points, on the GPU and the CPU, against brute force in `f64`.

use crate::buffers::{buffer, read};
use crate::dynamic::build_on_gpu;
use crate::proximity::{MASK, distance, scenes};
use crate::support::in_cube;
use crate::support::meshes::{self, Mesh};
use crate::support::oracle::{self, Triangle};
use crate::support::scenes::Scene;
use crate::support::tracers::dynamic_scene;
use crate::support::tracers::{self, GPU, distances_all, with_solids};
use boxwood::build::{Merge, Object};
use boxwood::format::gpu::{Limits, Packed, Storage};
use boxwood::gpu::{Error, Options};
use boxwood::{
    AutoTracer, Blob, Contents, Hit, Kernel, PointQuery, Processor, Quality, Tracer, Transform,
    wgpu,
};
use fastrand::Rng;
use glam::{DVec3, Quat, Vec3, vec3};
use pollster::block_on;
use std::collections::HashSet;
use wgpu::BufferUsages as Usage;

/// Asserts that each hit is at the least distance, to within `tolerance` of it and `floor`.
#[track_caller]
fn assert_closest(
    name: &str,
    hits: &[Hit],
    triangles: &[Triangle],
    points: &[Vec3],
    [tolerance, floor]: [f64; 2],
) {
    for (hit, point) in hits.iter().zip(points.iter().map(|point| point.as_dvec3())) {
        let least =
            triangles.iter().map(|each| distance(each, point)).fold(f64::INFINITY, f64::min);
        let found = triangles
            .iter()
            .find(|each| (each.instance, each.number) == (hit.instance, hit.triangle));
        let [a, b, c] = found.unwrap_or_else(|| panic!("{name}: {point} gave {hit:?}")).corners;
        let weighed = a + (b - a) * f64::from(hit.u) + (c - a) * f64::from(hit.v);
        // Barycentric coordinates in `f32` are no finer than this.
        let grain = 4e-7 * a.distance(b).max(a.distance(c));
        let allowed = tolerance * least + floor;
        assert!(
            (f64::from(hit.t.abs()) - least).abs() <= allowed
                && (weighed.distance(point) - least).abs() <= allowed + grain,
            "{name}: {point} gave {hit:?}, not {least}"
        );
    }
}

fn on_gpu(tracer: &Tracer, points: &[Vec3], query: PointQuery) -> Vec<Hit> {
    block_on(tracer.distances(&Vec::from_iter(points.iter().map(Vec3::to_array)), query)).unwrap()
}

#[test]
fn distances_agree_on_placed_and_merged_objects_with_masks_and_radii() {
    for (mut rng, blob, triangles) in scenes().take(9) {
        let points = Vec::from_iter((0..200).map(|_| in_cube(&mut rng) * 5.0));
        let query = PointQuery::UNSIGNED.with_mask(MASK);
        let within = distances_all(&blob, &points, query.within(1.0));
        for ((name, hits), (_, within)) in
            distances_all(&blob, &points, query).into_iter().zip(within)
        {
            assert_closest(name, &hits, &triangles, &points, [1e-5, 1e-5]);
            let expected = hits.iter().map(|hit| if hit.t <= 1.0 { hit.t } else { f32::INFINITY });
            assert!(
                within.iter().zip(expected).all(|(hit, t)| hit.t == t || (hit.t - t).abs() < 1e-5),
                "{name}"
            );
        }
    }
}

#[test]
fn distances_agree_at_any_scale_and_on_dirty_meshes() {
    let rng = &mut Rng::with_seed(1);
    for scale in [1e-13, 1.0, 1e13] {
        for mesh in [
            meshes::ball(rng, 12, 0.3),
            meshes::dirty_soup(rng, 300),
            meshes::star(rng, 600),
            meshes::ladder(rng, 300),
        ] {
            let is_ladder =
                mesh.positions.iter().flatten().any(|&value| value > 1e5 && value.is_finite());
            let scale = if is_ladder { 1.0 } else { scale };
            let mesh = mesh.moved(|point| point * scale);
            let points = Vec::from_iter((0..60).map(|_| in_cube(rng) * 2.0 * scale));
            let hits = on_gpu(
                &with_solids(&mesh.build_with(Quality::Best)),
                &points,
                PointQuery::UNSIGNED,
            );
            assert_closest(
                &format!("{scale}"),
                &hits,
                &oracle::triangles(&mesh),
                &points,
                [1e-4, 1e-5 * f64::from(scale)],
            );
        }
    }
}

/// Meshes whose triangles are so long that `f32` loses most of the distance to them, with points close by.
pub(crate) fn needles(rng: &mut Rng) -> Vec<(Mesh, Vec<Vec3>)> {
    let turn = Quat::from_scaled_axis(vec3(0.4, 0.9, 0.3));
    let tube = meshes::thin_tube(rng, 0).0;
    let in_tube = (0..200).map(|_| turn * (in_cube(rng) * 1.2)).collect();
    let floor = meshes::terrain(&[-1e5, 2e5], &[-3e5, 1e5], || 0.0).moved(|point| turn * point);
    let on_floor = (0..200).map(|_| turn * (in_cube(rng) * vec3(1.0, 0.05, 1.0))).collect();
    let hairs = Mesh::of((0..40).map(|_| {
        let [middle, tip] = [in_cube(rng), in_cube(rng) * 1e3];
        [middle - tip, middle + tip, middle + in_cube(rng) * 0.1]
    }));
    vec![(tube, in_tube), (floor, on_floor), (hairs, (0..200).map(|_| in_cube(rng)).collect())]
}

#[test]
fn needles_and_vast_floors_are_as_exact_as_on_the_cpu() {
    for (mesh, points) in needles(&mut Rng::with_seed(2)) {
        for (name, hits) in distances_all(&mesh.build(), &points, PointQuery::UNSIGNED) {
            assert_closest(name, &hits, &oracle::triangles(&mesh), &points, [2e-5, 1e-6]);
        }
        // This transform rounds nothing, so the distances are those of the mesh itself, doubled.
        let placed = Transform([[0.0, -2.0, 0.0], [0.0, 0.0, 2.0], [2.0, 0.0, 0.0], [0.0; 3]]);
        let scene = Scene { meshes: vec![mesh], objects: vec![Object::new(0, placed)] };
        let points =
            Vec::from_iter(points.iter().map(|&point| Vec3::from(placed.point(point.into()))));
        for (name, hits) in distances_all(
            &scene.build(Quality::Balanced, Merge::None),
            &points,
            PointQuery::UNSIGNED,
        ) {
            assert_closest(name, &hits, &scene.triangles(u32::MAX), &points, [2e-5, 2e-6]);
        }
    }
}

#[test]
fn a_bad_point_gets_no_answer_and_harms_no_other() {
    let cube = meshes::block(Vec3::NEG_ONE, Vec3::ONE);
    let points = [f32::NAN, 0.5, f32::INFINITY, 1.0, f32::NEG_INFINITY, 3e38, 4.0]
        .map(|x| vec3(x, 0.0, 0.0));
    let far = f32::INFINITY;
    for (radius, expected) in [
        (far, [far, -0.5, far, 0.0, far, 3e38, 3.0]),
        (0.5, [far, -0.5, far, 0.0, far, far, far]),
        (0.0, [far, -far, far, 0.0, far, far, far]),
    ] {
        for (name, hits) in distances_all(&cube.build(), &points, PointQuery::SIGNED.within(radius))
        {
            let is_right = |(hit, t): (&Hit, f32)| {
                hit.is_hit() == t.is_finite() && (hit.t == t || (hit.t / t - 1.0).abs() < 1e-6)
            };
            assert!(hits.iter().zip(expected).all(is_right), "{name}, {radius}: {hits:?}");
        }
    }
    let unanswerable = [
        (cube.build(), PointQuery::UNSIGNED.within(-1.0)),
        (cube.build(), PointQuery::UNSIGNED.within(f32::NAN)),
        (cube.build(), PointQuery::SIGNED.with_mask(0)),
        (Blob::default(), PointQuery::SIGNED),
    ];
    for (blob, query) in unanswerable {
        for (name, hits) in distances_all(&blob, &points, query) {
            assert!(hits.iter().all(|&hit| hit == Hit::MISS), "{name}, {query:?}: {hits:?}");
        }
    }
}

#[test]
fn indexed_leaves_and_pages_give_the_same_answers() {
    let rng = &mut Rng::with_seed(3);
    let mut scene = Scene::random(rng, 6);
    scene.meshes[0] = meshes::ball(rng, 48, 0.2);
    scene.meshes[0].triangles.retain(|_| rng.u8(..100) > 0);
    let blob = scene.build(Quality::Best, Merge::None);
    let to_world = scene.objects[0].transform;
    let points =
        Vec::from_iter((0..100).map(|_| Vec3::from(to_world.point((in_cube(rng) * 1.2).into()))));
    let expected = on_gpu(&with_solids(&blob), &points, PointQuery::SIGNED);
    assert_closest("paired", &expected, &scene.triangles(u32::MAX), &points, [1e-5, 1e-5]);
    assert!(expected.iter().filter(|hit| hit.t < 0.0).count() > 10);

    let mut shapes = HashSet::new();
    let mut options = Options::default();
    options.solids = true;
    for bytes in (1..25).rev().map(|steps| steps << 14) {
        let mut limits = Limits::default();
        limits.binding_bytes = bytes;
        let Ok(packed) = Packed::with_solids(&blob, limits) else { continue };
        if packed.shape().is_indexed && shapes.insert(packed.shape().storage == Storage::TwoBuffers)
        {
            let (device, queue) = tracers::device(wgpu::Limits {
                max_storage_buffer_binding_size: bytes,
                ..Default::default()
            });
            let tracer = Tracer::with_options(&device, &queue, &blob, options.clone()).unwrap();
            let hits = on_gpu(&tracer, &points, PointQuery::SIGNED);
            assert!(hits.iter().zip(&expected).all(|(a, b)| (a.t - b.t).abs() < 1e-5), "{bytes}");
        }
    }
    assert_eq!(shapes.len(), 2);
}

#[test]
fn dynamic_scenes_have_closest_points() {
    let rng = &mut Rng::with_seed(4);
    let points = Vec::from_iter((0..200).map(|_| in_cube(rng) * 2.0));
    for mesh in [meshes::dirty_soup(rng, 500), meshes::star(rng, 300)] {
        let (scene, _) = build_on_gpu(&mesh, 30);
        let hits = on_gpu(scene.tracer(), &points, PointQuery::UNSIGNED);
        assert_closest("built", &hits, &oracle::triangles(&mesh), &points, [1e-5, 1e-5]);
    }

    let mut placed = Scene { meshes: vec![meshes::ball(rng, 8, 0.3)], objects: Vec::new() };
    let mut contents = Contents::new();
    let mesh = contents.add_mesh(&placed.meshes[0].build()).unwrap();
    let mut scene = dynamic_scene(contents, 4).unwrap();
    assert!(on_gpu(scene.tracer(), &points, PointQuery::UNSIGNED).iter().all(|hit| !hit.is_hit()));
    for count in [1, 40] {
        placed.objects =
            (0..count).map(|_| Object::new(0, crate::support::scenes::transform(rng))).collect();
        for (number, object) in (0..).zip(&placed.objects) {
            scene.objects_mut().place(number, mesh, object.transform).unwrap();
        }
        crate::dynamic::try_update(&mut scene, &[]).unwrap();
        let hits = on_gpu(scene.tracer(), &points, PointQuery::UNSIGNED);
        assert_closest("moved", &hits, &placed.triangles(u32::MAX), &points, [1e-5, 1e-5]);
    }
    assert_eq!(
        block_on(scene.tracer().distances(&[[0.0; 3]], PointQuery::SIGNED)),
        Err(Error::NoSolids)
    );
}

#[test]
fn a_recorded_pass_checks_its_buffers_and_its_kernel() {
    let cube = meshes::block(Vec3::NEG_ONE, Vec3::ONE);
    let points = buffer(
        &GPU.0,
        bytemuck::cast_slice(&[[0.5_f32, 0.0, 0.0], [0.0, 3.0, 0.0]]),
        Usage::STORAGE,
    );
    let hits = buffer(&GPU.0, &[0; 40], Usage::STORAGE | Usage::COPY_SRC);
    let mut encoder = GPU.0.create_command_encoder(&Default::default());
    let mut record = |tracer: &Tracer, bytes: u64, query| {
        tracer.record_distances(&mut encoder, points.slice(..bytes), hits.slice(..), query)
    };
    let tracer = with_solids(&cube.build());
    assert!(matches!(
        record(&tracer, 16, PointQuery::SIGNED),
        Err(Error::Buffer { buffer: "point", .. })
    ));
    let upload =
        |kernel: Kernel| Tracer::with_options(&GPU.0, &GPU.1, &cube.build(), kernel).unwrap();
    assert_eq!(record(&upload(Kernel::Wide), 24, PointQuery::SIGNED), Err(Error::NoSolids));
    assert!(matches!(
        record(&upload(Kernel::Ordered), 24, PointQuery::UNSIGNED),
        Err(Error::Shader(_))
    ));
    record(&tracer, 24, PointQuery::SIGNED).unwrap();
    let hits: Vec<Hit> = bytemuck::pod_collect_to_vec(&read(&GPU, encoder, &hits));
    assert!((hits[0].t + 0.5).abs() < 1e-6 && (hits[1].t - 2.0).abs() < 1e-6, "{hits:?}");
}

#[test]
fn the_facade_takes_points_in_a_far_scenes_own_coordinates() {
    let center = DVec3::new(4e6, 5e6, 100.0);
    let at = glam::DAffine3::from_translation(center + 0.01).to_cols_array_2d();
    let scene = Scene {
        meshes: vec![meshes::block(Vec3::NEG_ONE, Vec3::ONE)],
        objects: vec![Object::precise(0, at)],
    };
    let points = [0.76, 1.135].map(|x| (center + DVec3::X * x).to_array());
    for processor in [Processor::Cpu, Processor::Gpu] {
        let tracer =
            AutoTracer::with_options(scene.build(Quality::Balanced, Merge::None), processor)
                .unwrap();
        for (query, first) in [(PointQuery::UNSIGNED, 0.25), (PointQuery::SIGNED, -0.25)] {
            let hits = tracer.distances(&points, query).unwrap();
            assert!(
                (hits[0].t - first).abs() < 1e-5 && (hits[1].t - 0.125).abs() < 1e-5,
                "{processor:?}: {hits:?}"
            );
        }
    }
}
