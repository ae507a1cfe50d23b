//! `BvhRayCast`, and blobs as assets.

use crate::{add_mesh, headless, update_until, wait_for_trees};
use bevy::asset::LoadState;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::SystemState;
use bevy::mesh::Indices;
use bevy::picking::mesh_picking::ray_cast::{RayMeshHit, SimplifiedMesh};
use bevy::prelude::*;
use boxwood_bevy::{BoxwoodPlugin, Bvh, Bvh3d, BvhRayCast, BvhScene, ProximitySettings};

fn with_cast<T>(app: &mut App, query: impl FnOnce(BvhRayCast) -> T) -> T {
    let mut state = SystemState::<BvhRayCast>::new(app.world_mut());
    query(state.get_mut(app.world_mut()).unwrap())
}

fn down_at(x: f32) -> Ray3d {
    Ray3d::new(Vec3::new(x, 9.0, 0.1), Dir3::NEG_Y)
}

fn visible() -> MeshRayCastSettings<'static> {
    MeshRayCastSettings::default().with_visibility(RayCastVisibility::Visible)
}

fn drop_at(app: &mut App, x: f32) -> Option<(Entity, RayMeshHit)> {
    with_cast(app, |mut cast| cast.cast_ray(down_at(x), &visible()).first().cloned())
}

#[test]
fn a_hit_has_the_fields_of_bevys_before_and_after_the_tree_is_built() {
    let mut app = headless(false, BoxwoodPlugin::default());
    let ball = add_mesh(&mut app, Sphere::new(1.0).mesh().uv(16, 12));
    let scale = Vec3::new(2.0, 1.0, 1.0);
    app.world_mut().spawn((Mesh3d(ball), Transform::from_scale(scale)));
    app.update();
    assert!(!app.world().resource::<BvhScene>().is_ready());
    let mut state = SystemState::<MeshRayCast>::new(app.world_mut());
    let (_, expected) =
        state.get_mut(app.world_mut()).unwrap().cast_ray(down_at(1.3), &visible())[0].clone();
    let before = drop_at(&mut app, 1.3);
    wait_for_trees(&mut app);
    for (_, hit) in [before, drop_at(&mut app, 1.3)].map(Option::unwrap) {
        assert_eq!(hit.triangle_index, expected.triangle_index);
        let pairs = [
            (hit.point, expected.point),
            (hit.barycentric_coords, expected.barycentric_coords),
            (hit.uv.unwrap().extend(hit.distance), expected.uv.unwrap().extend(expected.distance)),
            (hit.triangle.unwrap()[1], expected.triangle.unwrap()[1]),
            (hit.normal, (expected.normal / scale / scale).normalize()),
        ];
        assert!(pairs.iter().all(|(a, b)| a.distance(*b) < 1e-4), "{pairs:?}");
    }
}

#[test]
fn closest_points_and_shapes_heed_the_filter_and_visibility() {
    let mut app = headless(false, BoxwoodPlugin::default());
    let cube = add_mesh(&mut app, Cuboid::from_length(2.0));
    let [lower, upper] = [0.0, 4.0].map(|y| {
        app.world_mut().spawn((Mesh3d(cube.clone()), Transform::from_xyz(0.0, y, 0.0))).id()
    });
    wait_for_trees(&mut app);
    let above = Vec3::new(0.2, 9.0, 0.1);
    let ask = |app: &mut App, settings: ProximitySettings| {
        with_cast(app, |cast| {
            let (entity, closest) = cast.closest_point(above, f32::INFINITY, &settings).unwrap();
            let (touched, hit) = cast
                .cast_capsule([above, above + Vec3::Y], 0.5, -10.0 * Vec3::Y, &settings)
                .unwrap();
            assert_eq!((touched, closest.normal, hit.normal), (entity, Vec3::Y, Vec3::Y));
            assert!((10.0 * hit.fraction + 0.5 - closest.distance).abs() < 1e-4);
            (entity, closest.distance)
        })
    };
    assert_eq!(ask(&mut app, default()), (upper, 4.0));
    assert_eq!(
        ask(&mut app, ProximitySettings::default().with_filter(&|entity| entity != upper)),
        (lower, 8.0)
    );
    app.world_mut().entity_mut(upper).insert(Visibility::Hidden);
    app.update();
    assert_eq!(ask(&mut app, default()), (lower, 8.0));
    assert_eq!(
        ask(&mut app, ProximitySettings::default().with_visibility(RayCastVisibility::Any)),
        (upper, 4.0)
    );
}

