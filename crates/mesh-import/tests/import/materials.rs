//! The factors of materials.

use mesh_import::{AlphaMode, Material};
use serde_json::json;

use crate::common::{Folder, scene};
use crate::gltf_sample::Sample;

fn factors(it: &Material) -> ([f32; 3], f32, f32, AlphaMode, f32, bool) {
    (it.emissive, it.metallic, it.roughness, it.alpha_mode, it.alpha_cutoff, it.double_sided)
}

#[test]
fn gltf_factors_are_read_or_take_its_defaults() {
    let mut sample = Sample::triangle();
    sample.json["materials"] = json!([{}, {
        "pbrMetallicRoughness": { "metallicFactor": 0.25, "roughnessFactor": 0.75 },
        "emissiveFactor": [1, 0.5, 0],
        "extensions": { "KHR_materials_emissive_strength": { "emissiveStrength": 4 } },
        "alphaMode": "MASK", "alphaCutoff": 0.125, "doubleSided": true,
    }]);
    let materials = scene("a.glb", sample.glb()).materials;
    assert_eq!(factors(&materials[0]), ([0.0; 3], 1.0, 1.0, AlphaMode::Opaque, 0.5, false));
    assert_eq!(factors(&materials[1]), ([4.0, 2.0, 0.0], 0.25, 0.75, AlphaMode::Mask, 0.125, true));
}

#[test]
fn mtl_roughness_comes_from_pr_or_else_from_the_phong_exponent() {
    let folder = Folder::new();
    folder.write("a.mtl", "newmtl a\nNs 30\nKe 2\nd 0.5\nnewmtl b\nPr 0.25\nNs 30\nPm 1\n");
    let text = "mtllib a.mtl\nv 0 0 0\nusemtl a\nf 1 1 1\nusemtl b\nf 1 1 1\n";
    let materials = folder.import("a.obj", text).unwrap().materials;
    assert_eq!(factors(&materials[0]), ([2.0; 3], 0.0, 0.5, AlphaMode::Blend, 0.5, true));
    assert_eq!(factors(&materials[1]), ([0.0; 3], 1.0, 0.25, AlphaMode::Opaque, 0.5, true));
}

fn colors(folder: &Folder, text: &[u8]) -> Vec<[f32; 4]> {
    let scene = folder.import("a.obj", [b"v 0 0 0\nf 1 1 1\n", text].concat()).unwrap();
    scene.materials.iter().map(|material| material.base_color).collect()
}

const RED: [f32; 4] = [1.0, 0.0, 0.0, 1.0];
const BLUE: [f32; 4] = [0.0, 0.0, 1.0, 1.0];

#[test]
fn materials_are_told_apart_by_the_bytes_of_their_names() {
    let folder = Folder::new();
    let pairs: [[&[u8]; 2]; 4] = [
        [b"\xd1\xf2", b"\xca\xf0"],
        [b"\x95\\", b"\x95"],
        [b"#ff0000", b"#0000ff"],
        [b"a\\", b"a"],
    ];
    for [a, b] in pairs {
        folder.write("a.mtl", [b"newmtl ", a, b"\nKd 1 0 0\nnewmtl ", b, b"\nKd 0 0 1\n"].concat());
        let text = [b"mtllib a.mtl\nusemtl ", a, b"\n\nusemtl ", b, b"\nusemtl ", a].concat();
        assert_eq!(colors(&folder, &text), [RED, BLUE], "{a:?}");
    }
}

#[test]
fn the_first_library_that_defines_a_material_wins() {
    let folder = Folder::new();
    folder.write("1.mtl", "newmtl a\nKd 1 0 0\n");
    folder.write("2.mtl", "newmtl a\nKd 0 0 1\nnewmtl b\nKd 0 0 1\n");
    assert_eq!(colors(&folder, b"mtllib 1.mtl 2.mtl\nusemtl a\nusemtl b\n"), [RED, BLUE]);
}

#[test]
fn a_statement_that_is_not_read_costs_only_itself() {
    let folder = Folder::new();
    let library = "newmtl a\nKe spectral sun.rfl\nmap_Ks C:\\maps\\\nKd 1 0 0\nnewmtl b\nKd xyz 0.9505 1 1.089\n";
    folder.write("a.mtl", library);
    let colors = colors(&folder, b"mtllib a.mtl\nusemtl a\nusemtl b\n");
    assert_eq!(colors[0], RED);
    assert!(colors[1].iter().all(|part| (part - 1.0).abs() < 1e-3), "D65 is white: {colors:?}");
}
