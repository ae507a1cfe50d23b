//! A query's own closure, and trees that are prepared ahead.

use crate::instances::MERGES;
use crate::support::scenes::Scene;
use crate::support::{in_cube, oracle::Oracle};
use boxwood::cpu::{Capsule, PreparedAsset};
use boxwood::{Builder, Contents, CpuScene, CpuTracer, Hit, Quality, RayQuery, Transform};
use fastrand::Rng;
use std::cell::Cell;

#[test]
fn a_query_among_some_objects_answers_as_a_scene_of_those_alone() {
    let rng = &mut Rng::with_seed(1);
    let scene = Scene::random(rng, 12);
    let rays = scene.rays(rng, 1500);
    // A `Cell` is not `Sync`.
    let asked = Cell::new(0);
    let keep = |instance: u32| {
        asked.set(asked.get() + 1);
        instance % 3 != 1
    };
    let mut triangles = scene.triangles(u32::MAX);
    triangles.retain(|triangle| keep(triangle.instance));
    let oracle = Oracle::new(&triangles, &rays, None);

    let mut contents = Contents::new();
    contents.add_scene(&scene.build(Quality::Fast, boxwood::build::Merge::None), 0).unwrap();
    (0..12).filter(|&number| !keep(number)).for_each(|number| contents.remove(number).unwrap());
    let rest = Builder::default().snapshot(&contents).unwrap();
    let rest = CpuTracer::new(&rest).unwrap();

    for merge in MERGES {
        let blob = scene.build(Quality::Balanced, merge);
        let plain = CpuTracer::new(&blob).unwrap();
        for tracer in [plain.clone().prepared(), plain] {
            let among = tracer.among(keep);
            for query in [RayQuery::CLOSEST, RayQuery::ANY] {
                let hits = rays.iter().map(|ray| among.hit(ray, query).unwrap_or(Hit::MISS));
                oracle.check("among", &Vec::from_iter(hits), query);
            }
            let asked = std::cell::Cell::new(0);
            let none = tracer.among(|_| asked.replace(asked.get() + 1) == usize::MAX).by_asset();
            assert!(none.closest_point_within([0.0; 3], f32::INFINITY).is_none());
            assert!(asked.get() <= 2 * blob.sections().placements.len());
            for ray in &rays[..200] {
                let odd = |hit: &Hit| keep(hit.triangle);
                let kept = tracer.clone().with_filter(|hit| hit.triangle % 3 != 1).closest_hit(ray);
                assert_eq!(tracer.hit_with_filter(ray, RayQuery::CLOSEST, odd), kept);

                let point = 4.0 * in_cube(rng);
                let nearest = among.closest_point_within(point, f32::INFINITY).unwrap();
                assert!(
                    (nearest.distance - rest.closest_point(point).unwrap().distance).abs() < 1e-4
                );
                let ball = Capsule::sphere(point, nearest.distance / 2.0);
                let times = [among.capsule_cast(ball, -point), rest.capsule_cast(ball, -point)];
                let [own, expected] = times.map(|contact| contact.map_or(2.0, |contact| contact.t));
                assert!((own - expected).abs() < 1e-3, "{merge:?}: {own}, not {expected}");
                assert!(among.deepest_overlap(ball).is_none());
            }
        }
    }
}

#[test]
fn an_asset_prepared_on_another_thread_traces_as_its_blob() {
    let rng = &mut Rng::with_seed(2);
    let mut contents = Contents::new();
    let mut live = CpuScene::new();
    // Later assets take the slots that earlier ones left, in another order.
    for objects in [9, 4, 12] {
        let scene = Scene::random(rng, objects);
        let blob = scene.build(Quality::Balanced, boxwood::build::Merge::None);
        let asset = std::thread::spawn(|| PreparedAsset::new(blob)).join().unwrap().unwrap();
        let mesh = live.add_mesh(&mut contents, asset).unwrap();
        contents.place(0, mesh, Transform::IDENTITY).unwrap();
        live.update(&contents);
        let rays = scene.rays(rng, 1000);
        let hits = live.tracer(&contents).unwrap().trace(&rays, RayQuery::CLOSEST);
        Oracle::new(&scene.triangles(u32::MAX), &rays, None).check(
            "ahead",
            &hits,
            RayQuery::CLOSEST,
        );
        contents.remove(0).unwrap();
        contents.remove_mesh(mesh).unwrap();
    }
}
