//! Inside tests on imperfect meshes, against the winding number of the clean ones in `f64`.

use crate::instances::MERGES;
use crate::proximity::distance;
use crate::support::in_cube;
use crate::support::meshes::{self, Mesh, block};
use crate::support::oracle::Triangle;
use crate::support::scenes::{self, Scene};
use crate::support::tracers::{cpus, distances_all};
use boxwood::build::{Merge, Object};
use boxwood::cpu::Topology;
use boxwood::{Contents, CpuScene, CpuTracer, PointQuery, Quality, Transform};
use fastrand::Rng;
use glam::{DVec3, Vec3, vec3};
use rayon::prelude::*;
use std::f32::consts::{PI, TAU};

/// How many times the triangles wrap around a point, by their solid angles.
fn winding(triangles: &[Triangle], point: DVec3) -> f64 {
    let angle = |triangle: &Triangle| {
        let [a, b, c] = triangle.corners.map(|corner| (corner - point).normalize());
        let angle = a.dot(b.cross(c)).atan2(1.0 + a.dot(b) + b.dot(c) + c.dot(a));
        if triangle.mirrored { -angle } else { angle }
    };
    triangles.iter().map(angle).sum::<f64>() / std::f64::consts::TAU
}

fn objects(triangles: &[Triangle]) -> impl Iterator<Item = &[Triangle]> {
    triangles.chunk_by(|a, b| a.instance == b.instance)
}

/// A scene with an object for each mesh, all under one transform.
fn scene_of(meshes: impl IntoIterator<Item = Mesh>, transform: Transform) -> Scene {
    let meshes = Vec::from_iter(meshes);
    Scene { objects: (0..meshes.len()).map(|mesh| Object::new(mesh, transform)).collect(), meshes }
}

fn joined(meshes: impl IntoIterator<Item = Mesh>) -> Mesh {
    Mesh::of(meshes.into_iter().flat_map(|mesh| Vec::from_iter(mesh.corners())))
}

/// The mesh with each triangle replaced by any number.
fn changed<I: IntoIterator<Item = [Vec3; 3]>>(
    mesh: &Mesh,
    change: impl FnMut([Vec3; 3]) -> I,
) -> Mesh {
    Mesh::of(mesh.corners().flat_map(change))
}

fn reversed([a, b, c]: [Vec3; 3]) -> [Vec3; 3] {
    [a, c, b]
}

fn inside_out(mesh: &Mesh) -> Mesh {
    changed(mesh, |own| [reversed(own)])
}

fn topology(mesh: &Mesh) -> Topology {
    CpuTracer::new(&mesh.build()).unwrap().topology()
}

/// Asserts that the `damaged` meshes enclose what the `clean` ones do: as they are and under a stretch
/// or a mirror, however they are baked, on every tracer. Points within `margin` of a face are left out.
#[track_caller]
fn assert_encloses(damaged: &[Mesh], clean: &[Mesh], margin: f64) {
    let rng = &mut Rng::with_seed(7);
    let builds =
        [(Quality::Best, Merge::All), (Quality::Best, Merge::None), (Quality::Fast, Merge::All)];
    let unmoved = scene_of(clean.to_vec(), Transform::IDENTITY).triangles(u32::MAX);
    // Half of the points are on a grid, in line with many vertices, edges and faces.
    let on_grid = |point: Vec3| (point * 8.0).round() / 8.0;
    let mut points =
        Vec::from_iter((0..900).map(|at| [on_grid, |point| point][at % 2](in_cube(rng) * 1.4)));
    points.retain(|point| unmoved.iter().all(|own| distance(own, point.as_dvec3()) > margin));
    let is_inside =
        |point: &Vec3| objects(&unmoved).any(|own| winding(own, point.as_dvec3()).abs() > 0.5);
    let expected = Vec::from_iter(points.iter().map(is_inside));
    assert!((10..points.len() - 10).contains(&expected.iter().filter(|&&inside| inside).count()));

    for (round, (quality, merge)) in builds.into_iter().enumerate() {
        let mut transform = if round == 0 { Transform::IDENTITY } else { scenes::transform(rng) };
        if round > 0 && !transform.is_mirrored() {
            transform.0[0] = transform.0[0].map(|value| -value);
        }
        let blob = scene_of(damaged.to_vec(), transform).build(quality, merge);
        let placed =
            Vec::from_iter(points.iter().map(|&point| Vec3::from(transform.point(point.into()))));
        for (name, hits) in distances_all(&blob, &placed, PointQuery::SIGNED.within(0.0)) {
            for ((hit, point), &inside) in hits.iter().zip(&points).zip(&expected) {
                assert_eq!(hit.t < 0.0, inside, "{name}, round {round}: {point}");
            }
        }
    }
}

