//! Real scenes, and the inputs on which ray tracers go wrong, from the folder in `BOXWOOD_DATA`.

use crate::common::{Folder, Run};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

fn data(name: &str) -> PathBuf {
    let root = std::env::var_os("BOXWOOD_DATA").expect("BOXWOOD_DATA is not set");
    Path::new(&root).join(name).canonicalize().unwrap()
}

/// Runs `words`, followed by a path that may hold spaces.
fn run_on(folder: &Folder, words: &str, path: &Path) {
    Run::from(folder.command(words).arg(path).output().unwrap()).succeeds();
}

#[test]
#[ignore = "needs BOXWOOD_DATA"]
fn every_scene_bakes_verifies_and_renders() {
    let folder = Folder::new();
    let cameras = fs::read_to_string(data("scenes/cameras.tsv")).unwrap();
    assert!(cameras.lines().count() > 1);
    for row in cameras.replace(' ', ",").lines().skip(1) {
        let [file, eye, target, fov, triangles] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row:?} does not have five columns");
        };
        run_on(&folder, "bake -o a.bxw --quality fast", &data("scenes").join(file));
        assert_eq!(folder.inspect("a.bxw")["triangles"].to_string(), triangles, "{file}");

        let camera = format!("--eye {eye} --target {target} --fov {fov}");
        let flags = "--size 64x40 --samples 2 --device cpu";
        folder.run(&format!("render a.bxw -o a.png {camera} {flags}")).succeeds();
        assert!(folder.image("a.png").colors() > 300, "{file}");
    }
}

#[test]
#[ignore = "needs BOXWOOD_DATA"]
fn every_ray_of_every_case_is_right() {
    let folder = Folder::new();
    let cases: Vec<_> =
        fs::read_dir(data("cases")).unwrap().map(|case| case.unwrap().path()).collect();
    assert!(!cases.is_empty());
    for case in cases {
        let mesh =
            ["mesh.ply", "mesh.obj"].map(|name| case.join(name)).into_iter().find(|at| at.exists());
        run_on(&folder, "bake -o a.bxw", &mesh.unwrap());
        let expected = npyz::NpyFile::new(File::open(case.join("expect.npy")).unwrap()).unwrap();
        let expected: Vec<f64> = expected.into_vec().unwrap();

        for device in ["cpu", "gpu"] {
            let trace = format!("trace a.bxw -o hits.npy --device {device} --rays");
            run_on(&folder, &trace, &case.join("rays.npy"));
            let hits = folder.hits("hits.npy");
            assert_eq!(hits.len() * 3, expected.len());
            for (hit, &[t, triangle, tolerance]) in hits.iter().zip(expected.as_chunks().0) {
                let near = f64::from(hit.t) == t || (f64::from(hit.t) - t).abs() <= tolerance;
                let named = triangle == -2.0 || f64::from(hit.triangle as i32) == triangle;
                assert!(near && named, "{case:?} on the {device}: {hit:?}, not {triangle} at {t}");
            }
        }
    }
}
