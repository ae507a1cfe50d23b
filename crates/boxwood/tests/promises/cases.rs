//! The public cases on which ray tracers go wrong, with their exact answers.

use crate::dynamic::build_on_gpu;
use crate::support::{
    data,
    meshes::Mesh,
    tracers::{distances_all, is_up_to_the_driver, trace_all},
};
use boxwood::build::Merge;
use boxwood::{Blob, Hit, PointQuery, Quality, Ray, RayQuery, Settings};
use pollster::block_on;
use std::path::Path;

fn array<T: npyz::Deserialize>(path: &Path) -> Vec<T> {
    npyz::NpyFile::new(&std::fs::read(path).unwrap()[..]).unwrap().into_vec().unwrap()
}

#[test]
#[ignore = "needs BOXWOOD_DATA"]
fn every_ray_of_every_case_is_right() {
    let folders: Vec<_> =
        std::fs::read_dir(data("cases")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!folders.is_empty());
    let mut wrong = Vec::new();
    for folder in folders {
        let mesh = ["mesh.ply", "mesh.obj"]
            .map(|name| folder.join(name))
            .into_iter()
            .find(|path| path.exists());
        let scene = boxwood::import(mesh.unwrap()).unwrap();
        let rays: Vec<Ray> = bytemuck::pod_collect_to_vec(&array::<f32>(&folder.join("rays.npy")));
        let expected: Vec<[f64; 3]> =
            bytemuck::pod_collect_to_vec(&array::<f64>(&folder.join("expect.npy")));
        assert_eq!(rays.len(), expected.len());
        let mesh = scene.meshes.first().map(|mesh| Mesh {
            positions: mesh.positions.clone(),
            triangles: mesh.triangles.clone(),
        });
        let mesh = mesh.unwrap_or_default();
        let (on_gpu, read_back) = build_on_gpu(&mesh, 30);
        let baked =
            [("fast", Quality::Fast), ("balanced", Quality::Balanced), ("best", Quality::Best)]
                .map(|(name, quality)| (name, boxwood::bake(&scene, quality).unwrap()));
        for (quality, blob) in baked.into_iter().chain([("gpu", read_back)]) {
            blob.verify().unwrap();
            for query in [RayQuery::CLOSEST, RayQuery::ANY] {
                let mut results = trace_all(&blob, &rays, query);
                if quality == "gpu" {
                    results
                        .push(("as built", block_on(on_gpu.tracer().trace(&rays, query)).unwrap()));
                }
                for (name, hits) in results {
                    let bad: Vec<_> = (0..rays.len())
                        .filter(|&i| !is_right(&hits[i], expected[i], query))
                        .filter(|&i| !is_up_to_the_driver(name, &blob, &rays[i]))
                        .collect();
                    wrong.extend(bad.first().map(|&i| {
                        let count = bad.len();
                        let ray = rays[i];
                        let hit = hits[i];
                        let expected = expected[i];
                        format!("{folder:?}, {quality:?}, {name}: {count} wrong; {ray:?} gave {hit:?}, not {expected:?}")
                    }));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Some of these have glTF meshes, or 64-bit rays in map coordinates.
#[test]
#[ignore = "needs BOXWOOD_DATA"]
fn every_ray_of_every_known_fault_is_right_however_it_is_baked() {
    let folders =
        std::fs::read_dir(data("faults/rays")).unwrap().map(|entry| entry.unwrap().path());
    let mut traced = 0;
    for folder in folders {
        let mesh = ["mesh.obj", "mesh.glb"].map(|name| folder.join(name));
        let scene = boxwood::import(mesh.iter().find(|path| path.exists()).unwrap()).unwrap();
        let bytes = std::fs::read(folder.join("rays.npy")).unwrap();
        let rows: Vec<f64> =
            npyz::NpyFile::new(&bytes[..]).unwrap().into_vec().unwrap_or_else(|_| {
                array::<f32>(&folder.join("rays.npy")).into_iter().map(f64::from).collect()
            });
        let expected = array::<f64>(&folder.join("expect.npy"));
        for (quality, merge) in [Quality::Fast, Quality::Balanced, Quality::Best]
            .into_iter()
            .flat_map(|quality| crate::instances::MERGES.map(|merge: Merge| (quality, merge)))
        {
            let mut settings = Settings::from(quality);
            settings.merge = merge;
            let bytes = boxwood::bake(&scene, settings).unwrap().to_bytes();
            let blob = boxwood::recenter(Blob::open(&bytes).unwrap()).unwrap();
            blob.verify().unwrap();
            let ray = |&[x, y, z, t_min, dx, dy, dz, t_max]: &[f64; 8]| {
                blob.world_ray([x, y, z], [dx, dy, dz]).within(t_min as f32, t_max as f32)
            };
            let rays: Vec<_> = rows.as_chunks().0.iter().map(ray).collect();
            for query in [RayQuery::CLOSEST, RayQuery::ANY] {
                for (name, hits) in trace_all(&blob, &rays, query) {
                    for ((hit, ray), &right) in hits.iter().zip(&rays).zip(expected.as_chunks().0) {
                        assert!(
                            is_right(hit, right, query) || is_up_to_the_driver(name, &blob, ray),
                            "{folder:?}, {quality:?}, {merge:?}, {name}: {ray:?} gave {hit:?}, not {right:?}"
                        );
                        traced += 1;
                    }
                }
            }
        }
    }
    assert!(traced > 0);
}

#[test]
#[ignore = "needs BOXWOOD_DATA"]
fn every_point_of_every_known_fault_is_right_however_it_is_baked() {
    let mut checked = 0;
    for folder in
        std::fs::read_dir(data("faults/points")).unwrap().map(|entry| entry.unwrap().path())
    {
        let mesh = ["mesh.obj", "mesh.ply", "mesh.stl"].map(|name| folder.join(name));
        let scene = boxwood::import(mesh.iter().find(|path| path.exists()).unwrap()).unwrap();
        let points = array::<f64>(&folder.join("points.npy"));
        let points =
            Vec::from_iter(points.chunks(3).map(|point| glam::DVec3::from_slice(point).as_vec3()));
        let inside = array::<bool>(&folder.join("inside.npy"));
        let distances = Some(folder.join("distance.npy"))
            .filter(|path| path.exists())
            .map(|path| array::<f64>(&path));
        for (quality, merge) in [Quality::Fast, Quality::Balanced, Quality::Best]
            .into_iter()
            .zip(crate::instances::MERGES)
        {
            let mut settings = Settings::from(quality);
            settings.merge = merge;
            for (name, hits) in distances_all(
                &boxwood::bake(&scene, settings).unwrap(),
                &points,
                PointQuery::SIGNED,
            ) {
                for (index, hit) in hits.iter().enumerate() {
                    let error = distances.as_ref().map_or(0.0, |all| {
                        (f64::from(hit.t.abs()) - all[index]).abs() / all[index].max(1.0)
                    });
                    assert!(
                        (hit.t < 0.0) == inside[index] && error <= 2e-5,
                        "{folder:?}, {quality:?}, {name}: point {index} gave {hit:?}"
                    );
                    checked += 1;
                }
            }
        }
    }
    assert!(checked > 0);
}

fn is_right(hit: &Hit, [t, triangle, tolerance]: [f64; 3], query: RayQuery) -> bool {
    const TIE: f64 = -2.0;
    match t.is_finite() {
        false => *hit == Hit::MISS,
        true if query.any_hit => hit.is_hit() && f64::from(hit.t) >= t - tolerance,
        true => {
            (f64::from(hit.t) - t).abs() <= tolerance
                && [TIE, f64::from(hit.triangle)].contains(&triangle)
        }
    }
}