/// A ball as a texturing tool makes it: its last column repeats the first, and its poles are rings,
/// each but for rounding.
fn uv_ball() -> Mesh {
    let at = |column: u32, row: u32| {
        let (round, down) = (TAU * column as f32 / 24.0, PI * row as f32 / 12.0);
        vec3(down.sin() * round.cos(), down.cos(), down.sin() * round.sin())
    };
    Mesh::of((0..24 * 12).map(|cell| (cell % 24, cell / 24)).flat_map(|(x, y)| {
        [[at(x, y), at(x + 1, y), at(x, y + 1)], [at(x + 1, y), at(x + 1, y + 1), at(x, y + 1)]]
    }))
}

/// Cubes that fill most of a 4 x 4 x 4 grid, each with all its six faces. Neighbours share their triangles.
fn voxels(rng: &mut Rng) -> Vec<Mesh> {
    let cells = (0..64).filter(|_| rng.u8(..5) > 0);
    let corners =
        cells.map(|at| vec3((at % 4) as f32, (at / 4 % 4) as f32, (at / 16) as f32) / 2.0 - 1.0);
    corners.map(|corner| block(corner, corner + 0.5)).collect()
}

#[test]
fn clean_solids_are_right_in_line_with_vertices_edges_and_faces() {
    let signs =
        |bits: u8| Vec3::from([1, 2, 4].map(|bit| if bits & bit == 0 { 1.0 } else { -1.0 }));
    let octahedron = Mesh::of((0..8).map(|bits| {
        let corners = Vec3::AXES.map(|axis| axis * signs(bits));
        if bits.count_ones() % 2 == 0 { corners } else { reversed(corners) }
    }));
    for mesh in [block(Vec3::NEG_ONE, Vec3::ONE), octahedron] {
        assert_eq!(topology(&mesh), Topology::default());
        let clean = [mesh.clone()];
        assert_encloses(&clean, &clean, 1e-5);
        assert_encloses(&[inside_out(&mesh)], &clean, 1e-5);
    }
}

#[test]
fn flipped_and_doubled_faces_change_nothing() {
    let rng = &mut Rng::with_seed(1);
    let clean = [meshes::ball(rng, 12, 0.3)];
    let mut count = 0;
    let flipped = changed(&clean[0], |own| {
        let is_flipped = rng.u8(..10) < 3;
        count += u64::from(is_flipped);
        [if is_flipped { reversed(own) } else { own }]
    });
    assert_eq!((topology(&flipped).flipped_faces, topology(&flipped).is_closed()), (count, true));
    let two_sided = changed(&clean[0], |own| [own, reversed(own)]);
    assert_eq!(
        (topology(&two_sided).repeated_faces, topology(&two_sided).is_closed()),
        (288, true)
    );
    let mixed = changed(&flipped, |own| [reversed(own), own, own].into_iter().skip(rng.usize(..3)));
    for damaged in [flipped, two_sided, mixed] {
        assert_encloses(&[damaged], &clean, 1e-4);
    }
}

#[test]
fn holes_are_seen_through() {
    let rng = &mut Rng::with_seed(2);
    let clean = [meshes::ball(rng, 24, 0.05)];
    let holed = changed(&clean[0], |own| (rng.u8(..25) > 0).then_some(own));
    let flipped = changed(&holed, |own| [if rng.u8(..4) == 0 { reversed(own) } else { own }]);
    assert!(topology(&holed).open_edges > 50 && topology(&holed).open_objects == 1);
    for damaged in [inside_out(&holed), holed, flipped] {
        assert_encloses(&[damaged], &clean, 0.1);
    }
}

