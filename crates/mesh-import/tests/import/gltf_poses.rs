//! Morph targets and skins, in the pose that the file's nodes give.

use mesh_import::Warning;
use serde_json::json;

use crate::common::{Folder, placed_triangles, refusal, scene};
use crate::gltf_sample::Sample;

/// A skinned triangle, whose corners follow joint 0, joint 1, and both. Its own node is far away.
fn skinned() -> Sample {
    let mut sample = Sample::triangle();
    let joints = sample.accessor("VEC4", 5121, 3, &[0, 9, 9, 9, 1, 0, 0, 0, 0, 1, 0, 0]);
    let weights =
        sample.floats(&[[1.0, 0.0, 0.0, 0.0], [1.0, 0.0, 0.0, 0.0], [2.0, 2.0, 0.0, 0.0]]);
    let normals = sample.floats(&[[0.0, 0.0, 1.0]; 3]);
    sample.primitive()["attributes"] =
        json!({ "POSITION": 0, "NORMAL": normals, "JOINTS_0": joints, "WEIGHTS_0": weights });
    sample.json["nodes"] = json!([
        { "mesh": 0, "skin": 0, "translation": [99, 99, 99] },
        { "children": [2] },
        { "translation": [0, 0, 4] },
    ]);
    sample.json["scenes"][0]["nodes"] = json!([0, 1]);
    sample.json["skins"] = json!([{ "joints": [1, 2] }]);
    sample
}

const BENT: [[f64; 3]; 3] = [[0.0; 3], [1.0, 0.0, 4.0], [0.0, 1.0, 2.0]];

#[test]
fn joints_place_a_skinned_mesh_and_its_own_node_does_not() {
    let mut sample = skinned();
    assert_eq!(placed_triangles(&scene("a.glb", sample.glb())), [BENT]);
    sample.json["scenes"][0]["nodes"] = json!([0]);
    assert_eq!(placed_triangles(&scene("a.glb", sample.glb())), [BENT], "joints outside the scene");
}

#[test]
fn inverse_bind_matrices_undo_a_scaled_armature() {
    let mut sample = skinned();
    sample.json["nodes"][1]["scale"] = json!([0.125, 0.125, 0.125]);
    let matrix =
        |z: f32| [8.0, 0.0, 0.0, 0.0, 0.0, 8.0, 0.0, 0.0, 0.0, 0.0, 8.0, 0.0, 0.0, 0.0, z, 1.0];
    let bytes = [matrix(0.0), matrix(-4.0)].concat().into_iter().flat_map(f32::to_le_bytes);
    sample.json["skins"][0]["inverseBindMatrices"] =
        sample.accessor("MAT4", 5126, 2, &Vec::from_iter(bytes)).into();
    let unposed = scene("a.glb", Sample::triangle().glb());
    assert_eq!(placed_triangles(&scene("a.glb", sample.glb())), placed_triangles(&unposed));
}

#[test]
fn further_sets_of_joints_count_too() {
    let mut sample = skinned();
    let joints = sample.accessor("VEC4", 5121, 3, &[1; 12]);
    let weights = sample.floats(&[[0.0, 0.0, 0.0, 3.0], [0.0; 4], [0.0; 4]]);
    sample.primitive()["attributes"]["JOINTS_1"] = joints.into();
    sample.primitive()["attributes"]["WEIGHTS_1"] = weights.into();
    assert_eq!(placed_triangles(&scene("a.glb", sample.glb()))[0][0], [0.0, 0.0, 3.0]);
}

#[test]
fn normals_and_front_faces_follow_a_turned_and_mirrored_armature() {
    let mut sample = skinned();
    sample.json["nodes"] = json!([
        { "mesh": 0, "skin": 0 },
        { "children": [0, 2], "rotation": [1, 0, 0, 1], "scale": [1, -1, 1] },
        {},
    ]);
    sample.json["scenes"][0]["nodes"] = json!([1]);
    let mut scene = scene("a.glb", sample.glb());
    assert_eq!(placed_triangles(&scene), [[[0.0; 3], [1.0, 0.0, 0.0], [0.0, 0.0, -1.0]]]);
    assert_eq!(scene.surface(0, 0, 0.25, 0.25).unwrap().normal, [0.0, -1.0, 0.0]);
    scene.meshes[0].normals = None;
    assert_eq!(scene.surface(0, 0, 0.25, 0.25).unwrap().normal, [0.0, -1.0, 0.0]);
}

#[test]
fn a_far_skin_keeps_its_detail() {
    let mut sample = skinned();
    sample.json["nodes"][1]["translation"] = json!([5e7 + 0.25, 0, 0]);
    let wanted = BENT.map(|[x, y, z]| [x + 5e7 + 0.25, y, z]);
    assert_eq!(scene("a.glb", sample.glb()).meshes[0].precise_positions, Some(wanted.into()));
    assert_eq!(placed_triangles(&Folder::new().recenter("a.glb", sample.glb()).unwrap()), [wanted]);
}

#[test]
fn a_skin_that_leaves_the_geometry_in_doubt_is_refused_and_one_without_weights_is_reported() {
    let mut sample = skinned();
    sample.json["skins"][0]["joints"] = json!([1]);
    assert!(refusal("a.glb", sample.glb()).contains("uses joints[1], but the file has 1"));
    sample.primitive()["attributes"] = json!({ "POSITION": 0 });
    let scene = scene("a.glb", sample.glb());
    assert_eq!(placed_triangles(&scene)[0][0], [99.0; 3]);
    assert_eq!(scene.warnings, [Warning::Undeformed(1)]);
}

#[test]
fn each_set_of_morph_weights_has_its_own_mesh_with_the_vertices_in_order() {
    let mut sample = Sample::triangle();
    let targets = [[0.0, 0.0, 2.0], [8.0, 0.0, 0.0]].map(|offset| sample.floats(&[offset; 3]));
    sample.primitive()["targets"] = json!(targets.map(|accessor| json!({ "POSITION": accessor })));
    sample.json["meshes"][0]["weights"] = json!([0.5, 0]);
    sample.json["nodes"] = json!([
        { "mesh": 0, "children": [1, 2, 3] },
        { "mesh": 0, "weights": [1, -0.25] },
        { "mesh": 0, "weights": [0.5, 0] },
        { "mesh": 0, "weights": [0, 0] },
    ]);
    let scene = scene("a.glb", sample.glb());
    assert_eq!(scene.objects.iter().map(|it| it.mesh).collect::<Vec<_>>(), [0, 1, 0, 2]);
    for (mesh, [x, z]) in scene.meshes.iter().zip([[0.0, 1.0], [-2.0, 2.0], [0.0, 0.0]]) {
        assert_eq!(mesh.positions, [[x, 0.0, z], [x + 1.0, 0.0, z], [x, 1.0, z]]);
    }
}

#[test]
fn morphing_comes_before_skinning() {
    let mut sample = skinned();
    sample.primitive()["targets"] = json!([{ "POSITION": sample.floats(&[[1.0, 0.0, 0.0]; 3]) }]);
    sample.json["nodes"][0]["weights"] = json!([1]);
    sample.json["nodes"][1]["scale"] = json!([3, 1, 1]);
    assert_eq!(placed_triangles(&scene("a.glb", sample.glb()))[0][0], [3.0, 0.0, 0.0]);
}
