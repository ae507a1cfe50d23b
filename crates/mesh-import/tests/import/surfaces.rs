//! Normals and texture coordinates, and their interpolation at a hit.

use mesh_import::{Attribute, Scene};
use serde_json::json;

use crate::common::{mesh, scene};
use crate::gltf_sample::Sample;

pub(crate) const OBJ: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 1 0\nvt 0 1 0\nvt 0.5\n\
    vn 2 0 0\nvn 0 1 0\nf 1 2 3\ng lid\nusemtl tin\nf 1/3/1 2/1/-1 3/-2/2\nf 3 2/2 1/\n";

pub(crate) const PLY: &str = "ply\nformat ascii 1.0\nelement vertex 3\n\
    property float x\nproperty float y\nproperty float z\n\
    property float nx\nproperty float ny\nproperty float nz\nproperty float s\nproperty float t\n\
    element face 2\nproperty list uchar int vertex_indices\nproperty list uchar float texcoord\n\
    end_header\n0 0 0 1 0 0 9 9\n1 0 0 0 1 0 9 9\n0 1 0 -1.#IND -nan(ind) nan 9 9\n\
    3 0 1 2 0\n3 0 1 2 6 1 2 3 4 5 6\n";

#[track_caller]
fn assert_along(normal: [f32; 3], direction: [f32; 3]) {
    let length = direction.iter().map(|part| part * part).sum::<f32>().sqrt();
    assert!((0..3).all(|at| (normal[at] - direction[at] / length).abs() < 1e-6), "{normal:?}");
}

fn warnings(scene: &Scene) -> Vec<String> {
    scene.warnings.iter().map(ToString::to_string).collect()
}

#[test]
fn a_hit_gives_its_group_material_normal_and_uv() {
    let scene = scene("a.obj", OBJ);
    assert_eq!(scene.meshes[0].positions.len(), 3);
    let surface = scene.surface(0, 1, 0.25, 0.5).unwrap();
    assert_eq!((&*surface.group.name, &*surface.material.unwrap().name), ("lid", "tin"));
    assert_eq!((surface.uv, surface.object.node), ([0.375, 0.5], None));
    assert_along(surface.normal, [1.0, 3.0, 0.0]);
}

#[test]
fn a_miss_has_no_surface() {
    let scene = scene("a.obj", OBJ);
    for (instance, triangle) in [(u32::MAX, u32::MAX), (1, 0), (0, 3)] {
        assert_eq!(scene.surface(instance, triangle, 0.0, 0.0), None);
    }
}

#[test]
fn corners_without_attributes_are_flat_and_at_zero() {
    let mesh = mesh("a.obj", OBJ);
    let x = [1.0, 0.0, 0.0];
    let y = [0.0, 1.0, 0.0];
    let normals: Vec<_> = mesh.corner_normals().collect();
    assert_eq!(normals, [[[0.0, 0.0, 1.0]; 3], [x, y, y], [[0.0, 0.0, -1.0]; 3]]);
    let uvs: Vec<_> = mesh.corner_uvs().collect();
    let zero = [0.0; 2];
    let top = [0.0, 1.0];
    assert_eq!(uvs, [[zero; 3], [[0.5, 0.0], [1.0, 0.0], top], [zero, top, zero]]);
}

#[test]
fn obj_attributes_that_follow_the_vertices_need_no_indices() {
    let mesh =
        mesh("a.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 1\nvt 2\nvt 3\nvn 0 0 1\nf 2/2 3/3 1/1");
    assert_eq!(mesh.uvs, Some(Attribute::new(vec![[1.0, 0.0], [2.0, 0.0], [3.0, 0.0]])));
    assert_eq!(mesh.normals, None);
}

#[test]
fn attributes_follow_the_cut_of_a_concave_polygon() {
    for outline in
        [&[[0, 0], [2, 1], [4, 0], [2, 4]][..], &[[0, 0], [2, 1], [4, 0], [4, 4], [0, 4]]]
    {
        let count = outline.len();
        let vertices = outline.iter().map(|[x, y]| format!("v {x} {y} 0\n"));
        let uvs = outline.iter().rev().map(|[x, y]| format!("vt {x} {y}\n"));
        let corners = (1..=count).map(|at| format!(" {at}/-{at}"));
        let text: String = vertices.chain(uvs).chain(["f".into()]).chain(corners).collect();
        let mesh = mesh("a.obj", text);
        assert_ne!(mesh.triangles[0], [0, 1, 2]);
        for (triangle, uvs) in mesh.triangles.iter().zip(mesh.corner_uvs()) {
            assert_eq!(triangle.map(|at| outline[at as usize].map(|part| part as f32)), uvs);
        }
    }
}