#[test]
fn hairline_seams_and_t_junctions_are_shut() {
    let rng = &mut Rng::with_seed(3);
    let ball = meshes::ball(rng, 10, 0.2);
    let cracked = changed(&ball, |own| {
        let moved = own.map(|corner| corner + in_cube(rng) * 1e-6);
        [if rng.u8(..4) == 0 { reversed(moved) } else { moved }]
    });
    let mut index = 0;
    let split = changed(&ball, |[a, b, c]| {
        index += 1;
        let middle = a.lerp(b, 0.4);
        if index % 7 == 0 { vec![[a, middle, c], [middle, b, c]] } else { vec![[a, b, c]] }
    });
    // Here a triangle without area fills the junction.
    let cube = block(Vec3::NEG_ONE, Vec3::ONE);
    let filled = changed(&cube, |[a, b, c]| {
        [[a, a.midpoint(b), c], [a.midpoint(b), b, c], [a, b, a.midpoint(b)]]
    });
    assert!(topology(&uv_ball()).seam_edges > 0 && topology(&split).seam_edges > 0);
    for (damaged, clean) in
        [(uv_ball(), uv_ball()), (cracked, ball.clone()), (split, ball), (filled, cube)]
    {
        assert!(topology(&damaged).is_closed(), "{:?}", topology(&damaged));
        assert_encloses(&[damaged], &[clean], 1e-4);
    }
}

/// Each point starts its first ray at a seam, which is as wide as one may be and still count as shut.
#[test]
fn no_ray_slips_through_a_shut_seam() {
    let rng = &mut Rng::with_seed(4);
    let cube = block(Vec3::NEG_ONE, Vec3::ONE);
    let cracked = changed(&cube, |own| {
        own.iter()
            .all(|at| at.x == 1.0)
            .then(|| own.map(|at| at + (own[1] - own[0] - (own[2] - own[1])) * 5e-7))
            .or(Some(own))
    });
    assert!(topology(&cracked).is_closed() && topology(&cracked).seam_edges > 0);
    let on_seam = |_| {
        let along = rng.f32() - 0.5;
        vec3(1.0, along, along + 4e-6 * (rng.f32() - 0.5)) - vec3(1.0, 0.0731, 0.0419) * 0.25
    };
    let points = Vec::from_iter((0..2000).map(on_seam));
    for (name, hits) in distances_all(&cracked.build(), &points, PointQuery::SIGNED) {
        assert!(hits.iter().all(|hit| hit.t < 0.0), "{name}");
    }
}

#[test]
fn overlapping_parts_are_united() {
    let rng = &mut Rng::with_seed(5);
    let parts = [
        block(Vec3::NEG_ONE, Vec3::splat(0.3)),
        // This one has the first one's corner, three of its planes, and its whole bottom.
        block(Vec3::NEG_ONE, vec3(0.3, 0.8, 0.3)),
        meshes::ball(rng, 10, 0.1).moved(|point| point * 0.7 + 0.3),
    ];
    assert_encloses(&[joined(parts.clone())], &parts, 1e-3);
    // Summed, these would cancel.
    assert_encloses(
        &[parts[0].clone(), inside_out(&parts[1]), inside_out(&parts[2])],
        &parts,
        1e-4,
    );
}

/// As in a blockout, these share edges, walls and whole faces in every way.
#[test]
fn boxes_on_a_grid_are_united() {
    let rng = &mut Rng::with_seed(14);
    let cell = |at: u8| vec3((at % 3).into(), (at / 3 % 3).into(), (at / 9).into());
    for _ in 0..500 {
        let mut up_to_one = || cell(rng.u8(..27)).min(Vec3::ONE);
        let boxes = [(); 6]
            .map(|()| [up_to_one(), up_to_one()])
            .map(|[min, extra]| [min, min + 1.0 + extra]);
        // Each has its own choice of diagonals.
        let model = joined(boxes.iter().map(|&[min, max]| {
            if rng.bool() {
                block(min, max)
            } else {
                inside_out(&block(min.with_x(max.x), max.with_x(min.x)))
            }
        }));
        let blob = model.build();
        let cpu = CpuTracer::new(&blob).unwrap();
        for point in (0..27).map(|at| cell(at) + vec3(0.51, 0.53, 0.57)) {
            let is_inside = boxes.iter().any(|&[min, max]| point.clamp(min, max) == point);
            assert_eq!(cpu.is_inside(point), is_inside, "{point} in {boxes:?}");
        }
    }
}

