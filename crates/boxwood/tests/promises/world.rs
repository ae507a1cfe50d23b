//! `World`: any object can change, however it was baked, and far coordinates keep their detail.

use crate::refit::{folded, pose};
use crate::support::meshes;
use crate::support::oracle::Oracle;
use crate::support::scenes::{self, Scene};
use boxwood::build::{Merge, Object};
use boxwood::format::Description;
use boxwood::{Blob, Builder, CpuTracer, Geometry, Quality, RayQuery, Transform, World, WorldRay};
use fastrand::Rng;

fn in_f64(positions: &[[f32; 3]]) -> Vec<[f64; 3]> {
    positions.iter().map(|position| position.map(f64::from)).collect()
}

/// Asserts that the world, and the blob that it saves, agree with brute force over `scene`.
#[track_caller]
fn assert_is(world: &World, scene: &Scene, rng: &mut Rng) {
    let rays = scene.rays(rng, 600);
    let triangles = scene.triangles(u32::MAX);
    let oracle = Oracle::new(&triangles, &rays, None);
    let bytes = world.blob().unwrap().to_bytes();
    let blob = Blob::open(&bytes).unwrap();
    blob.verify().unwrap();
    for tracer in [world.tracer().unwrap(), CpuTracer::new(&blob).unwrap()] {
        oracle.check("world", &tracer.trace(&rays, RayQuery::CLOSEST), RayQuery::CLOSEST);
    }
    assert!(oracle.certain_hits() > 50);
}

#[test]
fn any_object_moves_and_hides_alone_however_it_was_merged() {
    for (seed, merge) in
        (0..9).zip([Merge::All, Merge::Unrepeated, Merge::None].into_iter().cycle())
    {
        let rng = &mut Rng::with_seed(seed);
        let mut scene = Scene::random(rng, 12);
        let mut world = World::new(scene.build(Quality::Best, merge)).unwrap();
        for _ in 0..3 {
            let instance = rng.usize(..12);
            scene.objects[instance].transform = scenes::transform(rng);
            world.set_transform(instance as u32, scene.objects[instance].transform).unwrap();
        }
        scene.objects[5].mask = 0;
        world.set_mask(5, 0).unwrap();
        assert_is(&world, &scene, rng);
    }
}

#[test]
fn a_refit_changes_one_object_whatever_its_tree_left_out() {
    for merge in [Merge::All, Merge::Unrepeated, Merge::None] {
        let rng = &mut Rng::with_seed(1);
        let rest = meshes::ball(rng, 10, 0.1);
        let objects = [0, 0, 1].map(|mesh| Object::new(mesh, scenes::transform(rng))).to_vec();
        let mut scene = Scene { meshes: vec![pose(&rest, 0), folded(&rest)], objects };
        scene.meshes[0].positions.clone_from(&rest.positions);
        let mut world = World::new(scene.build(Quality::Best, merge)).unwrap();
        for (frame, instance) in [(5, 1), (9, 2), (200, 1), (3, 2)] {
            let mesh = pose(&rest, frame);
            world.refit(instance as u32, &in_f64(&mesh.positions)).unwrap();
            scene.objects[instance].mesh = scene.meshes.len();
            scene.meshes.push(mesh);
            assert_is(&world, &scene, rng);
        }
        assert!(world.contents().meshes().len() <= 3);
        assert!(world.refit(0, &[[0.0; 3]]).unwrap_err().to_string().contains("vertices"));
    }
}

#[test]
fn detail_survives_being_built_moved_or_refitted_far_away() {
    const FAR: [f64; 3] = [500_000.123, 5_400_000.456, 0.0];
    let near = [[0.0, 0.0, 1.0], [0.01, 0.0, 1.0], [0.0, 0.01, 1.0]];
    let far = near.map(|corner| [0, 1, 2].map(|k| corner[k] + FAR[k]));
    let world = |corners| {
        World::new(
            Builder::default().build(Geometry::precise(corners, &[0u32, 1, 2]).unwrap()).unwrap(),
        )
        .unwrap()
    };
    let [built, mut moved, mut refitted] = [&far, &near, &near].map(|corners| world(corners));
    moved.set_transform(0, [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0], FAR]).unwrap();
    refitted.refit(0, &far).unwrap();
    let mut nudged = world(&far);
    nudged.refit(0, &far).unwrap();
    let saved = World::new(moved.blob().unwrap()).unwrap();
    for (case, world) in [built, moved, refitted, nudged, saved].iter().enumerate() {
        let hits = [-1e-4, 1e-4, 0.0089, 0.0091].map(|x| {
            let ray = WorldRay::new([FAR[0] + x, FAR[1] + 0.001, 3.0], [0.0, 0.0, -1.0]);
            world.tracer().unwrap().any_hit(&ray.relative_to(world.origin())).is_some()
        });
        assert_eq!(hits, [false, true, true, false], "case {case}");
    }
}

#[test]
fn an_edit_keeps_names_and_an_applications_sections() {
    let scene = Scene::random(&mut Rng::with_seed(1), 2);
    let description = Description { names: vec!["floor", "door"], settings: Vec::new() };
    let blob = scene.build(Quality::Fast, Merge::All).with_description(&description);
    let mut world = World::new(blob.with_app_section(b"navm", &b"paths"[..]).unwrap()).unwrap();
    world.set_transform(1, Transform::IDENTITY).unwrap();
    let saved = world.blob().unwrap();
    assert_eq!(world.names().unwrap(), [(0, "floor"), (1, "door")]);
    assert_eq!(saved.description().unwrap(), description);
    assert_eq!(saved.app_section(b"navm"), Some(&b"paths"[..]));
}

#[test]
fn an_objects_own_mesh_and_transform_come_back_however_it_was_baked() {
    let scene = crate::support::scenes::Scene::random(&mut fastrand::Rng::with_seed(5), 8);
    let expected = scene.triangles(u32::MAX);
    for merge in crate::instances::MERGES {
        let world = World::new(scene.build(boxwood::Quality::Best, merge)).unwrap();
        for triangle in expected.iter().step_by(7) {
            let mesh = world.mesh(triangle.instance).unwrap();
            let transform = world.transform(triangle.instance).unwrap();
            for (vertex, corner) in
                mesh.triangles[triangle.number as usize].iter().zip(triangle.corners)
            {
                assert!(
                    corner.distance(transform.point(mesh.positions[*vertex as usize]).into())
                        < 1e-5
                );
            }
        }
    }
}