#[test]
fn broken_obj_attributes_are_a_warning_and_shift_no_others() {
    let text = "v 0 0 0\nv 1 0 0\nv 0 1 0\nvn ? 0 0\nvn 1 0 0\nf 1/7/1 2/7/2 3/7/2\n";
    let scene = scene("a.obj", text);
    let normals = r#"some normals were left out: line 4: expected a number, but found "?""#;
    let uvs =
        "some texture coordinates were left out: line 6: face uses number 7, but the file has 0";
    assert_eq!(warnings(&scene), [normals, uvs]);
    assert_along(scene.surface(0, 0, 0.5, 0.0).unwrap().normal, [1.0, 0.0, 1.0]);
}

#[test]
fn ply_has_attributes_on_vertices_or_faces() {
    let mesh = mesh("a.ply", PLY);
    let axes = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
    assert!(mesh.corner_normals().eq([axes; 2]));
    assert!(mesh.corner_uvs().eq([[[0.0; 2]; 3], [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]]));

    let uvs = scene("a.ply", PLY.replace("texcoord", "other")).meshes.remove(0).uvs;
    assert_eq!(uvs, Some(Attribute::new(vec![[9.0; 2]; 3])));
    let short = scene("a.ply", PLY.replace("6 1 2 3 4 5 6", "2 1 2"));
    assert!(warnings(&short)[0].ends_with("face 1 has 2 for 3 corners"));
}

#[test]
fn binary_ply_has_the_same_attributes() {
    let names = ["texture_v", "x", "y", "z", "nz", "ny", "nx", "texture_u"];
    let properties = names.map(|name| format!("property float {name}\n")).concat();
    let header = format!(
        "ply\nformat binary_big_endian 1.0\nelement vertex 1\n{properties}\
         element face 1\nproperty list uchar uchar vertex_indices\nend_header\n"
    );
    let vertex = [1, 2, 3, 4, 5, 6, 7, 8].map(|value| (value as f32).to_be_bytes()).concat();
    let mesh = mesh("a.ply", [header.as_bytes(), &vertex, &[3, 0, 0, 0]].concat());
    assert_eq!(mesh.normals, Some(Attribute::new(vec![[7.0, 6.0, 5.0]])));
    assert_eq!(mesh.uvs, Some(Attribute::new(vec![[8.0, 1.0]])));
}

#[test]
fn gltf_normals_reach_the_world_through_any_transform() {
    let mut sample = Sample::triangle();
    let normals = sample.floats(&[[0.6, 0.0, 0.8]; 3]);
    let uvs = sample.floats(&[[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]]);
    sample.json["meshes"][0]["primitives"] = json!([
        { "attributes": { "POSITION": 0 } },
        { "attributes": { "POSITION": 0, "NORMAL": normals, "TEXCOORD_0": uvs } },
        { "attributes": { "POSITION": 0, "COLOR_0": 0 } },
    ]);
    for unit in [1.0, 1e-25, 1e25] {
        let leaf = json!({ "mesh": 0, "name": "leaf", "scale": [-2.0 * unit, unit, unit] });
        sample.json["nodes"] = json!([{ "children": [1], "rotation": [0, 0, 1, 1] }, leaf]);
        let scene = scene("a.glb", sample.glb());
        let surface = |triangle| scene.surface(0, triangle, 0.25, 0.5).unwrap();
        let object = surface(1).object;
        assert_eq!((&*object.name, object.node, surface(1).uv), ("leaf", Some(1), [0.25, 0.5]));
        assert_along(surface(1).normal, [0.0, -0.3, 0.8]);
        assert_along(surface(0).normal, [0.0, 0.0, 1.0]);
        assert_along(surface(2).normal, [0.0, 0.0, 1.0]);
        let [x, _, z] = object.normal_transform();
        assert_along(x.map(|part| 2.0 * part), [0.0, -1.0, 0.0]);
        assert_along(z, [0.0, 0.0, 1.0]);
    }
}

#[test]
fn a_broken_gltf_attribute_is_a_warning() {
    let mut sample = Sample::triangle();
    sample.primitive()["attributes"]["NORMAL"] = sample.floats(&[[1.0, 0.0, 0.0]]).into();
    let scene = scene("a.glb", sample.glb());
    let wanted = "some normals were left out: accessors[1]: count is 1, but POSITION has 3";
    assert_eq!(warnings(&scene), [wanted]);
    assert_eq!(scene.meshes[0].normals, None);
}
