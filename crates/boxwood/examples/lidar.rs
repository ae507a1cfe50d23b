//! Sweeps a lidar over a street that is assembled from assets, with no WGSL of its own.
//!
//! `cargo run --example lidar` writes `lidar.png`: the returns, coloured by what they came from.

mod common;

use boxwood::{Blob, Builder, Geometry, Ray, RayQuery, Tracer, Transform, build::Object};
use common::shapes::{self, Shape, place};
use common::{Gpu, HEIGHT, Result, WIDTH};
use glam::{Quat, Vec3, vec3};

// Masks. The sensor sits inside its own car, which its rays must not see.
const WORLD: u32 = 1;
const OWN_CAR: u32 = 2;

/// The name and colour of each kind of object, indexed by a hit's instance divided by 1000.
const KINDS: [(&str, Vec3); 4] = [
    ("road", vec3(0.05, 0.14, 0.3)),
    ("houses", vec3(0.75, 0.7, 0.6)),
    ("trees", vec3(0.1, 0.8, 0.15)),
    ("cars", vec3(1.0, 0.25, 0.03)),
];

fn main() -> Result {
    let gpu = Gpu::new()?;
    let tracer = Tracer::new(&gpu.device, &gpu.queue, &street()?)?;
    let rays = sweep(vec3(0.0, 1.4, 0.0));
    let hits = pollster::block_on(tracer.trace(&rays, RayQuery::CLOSEST.with_mask(WORLD)))?;

    let mut returns = [0; KINDS.len()];
    let mut pixels = vec![Vec3::splat(0.002); (WIDTH * HEIGHT) as usize];
    for (ray, hit) in rays.iter().zip(hits).filter(|(_, hit)| hit.is_hit()) {
        let kind = hit.instance as usize / 1000;
        returns[kind] += 1;
        if let Some(pixel) = seen_from_above(ray.at(hit.t).into()) {
            pixels[pixel] = KINDS[kind].1;
        }
    }
    for ((name, _), count) in KINDS.iter().zip(returns) {
        println!("{count:>6} returns from {name}");
    }
    common::save_png("lidar.png", pixels)
}

/// 64 beams, each fired 1,440 times in a turn, that reach 60 metres.
fn sweep(sensor: Vec3) -> Vec<Ray> {
    let fire = |step: u16, beam: u8| {
        let turn = Quat::from_rotation_y((0.25 * f32::from(step)).to_radians());
        let tilt = Quat::from_rotation_z((0.75 * f32::from(beam) - 24.0).to_radians());
        Ray::new(sensor, turn * tilt * Vec3::X).within(0.0, 60.0)
    };
    (0..1440).flat_map(|step| (0..64).map(move |beam| fire(step, beam))).collect()
}

fn street() -> Result<Blob<'static>> {
    // A game would bake these offline, and open them here.
    let [road, house, tree, car] = [0, 1, 2, 3];
    let assets = [
        asset(&[(shapes::square(), [0.0; 3], [100.0; 3])])?,
        asset(&[(shapes::block(), [0.0; 3], [4.0, 6.0, 3.0])])?,
        asset(&[
            (shapes::tube(), [0.0; 3], [0.2, 3.0, 0.2]),
            (shapes::ball(), [0.0, 3.8, 0.0], [1.4; 3]),
        ])?,
        asset(&[
            (shapes::block(), [0.0; 3], [2.1, 0.9, 0.9]),
            (shapes::block(), [-0.3, 0.9, 0.0], [1.1, 0.6, 0.8]),
        ])?,
    ];

    let at = |asset, x, z| Object::new(asset, Transform::translation([x, 0.0, z]));
    let mut objects = vec![at(road, 0.0, 0.0)];
    for x in [-22.0, -11.0, 0.0, 11.0, 22.0] {
        objects.extend([at(house, x, -14.0), at(tree, x + 4.0, -7.5), at(tree, x - 3.0, 8.5)]);
    }
    objects.extend([at(car, -7.0, -4.0), at(car, 8.0, -3.5), at(car, -10.0, 3.0)]);
    objects.iter_mut().for_each(|object| object.mask = WORLD);
    objects.push(at(car, 0.0, 0.0).with_mask(OWN_CAR));

    // A tree or a car is two instances, so each object gets two numbers.
    let numbered =
        (0..).zip(objects).map(|(i, object)| (1000 * object.mesh as u32 + 2 * i, object));
    Ok(Builder::default().assemble(&assets, numbered)?)
}

/// A blob of shapes, each with a position and a scale.
fn asset(parts: &[(Shape, [f32; 3], [f32; 3])]) -> Result<Blob<'static>> {
    let mut meshes = Vec::new();
    let mut objects = Vec::new();
    for (shape, position, scale) in parts {
        objects.push(Object::new(meshes.len(), place(*position, *scale, 0.0)));
        meshes.push(Geometry::indexed(&shape.positions, &shape.triangles)?);
    }
    Ok(Builder::default().build_scene(&meshes, &objects)?)
}

fn seen_from_above(point: Vec3) -> Option<usize> {
    let view = 14.0 * (Quat::from_rotation_x(0.7) * Quat::from_rotation_y(0.3) * point);
    let x = 0.5 * WIDTH as f32 + view.x;
    let y = 0.6 * HEIGHT as f32 - view.y;
    let inside = (0.0..WIDTH as f32).contains(&x) && (0.0..HEIGHT as f32).contains(&y);
    inside.then(|| y as usize * WIDTH as usize + x as usize)
}
