//! Refitting on the CPU.

use crate::support::meshes::{self, Mesh};
use crate::support::oracle::{self, assert_agree};
use crate::support::scenes::{self, Scene};
use crate::support::tracers::{cpus, trace_all};
use boxwood::build::{Error, Merge};
use boxwood::format::{Error as Format, is_hittable};
use boxwood::{Aabb, Blob, CpuTracer, Quality, Ray, RayQuery, Refitter, Settings, Transform};
use fastrand::Rng;
use glam::{Vec3, Vec3Swizzles};

pub(crate) fn deformable(quality: Quality) -> Settings {
    let mut settings = Settings::from(quality);
    settings.deformable = true;
    settings
}

/// A frame of a twisting wave. A few vertices, others each frame, are not finite.
pub(crate) fn pose(rest: &Mesh, frame: usize) -> Mesh {
    let phase = frame as f32 * 0.05;
    let wave = |at: Vec3| at + (at.yzx() * 2.0 + phase).map(f32::sin) * 0.1 * phase;
    let mut mesh =
        Mesh { positions: rest.positions.clone(), triangles: rest.triangles.clone() }.moved(wave);
    for (position, bad) in mesh
        .positions
        .iter_mut()
        .skip(frame % 41)
        .step_by(41)
        .zip([f32::NAN, f32::INFINITY].iter().cycle())
    {
        position[frame % 3] = *bad;
    }
    mesh
}

/// The mesh with its upper half shrunk to a point, and a corner of the rest not finite.
pub(crate) fn folded(rest: &Mesh) -> Mesh {
    let fold = |at: Vec3| {
        if at.y > 0.0 {
            Vec3::Y
        } else if at.x > 0.5 {
            Vec3::NAN
        } else {
            at
        }
    };
    Mesh { positions: rest.positions.clone(), triangles: rest.triangles.clone() }.moved(fold)
}

/// Asserts that a refitted blob is valid, records what a new build of `mesh` would, and agrees with brute force.
fn assert_fits(blob: &Blob<'_>, mesh: &Mesh, rays: &[Ray]) {
    let fresh = mesh.build();
    blob.verify().unwrap();
    assert_eq!(
        (blob.bounds(), blob.unhittable_count()),
        (fresh.bounds(), fresh.unhittable_count())
    );
    assert!(assert_agree("refitted", blob, &oracle::triangles(mesh), rays) > 100);
}

#[test]
fn a_hundred_frames_agree_with_brute_force_though_built_collapsed() {
    let rng = &mut Rng::with_seed(1);
    let rest = meshes::ball(rng, 56, 0.1);
    for quality in [Quality::Fast, Quality::Best] {
        let start = folded(&rest);
        let blob = start.build_with(deformable(quality));
        blob.verify().unwrap();
        assert_eq!(blob.unhittable_count(), start.build().unhittable_count());
        let mut refitter = Refitter::new(blob).unwrap();
        for frame in 1..=100 {
            let mesh = pose(&rest, frame);
            refitter.refit(0, &mesh.positions).unwrap();
            if frame % 50 == 0 {
                let bytes = refitter.blob().unwrap().to_bytes();
                let blob = Blob::open(&bytes).unwrap();
                assert_fits(&blob, &mesh, &mesh.rays(rng, 300));
            }
        }
    }
}

/// Long triangles that share their vertices, and a tree in which many are in several leaves.
pub(crate) fn split_mesh(rng: &mut Rng) -> (Mesh, Blob<'static>) {
    let mut mesh = meshes::ball(rng, 14, 0.1);
    let count = mesh.positions.len() as u32;
    mesh.triangles.extend((0..60).map(|k| [k, count / 2 + k, count - 1 - k]));
    mesh.triangles.retain(|own| is_hittable(own.map(|vertex| mesh.positions[vertex as usize])));
    let blob = mesh.build_with(Quality::Best).into_owned();
    assert!(blob.sections().order.len() > mesh.triangles.len() + 100);
    (mesh, blob)
}

#[test]
fn a_refit_leaves_each_triangle_of_a_split_tree_in_one_leaf() {
    let rng = &mut Rng::with_seed(8);
    let (rest, blob) = split_mesh(rng);
    let mut refitter = Refitter::new(blob).unwrap();
    assert!((refitter.refit(0, &rest.positions).unwrap() - 1.0).abs() < 1e-6);
    let unmoved = refitter.blob().unwrap();
    assert_eq!(unmoved.sections().order.len(), rest.triangles.len());
    assert!(unmoved.sah_cost() < 1.5 * rest.build_with(Quality::Balanced).sah_cost());
    for mesh in [pose(&rest, 30), folded(&rest), pose(&rest, 71)] {
        refitter.refit(0, &mesh.positions).unwrap();
        let bytes = refitter.blob().unwrap().to_compact_bytes();
        let blob = Blob::open(&bytes).unwrap();
        assert_fits(&blob, &mesh, &mesh.rays(rng, 500));
        refitter = Refitter::new(blob.into_owned()).unwrap();
    }
}

