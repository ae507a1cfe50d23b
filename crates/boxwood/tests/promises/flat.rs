//! An object that is scaled flat is still a surface.

use crate::instances::MERGES;
use crate::support::oracle::{self, assert_agree};
use crate::support::scenes::Scene;
use crate::support::tracers::assert_distances;
use crate::support::tracers::dynamic_scene;
use crate::support::{in_cube, meshes};
use boxwood::build::{Error, Merge, Object, restore_geometry};
use boxwood::format::Error as Format;
use boxwood::gpu::dynamic::Contents;
use boxwood::{Aabb, Builder, CpuTracer, Geometry, Quality, Ray, Refitter, Transform};
use fastrand::Rng;
use glam::{Affine3A, DAffine3, DQuat, DVec3, Mat3, Quat, Vec3};

fn turn(rng: &mut Rng) -> Mat3 {
    Mat3::from_quat(Quat::from_scaled_axis(in_cube(rng) * 3.0))
}

fn placed(linear: Mat3, at: Vec3) -> Transform {
    Affine3A::from_mat3_translation(linear, at).to_cols_array_2d().into()
}

fn squash(thickness: f32) -> Mat3 {
    Mat3::from_diagonal(Vec3::new(2.0, thickness, 1.0))
}

#[test]
fn flattened_objects_agree_with_brute_force_however_they_are_merged() {
    let rng = &mut Rng::with_seed(1);
    let soup = meshes::soup(rng, 30);
    for thickness in [0.0, 1e-7, -1e-7, 1e-5] {
        // Along one of its own axes, twice, and along none of them.
        let linears = [
            turn(rng) * squash(thickness),
            turn(rng) * squash(thickness),
            turn(rng) * squash(thickness) * turn(rng),
        ];
        let objects: Vec<_> =
            linears.map(|linear| Object::new(0, placed(linear, in_cube(rng) * 2.0))).into();
        let mut triangles = Vec::new();
        for (instance, object) in (0..).zip(&objects) {
            let affine = Affine3A::from_cols_array_2d(&object.transform.0).as_daffine3();
            triangles.extend(oracle::triangles(&soup).into_iter().map(|own| oracle::Triangle {
                instance,
                corners: own.corners.map(|corner| affine.transform_point3(corner)),
                slack: 2e-5,
                ..own
            }));
        }
        let rays = meshes::Mesh::of(triangles.iter().map(|own| own.corners.map(|at| at.as_vec3())))
            .rays(rng, 1000);
        let scene = Scene { meshes: vec![soup.clone()], objects };
        for merge in MERGES {
            let blob = scene.build(Quality::Balanced, merge);
            assert!(
                assert_agree(&format!("{thickness}, {merge:?}"), &blob, &triangles, &rays) > 100
            );
            assert_eq!(blob.meshes().len(), if merge == Merge::All { 1 } else { 2 }, "{thickness}");
            let restored =
                restore_geometry(blob.clone().without_geometry(), &vec![soup.geometry(); 3]);
            assert!(restored.unwrap().to_bytes() == blob.to_bytes());
        }
    }
}

#[test]
fn a_flattened_object_keeps_its_front_and_its_transform() {
    let floor = meshes::terrain(&[-1.0, 1.0], &[-1.0, 1.0], || 0.0);
    let transform = placed(squash(0.0), Vec3::Y);
    let scene = Scene { meshes: vec![floor], objects: vec![Object::new(0, transform)] };
    for merge in MERGES {
        let blob = scene.build(Quality::Balanced, merge);
        let hit = CpuTracer::new(&blob)
            .unwrap()
            .closest_hit(&Ray::new([1.5, 3.0, 0.0], Vec3::NEG_Y))
            .unwrap();
        assert_eq!((hit.t, blob.normal(&hit)), (2.0, Some([0.0, 1.0, 0.0])));
        assert_eq!(blob.instance(0).unwrap().transform(), transform);
    }
}

