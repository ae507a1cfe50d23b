//! The factors of glTF's materials.

use serde::Deserialize;

use crate::{AlphaMode, Material};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Source {
    name: Option<String>,
    pbr_metallic_roughness: MetallicRoughness,
    emissive_factor: Option<[f32; 3]>,
    alpha_mode: Option<Mode>,
    alpha_cutoff: Option<f32>,
    double_sided: Option<bool>,
    extensions: Extensions,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct MetallicRoughness {
    base_color_factor: Option<[f32; 4]>,
    metallic_factor: Option<f32>,
    roughness_factor: Option<f32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Mode {
    Opaque,
    Mask,
    Blend,
}

#[derive(Default, Deserialize)]
struct Extensions {
    #[serde(default, rename = "KHR_materials_emissive_strength")]
    emission: Emission,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Emission {
    emissive_strength: Option<f32>,
}

impl Source {
    pub(super) fn material(&self) -> Material {
        let factors = &self.pbr_metallic_roughness;
        let strength = self.extensions.emission.emissive_strength.unwrap_or(1.0);
        Material {
            name: self.name.clone().unwrap_or_default(),
            base_color: factors.base_color_factor.unwrap_or([1.0; 4]),
            emissive: self.emissive_factor.unwrap_or_default().map(|part| part * strength),
            metallic: factors.metallic_factor.unwrap_or(1.0),
            roughness: factors.roughness_factor.unwrap_or(1.0),
            alpha_mode: match self.alpha_mode {
                None | Some(Mode::Opaque) => AlphaMode::Opaque,
                Some(Mode::Mask) => AlphaMode::Mask,
                Some(Mode::Blend) => AlphaMode::Blend,
            },
            alpha_cutoff: self.alpha_cutoff.unwrap_or(0.5),
            double_sided: self.double_sided.unwrap_or(false),
        }
    }
}
