//! The public cases on which ray tracers go wrong, with their exact answers.

use crate::dynamic::{build_on_gpu, is_on_a_line};
use crate::support::{data, meshes::Mesh, tracers::trace_all};
use boxwood::{Hit, Quality, Ray, RayQuery};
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
                        .filter(|&i| name != "as built" || !is_on_a_line(&mesh, &rays[i], &hits[i]))
                        .collect();
                    wrong.extend(bad.first().map(|&i| {
                        let (count, ray, hit, expected) = (bad.len(), rays[i], hits[i], expected[i]);
                        format!("{folder:?}, {quality:?}, {name}: {count} wrong; {ray:?} gave {hit:?}, not {expected:?}")
                    }));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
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
