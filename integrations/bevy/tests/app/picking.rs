//! The same app picks the same with Bevy's backend and with ours, frame by frame.

use crate::{SIZE, add_mesh, headless, location, new_target, wait_for_trees};
use bevy::asset::uuid::Uuid;
use bevy::camera::visibility::RenderLayers;
use bevy::picking::backend::PointerHits;
use bevy::picking::mesh_picking::ray_cast::SimplifiedMesh;
use bevy::picking::pointer::PointerId;
use bevy::prelude::*;
use boxwood_bevy::BoxwoodPlugin;
use fastrand::Rng;
use std::collections::BTreeMap;

const FRAMES: u32 = 36;

/// For each pointer, the names and points of what it hit, from near to far.
#[derive(Resource, Default, Clone)]
struct Picks(BTreeMap<u128, Vec<(String, Vec3)>>);

fn record(mut messages: MessageReader<PointerHits>, names: Query<&Name>, mut picks: ResMut<Picks>) {
    picks.0.clear();
    for message in messages.read() {
        let named = message
            .picks
            .iter()
            .map(|(entity, hit)| (names.get(*entity).unwrap().to_string(), hit.position.unwrap()));
        let PointerId::Custom(pointer) = message.pointer else { continue };
        picks.0.insert(pointer.as_u128(), named.collect());
    }
}

fn place(rng: &mut Rng) -> Transform {
    let mut vector = || Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0;
    let mirror = Vec3::new(vector().x.signum(), 1.0, 1.0);
    Transform {
        translation: 3.0 * vector(),
        rotation: Quat::from_scaled_axis(3.0 * vector()),
        scale: (1.0 + 0.5 * vector()) * mirror,
    }
}

/// Plays one story of edits, and returns each frame's picks.
fn play(mut app: App) -> Vec<Picks> {
    app.init_resource::<Picks>().add_systems(Update, record);
    let rng = &mut Rng::with_seed(1);
    let target = new_target(&mut app);
    let unindexed = Mesh::from(Cone::default()).with_duplicated_vertices();
    let shapes = [
        Cuboid::default().into(),
        Torus::default().mesh().major_resolution(8).minor_resolution(6).into(),
        Circle::new(1.0).into(),
        unindexed,
    ];
    let meshes = shapes.map(|mesh: Mesh| add_mesh(&mut app, mesh));
    let world = app.world_mut();
    world.spawn((Camera3d::default(), target.clone(), Transform::from_xyz(0.0, 0.0, 9.0)));
    for number in 0..150 {
        let position = Vec2::new(rng.f32(), rng.f32()) * SIZE.as_vec2();
        world.spawn((PointerId::Custom(Uuid::from_u128(number)), location(&target, position)));
    }
    let parent = world.spawn((Transform::default(), Visibility::default())).id();
    let mut entities = Vec::new();

    let frames = (0..FRAMES).map(|frame| {
        let world = app.world_mut();
        while entities.len() < 30 {
            let name = Name::new(format!("{frame}.{}", entities.len()));
            let mut entity =
                world.spawn((name, Mesh3d(meshes[rng.usize(..4)].clone()), place(rng)));
            match rng.u32(..9) {
                0 | 1 => entity.insert(ChildOf(parent)),
                2 => entity.insert(RayCastBackfaces),
                3 => entity.insert(Pickable::IGNORE),
                4 => entity.insert(Pickable::default()),
                5 => entity.insert(RenderLayers::layer(1)),
                _ => &mut entity,
            };
            entities.push(entity.id());
        }
        let shown = if frame % 6 == 5 { Visibility::Hidden } else { Visibility::Inherited };
        world
            .entity_mut(parent)
            .insert((Transform::from_rotation(Quat::from_rotation_y(frame as f32)), shown));
        world.entity_mut(entities[rng.usize(..30)]).insert(place(rng));
        world.entity_mut(entities[rng.usize(..30)]).insert(Mesh3d(meshes[rng.usize(..4)].clone()));
        world.entity_mut(entities[rng.usize(..30)]).remove::<SimplifiedMesh>();
        // Bevy culls by the box of the drawn mesh, so the simplified one must be within it.
        let mut simplified = world.entity_mut(entities[rng.usize(..30)]);
        simplified.insert((Mesh3d(meshes[0].clone()), SimplifiedMesh(meshes[3].clone())));
        let kept = simplified.id();
        entities.retain(|&entity| entity != kept);
        world.despawn(entities.swap_remove(rng.usize(..29)));
        if frame % 4 == 2 {
            world
                .resource_mut::<Assets<Mesh>>()
                .get_mut(&meshes[1])
                .unwrap()
                .scale_by(Vec3::new(0.9, 1.2, 1.0));
        }
        // Some frames pick while trees are still being built.
        if frame % 8 == 2 || frame == 0 {
            app.update()
        } else {
            wait_for_trees(&mut app)
        }
        app.update();
        app.world().resource::<Picks>().clone()
    });
    frames.collect()
}

#[test]
fn picks_are_those_of_bevys_own_backend_in_a_scene_that_moves() {
    let ours = play(headless(false, BoxwoodPlugin::default()));
    let bevys = play(headless(false, MeshPickingPlugin));
    let mut compared = 0;
    for (frame, (ours, bevys)) in ours.iter().zip(&bevys).enumerate() {
        assert!(ours.0.keys().eq(bevys.0.keys()), "frame {frame}");
        for (own, expected) in ours.0.values().zip(bevys.0.values()) {
            let is_same =
                |(a, b): (&(String, Vec3), &(String, Vec3))| a.0 == b.0 && a.1.distance(b.1) < 1e-3;
            assert!(
                own.len() == expected.len() && own.iter().zip(expected).all(is_same),
                "frame {frame}: {own:?}, not {expected:?}"
            );
            compared += own.len();
        }
    }
    assert!(compared > 1500, "{compared}");
}
