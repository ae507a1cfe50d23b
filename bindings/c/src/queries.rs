//! Rays, points and shape casts. Each call takes one query or many, and a large batch runs on all cores.

use crate::scene::boxwood_scene;
use crate::status::{Result, bad_argument, boxwood_status, guard, input, output, required};
use boxwood::cpu::Capsule;
use boxwood::format::parallel;
use boxwood::{Face, Hit, PointQuery, Ray, RayQuery, WorldRay};
use std::mem::MaybeUninit;

/// The mask that sees every object.
pub const BOXWOOD_ALL: u32 = 0xFFFFFFFF;
/// The triangle and the instance of a miss.
pub const BOXWOOD_NONE: u32 = 0xFFFFFFFF;
/// A flag for rays: stop at the first hit found, as a shadow ray may.
pub const BOXWOOD_ANY_HIT: u32 = 1;
/// A flag for rays: pass through triangles that are seen from behind.
pub const BOXWOOD_CULL_BACK: u32 = 2;
/// A flag for rays: pass through triangles that are seen from the front.
pub const BOXWOOD_CULL_FRONT: u32 = 4;
/// A flag for points: the distance is negative inside a solid.
pub const BOXWOOD_SIGNED: u32 = 8;

/// The queries that one thread takes at a time.
const CHUNK: usize = 256;

/// The points `origin + t * direction`, from `t_min` to `t_max`. A ray with a NaN or a zero direction misses.
#[repr(C)]
pub struct boxwood_ray {
    /// Where `t` is 0.
    pub origin: [f64; 3],
    /// It may have any length.
    pub direction: [f32; 3],
    /// The least `t` that counts. Below 0 it is 0.
    pub t_min: f32,
    /// The greatest `t` that counts. It may be INFINITY.
    pub t_max: f32,
}

/// Where a ray met a triangle, or which is closest to a point.
#[repr(C)]
pub struct boxwood_hit {
    /// How far along the ray, or the distance from the point. Infinite for a miss.
    pub t: f32,
    /// The barycentric weight of the triangle's second corner.
    pub u: f32,
    /// The barycentric weight of its third corner.
    pub v: f32,
    /// The triangle within the object's own mesh, or BOXWOOD_NONE.
    pub triangle: u32,
    /// The object, or BOXWOOD_NONE.
    pub instance: u32,
}

impl From<Hit> for boxwood_hit {
    fn from(Hit { t, u, v, triangle, instance }: Hit) -> Self {
        Self { t, u, v, triangle, instance }
    }
}

/// The scene's surface at a hit.
#[repr(C)]
pub struct boxwood_surface {
    /// The point on the triangle.
    pub position: [f64; 3],
    /// The triangle's unit normal, out of its front face.
    pub normal: [f64; 3],
    /// Where a ray that leaves by the front can start, so that it needs no `t_min`.
    pub front_origin: [f64; 3],
    /// The same for the back.
    pub back_origin: [f64; 3],
}

/// A capsule that moves in a straight line. With both ends in one place it is a sphere.
#[repr(C)]
pub struct boxwood_shape {
    /// The centre of one cap.
    pub a: [f64; 3],
    /// The centre of the other.
    pub b: [f64; 3],
    /// Its radius.
    pub radius: f64,
    /// The whole of its step.
    pub motion: [f64; 3],
}

/// Where a shape first touches the scene.
#[repr(C)]
pub struct boxwood_contact {
    /// The share of the motion that is free, from 0 to 1. Infinite for a miss.
    pub t: f64,
    /// The point of the scene that is touched.
    pub position: [f64; 3],
    /// The unit direction from there to the shape.
    pub normal: [f64; 3],
    /// How deep the shape starts in what it touches.
    pub depth: f64,
    /// The triangle within the object's own mesh, or BOXWOOD_NONE.
    pub triangle: u32,
    /// The object, or BOXWOOD_NONE.
    pub instance: u32,
}