/// The back of each quad is cut along the other diagonal.
#[test]
fn two_sided_quads_count_once() {
    let two_sided = |mesh: &Mesh| {
        let triangles = Vec::from_iter(mesh.corners());
        Mesh::of(triangles.chunks(2).flat_map(|pair| {
            let [[a, b, c], [_, _, d]] = [pair[0], pair[1]];
            [pair[0], pair[1], [d, c, b], [d, b, a]]
        }))
    };
    let clean =
        [block(Vec3::NEG_ONE, Vec3::ZERO), block(vec3(0.0, -1.0, -1.0), vec3(1.0, 0.0, 0.0))];
    assert_eq!(topology(&two_sided(&clean[0])).repeated_faces, 12);
    assert_encloses(&[two_sided(&clean[0])], &clean[..1], 1e-4);
    assert_encloses(&[two_sided(&joined(clean.clone()))], &clean, 1e-4);
    assert_encloses(&[joined([two_sided(&clean[0]), clean[1].clone()])], &clean, 1e-4);
}

#[test]
fn recentring_keeps_seams_shut() {
    let rng = &mut Rng::with_seed(15);
    let far = meshes::ball(rng, 10, 0.2).moved(|point| point + 1000.0);
    let cracked =
        changed(&far, |own| [if rng.bool() { own.map(|at| at.map(f32::next_up)) } else { own }]);
    let blob = boxwood::recenter(cracked.build()).unwrap();
    let topology = CpuTracer::new(&blob).unwrap().topology();
    assert!(blob.origin() != [0.0; 3] && topology.is_closed() && topology.seam_edges > 100);
}

#[test]
fn a_cavity_is_outside() {
    let hollow = joined([
        block(Vec3::NEG_ONE, Vec3::ONE),
        inside_out(&uv_ball().moved(|point| point * 0.8)),
    ]);
    let clean = [hollow.clone()];
    for damaged in [inside_out(&hollow), changed(&hollow, |own| [own, reversed(own)]), hollow] {
        assert_encloses(&[damaged], &clean, 1e-4);
    }
}

#[test]
fn the_walls_between_touching_solids_cancel() {
    let rng = &mut Rng::with_seed(6);
    let cubes = voxels(rng);
    let model = joined(cubes.clone());
    assert!(topology(&model).is_closed());
    assert_encloses(&[changed(&model, |own| [own, reversed(own)])], &cubes, 1e-4);
    assert_encloses(&[model], &cubes, 1e-4);

    let row = Vec::from_iter(
        (0..8)
            .map(|at| at as f32 / 4.0 - 1.0)
            .map(|x| block(vec3(x, -1.0, -1.0), vec3(x + 0.25, 1.0, 1.0))),
    );
    let flipped = changed(&joined(row.clone()), |own| {
        let is_wall = own.iter().all(|corner| corner.x == own[0].x);
        [if !is_wall && rng.u8(..10) < 3 { reversed(own) } else { own }]
    });
    assert_encloses(&[flipped], &row, 1e-4);
}

#[test]
fn open_objects_enclose_together() {
    let clean = [block(Vec3::NEG_ONE, Vec3::ONE)];
    let faces = Vec::from_iter(clean[0].corners());
    let lidded = [Mesh::of(faces[..10].to_vec()), Mesh::of(faces[10..].to_vec())];
    let panels = Vec::from_iter(faces.chunks(2).map(|pair| Mesh::of(pair.to_vec())));
    assert_encloses(&lidded, &clean, 1e-3);
    assert_encloses(&panels, &clean, 1e-3);

    for merge in MERGES {
        let around = |meshes: &[Mesh], point: Vec3| {
            let blob =
                scene_of(meshes.to_vec(), Transform::IDENTITY).build(Quality::Balanced, merge);
            CpuTracer::new(&blob).unwrap().instances_around(point)
        };
        assert_eq!(around(&lidded, vec3(0.0, 0.1, 0.9)), [0]);
        assert_eq!(around(&panels, vec3(0.9, 0.8, 0.0)), [1, 3]);
        assert_eq!(around(&panels, vec3(1.1, 0.8, 0.0)), [0; 0]);
    }
}

