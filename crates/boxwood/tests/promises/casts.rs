//! Sphere and capsule casts: against brute force in `f64`, and as a character controller uses them.

use crate::proximity::distance;
use crate::support::in_cube;
use crate::support::meshes::{self, Mesh};
use crate::support::oracle::Triangle;
use crate::support::scenes::Scene;
use crate::support::tracers::cpus;
use boxwood::build::Merge;
use boxwood::cpu::Capsule;
use boxwood::{Contents, CpuScene, CpuTracer, Quality};
use fastrand::Rng;
use glam::{DVec3, Quat, Vec3, vec3};

/// Where a convex function is least from 0 to `end`, by golden-section search.
fn least_at(end: f64, function: impl Fn(f64) -> f64) -> f64 {
    const SHARE: f64 = 0.381_966_011_250_105;
    let [mut from, mut to] = [0.0, end];
    let mut best = (end * SHARE, function(end * SHARE));
    while (to - from).abs() > 1e-7 {
        let at = best.0 + (to - best.0) * SHARE;
        match function(at) {
            value if value < best.1 => (from, best) = (best.0, (at, value)),
            _ => (from, to) = (at, from),
        }
    }
    best.0
}

/// The distance from a triangle to a capsule's surface, once that has moved by `shift`.
fn gap(triangle: &Triangle, capsule: Capsule, shift: DVec3) -> f64 {
    let [a, b] = capsule.ends.map(|end| Vec3::from(end).as_dvec3() + shift);
    let to_point = |along| distance(triangle, a.lerp(b, along));
    to_point(if a == b { 0.0 } else { least_at(1.0, to_point) }) - f64::from(capsule.radius)
}

/// The least gap from the triangles on the way up to time `end`, or 1e-2 if that is less.
fn least_gap(triangles: &[Triangle], capsule: Capsule, motion: DVec3, end: f64) -> f64 {
    let [a, b] = capsule.ends.map(|end| Vec3::from(end).as_dvec3());
    let reach = a.distance(b) + motion.length() * end + f64::from(capsule.radius) + 1e-2;
    let least = |triangle| {
        let at = |t| gap(triangle, capsule, motion * t);
        at(least_at(end, at))
    };
    triangles.iter().filter(|each| distance(each, a) < reach).map(least).fold(1e-2, f64::min)
}

#[test]
fn casts_and_overlaps_agree_with_brute_force() {
    let mut counts = [0; 3];
    for (seed, merge) in (0..).zip([Merge::All, Merge::Unrepeated, Merge::None]) {
        let rng = &mut Rng::with_seed(seed);
        let scene = Scene::random(rng, 14);
        let triangles = scene.triangles(u32::MAX);
        let blob = scene.build(Quality::Best, merge);
        let mut contents = Contents::new();
        contents.add_scene(&blob, 0).unwrap();
        let mut live = CpuScene::new();
        live.update(&contents);
        let tracers = Vec::from_iter(
            cpus(CpuTracer::new(&blob).unwrap()).chain([("live", live.tracer(&contents).unwrap())]),
        );
        for _ in 0..150 {
            let target = triangles[rng.usize(..triangles.len())].corners[0].as_vec3();
            let start = target + in_cube(rng) * 0.7;
            let capsule = Capsule::new(
                start,
                start + in_cube(rng) * 0.3 * f32::from(rng.u8(..2)),
                0.01 + 0.2 * rng.f32(),
            );
            let motion = target - start + in_cube(rng) * 0.5;
            let wide = motion.as_dvec3();
            let at_start = least_gap(&triangles, capsule, wide, 0.0);
            let expected = tracers[0].1.capsule_cast(capsule, motion);
            for (name, tracer) in &tracers {
                let times = [tracer.capsule_cast(capsule, motion), expected]
                    .map(|own| own.map_or(2.0, |contact| contact.t));
                assert!(at_start < 0.0 || (times[0] - times[1]).abs() < 1e-4, "{name}: {times:?}");
                let depth =
                    tracer.deepest_overlap(capsule).map_or(0.0, |contact| f64::from(contact.depth));
                // A capsule whose segment passes through a triangle is deeper than its radius.
                assert!(
                    (depth.min(capsule.radius.into()) + at_start.min(0.0)).abs() < 1e-4,
                    "{name}: {depth} and {at_start}"
                );
            }
            if at_start < 0.0 {
                counts[0] += 1;
                continue;
            }
            let free = expected.map_or(1.0, |contact| contact.t.into());
            assert!(least_gap(&triangles, capsule, wide, free) > -1e-4, "{expected:?} is too late");
            counts[1 + usize::from(expected.is_some())] += 1;
            let Some(contact) = expected else { continue };
            let touched = triangles
                .iter()
                .find(|each| (each.instance, each.number) == (contact.instance, contact.triangle))
                .unwrap();
            let [position, normal] =
                [contact.position, contact.normal].map(|own| Vec3::from(own).as_dvec3());
            let errors = [
                gap(touched, capsule, wide * free),
                distance(touched, position),
                gap(touched, capsule, wide * free + normal) - 1.0,
            ];
            assert!(errors.iter().all(|error| error.abs() < 1e-4), "{contact:?}: {errors:?}");
        }
    }
    assert!(counts.iter().all(|&count| count > 40), "{counts:?}");
}