/// Calls `fill(scratch, queries, answers)` for each chunk. One chunk alone stays on the calling thread.
fn in_chunks<Q: Sync, A: Send, S: Default>(
    queries: &[Q],
    answers: &mut [MaybeUninit<A>],
    fill: impl Fn(&mut S, &[Q], &mut [MaybeUninit<A>]) + Send + Sync,
) {
    if queries.len() <= CHUNK {
        return fill(&mut S::default(), queries, answers);
    }
    let chunks = queries.chunks(CHUNK).zip(answers.chunks_mut(CHUNK));
    parallel::map_with_scratch(chunks, |scratch, (queries, answers)| {
        fill(scratch, queries, answers)
    });
}

fn each<Q: Sync, A: Send>(
    queries: &[Q],
    answers: &mut [MaybeUninit<A>],
    answer: impl Fn(&Q) -> A + Send + Sync,
) {
    in_chunks(queries, answers, |(), queries, answers| {
        answers.iter_mut().zip(queries).for_each(|(to, query)| _ = to.write(answer(query)));
    });
}

fn ray_query(flags: u32, mask: u32) -> Result<RayQuery> {
    let query = if flags & BOXWOOD_ANY_HIT == 0 { RayQuery::CLOSEST } else { RayQuery::ANY }
        .with_mask(mask);
    match flags & !BOXWOOD_ANY_HIT {
        0 => Ok(query),
        BOXWOOD_CULL_BACK => Ok(query.with_culling(Face::Back)),
        BOXWOOD_CULL_FRONT => Ok(query.with_culling(Face::Front)),
        _ => Err(bad_argument("a ray's flags are BOXWOOD_ANY_HIT, and one of the two that cull")),
    }
}

/// Finds a hit for each ray: the closest, if `flags` is 0. Only objects that share a bit with `mask` are seen.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn boxwood_trace(
    scene: Option<&boxwood_scene>,
    rays: *const boxwood_ray,
    count: usize,
    flags: u32,
    mask: u32,
    hits: *mut boxwood_hit,
) -> boxwood_status {
    guard(|| {
        // SAFETY: the header's rules for pointers.
        let (rays, hits) = unsafe { (input("rays", rays, count)?, output("hits", hits, count)?) };
        let world = &required("scene", scene)?.world;
        let tracer = world.tracer()?;
        let query = ray_query(flags, mask)?;
        let origin = world.origin();
        let sphere = world.sphere();
        let local = |ray: &boxwood_ray| {
            let given = WorldRay::new(ray.origin, ray.direction.map(f64::from));
            let (near, step) = given.within(ray.t_min.into(), ray.t_max.into()).near(&sphere);
            (near.relative_to(origin), step)
        };
        let finish =
            |hit: Hit, step: f64| Hit { t: (f64::from(hit.t) + step) as f32, ..hit }.into();
        // A lone ray allocates nothing.
        if let [ray] = rays {
            let (ray, step) = local(ray);
            hits[0].write(finish(tracer.hit(&ray, query).unwrap_or(Hit::MISS), step));
            return Ok(());
        }
        in_chunks(rays, hits, |(own, found): &mut (Vec<Ray>, Vec<Hit>), rays, hits| {
            let mut is_any_far = false;
            own.clear();
            own.extend(rays.iter().map(|ray| {
                is_any_far |= sphere.is_far_from(ray.origin);
                let start = [0, 1, 2].map(|k| (ray.origin[k] - origin[k]) as f32);
                Ray::new(start, ray.direction).within(ray.t_min, ray.t_max)
            }));
            if is_any_far {
                own.iter_mut().zip(rays).for_each(|(own, ray)| *own = local(ray).0);
            }
            tracer.trace_into(own, query, found);
            for ((to, &mut hit), ray) in hits.iter_mut().zip(found).zip(rays) {
                to.write(if is_any_far { finish(hit, local(ray).1) } else { hit.into() });
            }
        });
        Ok(())
    })
}

