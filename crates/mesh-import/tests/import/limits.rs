//! No file expands without limit, and nothing is copied that is not used.

use mesh_import::{Cause, Warning};
use serde_json::{Value, json};

use crate::common::{Folder, options, placed_triangles, scene};
use crate::gltf_sample::Sample;
use crate::{obj, ply, stl};

/// A file with a node for each of `meshes`, and an accessor 1 of zeros that take no bytes.
fn with_zeros(count: usize, meshes: Vec<Value>) -> Sample {
    let mut sample = Sample::triangle();
    sample.push("accessors", json!({ "type": "VEC3", "componentType": 5126, "count": count }));
    sample.json["nodes"] = (0..meshes.len()).map(|mesh| json!({ "mesh": mesh })).collect();
    sample.json["meshes"] = meshes.into();
    sample.json["scenes"] = json!([]);
    sample
}

fn mesh_of(accessor: usize) -> Value {
    json!({ "primitives": [{ "attributes": { "POSITION": accessor } }] })
}

#[track_caller]
fn assert_too_large(name: &str, bytes: impl AsRef<[u8]>) {
    let error = Folder::new().import(name, bytes).unwrap_err();
    assert!(matches!(error.cause, Cause::TooLarge { .. }), "{error}");
    assert!(error.to_string().contains("Options::memory_limit"));
}

#[test]
fn every_way_of_naming_one_thing_many_times_is_refused() {
    assert_too_large("meshes.glb", with_zeros(900_000, vec![mesh_of(1); 1000]).glb());

    let mut sample = with_zeros(900_000, vec![mesh_of(1)]);
    sample.json["meshes"][0]["primitives"] = vec![mesh_of(1)["primitives"][0].clone(); 1000].into();
    assert_too_large("primitives.glb", sample.glb());

    let mut sample = with_zeros(900_000, vec![mesh_of(1)]);
    sample.primitive()["targets"] = vec![json!({ "POSITION": 1 }); 1000].into();
    sample.json["nodes"][0]["weights"] = vec![1; 1000].into();
    assert_too_large("targets.glb", sample.glb());
    sample.json["nodes"] = (1..1000).map(|at| json!({ "mesh": 0, "weights": [at] })).collect();
    assert_too_large("poses.glb", sample.glb());

    let mut sample = with_zeros(25_000, vec![mesh_of(0)]);
    let copies = json!({ "EXT_mesh_gpu_instancing": { "attributes": { "TRANSLATION": 1 } } });
    sample.json["nodes"] = vec![json!({ "mesh": 0, "extensions": copies }); 300].into();
    assert_too_large("instances.glb", sample.glb());
    sample.json["nodes"] = json!([{ "mesh": 0, "extensions": copies, "name": "n".repeat(99_999) }]);
    assert_too_large("names.glb", sample.glb());

    let groups = "usemtl a\nf 1 1 1\n".repeat(10_000);
    assert_too_large("names.obj", format!("v 0 0 0\ng {}\n{groups}", "n".repeat(99_999)));
}

#[test]
fn the_caller_can_lower_the_limit_for_any_format_and_raise_it() {
    let limit = |bytes| options(|it| it.memory_limit = Some(bytes));
    let folder = Folder::new();
    let gltf = Sample::triangle().gltf();
    for (name, text) in
        [("a.obj", obj::SQUARE), ("a.ply", ply::ASCII), ("a.stl", stl::ASCII), ("a.gltf", &gltf)]
    {
        let error = folder.import_with(name, text, &limit(40)).unwrap_err();
        assert!(matches!(error.cause, Cause::TooLarge { limit: 40, .. }), "{error}");
        folder.import_with(name, text, &limit(4000)).unwrap();
    }
    let large = with_zeros(4_500_000, vec![mesh_of(1)]).glb();
    assert_too_large("a.glb", &large);
    let scene = folder.import_with("a.glb", large, &limit(u64::MAX)).unwrap();
    assert_eq!(scene.meshes[0].triangles.len(), 1_500_000);
}

#[test]
fn meshes_that_nothing_places_never_fail_an_import_and_can_be_left_empty() {
    let mut sample = with_zeros(900_000, [vec![mesh_of(0)], vec![mesh_of(1); 1000]].concat());
    sample.json["nodes"] = json!([{ "mesh": 0 }]);
    let whole = scene("a.glb", sample.glb());
    assert!(matches!(whole.warnings[1], Warning::UnreadMeshes { count: 1000, .. }));

    sample.json["accessors"][1]["count"] = 3.into();
    let placed_only = options(|it| it.placed_only = true);
    let lean = Folder::new().import_with("a.glb", sample.glb(), &placed_only).unwrap();
    for scene in [whole, lean] {
        assert_eq!((scene.meshes.len(), placed_triangles(&scene).len()), (1001, 1));
        assert!(scene.meshes[1..].iter().all(|mesh| mesh.positions.is_empty()));
    }
}

#[test]
fn meshes_take_only_their_own_vertices_from_a_large_shared_accessor() {
    let mut sample = with_zeros(0, vec![Value::Null; 2000]);
    let points: Vec<_> = (0..60_000).map(|at| [at as f32, 1.0, 2.0]).collect();
    let shared = sample.floats(&points);
    let indices = json!({ "bufferView": sample.view(&[31]), "componentType": 5121 });
    let values = json!({ "bufferView": sample.view(&[0; 12]) });
    sample.json["accessors"][shared]["sparse"] =
        json!({ "count": 1, "indices": indices, "values": values });
    for mesh in 0..2000_u16 {
        let bytes = [9, 1, 5].map(|at| (30 * mesh + at).to_le_bytes()).concat();
        let indices = sample.accessor("SCALAR", 5123, 3, &bytes);
        let attributes = json!({ "POSITION": shared, "NORMAL": shared });
        sample.json["meshes"][usize::from(mesh)] =
            json!({ "primitives": [{ "attributes": attributes, "indices": indices }] });
    }
    let mesh = &scene("a.glb", sample.glb()).meshes[1];
    assert_eq!(mesh.positions, [[0.0; 3], points[35], points[39]]);
    assert_eq!(mesh.normals.as_ref().unwrap().values, mesh.positions);
    assert_eq!(mesh.triangles, [[2, 0, 1]]);
}

#[test]
fn materials_and_the_paths_of_their_images_count_too() {
    let folder = Folder::new();
    let small = options(|it| it.memory_limit = Some(1 << 20));
    folder.write("a.mtl", "newmtl a\nmap_Kd a.png\n".repeat(1000));
    let long_path = format!("mtllib {}a.mtl\nv 0 0 0\nusemtl a\nf 1 1 1\n", "./".repeat(1000));
    let mut sample = Sample::triangle();
    sample.json["materials"] = vec![json!({}); 10_000].into();
    for (name, text) in [("a.obj", long_path), ("a.gltf", sample.gltf())] {
        let error = folder.import_with(name, &text, &small).unwrap_err();
        assert!(matches!(error.cause, Cause::TooLarge { .. }), "{error}");
        folder.import(name, text).unwrap();
    }
}
