//! Traced shadows and ambient occlusion, beside picking: what the pointer is over turns orange.
//!
//! `cargo run --example shadows --features window`

use bevy::asset::uuid_handle;
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::picking::hover::Hovered;
use bevy::prelude::*;
use bevy::render::render_resource::AsBindGroup;
use bevy::shader::ShaderRef;
use boxwood_bevy::{BoxwoodMaterialPlugin, BoxwoodPlugin, Traced, traced};

const SHADER: Handle<Shader> = uuid_handle!("0d1f4f0a-7a6e-4b53-8c55-1e6a3b9f2c10");
pub(crate) const SUN: Vec3 = Vec3::new(-0.6, 0.64, 0.48);
const STONE: LinearRgba = LinearRgba::rgb(0.8, 0.8, 0.8);
const ORANGE: LinearRgba = LinearRgba::rgb(1.0, 0.3, 0.02);

fn main() {
    App::new().add_plugins((DefaultPlugins, example)).run();
}

pub(crate) fn example(app: &mut App) {
    app.add_plugins((BoxwoodPlugin::default(), BoxwoodMaterialPlugin::default()))
        .add_plugins(MaterialPlugin::<Traced<Daylight>>::default())
        .insert_resource(ClearColor(Color::srgb(0.6, 0.72, 0.88)))
        .add_systems(Startup, set_up)
        .add_systems(Update, (spin, highlight));
}

#[derive(Asset, TypePath, AsBindGroup, Clone)]
pub(crate) struct Daylight {
    #[uniform(0)]
    color: LinearRgba,
    #[uniform(1)]
    sun: Vec3,
}

impl Material for Daylight {
    fn fragment_shader() -> ShaderRef {
        SHADER.into()
    }
}

#[derive(Component)]
pub(crate) struct Spinning;

fn set_up(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut materials: ResMut<Assets<Traced<Daylight>>>,
    mut shaders: ResMut<Assets<Shader>>,
) -> Result {
    shaders.insert(&SHADER, Shader::from_wesl(include_str!("shadows.wesl"), "shadows.wesl"))?;
    let mut stone = |mesh: Handle<Mesh>, at: Vec3| {
        let material = materials.add(traced(Daylight { color: STONE, sun: SUN }));
        (
            Mesh3d(mesh),
            MeshMaterial3d(material),
            Transform::from_translation(at),
            Hovered::default(),
        )
    };
    commands.spawn((
        stone(meshes.add(Plane3d::new(Vec3::Y, Vec2::splat(7.0))), Vec3::ZERO),
        Pickable::IGNORE,
    ));
    commands.spawn((stone(meshes.add(Torus::new(0.6, 1.2)), Vec3::new(0.0, 1.5, 0.0)), Spinning));
    commands.spawn(stone(meshes.add(Sphere::new(0.7)), Vec3::new(-2.4, 0.7, 1.8)));
    commands.spawn(stone(meshes.add(Cuboid::new(7.0, 0.3, 0.8)), Vec3::new(0.0, 2.65, -3.0)));
    let column = meshes.add(Cylinder::new(0.25, 2.5));
    for x in [-3.0, -1.5, 0.0, 1.5, 3.0] {
        commands.spawn(stone(column.clone(), Vec3::new(x, 1.25, -3.0)));
    }
    let view = Transform::from_xyz(1.5, 5.0, 8.5).looking_at(Vec3::new(0.0, 0.8, 0.0), Vec3::Y);
    commands.spawn((Camera3d::default(), Tonemapping::Linear, view));
    Ok(())
}

fn spin(time: Res<Time>, mut spinning: Query<&mut Transform, With<Spinning>>) {
    for mut transform in &mut spinning {
        transform.rotation = Quat::from_rotation_x(1.0 + 0.5 * time.elapsed_secs());
    }
}

fn highlight(
    changed: Query<(&Hovered, &MeshMaterial3d<Traced<Daylight>>), Changed<Hovered>>,
    mut materials: ResMut<Assets<Traced<Daylight>>>,
) {
    for (hovered, handle) in &changed {
        if let Some(mut material) = materials.get_mut(handle) {
            material.base.color = if hovered.get() { ORANGE } else { STONE };
        }
    }
}