/// Gives the surface at a hit of a ray or a point. A miss is an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn boxwood_hit_surface(
    scene: Option<&boxwood_scene>,
    hit: Option<&boxwood_hit>,
    surface: *mut boxwood_surface,
) -> boxwood_status {
    guard(|| {
        let contents = required("scene", scene)?.world.contents();
        let &boxwood_hit { t, u, v, triangle, instance } = required("hit", hit)?;
        let hit = &Hit { t, u, v, triangle, instance };
        let found = contents.normal(hit).and_then(|normal| {
            Some(boxwood_surface {
                position: contents.to_world(contents.position(hit)?),
                normal: normal.map(f64::from),
                front_origin: contents.to_world(contents.spawn_origin(hit, normal)?),
                back_origin: contents
                    .to_world(contents.spawn_origin(hit, normal.map(|value| -value))?),
            })
        });
        // SAFETY: the header's rules for pointers.
        let surface = unsafe { output("surface", surface, 1)? };
        surface[0]
            .write(found.ok_or_else(|| bad_argument("`hit` is a miss, or is not on this scene"))?);
        Ok(())
    })
}

/// The caller's points, of three doubles each.
unsafe fn points_at<'a>(points: *const f64, count: usize) -> Result<&'a [[f64; 3]]> {
    // SAFETY: the caller's promise.
    unsafe { input("points", points.cast(), count) }
}

/// For each point, of three doubles, finds the closest triangle within `radius`, which may be INFINITY. The hit's
/// `t` is the distance. `flags` is 0 or BOXWOOD_SIGNED, and then a miss has a sign too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn boxwood_closest(
    scene: Option<&boxwood_scene>,
    points: *const f64,
    count: usize,
    radius: f64,
    flags: u32,
    mask: u32,
    hits: *mut boxwood_hit,
) -> boxwood_status {
    guard(|| {
        // SAFETY: the header's rules for pointers.
        let (points, hits) = unsafe { (points_at(points, count)?, output("hits", hits, count)?) };
        let world = &required("scene", scene)?.world;
        let tracer = world.tracer()?;
        let query = match flags {
            0 => PointQuery::UNSIGNED,
            BOXWOOD_SIGNED => PointQuery::SIGNED,
            _ => return Err(bad_argument("a point's only flag is BOXWOOD_SIGNED")),
        };
        let query = query.within(radius as f32).with_mask(mask);
        each(points, hits, |&point| {
            tracer.distance(world.contents().to_local(point), query).into()
        });
        Ok(())
    })
}

/// Says whether each point, of three doubles, is inside a solid, even one with holes or flipped faces.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn boxwood_contains(
    scene: Option<&boxwood_scene>,
    points: *const f64,
    count: usize,
    mask: u32,
    inside: *mut bool,
) -> boxwood_status {
    guard(|| {
        // SAFETY: the header's rules for pointers.
        let (points, inside) =
            unsafe { (points_at(points, count)?, output("inside", inside, count)?) };
        let world = &required("scene", scene)?.world;
        let tracer = world.tracer()?.with_mask(mask);
        each(points, inside, |&point| tracer.is_inside(world.contents().to_local(point)));
        Ok(())
    })
}

/// Finds each shape's first contact. A touch counts only if the motion goes deeper, so a resting shape can slide or leave.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn boxwood_cast(
    scene: Option<&boxwood_scene>,
    shapes: *const boxwood_shape,
    count: usize,
    mask: u32,
    contacts: *mut boxwood_contact,
) -> boxwood_status {
    const MISS: boxwood_contact = boxwood_contact {
        t: f64::INFINITY,
        position: [0.0; 3],
        normal: [0.0; 3],
        depth: 0.0,
        triangle: BOXWOOD_NONE,
        instance: BOXWOOD_NONE,
    };
    guard(|| {
        // SAFETY: the header's rules for pointers.
        let (shapes, contacts) =
            unsafe { (input("shapes", shapes, count)?, output("contacts", contacts, count)?) };
        let world = &required("scene", scene)?.world;
        let tracer = world.tracer()?.with_mask(mask);
        let contents = world.contents();
        each(shapes, contacts, |&boxwood_shape { a, b, radius, motion }| {
            let capsule = Capsule::new(contents.to_local(a), contents.to_local(b), radius as f32);
            tracer.capsule_cast(capsule, motion.map(|value| value as f32)).map_or(MISS, |contact| {
                boxwood_contact {
                    t: contact.t.into(),
                    position: contents.to_world(contact.position),
                    normal: contact.normal.map(f64::from),
                    depth: contact.depth.into(),
                    triangle: contact.triangle,
                    instance: contact.instance,
                }
            })
        });
        Ok(())
    })
}