/// Modellers mirror one half of a solid, and stretch panels to fit.
#[test]
fn placed_halves_and_panels_enclose_together() {
    let faces = Vec::from_iter(block(vec3(0.0, -1.0, -1.0), Vec3::ONE).corners());
    let scaled =
        |x: f32, y: f32| Transform([[x, 0.0, 0.0], [0.0, y, 0.0], [0.0, 0.0, 1.0], [0.0; 3]]);
    let half = Mesh::of(faces[2..].to_vec());
    let meshes = vec![half.clone(), half.moved(|point| point * vec3(20.0, 0.125, 1.0))];
    let scene = Scene {
        meshes,
        objects: vec![Object::new(0, scaled(-1.0, 1.0)), Object::new(1, scaled(0.05, 8.0))],
    };
    let rng = &mut Rng::with_seed(8);
    let points =
        Vec::from_iter((0..500).map(|at| in_cube(rng) * vec3([1.2, 0.0][at % 2], 1.2, 1.2)));
    for merge in MERGES {
        let blob = scene.build(Quality::Balanced, merge);
        let cpu = CpuTracer::new(&blob).unwrap();
        for (name, hits) in distances_all(&blob, &points, PointQuery::SIGNED) {
            for (hit, &point) in hits.iter().zip(&points) {
                let is_inside = point.abs().max_element() < 1.0;
                let error = cpu.winding_number(point) - f32::from(is_inside);
                assert!(
                    (hit.t < 0.0) == is_inside && error.abs() < 1e-3,
                    "{name}: {point}, {error}"
                );
            }
        }
    }
}

#[test]
fn winding_numbers_and_instances_agree_on_random_scenes_with_masks() {
    for (seed, merge) in (0..6).zip(MERGES.into_iter().cycle()) {
        let rng = &mut Rng::with_seed(seed);
        let ball = meshes::ball(rng, 8, 0.3).moved(|point| point * 2.0);
        let holed = changed(&ball, |own| (rng.u8(..6) > 0).then_some(own));
        let mut scene =
            Scene { meshes: vec![ball, holed, meshes::soup(rng, 200)], objects: Vec::new() };
        for index in 0..24 {
            scene.objects.push(Object::new(index % 3, scenes::transform(rng)));
            scene.objects[index].mask = [1, 3, 1, 2][index % 4];
        }
        let blob = scene.build(Quality::Best, merge);
        let triangles = scene.triangles(1);
        let points = Vec::from_iter((0..300).map(|_| in_cube(rng) * 3.0));
        let cpu = CpuTracer::new(&blob).unwrap().with_mask(1).with_filter(|_| false);
        let all = distances_all(&blob, &points, PointQuery::SIGNED.with_mask(1));
        let mut inside = 0;
        for (index, &point) in points.iter().enumerate() {
            let each = Vec::from_iter(
                objects(&triangles).map(|own| (own[0].instance, winding(own, point.as_dvec3()))),
            );
            let sum: f64 = each.iter().map(|own| own.1).sum();
            assert!((f64::from(cpu.winding_number(point)) - sum).abs() < 0.01, "{point}: {sum}");

            let (closed, open): (Vec<_>, Vec<_>) = each.into_iter().partition(|own| own.0 % 3 == 0);
            let open_sum: f64 = open.iter().map(|own| own.1).sum();
            let mut expected =
                Vec::from_iter(closed.iter().filter(|own| own.1 > 0.5).map(|own| own.0));
            if (open_sum.abs() - 0.5).abs() < 1e-3 {
                continue;
            }
            let is_inside = !expected.is_empty() || open_sum.abs() > 0.5;
            inside += usize::from(is_inside);
            all.iter().for_each(|(name, hits)| {
                assert_eq!(hits[index].t < 0.0, is_inside, "{name}: {point}")
            });
            let found = cpu.instances_around(point);
            expected
                .extend(open.iter().filter(|own| own.1 > 0.55 && open_sum > 0.5).map(|own| own.0));
            assert!(
                found.is_empty() != is_inside && expected.iter().all(|own| found.contains(own)),
                "{found:?}"
            );
            assert!(found.iter().all(|own| own % 3 != 0 || expected.contains(own)));
        }
        assert!((30..270).contains(&inside));
    }
}

