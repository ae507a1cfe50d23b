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