#[test]
fn trees_go_with_their_meshes_and_bad_ones_hide_nothing_else() {
    let mut app = headless(false, BoxwoodPlugin::default());
    let cube = add_mesh(&mut app, Cuboid::from_length(2.0));
    let broken = add_mesh(
        &mut app,
        Mesh::from(Cuboid::default()).with_inserted_indices(Indices::U16(vec![0, 1, 999])),
    );
    let world = app.world_mut();
    let entities = [
        world.spawn(Mesh3d(cube.clone())).id(),
        world.spawn((Mesh3d(broken), Transform::from_xyz(0.0, 5.0, 0.0))).id(),
        world
            .spawn((
                Mesh3d(cube.clone()),
                Transform::from_xyz(0.0, 5.0, 0.0).with_scale(Vec3::new(1.0, 0.0, 1.0)),
            ))
            .id(),
        world.spawn((Mesh3d(cube), Transform::from_xyz(0.0, f32::NAN, 0.0))).id(),
    ];
    wait_for_trees(&mut app);
    assert_eq!(
        drop_at(&mut app, 0.3).map(|(entity, hit)| (entity, hit.distance)),
        Some((entities[0], 8.0))
    );
    entities.iter().for_each(|&entity| _ = app.world_mut().despawn(entity));
    assert!(drop_at(&mut app, 0.3).is_none());
    update_until(&mut app, |world| world.resource::<BvhScene>().contents().meshes().len() == 0);
}

#[test]
fn blobs_load_and_stand_for_their_entities() {
    let mut app = headless(false, BoxwoodPlugin::default());
    let server = app.world().resource::<AssetServer>().clone();
    // Three squares at x = 0, 4 and 8, at heights 0, 1 and 2, from an origin of x = 5,000,000.
    let [first, second] = [("valid", 0.0), ("compact", 100.0)].map(|(form, x)| {
        let baked = Bvh3d(server.load(format!("{form}/1-scene.bxw")));
        app.world_mut()
            .spawn((baked, Transform::from_xyz(x - 5e6, 0.0, 0.25), RayCastBackfaces))
            .id()
    });
    update_until(&mut app, |world| world.resource::<BvhScene>().contents().iter().len() == 2);
    for (x, expected) in [(-0.5, (first, 9.0)), (7.5, (first, 7.0)), (103.5, (second, 8.0))] {
        let hits = with_cast(&mut app, |mut cast| cast.cast_ray(down_at(x), &default()).to_vec());
        assert_eq!(
            Vec::from_iter(hits.iter().map(|(entity, hit)| (*entity, hit.distance))),
            [expected]
        );
    }
    let bare: Handle<Bvh> = server.load("valid/1-no-geometry.bxw");
    update_until(&mut app, |_| matches!(server.load_state(&bare), LoadState::Failed(_)));
}

#[test]
fn the_scene_has_the_drawn_mesh_of_each_enabled_entity() {
    let mut app = headless(false, BoxwoodPlugin::default());
    let [small, large, proxy] =
        [2.0, 4.0, 6.0].map(|side| add_mesh(&mut app, Cuboid::from_length(side)));
    let traced = |app: &mut App| {
        wait_for_trees(app);
        let tracer = app.world().resource::<BvhScene>().tracer().unwrap();
        tracer.closest_hit(&boxwood::Ray::new([0.3, 9.0, 0.1], Vec3::NEG_Y)).map(|hit| hit.t)
    };
    let entity = app.world_mut().spawn((Mesh3d(small), SimplifiedMesh(proxy))).id();
    assert_eq!(traced(&mut app), Some(8.0));
    assert_eq!(drop_at(&mut app, 0.3).unwrap().1.distance, 6.0);
    app.world_mut().entity_mut(entity).insert((Disabled, Mesh3d(large)));
    assert_eq!(traced(&mut app), None);
    app.world_mut().entity_mut(entity).remove::<Disabled>();
    assert_eq!(traced(&mut app), Some(7.0));
}
