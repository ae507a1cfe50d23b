//! No ray passes between objects that meet, at a T-junction, or through a triangle without area.

use crate::dynamic::try_update;
use crate::instances::MERGES;
use crate::support::in_cube;
use crate::support::meshes::{self, Mesh};
use crate::support::scenes::{self, Scene};
use crate::support::tracers::dynamic_scene;
use crate::support::tracers::{assert_distances, cpus, trace_all};
use boxwood::build::{Merge, Object};
use boxwood::gpu::dynamic::Contents;
use boxwood::{Blob, CpuTracer, Quality, Ray, RayQuery, Transform};
use fastrand::Rng;
use glam::{Affine3A, DAffine3, DQuat, DVec3, Vec3};

/// Every ray crosses the surface once, at 1, on every tracer.
#[track_caller]
fn assert_closed(context: &str, blob: &Blob<'_>, rays: &[Ray], tolerance: f32) {
    let expected: Vec<_> = rays.iter().map(|&ray| (ray, Some(1.0))).collect();
    assert_distances(blob, &expected, tolerance);
    for (name, cpu) in cpus(CpuTracer::new(blob).unwrap()) {
        for ray in rays {
            let hits = cpu.all_hits(ray, RayQuery::CLOSEST);
            assert_eq!(hits.len(), 1, "{context}, {name}: {ray:?} gave {hits:?}");
        }
    }
}

/// As it is, turned, turned and moved away, and stretched and mirrored.
fn placements() -> [DAffine3; 4] {
    let turn = DQuat::from_scaled_axis(DVec3::new(0.3, 0.7, -0.2));
    let stretch = DVec3::new(-3.0, 1.0, 0.7);
    [
        DAffine3::IDENTITY,
        DAffine3::from_quat(turn),
        DAffine3::from_rotation_translation(turn, DVec3::new(31.3, -20.1, 7.7)),
        DAffine3::from_scale_rotation_translation(stretch, turn, DVec3::ONE),
    ]
}

#[test]
fn a_room_of_panels_is_closed_however_it_is_placed_and_merged() {
    let rng = &mut Rng::with_seed(1);
    for (index, to_world) in placements().into_iter().enumerate() {
        for (width, is_mixed) in [(3.0, false), (0.7, true)] {
            let (room, rays) = scenes::room(rng, width, to_world, is_mixed, 4000);
            for (merge, quality) in
                MERGES.into_iter().zip([Quality::Best, Quality::Balanced, Quality::Fast])
            {
                let context = format!("placement {index}, width {width}, {merge:?}");
                assert_closed(&context, &room.build(quality, merge), &rays, 1e-3);
            }
        }
    }
}

#[test]
fn a_room_is_closed_in_a_dynamic_scene() {
    let (room, rays) = scenes::room(&mut Rng::with_seed(2), 0.7, placements()[2], true, 20_000);
    let mut contents = Contents::new();
    contents.add_scene(&room.build(Quality::Balanced, Merge::Unrepeated), 0).unwrap();
    let mut scene = dynamic_scene(contents, 0).unwrap();
    try_update(&mut scene, &[]).unwrap();
    let hits = pollster::block_on(scene.tracer().trace(&rays, RayQuery::CLOSEST)).unwrap();
    assert!(hits.iter().all(|hit| (hit.t - 1.0).abs() < 1e-3));
}

#[test]
fn grazing_rays_find_the_joints_of_a_tiled_floor() {
    let rng = &mut Rng::with_seed(3);
    let tile = meshes::terrain(&[0.0, 0.1], &[0.0, 0.1], || 0.0);
    let to_world = placements()[1];
    let at = |x: f64, z: f64| {
        to_world * DAffine3::from_translation(DVec3::new(x, 0.0, z) * f64::from(0.1f32))
    };
    let objects = (0..100)
        .map(|k| Object::precise(0, at((k % 10).into(), (k / 10).into()).to_cols_array_2d()));
    let floor = Scene { meshes: vec![tile], objects: objects.collect() };
    let ray = |_| {
        let target = at(rng.u8(1..10).into(), 1.0 + 8.0 * rng.f64()).translation;
        let towards = to_world.transform_vector3(in_cube(rng).with_y(-1e-3).as_dvec3());
        let origin = (target - towards).as_vec3();
        Ray::new(origin, (target - origin.as_dvec3()).as_vec3())
    };
    let expected: Vec<_> = (0..10_000).map(ray).map(|ray| (ray, Some(1.0))).collect();
    for merge in [Merge::None, Merge::All] {
        assert_distances(&floor.build(Quality::Balanced, merge), &expected, 1e-3);
    }
}

