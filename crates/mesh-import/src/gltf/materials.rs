//! glTF's materials: their factors, and which texture gives the base colour.

use serde::Deserialize;

use super::document::{Document, JsonUint, Name, or_none};
use super::uv_mapping::{TextureInfo, UvMapping};
use crate::budget::Budget;
use crate::error::{Fault, Result};
use crate::{AlphaMode, Material, Scene, Warning};

/// How the materials use textures. Each has an item in both lists.
#[derive(Default)]
pub(super) struct TextureUses {
    pub(super) uv_mappings: Vec<UvMapping>,
    pub(super) base_color_textures: Vec<Option<JsonUint>>,
}

/// Gives `scene` its materials, without their textures. A broken one becomes the default material,
/// so that the others keep their indices.
pub(super) fn read(
    document: &Document<'_>,
    budget: &Budget,
    scene: &mut Scene,
) -> Result<TextureUses> {
    let indices = document.materials.indices();
    budget.spend(indices.len(), size_of::<(Material, UvMapping, Option<JsonUint>)>())?;
    scene.materials.reserve_exact(indices.len());
    let mut uses = TextureUses::default();
    for index in indices {
        let source = document.materials.parse(index, "materials");
        let source: Source = source
            .inspect_err(|fault| warn_of_material(&mut scene.warnings, fault))
            .unwrap_or_default();
        scene.materials.push(source.material());
        uses.uv_mappings.push(source.uv_mapping());
        uses.base_color_textures.push(source.base_color_texture().and_then(|info| info.index));
    }
    Ok(uses)
}

/// Warns of a fault in a material, unless an earlier material has a warning already.
pub(super) fn warn_of_material(warnings: &mut Vec<Warning>, fault: &Fault) {
    if !warnings.iter().any(|it| matches!(it, Warning::BrokenMaterial { .. })) {
        warnings.push(Warning::BrokenMaterial { reason: fault.to_string() });
    }
}

/// A material as the JSON has it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Source {
    name: Name,
    pbr_metallic_roughness: MetallicRoughness,
    emissive_factor: Option<[f32; 3]>,
    #[serde(default, deserialize_with = "or_none")]
    emissive_texture: Option<TextureInfo>,
    #[serde(default, deserialize_with = "or_none")]
    normal_texture: Option<TextureInfo>,
    #[serde(default, deserialize_with = "or_none")]
    occlusion_texture: Option<TextureInfo>,
    alpha_mode: Option<Mode>,
    alpha_cutoff: Option<f32>,
    double_sided: Option<bool>,
    extensions: Extensions,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct MetallicRoughness {
    base_color_factor: Option<[f32; 4]>,
    base_color_texture: Option<TextureInfo>,
    #[serde(default, deserialize_with = "or_none")]
    metallic_roughness_texture: Option<TextureInfo>,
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
    #[serde(default, rename = "KHR_materials_pbrSpecularGlossiness")]
    specular_glossiness: SpecularGlossiness,
}

/// An older model, whose diffuse colour stands in where there is no base colour.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct SpecularGlossiness {
    diffuse_factor: Option<[f32; 4]>,
    diffuse_texture: Option<TextureInfo>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Emission {
    emissive_strength: Option<f32>,
}

impl Source {
    fn base_color_texture(&self) -> Option<&TextureInfo> {
        let diffuse = self.extensions.specular_glossiness.diffuse_texture.as_ref();
        self.pbr_metallic_roughness.base_color_texture.as_ref().or(diffuse)
    }

    /// The UV mapping of the base colour texture, or else of another texture: quantized coordinates
    /// need the transform, which every texture of the material then has.
    fn uv_mapping(&self) -> UvMapping {
        let others = [
            &self.pbr_metallic_roughness.metallic_roughness_texture,
            &self.normal_texture,
            &self.emissive_texture,
            &self.occlusion_texture,
        ];
        let mut others = others.into_iter().flatten().map(TextureInfo::mapping);
        let own = self.base_color_texture().map(TextureInfo::mapping);
        own.or_else(|| others.find(|mapping| mapping.set == 0)).unwrap_or_default()
    }

    fn material(&self) -> Material {
        let factors = &self.pbr_metallic_roughness;
        let diffuse = self.extensions.specular_glossiness.diffuse_factor;
        let strength = self.extensions.emission.emissive_strength.unwrap_or(1.0);
        Material {
            name: self.name.0.clone(),
            base_color: factors.base_color_factor.or(diffuse).unwrap_or([1.0; 4]),
            base_color_texture: None,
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
