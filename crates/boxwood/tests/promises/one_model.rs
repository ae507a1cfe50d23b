//! A transform, an origin and a number mean the same in every call, whatever the bake did.

use crate::dynamic::{try_update, upload};
use crate::refit::deformable;
use crate::support::meshes::{self, Mesh};
use crate::support::scenes::Scene;
use crate::support::tracers::dynamic_scene;
use boxwood::build::{Merge, Object};
use boxwood::gpu::dynamic::{Change, Vertices};
use boxwood::{
    Blob, Builder, Contents, CpuScene, CpuTracer, Quality, Ray, RayQuery, Refitter, Transform,
};
use glam::Vec3;
use pollster::block_on;

const MERGES: [Merge; 3] = [Merge::All, Merge::Unrepeated, Merge::None];

fn tile() -> Mesh {
    meshes::terrain(&[-1.0, 1.0], &[-1.0, 1.0], || 0.0)
}

fn at(x: f32) -> Transform {
    Transform::translation([x, 0.0, 0.0])
}

/// Tiles at these places, each with a mesh of its own.
fn tiles(places: &[f32]) -> Scene {
    let objects = places.iter().enumerate().map(|(mesh, &x)| Object::new(mesh, at(x))).collect();
    Scene { meshes: vec![tile(); places.len()], objects }
}

fn down(x: f32) -> Ray {
    Ray::new([x + 0.3, 10.0, 0.1], [0.0, -1.0, 0.0])
}

/// The number and the height of what a blob has at `x`.
fn in_blob(blob: &Blob<'_>, x: f32) -> Option<(u32, f32)> {
    CpuTracer::new(blob).unwrap().closest_hit(&down(x)).map(|hit| (hit.instance, 10.0 - hit.t))
}

/// The same for contents, on which the CPU, the GPU and a snapshot must agree.
#[track_caller]
fn found(contents: &Contents, x: f32) -> Option<(u32, f32)> {
    let expected = in_blob(&Builder::default().snapshot(contents).unwrap(), x);
    let mut cpu = CpuScene::new();
    cpu.update(contents);
    let mut gpu = dynamic_scene(contents.clone(), 0).unwrap();
    try_update(&mut gpu, &[]).unwrap();
    let on_cpu = cpu.tracer(contents).unwrap().trace(&[down(x)], RayQuery::CLOSEST)[0];
    let on_gpu = block_on(gpu.tracer().trace(&[down(x)], RayQuery::CLOSEST)).unwrap()[0];
    for hit in [on_cpu, on_gpu] {
        assert_eq!(hit.is_hit().then_some((hit.instance, 10.0 - hit.t)), expected);
        assert_eq!(contents.position(&hit).map(|point| point[1]), expected.map(|hit| hit.1));
    }
    expected
}

#[test]
fn an_assets_objects_keep_their_places_within_it() {
    for (merge, places) in
        MERGES.into_iter().flat_map(|merge| [(merge, &[10.0][..]), (merge, &[10.0, 20.0])])
    {
        let asset = tiles(places).build(Quality::Fast, merge);
        let assembled =
            Builder::default().assemble(&[&asset], [(7, Object::new(0, at(100.0)))]).unwrap();
        let mut contents = Contents::new();
        let id = contents.add_mesh(&asset).unwrap();
        contents.place(7, id, at(100.0)).unwrap();
        for (x, expected) in
            [(100.0, None), (110.0, Some((7, 0.0))), (120.0, places.get(1).map(|_| (8, 0.0)))]
        {
            assert_eq!(
                [found(&contents, x), in_blob(&assembled, x)],
                [expected; 2],
                "{merge:?} at {x}"
            );
        }
    }
}

#[test]
fn an_instances_mesh_under_its_transform_is_where_the_blob_has_it() {
    for merge in MERGES {
        let blob = tiles(&[10.0]).build(Quality::Fast, merge);
        let instance = blob.instance(0).unwrap();
        let mut contents = Contents::new();
        let ids = contents.add_scene(&blob, 0).unwrap();
        assert_eq!(contents.get(0).unwrap().transform(), instance.transform());
        contents.remove(0).unwrap();
        contents.place(3, ids[instance.mesh() as usize], instance.transform()).unwrap();
        assert_eq!([10.0, 20.0].map(|x| found(&contents, x)), [Some((3, 0.0)), None], "{merge:?}");
    }
}

#[test]
fn meshes_with_equal_bytes_are_refitted_apart() {
    let bytes = tiles(&[0.0, 10.0]).build(Quality::Fast, Merge::None).to_bytes();
    let mut refitter = Refitter::new(Blob::open(&bytes).unwrap()).unwrap();
    refitter.refit(1, &tile().moved(|point| point + Vec3::Y).positions).unwrap();
    for (x, expected) in [(0.0, (0, 0.0)), (10.0, (1, 1.0))] {
        assert_eq!(
            [found(refitter.objects(), x), in_blob(refitter.blob().unwrap(), x)],
            [Some(expected); 2]
        );
    }
}

#[test]
fn a_failed_refit_of_a_twin_on_the_gpu_changes_nothing() {
    let mut contents = Contents::new();
    contents.add_scene(&tiles(&[0.0, 10.0]).build(Quality::Fast, Merge::None), 0).unwrap();
    let twin = contents.mesh(1).unwrap();
    let mut scene = dynamic_scene(contents, 0).unwrap();
    let raised = upload(&tile().moved(|point| point + Vec3::Y).positions);
    let before = scene.objects().version();
    assert!(try_update(&mut scene, &[Change::Refit(twin, Vertices::packed(&raised, 3))]).is_err());
    assert_eq!(scene.objects().version(), before);
    try_update(&mut scene, &[Change::Refit(twin, Vertices::packed(&raised, 4))]).unwrap();
    let hits = block_on(scene.tracer().trace(&[0.0, 10.0].map(down), RayQuery::CLOSEST)).unwrap();
    assert_eq!([hits[0].t, hits[1].t], [10.0, 9.0]);
}

#[test]
fn a_recentred_mesh_refitted_with_its_own_vertices_stays() {
    let far = tile().moved(|point| point + Vec3::X * 1e5);
    let blob = boxwood::recenter(far.build_with(deformable(Quality::Fast))).unwrap();
    let x = (1e5 - blob.origin()[0]) as f32;
    assert!(x.abs() < 1e3);
    let mut refitter = Refitter::new(blob).unwrap();
    refitter.refit(0, &far.positions).unwrap();
    assert_eq!(
        [found(refitter.objects(), x), in_blob(refitter.blob().unwrap(), x)],
        [Some((0, 0.0)); 2]
    );
}

#[test]
fn origins_count_in_every_call() {
    let tile = tile();
    let [first, second] =
        [5e6, 5e6 + 10.0].map(|x| tile.build().with_origin([x, 0.0, 0.0]).unwrap());
    let mut contents = Contents::new();
    contents.add_scene(&first, 0).unwrap();
    contents.add_scene(&second, 1).unwrap();
    let id = contents.add_mesh(&second).unwrap();
    contents.place(2, id, at(10.0 - 5e6)).unwrap();
    for shift in [0.0, 100.0] {
        contents.set_origin([5e6 + f64::from(shift), 0.0, 0.0]).unwrap();
        let hits = [0.0, 10.0, 20.0].map(|x| found(&contents, x - shift));
        assert_eq!(hits, [0, 1, 2].map(|number| Some((number, 0.0))));
    }
}
