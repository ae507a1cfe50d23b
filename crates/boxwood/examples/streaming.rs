//! A character walks through an endless level, whose tiles stream in and out around it. The CPU
//! finds its collisions and the GPU its shadows, from one description of the world.
//!
//! `cargo run --example streaming` runs 600 frames, and writes the last as `streaming.png`.

mod common;

use boxwood::build::Object;
use boxwood::cpu::Capsule;
use boxwood::gpu::dynamic::Room;
use boxwood::{Blob, Builder, Contents, CpuScene, CpuTracer, DynamicScene, Geometry, Transform};
use common::{Canvas, Gpu, Result, shapes};
use glam::{IVec2, Vec3, Vec3Swizzles, ivec2, vec3};
use std::collections::HashMap;

const TILE_WIDTH: f32 = 8.0;
/// Tiles are kept this far from the character's own, each way.
const REACH: i32 = 2;
/// A tile is a floor and some blocks. As in `streaming.wgsl`.
const OBJECTS_PER_TILE: u32 = 8;
/// The character's three objects come before the first tile's.
const CHARACTER: u32 = 0;
const RADIUS: f32 = 0.4;
/// The character's mask. The level has every bit, so a query for [`LEVEL`] sees all but the character.
const BODY: u32 = 1;
const LEVEL: u32 = 2;

fn main() -> Result {
    let gpu = Gpu::new()?;
    let mut contents = Contents::new();
    let body = contents.add_mesh(&bake(
        &[shapes::ball(), shapes::tube()],
        &[
            Object::new(0, shapes::place([0.0; 3], [RADIUS; 3], 0.0)),
            Object::new(0, shapes::place([0.0, 1.0, 0.0], [RADIUS; 3], 0.0)),
            Object::new(1, shapes::place([0.0; 3], [RADIUS, 1.0, RADIUS], 0.0)),
        ],
    )?)?;
    contents.place(CHARACTER, body, Transform::IDENTITY)?;
    contents.set_mask(CHARACTER, BODY)?;
    // With room for all that will come, neither the shader nor the bind group ever changes.
    let room = Room::new(300, 20_000).with_fixed_shader();
    let mut scene = DynamicScene::new(&gpu.device, &gpu.queue, contents, room)?;
    let mut collisions = CpuScene::new();

    let mut tiles = HashMap::new();
    let mut foot = vec3(0.0, 3.0, 0.0);
    for _ in 0..600 {
        let world = scene.objects_mut();
        stream(world, &mut tiles, (foot.xz() / TILE_WIDTH).round().as_ivec2())?;
        collisions.update(world);
        foot = slide(&collisions.tracer(world)?.with_mask(LEVEL), foot, vec3(0.08, -0.1, -0.03));
        world.set_transform(CHARACTER, Transform::translation(foot.into()))?;

        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        scene.update(&mut encoder, &[])?;
        gpu.queue.submit([encoder.finish()]);
    }
    println!("the character is at {foot:.2}, among {} tiles", tiles.len());

    let tracer = scene.tracer();
    let source = tracer.shader().with_group(1).library() + include_str!("streaming.wgsl");
    let canvas = Canvas::new(&gpu, foot + vec3(19.0, 11.0, 8.0), foot);
    canvas.compute(
        &source,
        &[&(tracer.bind_group_layout().clone(), tracer.bind_group().clone())],
        8,
    );
    canvas.save("streaming.png")
}

/// Removes the tiles that are out of reach, and adds those that are missing. `tiles` has their numbers.
fn stream(world: &mut Contents, tiles: &mut HashMap<IVec2, u32>, center: IVec2) -> Result {
    for (_, number) in tiles.extract_if(|&cell, _| (cell - center).abs().max_element() > REACH) {
        let mesh = world.mesh(number).ok_or("a tile is missing")?;
        world.remove(number)?;
        world.remove_mesh(mesh)?;
    }
    let side = 2 * REACH + 1;
    for cell in (0..side * side).map(|at| center + ivec2(at % side, at / side) - REACH) {
        // Cells that are in reach at once get different numbers.
        let wrapped = cell.rem_euclid(IVec2::splat(side));
        let number = (1 + wrapped.x + side * wrapped.y) as u32 * OBJECTS_PER_TILE;
        if tiles.insert(cell, number).is_none() {
            let mesh = world.add_mesh(&load_tile(cell)?)?;
            world.place(
                number,
                mesh,
                Transform::translation([cell.x, 0, cell.y].map(|step| step as f32 * TILE_WIDTH)),
            )?;
        }
    }
    Ok(())
}

/// Moves the character as far as it can go, and along whatever stops it.
fn slide(level: &CpuTracer<'_>, mut foot: Vec3, mut motion: Vec3) -> Vec3 {
    for _ in 0..4 {
        let capsule = Capsule::new(foot, foot + Vec3::Y, RADIUS);
        let Some(contact) = level.capsule_cast(capsule, motion) else { return foot + motion };
        let normal = Vec3::from(contact.normal);
        foot += motion * contact.t + normal * contact.depth;
        motion = (motion * (1.0 - contact.t)).reject_from_normalized(normal);
    }
    foot
}

/// Makes up a tile. A game would open a blob here.
fn load_tile(cell: IVec2) -> Result<Blob<'static>> {
    let mut rng = fastrand::Rng::with_seed(bytemuck::cast(cell.to_array()));
    let mut objects = vec![Object::new(0, shapes::place([0.0; 3], [TILE_WIDTH / 2.0; 3], 0.0))];
    for _ in 0..3 {
        let [x, z] = [(); 2].map(|()| (rng.f32() - 0.5) * 6.0);
        objects.push(Object::new(
            1,
            shapes::place([x, 0.0, z], [0.5, 0.5 + 2.0 * rng.f32(), 0.5], 3.0 * rng.f32()),
        ));
    }
    bake(&[shapes::square(), shapes::block()], &objects)
}

fn bake(shapes: &[shapes::Shape], objects: &[Object]) -> Result<Blob<'static>> {
    let meshes = shapes.iter().map(|shape| Geometry::indexed(&shape.positions, &shape.triangles));
    Ok(Builder::default()
        .build_scene(&meshes.collect::<std::result::Result<Vec<_>, _>>()?, objects)?)
}