#[test]
fn nothing_is_inside_a_sheet_or_outside_the_scenes_box() {
    let rng = &mut Rng::with_seed(9);
    let lines = Vec::from_iter((-20..=20).map(|at| at as f32 * 50.0));
    let floor = meshes::terrain(&lines, &lines, || 0.0);
    let posts = [-9.0, 9.0].map(|y| block(vec3(900.0, y, 900.0), vec3(901.0, y + 1.0, 901.0)));
    let blob = scene_of([floor].into_iter().chain(posts), scenes::transform(rng))
        .build(Quality::Balanced, Merge::None);
    let to_world = blob.instance(0).unwrap().transform();
    let points = Vec::from_iter(
        (0..300)
            .map(|_| Vec3::from(to_world.point((in_cube(rng) * vec3(500.0, 0.1, 500.0)).into()))),
    );
    // Ten sheets wind five times round a point beside them.
    let sheets =
        joined((0..10).map(|at| meshes::terrain(&[-9.0, 9.0], &[-9.0, 9.0], || at as f32 / 100.0)));
    let beside = Vec::from_iter((0..300).map(|_| in_cube(rng) + Vec3::Y * 1.1));
    assert!(CpuTracer::new(&sheets.build()).unwrap().winding_number(beside[0]) < -3.0);
    for (blob, points) in [(blob, points), (sheets.build(), beside)] {
        for (name, hits) in distances_all(&blob, &points, PointQuery::SIGNED) {
            assert!(hits.iter().all(|hit| hit.t >= 0.0), "{name}");
        }
    }
}

/// A ray crosses more split triangles here than the GPU keeps in one pass.
#[test]
fn a_triangle_in_several_leaves_counts_once() {
    let rng = &mut Rng::with_seed(10);
    let turn = glam::Quat::from_scaled_axis(vec3(0.4, 0.9, 0.3));
    let shells = (1..=75).map(|at| {
        let shell = block(Vec3::NEG_ONE, Vec3::ONE).moved(|point| turn * point * at as f32);
        if at % 2 == 1 { shell } else { inside_out(&shell) }
    });
    let onion = joined(shells);
    let blob = onion.build_with(Quality::Best);
    assert!(blob.sections().order.len() > onion.triangles.len());
    let direction = |point: Vec3| point / point.abs().max_element();
    let points =
        Vec::from_iter((0..32).map(|layer| turn * direction(in_cube(rng)) * (layer as f32 + 0.5)));
    for (name, hits) in distances_all(&blob, &points, PointQuery::SIGNED.within(0.0)) {
        assert!(
            hits.iter().enumerate().all(|(layer, hit)| (hit.t < 0.0) == (layer % 2 == 0)),
            "{name}"
        );
    }
}

#[test]
fn needles_and_any_scale_are_right() {
    let rng = &mut Rng::with_seed(11);
    let turn = glam::Quat::from_scaled_axis(vec3(0.4, 0.9, 0.3));
    let (tube, _) = meshes::thin_tube(rng, 0);
    let radii = [0.0, 0.5, 0.98, 1.02, 3.0];
    let across = |at: usize| glam::Vec2::from_angle(at as f32) * radii[at % 5];
    let points = Vec::from_iter((0..500).map(|at| turn * across(at).extend(at as f32 / 50.0)));
    for (name, hits) in distances_all(&tube.build_with(Quality::Best), &points, PointQuery::SIGNED)
    {
        assert!(hits.iter().enumerate().all(|(at, hit)| (hit.t < 0.0) == (at % 5 < 3)), "{name}");
    }
    let holed = changed(&meshes::ball(rng, 24, 0.0), |own| (rng.u8(..25) > 0).then_some(own));
    for scale in [1e-13, 1e13] {
        let points = Vec::from_iter(
            (0..200).map(|at| in_cube(rng).normalize() * [0.8, 1.2][at % 2] * scale),
        );
        let mesh = holed.clone().moved(|point| point * scale);
        for (name, hits) in distances_all(&mesh.build(), &points, PointQuery::SIGNED) {
            assert!(
                hits.iter().enumerate().all(|(at, hit)| (hit.t < 0.0) == (at % 2 == 0)),
                "{name}, {scale}"
            );
        }
    }
}

