//! glTF's geometry, and where its bytes come from.

use mesh_import::{Cause, Group, Warning};
use serde_json::json;

use crate::common::{Folder, mesh, refusal, scene};
use crate::gltf_sample::Sample;

#[test]
fn data_may_be_in_a_chunk_a_uri_or_a_file() {
    let sample = Sample::triangle();
    let folder = Folder::new();
    let wanted = scene("a.glb", sample.glb());
    assert_eq!(wanted.meshes[0].positions, [[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]);
    folder.write("my data.bin", &sample.data);
    let base64 = "data:;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA";
    for uri in [base64, "my%20data.bin", "./my data.bin"] {
        assert_eq!(folder.import("a.glTF", sample.linking(uri)).unwrap(), wanted);
    }
}

#[test]
fn a_uri_reads_only_regular_local_files() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path().join("folder")).unwrap();
    folder.write("short.bin", [0; 35]);
    for (uri, cause) in [
        ("remote:a.bin", "neither a data URI nor a local file"),
        (&format!("//{}/short.bin", folder.path().display()), "not a local file"),
        ("folder", "not a regular file"),
        ("gone.bin", r#"cannot read "gone.bin""#),
        ("short.bin", "`byteLength` is 36, but the data has 35"),
        ("data:;base64,*", "not valid base64"),
    ] {
        let error = folder.import("a.gltf", Sample::triangle().linking(uri)).unwrap_err();
        let message = error.to_string();
        assert!(
            message.starts_with("a.gltf: buffers[0]: ") && message.contains(cause),
            "{message}"
        );
    }
}

#[test]
fn indices_of_every_width_are_read() {
    for (code, size) in [(5121, 1), (5123, 2), (5125, 4)] {
        let mut sample = Sample::triangle();
        let bytes = [2_u32, 0, 1].map(|index| index.to_le_bytes()[..size].to_vec()).concat();
        sample.primitive()["indices"] = sample.accessor("SCALAR", code, 3, &bytes).into();
        assert_eq!(mesh("a.glb", sample.glb()).triangles, [[2, 0, 1]]);
    }
}

#[test]
fn triangles_run_on_across_primitives_of_every_mode() {
    let mut sample = Sample::triangle();
    let four = json!({ "POSITION": sample.floats(&[[0.0; 3]; 4]) });
    sample.json["materials"] =
        json!([{}, { "pbrMetallicRoughness": { "baseColorFactor": [1, 0, 0, 0.5] } }]);
    sample.json["meshes"][0]["primitives"] = json!([
        { "attributes": { "POSITION": 0 } },
        { "attributes": four, "mode": 5, "material": 1 },
        { "attributes": four, "mode": 1 },
        { "attributes": four, "mode": 6.0, "material": 0 },
    ]);
    let scene = scene("a.glb", sample.glb());
    let mesh = &scene.meshes[0];
    assert_eq!(mesh.triangles, [[0, 1, 2], [3, 4, 5], [4, 6, 5], [4, 5, 3], [5, 6, 3]]);
    let groups = [Group::new(0..1, None), Group::new(1..3, Some(1)), Group::new(3..5, Some(0))];
    assert_eq!(mesh.groups, groups);
    let colors: Vec<_> = scene.materials.iter().map(|material| material.base_color).collect();
    assert_eq!(colors, [[1.0; 4], [1.0, 0.0, 0.0, 0.5]]);
    assert_eq!(scene.warnings, [Warning::PointsAndLines(2)]);
}

#[test]
fn quantized_and_interleaved_positions_are_decoded() {
    let mut sample = Sample::triangle();
    let bytes = [9, 127, 128, 0, 9, 0, 129, 0, 9, 0, 0, 127];
    sample.primitive()["attributes"]["POSITION"] = sample.accessor("VEC3", 5120, 3, &bytes).into();
    sample.json["bufferViews"][1]["byteStride"] = 4.into();
    sample.json["accessors"][1]["byteOffset"] = 1.into();
    let plain = [[127.0, -128.0, 0.0], [0.0, -127.0, 0.0], [0.0, 0.0, 127.0]];
    assert_eq!(mesh("a.glb", sample.glb()).positions, plain);
    sample.json["accessors"][1]["normalized"] = true.into();
    let normalized = [[1.0, -1.0, 0.0], [0.0, -1.0, 0.0], [0.0, 0.0, 1.0]];
    assert_eq!(mesh("a.glb", sample.glb()).positions, normalized);
}

#[test]
fn sparse_values_replace_those_of_a_view_or_zeros() {
    let mut sample = Sample::triangle();
    let indices = json!({ "bufferView": sample.view(&[2]), "componentType": 5121 });
    let values = json!({ "bufferView": sample.floats(&[[5.0; 3]]) + 1 });
    sample.json["accessors"][0]["sparse"] =
        json!({ "count": 1, "indices": indices, "values": values });
    assert_eq!(mesh("a.glb", sample.glb()).positions, [[0.0; 3], [1.0, 0.0, 0.0], [5.0; 3]]);
    sample.json["accessors"][0]["bufferView"].take();
    assert_eq!(mesh("a.glb", sample.glb()).positions, [[0.0; 3], [0.0; 3], [5.0; 3]]);
    sample.json["accessors"][0]["count"] = 3_000_000_000_u32.into();
    assert!(refusal("a.glb", sample.glb()).contains("would expand"));
}

