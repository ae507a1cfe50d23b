//! A flaw beside the geometry costs only what is flawed.

use serde_json::json;

use crate::common::{Folder, scene};
use crate::gltf_sample::Sample;

#[test]
fn a_flawed_texture_leaves_its_material() {
    let mut sample = Sample::triangle();
    sample.json["textures"] = json!({});
    sample.json["extensionsRequired"] = json!(["VRM"]);
    sample.json["materials"] = json!([{
        "pbrMetallicRoughness": { "baseColorFactor": [1, 0, 0, 1], "baseColorTexture": { "index": -1 } },
        "normalTexture": { "index": 0, "texCoord": -1 },
    }]);
    assert_eq!(scene("a.gltf", sample.gltf()).materials[0].base_color, [1.0, 0.0, 0.0, 1.0]);
}

#[test]
fn odd_lines_in_obj_lose_no_face() {
    for line in ["// a comment", "usemtl(null)", "g z\\\n\u{feff}f 1 2 3"] {
        let faces = 1 + usize::from(line.contains("f 1"));
        let text = format!("v 0 0 0\nv 1 0 0\nv 0 1 0\n{line}\nf 1 2 3\n");
        assert_eq!(scene("a.obj", text).meshes[0].triangles.len(), faces, "{line}");
    }
}

#[test]
fn a_name_that_ends_in_a_backslash_swallows_no_statement_of_mtl() {
    let folder = Folder::new();
    for line in ["sharpness 60", "refl a.png", "map_Pr a.png", "Ps 0"] {
        folder.write("a.mtl", format!("newmtl a\\\n{line}\nKd 1 0 0\n"));
        let scene = folder.import("a.obj", "mtllib a.mtl\nv 0 0 0\nusemtl a\\\nf 1 1 1\n").unwrap();
        assert_eq!(scene.materials[0].base_color, [1.0, 0.0, 0.0, 1.0], "{line}");
    }
}