#[test]
fn a_one_sided_strip_and_a_dirty_soup_have_a_winding_number() {
    let rng = &mut Rng::with_seed(12);
    let at = |step: u32, side: f32| {
        let (angle, side) =
            if step == 20 { (0.0, -side) } else { (TAU * step as f32 / 20.0, side) };
        glam::Quat::from_rotation_y(angle)
            * (Vec3::X + glam::Quat::from_rotation_z(angle / 2.0) * Vec3::Y * side)
    };
    let strip = Mesh::of((0..20).flat_map(|k| {
        [[at(k, -0.3), at(k + 1, -0.3), at(k, 0.3)], [at(k + 1, -0.3), at(k + 1, 0.3), at(k, 0.3)]]
    }));
    assert_eq!(topology(&strip).open_edges, 42);
    for mesh in [strip, meshes::dirty_soup(rng, 300)] {
        for (name, cpu) in cpus(CpuTracer::new(&mesh.build()).unwrap()) {
            assert!((0..100).all(|_| cpu.winding_number(in_cube(rng)).abs() < 1.0), "{name}");
            assert!(
                cpu.winding_number([3e38; 3]) == 0.0 && cpu.winding_number([f32::NAN; 3]).is_nan()
            );
            assert!(
                !cpu.is_inside([f32::NAN; 3]) && cpu.signed_distance([f32::INFINITY; 3]).is_none()
            );
        }
    }
}

/// The first test may come from inside the caller's own parallel loop, whose threads then wait for it.
#[test]
fn the_first_test_may_come_from_many_threads_at_once() {
    let rng = &mut Rng::with_seed(13);
    let ball = meshes::ball(rng, 150, 0.0);
    let holed = changed(&ball, |own| (rng.u8(..20) > 0).then_some(own));
    let blob = holed.build();
    let points = Vec::from_iter(
        (0..400).map(|at| (in_cube(rng).normalize() * [0.9, 1.1][at % 2]).to_array()),
    );
    let run = |threads| {
        let cpu = CpuTracer::new(&blob).unwrap();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let inside: Vec<_> =
            pool.install(|| points.par_iter().map(|&point| cpu.is_inside(point)).collect());
        assert!(inside.iter().enumerate().all(|(at, &inside)| inside == (at % 2 == 0)));
        assert_eq!(cpu.are_inside(&points), inside);
        assert!(cpu.instances_around_each(&points).iter().map(|own| own == &[0]).eq(inside));
        cpu.winding_numbers(&points)
    };
    assert_eq!(run(8), run(1));
}

#[test]
fn a_live_scene_follows_moves_refits_and_removals() {
    let cube = block(Vec3::NEG_ONE, Vec3::ONE);
    let mut contents = Contents::new();
    let mesh = contents.add_mesh(&cube.build()).unwrap();
    let mut live = CpuScene::new();
    let mut around = |contents: &Contents, x: f32| {
        live.update(contents);
        live.tracer(contents).unwrap().instances_around([x, 0.1, 0.2])
    };
    contents.place(4, mesh, Transform::IDENTITY).unwrap();
    contents.place(7, mesh, Transform::translation([1.5, 0.0, 0.0])).unwrap();
    assert_eq!(around(&contents, 0.7), [4, 7]);
    contents.set_transform(7, Transform::translation([9.0, 0.0, 0.0])).unwrap();
    assert_eq!([around(&contents, 0.7), around(&contents, 9.0)], [[4], [7]]);
    contents.refit(mesh, &cube.clone().moved(|point| point * 3.0).positions).unwrap();
    assert_eq!(around(&contents, 2.5), [4]);
    contents.remove(4).unwrap();
    assert_eq!(around(&contents, 0.0), [0; 0]);
}