#[test]
fn drift_is_one_until_the_shape_changes_and_grows_with_disorder() {
    let rng = &mut Rng::with_seed(2);
    let ball = meshes::ball(rng, 30, 0.1);
    let mut refitter = Refitter::new(ball.build()).unwrap();
    let mut moved: Vec<_> =
        ball.positions.iter().map(|at| at.map(|value| value * 4.0 + 1.0)).collect();
    assert!((refitter.refit(0, &moved).unwrap() - 1.0).abs() < 1e-3);
    rng.shuffle(&mut moved);
    let drift = refitter.refit(0, &moved).unwrap();
    assert!(
        drift > 10.0
            && (drift * ball.build().sah_cost() / refitter.blob().unwrap().sah_cost() - 1.0).abs()
                < 1e-9
    );
    assert_eq!(refitter.refit(0, &vec![[f32::NAN; 3]; moved.len()]), Ok(1.0));
    assert_eq!(refitter.blob().unwrap().unhittable_count(), ball.triangles.len() as u64);
}

#[test]
fn collinear_triangles_are_never_found() {
    let rng = &mut Rng::with_seed(3);
    let along = Vec3::new(1.0, 2.0, -4.0);
    let lines = Mesh::of((0..50).map(|_| [(); 3].map(|()| along * rng.f32())));
    let blob = lines.build_with(deformable(Quality::Balanced));
    let rays = (0..3000).map(|_| (crate::support::in_cube(rng), along * rng.f32()));
    let rays: Vec<_> = rays.map(|(origin, target)| Ray::new(origin, target - origin)).collect();
    let built = crate::dynamic::build_on_gpu(&lines, 30).0;
    let as_built = pollster::block_on(built.tracer().trace(&rays, RayQuery::CLOSEST)).unwrap();
    for (name, hits) in
        trace_all(&blob, &rays, RayQuery::CLOSEST).into_iter().chain([("as built", as_built)])
    {
        assert!(hits.iter().all(|hit| !hit.is_hit()), "{name}");
    }
    for (_, cpu) in cpus(CpuTracer::new(&blob).unwrap()) {
        assert!(
            cpu.closest_point([0.0; 3]).is_none()
                && cpu.triangles_in(Aabb::new([-9.0; 3], [9.0; 3])).is_empty()
        );
    }
}

#[test]
fn meshes_and_objects_change_together() {
    let rng = &mut Rng::with_seed(4);
    let mut scene = Scene::random(rng, 12);
    let mut refitter =
        Refitter::new(scene.build(deformable(Quality::Best), Merge::Unrepeated)).unwrap();
    for frame in 1..4 {
        scene.meshes[0] = pose(&meshes::ball(rng, 5, 0.3), 20 * frame);
        refitter.refit(0, &scene.meshes[0].positions).unwrap();
        for (number, object) in (0..).zip(&mut scene.objects) {
            object.transform = scenes::transform(rng);
            object.mask = u32::from(rng.u8(..4) > 0);
            refitter.set_transform(number, object.transform).unwrap();
            refitter.set_mask(number, object.mask).unwrap();
        }
        let blob = refitter.blob().unwrap();
        blob.verify().unwrap();
        assert!(
            assert_agree("moved", blob, &scene.triangles(u32::MAX), &scene.rays(rng, 500)) > 50
        );
    }
}

#[test]
fn a_tree_that_cannot_be_refitted_says_why_and_stays_whole() {
    let rng = &mut Rng::with_seed(5);
    let soup = meshes::soup(rng, 50);
    let dirty = meshes::dirty_soup(rng, 50);
    let scene = Scene::random(rng, 5);
    let merged = scene.build(Quality::Balanced, Merge::All);
    for (blob, cause) in [
        (dirty.build_with(Quality::Best), "left out"),
        (dirty.build(), "left out"),
        (merged.clone(), "merged"),
    ] {
        let error = Refitter::new(blob).unwrap().refit(0, &soup.positions).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
    assert_eq!(
        Refitter::new(merged).unwrap().set_transform(1, Transform::IDENTITY),
        Err(Error::Merged(1))
    );

    let mut refitter = Refitter::new(soup.build()).unwrap();
    assert_eq!(
        refitter.refit(0, &soup.positions[1..]),
        Err(Format::VertexCount { expected: 150, actual: 149 }.into())
    );
    assert_eq!(refitter.refit(1, &soup.positions), Err(Format::NoInstance(1).into()));
    assert_eq!(refitter.blob().unwrap().to_bytes(), soup.build().to_bytes());
}