#[test]
fn an_object_scaled_to_a_line_or_a_point_stays_hidden() {
    let rng = &mut Rng::with_seed(2);
    let line = turn(rng) * Mat3::from_diagonal(Vec3::X);
    let objects = [line, Mat3::ZERO].map(|linear| Object::new(0, placed(linear, Vec3::ZERO)));
    let scene = Scene { meshes: vec![meshes::ball(rng, 6, 0.2)], objects: objects.into() };
    let ray = |_| {
        let origin = in_cube(rng);
        (Ray::new(origin, line.x_axis * rng.f32().max(0.5) * f32::from(rng.u8(..2)) - origin), None)
    };
    let expected: Vec<_> = (0..2000).map(ray).collect();
    for merge in MERGES {
        assert_distances(&scene.build(Quality::Balanced, merge), &expected, 0.0);
    }
}

#[test]
fn at_run_time_a_transform_that_flattens_is_refused() {
    let rng = &mut Rng::with_seed(3);
    let ball = meshes::ball(rng, 6, 0.2);
    let objects =
        vec![Object::new(0, Transform::IDENTITY), Object::new(0, placed(squash(0.0), Vec3::Y))];
    let blob = Scene { meshes: vec![ball.clone()], objects }.build(Quality::Balanced, Merge::None);
    let mut contents = Contents::new();
    let mesh = contents.add_scene(&blob, 0).unwrap()[0];
    let mut scene = dynamic_scene(contents, 1).unwrap();
    let objects = scene.objects_mut();
    let mut refitter = Refitter::new(blob).unwrap();

    for linear in [squash(0.0), turn(rng) * squash(1e-7), squash(1e-5) * turn(rng)] {
        let flat = placed(linear, Vec3::ZERO);
        let refusal = Format::Flattens(0);
        assert_eq!(refitter.set_transform(0, flat), Err(refusal.clone().into()));
        assert_eq!(objects.set_transform(0, flat), Err(refusal.clone().into()));
        assert_eq!(objects.place(0, mesh, flat), Err(refusal.clone().into()));
        let assembled = Builder::default().assemble(&[ball.build()], [(0, Object::new(0, flat))]);
        assert_eq!(assembled.unwrap_err(), refusal.into());
        let boxes = [Aabb::new([0.0; 3], [1.0; 3])];
        let custom = Builder::default()
            .build_scene(&[Geometry::boxes(&boxes).unwrap()], &[Object::new(0, flat)]);
        assert_eq!(custom.unwrap_err(), Error::FlatCustom(0));
    }
    for linear in [Mat3::ZERO, turn(rng) * squash(1e-5), Mat3::from_diagonal(Vec3::splat(1e-9))] {
        assert_eq!(refitter.set_transform(0, placed(linear, Vec3::ZERO)), Ok(()));
        assert_eq!(objects.set_transform(0, placed(linear, Vec3::ZERO)), Ok(()));
    }
    // The copy that was baked flat has lost the shape that another transform would show.
    assert_eq!(refitter.set_transform(1, Transform::IDENTITY), Err(Format::BakedFlat(1).into()));
    assert_eq!(objects.set_transform(1, Transform::IDENTITY), Err(Format::BakedFlat(1).into()));
    assert_eq!((refitter.set_mask(1, 0), objects.set_mask(1, 0)), (Ok(()), Ok(())));
}

#[test]
fn an_object_that_is_squashed_across_its_own_axes_does_not_swell() {
    let turn = DAffine3::from_quat(DQuat::from_scaled_axis(DVec3::new(0.3, 0.7, -0.2)));
    let ball = meshes::ball(&mut Rng::with_seed(1), 12, 0.0);
    for thickness in [0.1, 0.02, 1e-2, 1e-3, 1e-4] {
        let to_world = DAffine3::from_scale(DVec3::new(1.0, 1.0, thickness)) * turn;
        let objects = vec![Object::precise(0, to_world.to_cols_array_2d())];
        let blob =
            Scene { meshes: vec![ball.clone()], objects }.build(Quality::Balanced, Merge::None);
        let past_the_rim = |step: u16| {
            let (sin, cos) = f32::from(step).sin_cos();
            (Ray::new([1.02 * cos, 1.02 * sin, 100.0], [0.0, 0.0, -1.0]), None)
        };
        let rays: Vec<_> = (0..500).map(past_the_rim).collect();
        assert_distances(&blob, &rays, 0.0);
    }
}
