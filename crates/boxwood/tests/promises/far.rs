//! Scenes in map coordinates keep their detail for 64-bit rays, and stay where they are for 32-bit ones.

use crate::dynamic::{try_update, upload};
use crate::instances::MERGES;
use crate::refit::deformable;
use crate::support::meshes;
use crate::support::scenes::{self, Scene};
use crate::support::tracers::assert_distances;
use crate::support::tracers::dynamic_scene;
use boxwood::build::{Merge, Object, restore_geometry};
use boxwood::gpu::dynamic::{Change, Contents, Vertices};
use boxwood::import::import_bytes;
use boxwood::{
    Blob, Builder, CpuTracer, Quality, Ray, RayQuery, Refitter, Settings, Transform, recenter,
};
use fastrand::Rng;
use glam::{DAffine3, DQuat, DVec3, Vec3};

/// Here `f32` has steps of half a metre.
const SITE: DVec3 = DVec3::new(500_000.1, 5_400_000.3, 100.0);

/// Ground 40 m wide, and a beam 2 cm wide that lies 5 m above it, as an OBJ file.
fn survey() -> boxwood::Scene {
    let quad = |x: f64, y: f64, z: f64| {
        let corners = [[-x, -y], [x, -y], [x, y], [-x, y]].map(|[x, y]| SITE + DVec3::new(x, y, z));
        corners.map(|at| format!("v {} {} {}\n", at.x, at.y, at.z)).concat() + "f -4 -3 -2 -1\n"
    };
    let text = quad(20.0, 20.0, 0.0) + &quad(3.0, 0.01, 5.0) + "v 0 0 0\n";
    import_bytes("survey.obj", text.as_bytes(), &Default::default(), |_| None).unwrap()
}

/// Straight down from 10 m above the site, `north` of it.
fn down(blob: &Blob<'_>, north: f64) -> Ray {
    blob.world_ray(SITE + DVec3::new(1.0, north, 10.0), DVec3::NEG_Z)
}

