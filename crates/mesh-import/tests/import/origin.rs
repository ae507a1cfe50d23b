//! Scenes far from the origin.

use mesh_import::{Scene, Warning};
use serde_json::json;

use crate::common::{Folder, placed_triangles, scene};
use crate::gltf_sample::Sample;

/// In metres on a map grid, where `f32` has steps of a half.
const FAR: [[f64; 3]; 3] = [
    [500_000.1, 5_400_000.1, 12.0],
    [500_000.2, 5_400_000.1, 12.0],
    [500_000.1, 5_400_000.2, 12.5],
];

fn files(corners: [[f64; 3]; 3]) -> [(&'static str, Vec<u8>); 4] {
    let lines = |word| corners.map(|[x, y, z]| format!("{word} {x} {y} {z}\n")).concat();
    let ply = |format| {
        format!(
            "ply\nformat {format} 1.0\nelement vertex 3\nproperty double x\nproperty double y\n\
             property double z\nelement face 1\nproperty list uchar uchar vertex_indices\nend_header\n"
        )
    };
    let doubles = corners.as_flattened().iter().flat_map(|value| value.to_le_bytes());
    let stl = format!("solid\nfacet outer loop\n{}endloop endfacet endsolid", lines("vertex"));
    [
        ("a.obj", format!("{}v 0 0 0\nv nan 0 0\nf 1 2 3", lines("v")).into()),
        ("a.stl", stl.into()),
        ("a.ply", format!("{}{}3 0 1 2", ply("ascii"), lines("")).into()),
        ("a.ply", ply("binary_little_endian").bytes().chain(doubles).chain([3, 0, 1, 2]).collect()),
    ]
}

fn is_far(scene: &Scene) -> bool {
    matches!(scene.warnings[..], [Warning::FarFromOrigin { .. }])
}

#[track_caller]
fn assert_is_at(scene: &Scene, wanted: [[f64; 3]; 3]) {
    let found = placed_triangles(scene)[0];
    let mut pairs = found.as_flattened().iter().zip(wanted.as_flattened());
    assert!(pairs.all(|(a, b)| (a - b).abs() < 1e-6), "{found:?}");
    assert_eq!(scene.warnings, []);
}

#[test]
fn far_vertices_are_warned_of_and_recentring_keeps_them() {
    for (name, bytes) in files(FAR) {
        let plain = scene(name, &bytes);
        assert!(is_far(&plain) && plain.origin == [0.0; 3], "{name}");
        assert_eq!(plain.meshes[0].positions[0], FAR[0].map(|value| value as f32));
        assert_eq!(plain.meshes[0].precise_positions.as_ref().unwrap()[..3], FAR);
        assert_is_at(&Folder::new().recenter(name, &bytes).unwrap(), FAR);
    }
}

#[test]
fn harmless_rounding_is_not_warned_of() {
    let nearer = FAR.map(|[x, y, z]| [x - 499_900.0, y - 5_400_000.0, z]);
    let exact = FAR.map(|corner| corner.map(|value| (value * 2.0).floor()));
    let huge = [[0.1; 3], [5_400_000.1, 0.1, 0.1], [0.1, 5_400_000.1, 0.1]];
    for (name, bytes) in [nearer, exact, huge].into_iter().flat_map(files) {
        assert_eq!(scene(name, bytes).warnings, [], "{name}");
    }
}

#[test]
fn far_gltf_transforms_are_warned_of_and_recentring_keeps_them() {
    let mut sample = Sample::triangle();
    sample.json["nodes"] = json!([
        { "translation": [500_000, 5_400_000, 0], "children": [1] },
        { "translation": [0.1, 0.1, 12], "scale": [0.1, 0.1, 0.1], "mesh": 0 },
    ]);
    let plain = scene("a.glb", sample.glb());
    assert!(is_far(&plain));
    let moved = Folder::new().recenter("a.glb", sample.glb()).unwrap();
    assert_is_at(&moved, FAR.map(|[x, y, _]| [x, y, 12.0]));
    assert_eq!(moved.meshes, plain.meshes);
}

#[test]
fn a_gltf_mesh_far_from_its_own_origin_is_moved_too() {
    let mut sample = Sample::triangle();
    let corners = [[5e6, 0.0, 0.0], [5e6 + 1.0, 0.0, 0.0], [5e6, 1.0, 0.0]];
    sample.primitive()["attributes"]["POSITION"] = sample.floats(&corners).into();
    assert_eq!(scene("a.glb", sample.glb()).warnings, []);

    sample.json["nodes"][0]["rotation"] = json!([0, 0, 1, 2]);
    assert!(is_far(&scene("a.glb", sample.glb())));
    let turn = |[x, y, z]: [f64; 3]| [0.6 * x - 0.8 * y, 0.8 * x + 0.6 * y, z];
    let moved = Folder::new().recenter("a.glb", sample.glb()).unwrap();
    assert_is_at(&moved, corners.map(|corner| turn(corner.map(f64::from))));
}

#[test]
fn a_gltf_mesh_that_is_only_off_centre_keeps_its_vertices() {
    let mut sample = Sample::triangle();
    let corners = [[10.0, 0.0, 0.0], [11.0, 0.0, 0.0], [10.0, 1.0, 0.0]];
    sample.primitive()["attributes"]["POSITION"] = sample.floats(&corners).into();
    assert_eq!(Folder::new().recenter("a.glb", sample.glb()).unwrap().meshes[0].positions, corners);
}

#[test]
fn cesium_rtc_turns_the_scene_to_z_up_and_puts_it_on_the_globe() {
    let [x, y, z] = [-3_957_214.375, 3_310_229.812, 3_737_508.644];
    let mut sample = Sample::triangle();
    sample.json["nodes"][0]["translation"] = json!([0, 0, 2]);
    sample.json["extensionsRequired"] = json!(["CESIUM_RTC"]);
    sample.json["extensions"] = json!({ "CESIUM_RTC": { "center": [x, y, z] } });
    assert_eq!(
        scene("a.glb", sample.glb()).objects[0].precise_transform.unwrap()[3],
        [x, y - 2.0, z]
    );
    let moved = Folder::new().recenter("a.glb", sample.glb()).unwrap();
    assert_is_at(&moved, [[x, y - 2.0, z], [x + 1.0, y - 2.0, z], [x, y - 2.0, z + 1.0]]);
}

#[test]
fn the_origin_is_round_and_always_finite() {
    let origin = |text| Folder::new().recenter("a.obj", text).unwrap().origin;
    assert_eq!(origin("v 1000.3 0 0\nv 1020.4 0 0\nv 1010 7.9 0\nf 1 2 3"), [1010.0, 4.0, 0.0]);
    assert_eq!(origin("v 7.1 0 0\nf 1 1 1"), [7.1, 0.0, 0.0]);
    assert_eq!(origin("v inf 0 0\nv 1e308 0 0\nf 1 2 1"), [0.0; 3]);
    assert_eq!(origin("# nothing"), [0.0; 3]);
}
