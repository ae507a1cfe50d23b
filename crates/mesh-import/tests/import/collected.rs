//! Files that real exporters wrote, from the folder that `BOXWOOD_DATA` names.

use std::fs;
use std::path::PathBuf;

use mesh_import::{Mesh, import};

use crate::common::{Folder, area, placed_triangles};

fn data(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("BOXWOOD_DATA").expect("BOXWOOD_DATA is not set")).join(path)
}

fn rows(table: &str) -> Vec<Vec<String>> {
    let text = fs::read_to_string(data(table)).unwrap();
    let cells = |line: &str| line.split('\t').map(str::to_owned).collect();
    let rows: Vec<_> = text.lines().skip(1).map(cells).collect();
    assert!(!rows.is_empty(), "{table} has no rows");
    rows
}

#[test]
#[ignore = "needs BOXWOOD_DATA"]
fn every_exporter_gives_the_agreed_triangles_and_bounds() {
    assert_as_expected("formats");
}

#[test]
#[ignore = "needs BOXWOOD_DATA"]
fn flawed_and_posed_files_give_what_other_loaders_show() {
    assert_as_expected("faults/files");
    let colors = |name: &str| -> Vec<_> {
        let materials = import(data("faults/files").join(name)).unwrap().materials;
        materials.iter().map(|material| material.base_color).collect()
    };
    let red = [1.0, 0.0, 0.0, 1.0];
    let blue = [0.0, 0.0, 1.0, 1.0];
    assert_eq!(colors("cp1251.obj"), [red, blue]);
    assert_eq!([colors("mtl_order.obj")[0], colors("mtl_xyz.obj")[0]], [red; 2]);

    let fox = import(data("faults/files/Fox_gltfpack.glb")).unwrap();
    let uvs = &fox.meshes[0].uvs.as_ref().unwrap().values;
    let greatest = uvs.as_flattened().iter().copied().fold(0.0, f32::max);
    assert!((0.97..1.0).contains(&greatest), "{greatest}");
    for name in
        ["files/min_version.gltf", "unsafe/escape/upload/a.gltf", "unsafe/memory_instances.gltf"]
    {
        assert!(import(data("faults").join(name)).is_err(), "{name}");
    }
}

fn assert_as_expected(folder: &str) {
    for row in rows(&format!("{folder}/expected.tsv")) {
        let name = &row[0];
        let triangles = placed_triangles(&import(data(folder).join(name)).unwrap());
        assert_eq!(triangles.len().to_string(), row[1], "{name}");
        let bounds: Vec<f64> = row[2..].iter().map(|cell| cell.parse().unwrap()).collect();
        let tolerance = 1e-5 * bounds.iter().fold(0.0, |most: f64, bound| most.max(bound.abs()));
        for axis in 0..3 {
            let values = || triangles.as_flattened().iter().map(|corner| corner[axis]);
            let min = values().fold(f64::MAX, f64::min);
            let max = values().fold(f64::MIN, f64::max);
            assert!((min - bounds[axis]).abs() <= tolerance, "{name}: min {min} on axis {axis}");
            assert!((max - bounds[axis + 3]).abs() <= tolerance, "{name}: max {max} on {axis}");
        }
    }
}

#[test]
#[ignore = "needs BOXWOOD_DATA"]
fn normals_are_read_from_every_exporter_and_face_their_triangles() {
    for name in [
        "spider.obj",
        "suzanne.ply",
        "BoxInterleaved.glb",
        "three_negative_scale.gltf",
        "Box_Draco.glb",
    ] {
        for mesh in import(data("formats").join(name)).unwrap().meshes {
            assert!(mesh.normals.is_some(), "{name}");
            let flat = Mesh::new(mesh.positions.clone(), mesh.triangles.clone());
            let pairs = mesh.corner_normals().zip(flat.corner_normals());
            let cosines = pairs.map(|([a, ..], [b, ..])| a[0] * b[0] + a[1] * b[1] + a[2] * b[2]);
            assert!(cosines.sum::<f32>() > 0.7 * mesh.triangles.len() as f32, "{name}");
        }
    }
}

#[test]
#[ignore = "needs BOXWOOD_DATA"]
fn a_ring_written_as_one_polygon_keeps_its_hole() {
    let triangles = placed_triangles(&import(data("formats/concave_polygon.obj")).unwrap());
    let areas = || triangles.iter().map(|triangle| area(triangle.map(|[_, y, z]| [y, z])));
    let overlap = areas().map(f64::abs).sum::<f64>() - areas().sum::<f64>().abs();
    assert!(overlap < 1e-12, "{overlap}");
}

#[test]
#[ignore = "needs BOXWOOD_DATA"]
fn every_scene_has_its_triangle_count() {
    for folder in ["scenes", "scenes/small"] {
        for row in rows(&format!("{folder}/cameras.tsv")) {
            let scene = import(data(folder).join(&row[0])).unwrap();
            let counts = scene.objects.iter().map(|it| scene.meshes[it.mesh].triangles.len());
            assert_eq!(counts.sum::<usize>().to_string(), row[4], "{}", row[0]);
        }
    }
}

#[test]
#[ignore = "needs BOXWOOD_DATA"]
fn every_ray_case_is_one_object_with_no_warning() {
    let cases: Vec<_> = fs::read_dir(data("cases")).unwrap().map(|it| it.unwrap().path()).collect();
    assert!(!cases.is_empty());
    for case in cases.iter().filter(|case| case.is_dir()) {
        let obj = case.join("mesh.obj");
        let scene = import(if obj.exists() { obj } else { case.join("mesh.ply") }).unwrap();
        assert_eq!((scene.objects.len(), scene.warnings), (1, vec![]), "{case:?}");
    }
}

#[test]
#[ignore = "needs BOXWOOD_DATA"]
fn small_binary_files_are_refused_when_cut_at_any_length() {
    let folder = Folder::new();
    for name in ["rhino_box.ply", "BoxInterleaved.glb", "three_gpu_instancing.glb"] {
        let bytes = fs::read(data("formats").join(name)).unwrap();
        for length in 0..bytes.len() {
            assert!(folder.import(name, &bytes[..length]).is_err(), "{name} cut at {length}");
        }
    }
}