#[test]
fn a_shape_slides_over_the_inner_edges_of_any_flat_floor_and_stops_at_its_wall() {
    let rng = &mut Rng::with_seed(3);
    let lines = Vec::from_iter((-20..=20).map(|line| line as f32 * 0.25));
    for (tilt, offset) in [(0.0, 0.0), (0.0, 1000.0), (1.0, 0.0), (1.0, 100.0)] {
        let turn = Quat::from_scaled_axis(in_cube(rng) * tilt);
        let to_world = |point: Vec3| turn * point + offset;
        let wall = [vec3(5.0, -1.0, -50.0), vec3(5.0, -1.0, 50.0), vec3(5.0, 50.0, 0.0)];
        let room = Mesh::of(meshes::terrain(&lines, &lines, || 0.0).corners().chain([wall]))
            .moved(to_world);
        let blob = room.build();
        let tracer = CpuTracer::new(&blob).unwrap().prepared();
        for round in 0..300 {
            // Resting on the floor, or sunk into it.
            let height = [0.4, 0.399, 0.3][round % 3];
            let foot = (in_cube(rng) * 2.0).with_y(height);
            let capsule =
                Capsule::new(to_world(foot), to_world(foot + Vec3::Y * (round % 2) as f32), 0.4);
            let cast = |motion: Vec3| tracer.capsule_cast(capsule, turn * motion);
            let context = format!("tilt {tilt}, offset {offset}, height {height}");
            let along = (in_cube(rng) * 2.0).with_y(0.0);
            assert_eq!([cast(along), cast(along + Vec3::Y)], [None; 2], "{context}");

            let floor = cast(along - Vec3::Y).unwrap();
            assert!(
                floor.t < 1e-3 && (floor.depth + height - 0.4).abs() < 1e-3,
                "{context}: {floor:?}"
            );
            assert!(Vec3::from(floor.normal).dot(turn * Vec3::Y) > 0.999, "{context}: {floor:?}");
            let wall = cast(Vec3::X * 10.0).unwrap();
            assert!((foot.x + 10.0 * wall.t - 4.6).abs() < 1e-3, "{context}: {wall:?}");
        }
    }
}

#[test]
fn small_steps_do_not_creep_through_a_floor_and_bad_shapes_meet_nothing() {
    let floor = meshes::terrain(&[-9.0, 9.0], &[-9.0, 9.0], || 0.0);
    let blob = floor.build();
    let tracer = CpuTracer::new(&blob).unwrap();
    let mut center = vec3(0.3, 0.5, 0.1);
    for _ in 0..20_000 {
        let step = Vec3::NEG_Y * 1e-6;
        center += step * tracer.sphere_cast(center, 0.5, step).map_or(1.0, |contact| contact.t);
    }
    assert!(center.y > 0.4999, "{center}");
    assert_eq!(
        tracer.sphere_cast(Vec3::Y, 0.0, Vec3::NEG_Y * 2.0).map(|contact| contact.t),
        Some(0.5)
    );
    for (center, radius, motion) in [
        (Vec3::NAN, 1.0, -Vec3::Y),
        (Vec3::Y, -1.0, -Vec3::Y),
        (Vec3::Y, f32::NAN, -Vec3::Y),
        (Vec3::Y, 0.5, Vec3::NEG_INFINITY),
    ] {
        assert_eq!(tracer.sphere_cast(center, radius, motion), None);
    }
}

#[test]
fn shallow_steps_sink_no_deeper_than_rounding_however_large_the_floor() {
    for (half, middle, cells) in [(5.0, 1000.0, 8), (5.0, 1000.0, 200), (1e5, 0.0, 1)] {
        let lines = |middle: f32| {
            Vec::from_iter(
                (0..=cells).map(|at| middle - half + 2.0 * half * at as f32 / cells as f32),
            )
        };
        let floor = meshes::terrain(&lines(middle), &lines(0.0), || 0.0);
        let blob = floor.build();
        let tracer = CpuTracer::new(&blob).unwrap().prepared();
        for drop in [1e-3, 9e-5, 1e-6] {
            let mut center = vec3(middle, 0.4, 0.1);
            for step in 0..5000 {
                let motion = vec3([0.1, -0.1][step % 2], -drop, 0.0);
                center += motion
                    * tracer.sphere_cast(center, 0.4, motion).map_or(1.0, |contact| contact.t);
            }
            assert!(0.4 - center.y < (middle + 1.0) * 4e-6, "{center} for {half} and {drop}");
        }
    }
}

#[test]
fn the_sides_of_a_floors_blocks_do_not_catch_but_an_overlap_hides_no_wall() {
    let shelf = [vec3(-0.5, 0.0, -0.5), vec3(0.5, 0.0, -0.5), vec3(0.0, 0.0, 0.5)];
    for (top, height, is_hit) in
        [(0.0, 0.399, false), (0.0, 0.1, true), (-0.01, 0.3, true), (0.01, 0.399, true)]
    {
        let mesh =
            Mesh::of([shelf, [vec3(3.0, top, -9.0), vec3(3.0, top, 9.0), vec3(3.0, -5.0, 0.0)]]);
        let contact = CpuTracer::new(&mesh.build()).unwrap().sphere_cast(
            Vec3::Y * height,
            0.4,
            Vec3::X * 6.0,
        );
        assert_eq!(
            contact.map(|contact| contact.triangle),
            is_hit.then_some(1),
            "{top} and {height}"
        );
    }
}