#[test]
fn a_mesh_that_a_triangle_without_area_closes_stays_closed() {
    let rng = &mut Rng::with_seed(4);
    let corners = [[0.0; 3], [8.0, 4.0, 12.0], [9.0, -3.0, 1.0], [1.0, 9.0, 2.0]].map(Vec3::from);
    let mut solid = meshes::tetrahedron(corners);
    // A vertex on the first edge splits one face, and triangle 5 lies along that edge.
    solid.positions.push([2.0, 1.0, 3.0]);
    solid.triangles[1] = [0, 4, 3];
    solid.triangles.extend([[4, 1, 3], [0, 1, 4]]);
    let middle = corners.iter().sum::<Vec3>() / 4.0;

    for (index, to_world) in placements().into_iter().enumerate() {
        let place = |point: Vec3| to_world.transform_point3(point.as_dvec3());
        let ray = |_| {
            let origin = place(middle + in_cube(rng) * 0.5).as_vec3();
            let along = if rng.u8(..8) == 0 { 0.25 } else { 0.02 + 0.96 * rng.f64() };
            Ray::new(
                origin,
                (place(corners[0]).lerp(place(corners[1]), along) - origin.as_dvec3()).as_vec3(),
            )
        };
        let rays: Vec<_> = (0..4000).map(ray).collect();
        let scene = Scene {
            meshes: vec![solid.clone()],
            objects: vec![Object::precise(0, to_world.to_cols_array_2d())],
        };
        let blobs = [
            scene.build(Quality::Best, Merge::All),
            scene.build(Quality::Balanced, Merge::None),
            scene.build(crate::refit::deformable(Quality::Balanced), Merge::None),
        ];
        for blob in blobs {
            assert_closed(&format!("placement {index}"), &blob, &rays, 1e-4);
            for (name, hits) in trace_all(&blob, &rays, RayQuery::CLOSEST) {
                assert!(hits.iter().all(|hit| hit.triangle != 5), "{name}");
            }
        }
    }
}

#[test]
fn an_outline_grows_by_no_more_than_rounding() {
    let rng = &mut Rng::with_seed(5);
    let corners = [Vec3::ZERO, Vec3::X, Vec3::new(1.0, 0.001, 0.0)];
    let to_world = scenes::transform(rng);
    let objects = vec![Object::new(0, to_world), Object::new(0, Transform::translation([99.0; 3]))];
    let scene = Scene { meshes: vec![Mesh::of([corners])], objects };
    let to_world = Affine3A::from_cols_array_2d(&to_world.0);
    // Beside the long edge, and past the sharp corner, where edges that were only moved out would meet late.
    let ray = |_| {
        let beside = if rng.bool() { Vec3::new(rng.f32(), -1e-4, 0.0) } else { Vec3::X * -1e-4 };
        let direction = to_world.transform_vector3(in_cube(rng).with_z(2.0));
        (Ray::new(to_world.transform_point3(beside) - direction, direction).within(0.0, 2.0), None)
    };
    let expected: Vec<_> = (0..4000).map(ray).collect();
    for merge in MERGES {
        assert_distances(&scene.build(Quality::Balanced, merge), &expected, 0.0);
    }
}

#[test]
fn objects_that_lie_on_each_other_are_each_a_crossing() {
    let sheet = meshes::terrain(&[-1.0, 0.0, 1.0], &[-1.0, 0.0, 1.0], || 0.0);
    let scene = Scene {
        meshes: vec![sheet],
        objects: vec![Object::new(0, Transform::translation([0.0, 0.5, 0.0])); 2],
    };
    for merge in MERGES {
        let blob = scene.build(Quality::Balanced, merge);
        // Within a triangle, on an edge, and at a vertex.
        for x in [0.3, 0.5, 0.0] {
            let ray = Ray::new([x, 2.0, if x == 0.3 { 0.1 } else { x }], Vec3::NEG_Y);
            assert_eq!(CpuTracer::new(&blob).unwrap().all_hits(&ray, RayQuery::CLOSEST).len(), 2);
        }
    }
}

#[test]
fn a_distant_ray_that_passes_two_steps_of_f32_outside_an_open_edge_misses() {
    let mesh = Mesh::of([[Vec3::ZERO, Vec3::X, Vec3::Y]]);
    let ray = |x: f32| Ray::new([x, -249.75, -1000.0], [0.5, 0.25, 1.0]);
    let [outside, inside] = [f32::next_down, f32::next_up].map(|step| ray(step(step(-500.0))));
    assert_distances(&mesh.build(), &[(outside, None), (inside, Some(1000.0))], 1e-6);
}

#[test]
fn objects_that_are_modelled_away_from_their_origins_stay_joined_and_take_their_geometry_back() {
    let rng = &mut Rng::with_seed(7);
    for to_world in placements() {
        let (mut room, rays) = scenes::room(rng, 0.5, to_world, false, 2000);
        // Each panel has a mesh of its own, at an offset that its transform undoes.
        let panel = room.meshes.remove(0);
        for (index, (axis, wall, row, column)) in
            (0..54).map(|at| (at % 3, at / 3 % 2, at / 6 % 3, at / 18)).enumerate()
        {
            let offset = (in_cube(rng) * 12.0).round();
            let [x, y, z] = [0, 1, 2].map(|k| DVec3::AXES[(axis + k) % 3]);
            let steps = x * row as f64 + y * 3.0 * wall as f64 + z * column as f64;
            let placed = to_world * DAffine3::from_cols(x, y, z, (steps - 1.5) * 0.5);
            let back = DAffine3::from_translation(-offset.as_dvec3());
            room.meshes.push(panel.clone().moved(|point| point + offset));
            room.objects[index] = Object::precise(index, (placed * back).to_cols_array_2d());
        }
        let blob = room.build(Quality::Balanced, Merge::All);
        assert_closed("offset panels", &blob, &rays, 1e-3);
        let bare = Blob::open_copy(&blob.clone().without_geometry().to_bytes()).unwrap();
        let restored = boxwood::build::restore_geometry(bare, &room.geometry()).unwrap();
        assert_eq!(restored.to_bytes(), blob.to_bytes());
    }
}