fn saved(blob: &Blob<'_>) -> Blob<'static> {
    let blob = Blob::open_copy(&blob.to_bytes()).unwrap();
    blob.verify().unwrap();
    blob
}

#[test]
fn a_default_bake_keeps_detail_for_64_bit_rays_and_its_place_for_32_bit_ones() {
    for merge in MERGES {
        let mut settings = Settings::from(Quality::Best);
        settings.merge = merge;
        let blob = saved(&boxwood::bake(&survey(), settings).unwrap());
        assert_eq!((blob.origin(), blob.unhittable_count(), blob.resolution()), ([0.0; 3], 0, 0.5));
        assert_eq!(blob.instance(0).unwrap().transform(), Transform::IDENTITY);
        assert_distances(&blob, &[(down(&blob, 7.0), Some(10.0)), (down(&blob, 21.0), None)], 1e-6);

        let blob = saved(&recenter(blob).unwrap());
        assert!(blob.top_level().is_none() && blob.resolution() < 1e-5);
        let expected = [(0.009, 5.0), (-0.009, 5.0), (0.011, 10.0), (-0.011, 10.0)];
        assert_distances(&blob, &expected.map(|(north, t)| (down(&blob, north), Some(t))), 1e-6);
        let hit = CpuTracer::new(&blob).unwrap().closest_hit(&down(&blob, 0.0)).unwrap();
        let position = DVec3::from(blob.to_world(blob.position(&hit).unwrap()));
        assert!(position.distance(SITE + DVec3::new(1.0, 0.0, 5.0)) < 1e-5);
        assert!(recenter(blob.clone()).unwrap().to_bytes() == blob.to_bytes());
    }
}

#[test]
fn a_blob_of_exact_far_vertices_stays_flat_and_is_recentred_with_no_loss() {
    let rng = &mut Rng::with_seed(1);
    let lines: Vec<_> = (0..20).map(|step| 5e6 + step as f32).collect();
    let slope = meshes::terrain(&lines, &lines, || 0.0).moved(|at| at.with_y((at.z - 5e6) / 4.0));
    let blob = slope.build_with(Quality::Best);
    assert!(blob.top_level().is_none());
    let blob = saved(&recenter(blob).unwrap());
    let mut expected = Vec::new();
    for _ in 0..500 {
        let [x, z] = [(); 2].map(|()| 1.0 + 17.0 * rng.f64());
        let above = [5e6 + x, z / 4.0 + 0.03, 5e6 + z];
        expected.push((blob.world_ray(above, [0.0, -1.0, 0.0]), Some(0.03)));
        expected.push((blob.world_ray(above, [0.0, 1.0, -0.5]), None));
    }
    assert_distances(&blob, &expected, 1e-4);
}

#[test]
fn far_objects_keep_their_exact_places_whether_merged_placed_or_assembled() {
    let rng = &mut Rng::with_seed(2);
    let turn = DQuat::from_rotation_z(0.4);
    let near = scenes::room(&mut Rng::with_seed(3), 0.7, DAffine3::from_quat(turn), true, 2000);
    let far = scenes::room(
        &mut Rng::with_seed(3),
        0.7,
        DAffine3::from_rotation_translation(turn, SITE),
        true,
        0,
    )
    .0;
    let asset = near.0.build(Quality::Balanced, Merge::Unrepeated);
    let moved = Object::precise(0, DAffine3::from_translation(SITE).to_cols_array_2d());
    let assembled = Builder::default().assemble(&[asset], [(0, moved)]).unwrap();
    let baked = MERGES.map(|merge| far.build(crate::random::settings(rng), merge));
    for blob in baked.into_iter().chain([assembled]) {
        let blob = saved(&recenter(saved(&blob)).unwrap());
        let ray = |own: &Ray| {
            let [origin, direction] =
                [own.origin, own.direction].map(|each| Vec3::from(each).as_dvec3());
            (blob.world_ray(SITE + origin, direction), Some(1.0))
        };
        assert_distances(&blob, &near.1.iter().map(ray).collect::<Vec<_>>(), 1e-3);
    }
}

#[test]
fn a_far_mesh_that_is_brought_back_to_the_origin_loses_nothing() {
    let lines = [5e6, 5e6 + 1.0];
    let square = meshes::terrain(&lines, &lines, || 0.0);
    let back =
        DAffine3::from_rotation_y(0.5) * DAffine3::from_translation(DVec3::new(-5e6, 0.0, -5e6));
    let scene =
        Scene { meshes: vec![square], objects: vec![Object::precise(0, back.to_cols_array_2d())] };
    let ray = |x: f64| {
        let above = back.transform_point3(DVec3::new(5e6 + x, 1.0, 5e6 + 0.5));
        (Ray::new(above.as_vec3(), Vec3::NEG_Y), (x < 1.0).then_some(1.0))
    };
    for merge in MERGES {
        assert_distances(&scene.build(Quality::Balanced, merge), &[0.9999, 1.0001].map(ray), 1e-6);
    }
}

#[test]
fn refits_and_transforms_take_the_coordinates_of_the_import() {
    let scene = survey();
    let raised: Vec<_> =
        scene.meshes[0].positions.iter().map(|&[x, y, z]| [x, y, z + 1.0]).collect();
    let baked = boxwood::bake(&scene, deformable(Quality::Balanced)).unwrap();
    for blob in [recenter(baked.clone()).unwrap(), baked] {
        let ray = down(&blob, 7.0);
        let mut lifted = blob.instance(0).unwrap().transform();
        lifted.0[3][2] += 2.0;
        let mut contents = Contents::new();
        let mesh = contents.add_scene(&blob, 0).unwrap()[0];
        let mut dynamic = dynamic_scene(contents, 0).unwrap();
        dynamic.objects_mut().set_transform(0, lifted).unwrap();
        let buffer = upload(&raised);
        try_update(
            &mut dynamic,
            &[Change::Refit(mesh, Vertices::packed(&buffer, raised.len() as u32))],
        )
        .unwrap();
        assert_eq!(
            pollster::block_on(dynamic.tracer().trace(&[ray], RayQuery::CLOSEST)).unwrap()[0].t,
            7.0
        );

        let mut refitter = Refitter::new(saved(&blob)).unwrap();
        refitter.refit(0, &raised).unwrap();
        assert_distances(&saved(refitter.blob().unwrap()), &[(ray, Some(9.0))], 1e-6);
        refitter.set_transform(0, lifted).unwrap();
        assert_distances(&saved(refitter.blob().unwrap()), &[(ray, Some(7.0))], 1e-6);
    }
}

#[test]
fn precision_that_no_longer_matches_an_edited_scene_is_not_used() {
    let mut scene = survey();
    scene.meshes[0].positions.iter_mut().for_each(|position| position[1] += 1000.0);
    let blob = recenter(boxwood::bake(&scene, Quality::Balanced).unwrap()).unwrap();
    assert_distances(&blob, &[(down(&blob, 1007.0), Some(10.0)), (down(&blob, 7.0), None)], 1e-6);
}

#[test]
fn a_far_scene_of_32_bit_meshes_takes_its_geometry_back() {
    let (scene, _) =
        scenes::room(&mut Rng::with_seed(4), 3.0, DAffine3::from_translation(SITE), true, 0);
    let own: Vec<_> =
        scene.objects.iter().map(|object| scene.meshes[object.mesh].geometry()).collect();
    for merge in MERGES {
        let blob = scene.build(Quality::Balanced, merge);
        assert!(
            restore_geometry(blob.clone().without_geometry(), &own).unwrap().to_bytes()
                == blob.to_bytes()
        );
    }
}

#[test]
fn a_far_blob_has_no_required_section_that_a_near_one_lacks() {
    let required = |to_world: DAffine3| {
        let (scene, _) = scenes::room(&mut Rng::with_seed(5), 3.0, to_world, true, 0);
        let blob = scene.build(Quality::Balanced, Merge::Unrepeated);
        let bytes = blob.to_bytes();
        let count = blob.section_bytes().count();
        let entries = bytes[32..].chunks(24).take(count).filter(|entry| entry[4] & 1 != 0);
        (entries.map(|entry| entry[..4].to_vec()).collect::<Vec<_>>(), blob.sections().pivots.len())
    };
    let near = required(DAffine3::IDENTITY);
    let far = required(DAffine3::from_translation(SITE));
    assert_eq!(near.0, far.0);
    assert!(near.1 == 0 && far.1 > 0, "only the far one has pivots");
}

#[test]
fn what_cannot_be_hit_does_not_hide_that_a_scene_is_far() {
    let ground = [[0.0, 0.0, 0.0], [64.0, 0.0, 0.0], [0.0, 64.0, 0.0]];
    let far = ground.map(|[x, y, z]| [x + 5e5, y + 5.4e6, z]);
    let with_line = [far, [[0.0; 3], [0.1, 0.3, 0.0], [0.2, 0.6, 0.0]]].concat();
    let meshes =
        [&far[..], &ground, &with_line].map(|it| boxwood::Geometry::unindexed(it).unwrap());
    let hidden = Object::new(1, Transform([[0.0; 3]; 4]));
    let placed = Object::new(1, Transform::translation(far[0]));
    let in_place = |mesh| Object::new(mesh, Transform::IDENTITY);
    for objects in [&[in_place(0), hidden][..], &[placed, hidden], &[in_place(2)]] {
        let blob = Builder::default().build_scene(&meshes, objects).unwrap();
        let blob = boxwood::recenter(blob).unwrap();
        blob.verify().unwrap();
        assert!(blob.resolution() < 1e-5, "{objects:?}: {}", blob.resolution());
        let tracer = boxwood::CpuTracer::new(&blob).unwrap();
        let hits = [-0.01, 0.01].map(|north| {
            tracer.closest_hit(&blob.world_ray([5e5 + 1.0, 5.4e6 + north, 1.0], [0.0, 0.0, -1.0]))
        });
        assert_eq!(hits.map(|hit| hit.is_some()), [false, true]);
    }
}
