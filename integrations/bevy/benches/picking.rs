//! Times picking rays through `BvhRayCast` and Bevy's `MeshRayCast`, in one app, and compares their answers.
//!
//! `cargo bench --no-default-features -- [MESH]`. With no file it takes a sphere of 800,000 triangles.

use bevy::asset::RenderAssetUsages;
use bevy::camera::primitives::MeshAabb;
use bevy::ecs::system::SystemState;
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::picking::mesh_picking::ray_cast::RayMeshHit;
use bevy::prelude::*;
use boxwood_bevy::{BoxwoodPlugin, BvhRayCast, BvhScene};
use std::time::{Duration, Instant};

const RAYS: usize = 500;

/// The file's first mesh, made 100 wide: Bevy's test passes over triangles whose area is below about 1e-7.
fn load(path: Option<String>) -> Result<Mesh> {
    let mesh = match path {
        None => Sphere::new(1.0).mesh().uv(800, 500),
        Some(path) => {
            let first =
                boxwood::import(path)?.meshes.into_iter().next().ok_or("the file has no mesh")?;
            Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::MAIN_WORLD)
                .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, first.positions)
                .with_inserted_indices(Indices::U32(first.triangles.into_flattened()))
        }
    };
    let bounds = mesh.get_aabb().ok_or("the mesh is empty")?;
    Ok(mesh
        .translated_by((-bounds.center).into())
        .scaled_by(Vec3::splat(50.0 / bounds.half_extents.max_element())))
}

fn main() -> Result {
    let mesh = load(std::env::args().skip(1).find(|word| !word.starts_with("--")))?;
    let bounds = mesh.get_aabb().ok_or("the mesh is empty")?;
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin::default(), AssetPlugin::default(), TransformPlugin))
        .init_asset::<Mesh>()
        .add_plugins(BoxwoodPlugin { picking: false, ..default() });
    let handle = app.world_mut().resource_mut::<Assets<Mesh>>().add(mesh);
    app.world_mut().spawn((Mesh3d(handle), bounds, Visibility::Visible));

    let start = Instant::now();
    let mut longest_frame = Duration::ZERO;
    while longest_frame.is_zero() || !app.world().resource::<BvhScene>().is_ready() {
        let frame = Instant::now();
        app.update();
        longest_frame = longest_frame.max(frame.elapsed());
        std::thread::sleep(Duration::from_millis(2));
    }
    println!(
        "the tree took {:.0?}, and the longest frame meanwhile {longest_frame:.1?}",
        start.elapsed()
    );

    let mut rng = fastrand::Rng::with_seed(1);
    let mut in_cube = || Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0;
    let settings = MeshRayCastSettings::default().with_visibility(RayCastVisibility::Any);
    let mut state = SystemState::<(BvhRayCast, MeshRayCast)>::new(app.world_mut());
    let (mut ours, mut bevys) = state.get_mut(app.world_mut())?;
    let distance =
        |hits: &[(Entity, RayMeshHit)]| hits.first().map_or(0.0, |(_, hit)| hit.distance);
    let mut times = [Duration::ZERO; 2];
    let mut differ = 0;
    // They take turns, so each of our rays finds the cache cold, as one in a frame would.
    for _ in 0..RAYS {
        let eye = 200.0 * in_cube().normalize();
        let ray = Ray3d::new(eye, Dir3::new(in_cube() * Vec3::from(bounds.half_extents) - eye)?);
        let start = Instant::now();
        let own = distance(ours.cast_ray(ray, &settings));
        let middle = Instant::now();
        let expected = distance(bevys.cast_ray(ray, &settings));
        times = [times[0] + (middle - start), times[1] + middle.elapsed()];
        differ += usize::from((own - expected).abs() > 1e-2);
    }
    let [own, theirs] = times.map(|total| total / RAYS as u32);
    println!(
        "a ray takes {own:.1?}, and Bevy's {theirs:.1?}: {:.0} times as long",
        theirs.div_duration_f64(own)
    );
    // Bevy's test is not watertight.
    if differ > RAYS / 100 { Err(format!("{differ} answers differ").into()) } else { Ok(()) }
}
