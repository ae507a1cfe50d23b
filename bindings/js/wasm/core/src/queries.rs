//! Rays, points and shape casts. Each reads its vectors from [`NUMBERS`], and leaves its answer there, so it allocates nothing.

use crate::abi::Message;
use boxwood::cpu::Capsule;
use boxwood::{Face, Hit, PointQuery, Ray, RayQuery, World, WorldRay};
use std::cell::Cell;

/// `t`, the point, the normal, two numbers that depend on the query, the triangle and the instance.
type Answer = [f64; 11];

thread_local!(static NUMBERS: Cell<Answer> = const { Cell::new([0.0; 11]) });

#[unsafe(no_mangle)]
extern "C" fn numbers() -> *mut Answer {
    NUMBERS.with(Cell::as_ptr)
}

fn vectors() -> [[f64; 3]; 3] {
    let numbers = NUMBERS.get();
    [0, 3, 6].map(|at| [numbers[at], numbers[at + 1], numbers[at + 2]])
}

fn answer(
    t: f64,
    [x, y, z]: [f64; 3],
    normal: [f32; 3],
    others: [f32; 2],
    ids: [u32; 2],
) -> Answer {
    let [i, j, k] = normal.map(f64::from);
    [t, x, y, z, i, j, k, others[0].into(), others[1].into(), ids[0].into(), ids[1].into()]
}

/// `step` is added to the hit's `t`.
fn describe(world: &World, hit: &Hit, step: f64) -> Option<Answer> {
    let contents = world.contents();
    let point = contents.to_world(contents.position(hit)?);
    Some(answer(
        f64::from(hit.t) + step,
        point,
        contents.normal(hit)?,
        [hit.u, hit.v],
        [hit.triangle, hit.instance],
    ))
}

fn give(answer: Option<Answer>) -> bool {
    answer.map(|answer| NUMBERS.set(answer)).is_some()
}

/// `side` is from `sideOf` in JavaScript. Also returns what to add to a hit's `t`.
fn ray(world: &World, [near, far]: [f64; 2], side: usize, mask: u32) -> (Ray, RayQuery, f64) {
    let [origin, direction, _] = vectors();
    let (ray, step) = WorldRay::new(origin, direction).within(near, far).near(&world.sphere());
    let mut query = RayQuery::CLOSEST.with_mask(mask);
    query.cull = [None, Some(Face::Back), Some(Face::Front)][side];
    (ray.relative_to(world.origin()), query, step)
}

#[unsafe(no_mangle)]
extern "C" fn raycast(world: &World, near: f64, far: f64, side: usize, mask: u32) -> bool {
    let (ray, query, step) = ray(world, [near, far], side, mask);
    give(world.tracer().ok().and_then(|tracer| describe(world, &tracer.hit(&ray, query)?, step)))
}

#[unsafe(no_mangle)]
extern "C" fn occluded(world: &World, near: f64, far: f64, side: usize, mask: u32) -> bool {
    let (ray, mut query, _) = ray(world, [near, far], side, mask);
    query.any_hit = true;
    world.tracer().is_ok_and(|tracer| tracer.hit(&ray, query).is_some())
}

#[unsafe(no_mangle)]
extern "C" fn raycast_all(
    world: &World,
    near: f64,
    far: f64,
    side: usize,
    mask: u32,
) -> Box<Message> {
    let (ray, query, step) = ray(world, [near, far], side, mask);
    let hits = world.tracer().map(|tracer| tracer.all_hits(&ray, query)).unwrap_or_default();
    Message::of(&[bytemuck::cast_slice(&Vec::from_iter(
        hits.iter().filter_map(|hit| describe(world, hit, step)),
    ))])
}

#[unsafe(no_mangle)]
extern "C" fn closest_point(world: &World, radius: f32, mask: u32) -> bool {
    let point = world.contents().to_local(vectors()[0]);
    let query = PointQuery::UNSIGNED.within(radius).with_mask(mask);
    give(
        world.tracer().ok().and_then(|tracer| describe(world, &tracer.distance(point, query), 0.0)),
    )
}

#[unsafe(no_mangle)]
extern "C" fn contains(world: &World, mask: u32) -> bool {
    let point = world.contents().to_local(vectors()[0]);
    world.tracer().is_ok_and(|tracer| tracer.with_mask(mask).is_inside(point))
}

#[unsafe(no_mangle)]
extern "C" fn capsule_cast(world: &World, radius: f32, mask: u32) -> bool {
    let contents = world.contents();
    let [a, b, motion] = vectors();
    let capsule = Capsule::new(contents.to_local(a), contents.to_local(b), radius);
    let contact = world.tracer().ok().and_then(|tracer| {
        tracer.with_mask(mask).capsule_cast(capsule, motion.map(|value| value as f32))
    });
    give(contact.map(|own| {
        answer(
            own.t.into(),
            contents.to_world(own.position),
            own.normal,
            [own.depth, 0.0],
            [own.triangle, own.instance],
        )
    }))
}
