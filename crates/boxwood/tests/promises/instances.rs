//! Placed meshes give the same hits however they are merged, masked, culled or assembled.

use crate::support::oracle::{Oracle, assert_agree};
use crate::support::scenes::{self, Scene};
use crate::support::{meshes, tracers::trace_all};
use boxwood::build::{Error, Merge, Object, restore_geometry};
use boxwood::{Builder, CpuTracer, Face, Quality, Ray, RayQuery, Transform};
use fastrand::Rng;
use glam::{Affine3A, Quat, Vec3};

pub(crate) const MERGES: [Merge; 3] = [Merge::Unrepeated, Merge::All, Merge::None];

#[test]
fn every_way_of_merging_names_the_same_instances_and_triangles() {
    let mut hits = 0;
    for seed in 0..10 {
        let rng = &mut Rng::with_seed(seed);
        let mut scene = Scene::random(rng, 1 << (seed % 7));
        for hiding in [
            [[0.0; 3]; 4],
            [[1.0, 2.0, 3.0], [2.0, 4.0, 6.0], [-4.0, -8.0, -12.0], [0.0; 3]],
            [[f32::NAN; 3]; 4],
        ] {
            scene.objects.extend((seed % 2 == 1).then(|| Object::new(0, hiding)));
        }
        let rays = scene.rays(rng, 300);
        for merge in MERGES {
            let blob = scene.build(crate::random::settings(rng), merge);
            hits += assert_agree(
                &format!("seed {seed}, {merge:?}"),
                &blob,
                &scene.triangles(u32::MAX),
                &rays,
            );
        }
    }
    assert!(hits > 3000, "only {hits} rays were sure to hit");
}

#[test]
fn masks_and_culling_follow_the_object_through_mirroring() {
    let rng = &mut Rng::with_seed(20);
    let mut scene = Scene::random(rng, 24);
    scene.objects.iter_mut().step_by(2).for_each(|object| object.mask = rng.u32(..4) << 30);
    let rays = scene.rays(rng, 600);
    for (mask, cull) in
        [(1 << 31, None), (1, Some(Face::Back)), (u32::MAX, Some(Face::Front)), (0, None)]
    {
        let oracle = Oracle::new(&scene.triangles(mask), &rays, cull);
        assert_eq!(oracle.certain_hits() > 100, mask != 0);
        for (merge, mut query) in MERGES
            .into_iter()
            .flat_map(|merge| [(merge, RayQuery::CLOSEST), (merge, RayQuery::ANY)])
        {
            query.mask = mask;
            query.cull = cull;
            for (name, hits) in trace_all(&scene.build(Quality::Balanced, merge), &rays, query) {
                oracle.check(&format!("{merge:?}, {name}"), &hits, query);
            }
        }
    }
}

#[test]
fn identical_geometry_is_stored_once_and_the_rest_is_merged() {
    let rng = &mut Rng::with_seed(21);
    let twin = meshes::soup(rng, 10);
    let meshes = vec![twin.clone(), meshes::soup(rng, 20), twin, meshes::soup(rng, 30)];
    let scene = Scene {
        objects: (0..4).map(|mesh| Object::new(mesh, scenes::transform(rng))).collect(),
        meshes,
    };
    let stored = |merge| {
        scene
            .build(Quality::Balanced, merge)
            .meshes()
            .map(|mesh| mesh.triangles().len())
            .collect::<Vec<_>>()
    };
    assert_eq!(MERGES.map(stored), [vec![50, 10], vec![70], vec![10, 20, 30]]);
    for merge in MERGES {
        let blob = scene.build(Quality::Balanced, merge);
        assert!(
            blob.instances()
                .map(|instance| instance.transform())
                .eq(scene.objects.iter().map(|object| object.transform))
        );
    }
}

#[test]
fn a_scene_without_geometry_takes_back_only_its_own_meshes() {
    let scene = Scene::random(&mut Rng::with_seed(22), 20);
    let mut objects: Vec<_> =
        scene.objects.iter().map(|object| scene.meshes[object.mesh].geometry()).collect();
    for merge in MERGES {
        let blob = scene.build(Quality::Balanced, merge);
        assert!(
            restore_geometry(blob.clone().without_geometry(), &objects).unwrap().to_bytes()
                == blob.to_bytes()
        );
    }
    objects[0] = scene.meshes[2].geometry();
    for objects in [&objects[..], &[]] {
        let bare = scene.build(Quality::Balanced, Merge::Unrepeated).without_geometry();
        assert_eq!(
            restore_geometry(bare, objects).unwrap_err(),
            Error::Blob(boxwood::format::Error::WrongGeometry)
        );
    }
}