#[test]
fn only_extensions_that_may_change_geometry_are_obstacles() {
    let mut sample = Sample::triangle();
    sample.json["extensionsRequired"] =
        json!(["KHR_materials_unlit", "KHR_texture_basisu", "KHR_lights_punctual"]);
    assert_eq!(mesh("a.glb", sample.glb()).triangles.len(), 1);
    for name in ["KHR_node_selectability", "KHR_physics_rigid_bodies", "EXT_structural_metadata"] {
        sample.json["extensionsRequired"][1] = name.into();
        assert_eq!(scene("a.glb", sample.glb()).warnings, [Warning::IgnoredExtension(name.into())]);
    }
    sample.json["extensionsRequired"][1] = "ACME_bend".into();
    let error = Folder::new().import("a.glb", sample.glb()).unwrap_err();
    assert!(matches!(error.cause, Cause::Unsupported(why) if why.contains("ACME_bend")));
}

#[test]
fn an_error_names_the_element_and_the_cause() {
    for (pointer, value, message) in [
        ("/accessors/0/count", json!(4), "accessors[0]: count is 4, but bufferViews[0] holds 3"),
        ("/accessors/0/count", json!(2), "meshes[0].primitives[0]: uses vertex 2, but POSITION"),
        ("/accessors/1/count", json!(2), "meshes[0].primitives[0]: 2 corners do not make whole"),
        ("/accessors/0/type", json!("VEC2"), "accessors[0]: expected type VEC3"),
        ("/bufferViews/0/byteLength", json!(99), "bufferViews[0]: 99 bytes at 0 do not fit"),
        ("/nodes/0/mesh", json!(1), "nodes[0]: uses meshes[1], but the file has 1"),
        ("/nodes/0/mesh", json!(-1), "JSON chunk: invalid glTF: expected an index or a count"),
        ("/asset/version", json!("1.0"), r#"asset: glTF "1.0" is not supported"#),
    ] {
        let mut sample = Sample::triangle();
        sample.primitive()["indices"] = sample.accessor("SCALAR", 5121, 3, &[0, 1, 2]).into();
        *sample.json.pointer_mut(pointer).unwrap() = value;
        let found = refusal("a.glb", sample.glb());
        assert!(found.starts_with(&format!("a.glb: {message}")), "{found}");
    }
    assert!(refusal("a.gltf", "{\n\"nodes\": [,").starts_with("a.gltf:2: "));
}

#[test]
fn a_point_cloud_is_told_that_it_has_no_faces() {
    let mut sample = Sample::triangle();
    sample.primitive()["mode"] = 0.into();
    assert!(refusal("a.glb", sample.glb()).contains("3 vertices but no faces"));
}

#[test]
fn a_later_minor_version_is_read_unless_it_is_required() {
    let mut sample = Sample::triangle();
    sample.json["asset"] = json!({ "version": "2.9", "minVersion": "2.0" });
    assert_eq!(mesh("a.glb", sample.glb()).triangles.len(), 1);
    for least in ["2.1", "2.10", "3.0"] {
        sample.json["asset"]["minVersion"] = least.into();
        assert!(refusal("a.glb", sample.glb()).contains("`minVersion`"));
    }
}

#[test]
fn a_primitive_without_positions_is_skipped() {
    let mut sample = Sample::triangle();
    sample.json["meshes"][0]["primitives"] =
        json!([{ "attributes": { "NORMAL": 0 } }, {}, { "attributes": { "POSITION": 0 } }]);
    assert_eq!(mesh("a.glb", sample.glb()).groups, [Group::new(0..1, None)]);
}

#[test]
fn a_flaw_in_a_name_or_a_material_leaves_the_geometry_alone() {
    let mut sample = Sample::triangle();
    sample.json["nodes"][0]["name"] = "cut HALF".into();
    sample.json["meshes"][0]["name"] = 7.into();
    sample.json["materials"] =
        json!([{ "alphaMode": "glass" }, { "name": "HALF", "extras": "HALF" }]);
    sample.json["images"] = json!([5]);
    sample.primitive()["material"] = 2.into();
    let scene = scene("a.gltf", sample.gltf().replace("HALF", r"\ud83d"));
    assert_eq!(scene.meshes[0].groups, [Group::new(0..1, None)]);
    assert!(scene.objects[0].name.starts_with("cut \u{fffd}"));
    assert!(scene.materials[1].name.starts_with('\u{fffd}'));
    let [warning] = &scene.warnings[..] else { panic!("{:?}", scene.warnings) };
    assert!(warning.to_string().contains("materials[0]: unknown variant `glass`"), "{warning}");
}
