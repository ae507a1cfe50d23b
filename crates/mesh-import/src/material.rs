//! Materials, in glTF's metallic-roughness PBR model whatever the file's format.

use crate::Texture;

/// The factors of glTF's metallic-roughness model, and its base colour texture.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Material {
    /// The name in the file, or empty.
    pub name: String,
    /// Linear red, green and blue, then opacity.
    pub base_color: [f32; 4],
    /// The texture that multiplies `base_color`, if [`Options::textures`](crate::Options::textures) asked for it.
    pub base_color_texture: Option<Texture>,
    /// The emitted light, in linear red, green and blue. It may exceed 1.
    pub emissive: [f32; 3],
    /// From 0 for a dielectric to 1 for a metal.
    pub metallic: f32,
    /// From 0 for a mirror to 1 for a matt surface.
    pub roughness: f32,
    /// What the opacity means.
    pub alpha_mode: AlphaMode,
    /// The least opacity that [`AlphaMode::Mask`] shows.
    pub alpha_cutoff: f32,
    /// Whether the back is meant to be seen too.
    pub double_sided: bool,
}

impl Material {
    /// A matt, opaque, double-sided material of one colour, with no name.
    pub fn new(base_color: [f32; 4]) -> Self {
        Self {
            name: String::new(),
            base_color,
            base_color_texture: None,
            emissive: [0.0; 3],
            metallic: 0.0,
            roughness: 1.0,
            alpha_mode: AlphaMode::Opaque,
            alpha_cutoff: 0.5,
            double_sided: true,
        }
    }
}

/// What a material's opacity means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum AlphaMode {
    /// The opacity is ignored.
    #[default]
    Opaque,
    /// Alpha testing: the surface is there only where the opacity reaches [`Material::alpha_cutoff`].
    Mask,
    /// Alpha blending: the surface lets some of what is behind it through.
    Blend,
}
