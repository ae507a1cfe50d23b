//! glTF's hierarchy, and the objects that it gives.

use mesh_import::Warning;
use serde_json::{Value, json};

use crate::common::{placed_triangles, refusal, scene};
use crate::gltf_sample::Sample;

fn with_nodes(nodes: Value) -> Sample {
    let mut sample = Sample::triangle();
    sample.json["nodes"] = nodes;
    sample
}

#[test]
fn objects_are_the_default_scenes_mesh_nodes_by_index() {
    let mut sample = with_nodes(json!([
        { "name": "child", "mesh": 0 },
        { "name": "elsewhere", "mesh": 0 },
        { "name": "parent", "mesh": 0, "children": [0] },
        { "name": "first root", "mesh": 0 },
    ]));
    let names = |sample: &Sample| -> Vec<String> {
        scene("a.glb", sample.glb()).objects.into_iter().map(|object| object.name).collect()
    };
    sample.json["scenes"] = json!([{ "nodes": [1] }, { "nodes": [3, 2] }]);
    assert_eq!(names(&sample), ["elsewhere"]);
    sample.json["scene"] = 1.into();
    assert_eq!(names(&sample), ["child", "parent", "first root"]);
    sample.json["scenes"] = json!([]);
    assert_eq!(names(&sample).len(), 4);
}

#[test]
fn transforms_are_composed_before_they_are_narrowed() {
    let sample = with_nodes(json!([
        { "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 1e9 + 0.25, 0, 0, 1], "children": [1] },
        { "translation": [-1e9, 0, 0], "rotation": [0, 0, 1, 1], "scale": [2, -3, 4], "mesh": 0 },
    ]));
    let wanted = [[0.0, 2.0, 0.0], [3.0, 0.0, 0.0], [0.0, 0.0, 4.0], [0.25, 0.0, 0.0]];
    assert_eq!(scene("a.glb", sample.glb()).objects[0].transform, wanted);
}

#[test]
fn instanced_copies_come_in_a_row_inside_their_node() {
    let mut sample = with_nodes(json!([
        { "mesh": 0, "scale": [2, 2, 2], "children": [1] },
        { "mesh": 0, "translation": [5, 0, 0] },
    ]));
    let attributes = json!({ "TRANSLATION": sample.floats(&[[1.0, 0.0, 0.0], [2.0, 0.0, 0.0]]) });
    sample.json["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"] = attributes;
    let objects = scene("a.glb", sample.glb()).objects;
    assert_eq!(objects.iter().map(|it| it.transform[3][0]).collect::<Vec<_>>(), [2.0, 4.0, 10.0]);

    sample.json["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"]["SCALE"] =
        0.into();
    assert!(refusal("a.glb", sample.glb()).contains("nodes[0]: one attribute has 2 copies"));
}

#[test]
fn cycles_are_refused_wherever_they_are() {
    for nodes in [
        json!([{ "children": [0] }]),
        json!([{ "children": [1] }, { "children": [2] }, { "children": [1] }]),
        json!([{ "mesh": 0 }, { "children": [2] }, { "children": [1] }]),
    ] {
        assert!(refusal("a.glb", with_nodes(nodes).glb()).contains("cycle"));
    }
}

#[test]
fn a_hierarchy_may_be_100_000_deep() {
    let link = |child| json!({ "children": [child], "translation": [1, 0, 0] });
    let sample = with_nodes((1..=100_000).map(link).chain([json!({ "mesh": 0 })]).collect());
    assert_eq!(scene("a.glb", sample.glb()).objects[0].transform[3], [100_000.0, 0.0, 0.0]);
}

#[test]
fn a_perspective_matrix_is_refused() {
    let matrix = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, -1, 0, 0, 0, 1];
    assert!(refusal("a.glb", with_nodes(json!([{ "matrix": matrix }])).glb()).contains("affine"));
}

#[test]
fn unplaced_meshes_are_read_and_reported() {
    let mut sample = Sample::triangle();
    sample.push("meshes", sample.json["meshes"][0].clone());
    let scene = scene("a.glb", sample.glb());
    assert_eq!(scene.meshes[1], scene.meshes[0]);
    assert_eq!(scene.warnings, [Warning::UnplacedMeshes(1)]);
}

#[test]
fn hidden_nodes_and_their_descendants_keep_their_numbers_and_show_nothing() {
    let visible = |visible: bool| json!({ "KHR_node_visibility": { "visible": visible } });
    let mut sample = with_nodes(json!([
        { "mesh": 0, "extensions": visible(false), "children": [1] },
        { "mesh": 0, "extensions": visible(true) },
        { "mesh": 0, "extensions": { "KHR_node_visibility": {} }, "translation": [0, 0, 5] },
    ]));
    sample.json["scenes"][0]["nodes"] = json!([0, 2]);
    sample.json["extensionsRequired"] = json!(["KHR_node_visibility"]);
    let scene = scene("a.glb", sample.glb());
    let objects: Vec<_> = scene.objects.iter().map(|it| (it.node, it.hidden_mesh)).collect();
    assert_eq!(objects, [(Some(0), Some(0)), (Some(1), Some(0)), (Some(2), None)]);
    assert_eq!(placed_triangles(&scene), [[[0.0, 0.0, 5.0], [1.0, 0.0, 5.0], [0.0, 1.0, 5.0]]]);
    assert_eq!(scene.warnings, []);
}

#[test]
fn an_object_with_no_name_takes_its_meshes() {
    let mut sample =
        with_nodes(json!([{ "mesh": 0, "children": [1] }, { "mesh": 0, "name": "own" }]));
    sample.json["meshes"][0]["name"] = "chair".into();
    let objects = scene("a.glb", sample.glb()).objects;
    assert_eq!([&objects[0].name, &objects[1].name], ["chair", "own"]);
}

#[test]
fn custom_attributes_alone_count_the_copies() {
    let mut sample = Sample::triangle();
    sample.json["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"]["_ID"] =
        0.into();
    assert_eq!(scene("a.glb", sample.glb()).objects.len(), 3);
}