#[test]
fn assets_are_assembled_under_the_callers_numbers() {
    let rng = &mut Rng::with_seed(23);
    let house = Scene::random(rng, 8);
    let rock = meshes::ball(rng, 6, 0.2);
    let assets = [house.build(Quality::Best, Merge::Unrepeated), rock.build()];
    let placed = [(4_000_000_000, 1), (100, 0), (7, 1), (108, 0)]
        .map(|(number, asset)| (number, Object::new(asset, scenes::transform(rng))));
    let blob = Builder::default().assemble(&assets, placed).unwrap();
    blob.verify().unwrap();
    assert_eq!(blob.meshes().len(), assets[0].meshes().len() + 1);

    // The same world, object by object.
    let mut world = Scene { meshes: house.meshes.clone(), objects: Vec::new() };
    let mut numbers = Vec::new();
    world.meshes.push(rock.clone());
    let rocks = [Object::new(house.meshes.len(), Transform::IDENTITY)];
    for (first, outer) in placed {
        for (number, inner) in (first..).zip([&house.objects[..], &rocks][outer.mesh]) {
            world.objects.push(Object::new(inner.mesh, inner.transform.then(&outer.transform)));
            numbers.push(number);
        }
    }
    let mut triangles = world.triangles(u32::MAX);
    triangles
        .iter_mut()
        .for_each(|triangle| triangle.instance = numbers[triangle.instance as usize]);
    assert!(assert_agree("assembled", &blob, &triangles, &world.rays(rng, 1000)) > 300);

    let assemble = |numbers: [u32; 2]| {
        Builder::default().assemble(&assets, numbers.map(|number| (number, placed[1].1)))
    };
    assert_eq!(assemble([0, 7]).unwrap_err(), Error::RepeatedInstance(7));
    assert_eq!(assemble([0, u32::MAX - 7]).unwrap_err(), Error::InstanceOverflow(u32::MAX - 7));
}

#[test]
fn recentred_tiles_keep_their_places_when_assembled() {
    let tile = meshes::terrain(&[-1.0, 1.0], &[-1.0, 1.0], || 0.0);
    let tiles =
        [0.0, 2.001].map(|east| tile.build().with_origin([5e6 + east, 0.125 * east, 4e6]).unwrap());
    let placed = [0, 1].map(|tile| (tile as u32, Object::new(tile, Transform::IDENTITY)));
    let blob = Builder::default().assemble(&tiles, placed).unwrap();
    assert_eq!(blob.origin(), [5e6, 0.0, 4e6]);
    let tracer = CpuTracer::new(&blob).unwrap();
    let down =
        |x| tracer.closest_hit(&Ray::new([x, 1.0, 0.0], [0.0, -1.0, 0.0])).map(|hit| hit.instance);
    assert_eq!([0.9995, 1.0005, 1.0015].map(down), [Some(0), None, Some(1)]);
}

#[test]
fn an_assembled_scene_is_recentred_whichever_object_comes_first() {
    let tile = meshes::terrain(&[0.0, 1.0], &[0.0, 1.0], || 0.0);
    let assets = [tile.build(), tile.build().with_origin([5e5, 5e6, 0.0]).unwrap()];
    for order in [[0, 1], [1, 0]] {
        let objects = order.map(|asset| (asset, Object::new(asset as usize, Transform::IDENTITY)));
        assert_eq!(
            Builder::default().assemble(&assets, objects).unwrap().origin(),
            [5e5, 5e6, 0.0]
        );
    }
}

#[test]
fn the_bounds_are_the_least_box_for_copies_on_level_ground_and_for_tumbled_ones() {
    let rng = &mut Rng::with_seed(9);
    let mut meshes = vec![meshes::dirty_soup(rng, 60), meshes::ball(rng, 8, 0.3)];
    // A flat underside, along which many boxes tie.
    meshes[1] = meshes[1].clone().moved(|point| point.with_y(point.y.max(0.0)));
    for turn in [Vec3::ZERO, Vec3::Y, Vec3::ONE] {
        let mut place = |at: usize| {
            let rotation = Quat::from_scaled_axis(turn * rng.f32() * 6.0);
            let position = Vec3::new(rng.f32(), 0.0, rng.f32()) * 20.0;
            let scale = Vec3::splat((1 + at % 3) as f32);
            let to_world = Affine3A::from_scale_rotation_translation(scale, rotation, position);
            Object::new(at % 2, to_world.to_cols_array_2d())
        };
        let scene = Scene { meshes: meshes.clone(), objects: (0..40).map(&mut place).collect() };
        let corners = scene.objects.iter().flat_map(|object| {
            let finite =
                meshes[object.mesh].corners().filter(|it| it.iter().all(|at| at.is_finite()));
            finite.flatten().map(|corner| object.transform.point(corner.into()))
        });
        let wanted = Some(boxwood::Aabb::around(corners));
        for quality in [Quality::Balanced, Quality::Best] {
            assert_eq!(scene.build(quality, Merge::None).bounds(), wanted, "{turn}, {quality:?}");
        }
    }
}

#[test]
fn copies_of_a_mesh_that_is_stored_tilted_are_bounded_to_a_few_millionths() {
    let rng = &mut Rng::with_seed(10);
    let tilt = Quat::from_scaled_axis(Vec3::new(0.4, 0.0, 0.7));
    let mesh = meshes::ball(rng, 20, 0.3).moved(|point| tilt * point.with_y(point.y.max(0.0)));
    let mut place = |_| {
        let upright = Quat::from_rotation_y(6.0 * rng.f32()) * tilt.inverse();
        let position = Vec3::new(rng.f32(), 0.0, rng.f32()) * 20.0;
        let scale = Vec3::splat(0.5 + rng.f32());
        let to_world = Affine3A::from_scale_rotation_translation(scale, upright, position);
        Object::new(0, to_world.to_cols_array_2d())
    };
    let scene = Scene { objects: (0..100).map(&mut place).collect(), meshes: vec![mesh] };
    let corners = scene.triangles(u32::MAX).into_iter().flat_map(|triangle| triangle.corners);
    let wanted = boxwood::Aabb::around(corners.map(|corner| corner.as_vec3().to_array()));
    let bounds = scene.build(Quality::Best, Merge::None).bounds().unwrap();
    for (found, wanted) in [(bounds.min, wanted.min), (bounds.max, wanted.max)] {
        assert!(Vec3::from(found).abs_diff_eq(wanted.into(), 5e-6), "{found:?} {wanted:?}");
    }
}
