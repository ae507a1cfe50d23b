//! MTL, the format of OBJ's material libraries.

use foldhash::HashMap;
use glam::DVec3;

use crate::error::{Fault, Result};
use crate::text::{self, Lexer};
use crate::{AlphaMode, Material, Sampler, Wrap};

/// A material as the statements after one `newmtl` define it.
pub(super) struct Definition {
    pub(super) material: Material,
    pub(super) map: Option<TextureMap>,
    /// Whether `Pr` has given the roughness, which `Ns` only hints at.
    has_pr: bool,
}

/// A statement that names an image, such as `map_Kd`.
#[derive(Clone)]
pub(super) struct TextureMap {
    /// The image's path, relative to the library's folder.
    path: String,
    pub(super) sampler: Sampler,
    /// Whether the statement moves or scales the texture coordinates.
    pub(super) is_transformed: bool,
}

/// What one MTL file holds.
#[derive(Default)]
pub(super) struct Library {
    /// The definitions of the materials that the OBJ file uses, by their numbers.
    pub(super) definitions: HashMap<usize, Definition>,
    /// Every image that any material names, for any purpose.
    pub(super) maps: Vec<TextureMap>,
    /// The fault of the first statement that was skipped as broken.
    pub(super) first_fault: Option<Fault>,
}

/// Reads a library, given the numbers of the materials that are used.
pub(super) fn read(bytes: &[u8], numbers: &HashMap<Vec<u8>, usize>) -> Library {
    let text = text::decode(bytes);
    let mut lexer = Lexer::new(&text);
    let mut library = Library::default();
    let mut current = None;
    while lexer.seek_word() {
        let definition = current.and_then(|number| library.definitions.get_mut(number));
        if lexer.take("newmtl") {
            current = numbers.get(&lexer.name());
            library.definitions.extend(current.map(|&number| (number, Definition::default())));
        } else if text::is_map_statement(lexer.rest()) {
            let is_base_color = lexer.word().eq_ignore_ascii_case(b"map_Kd");
            let map = Some(TextureMap::read(&mut lexer)).filter(|map| !map.path.is_empty());
            if let Some(definition) = definition.filter(|_| is_base_color) {
                definition.map.clone_from(&map);
            }
            library.maps.extend(map);
        } else if let Some(definition) = definition
            && let Err(fault) = definition.read_property(&mut lexer)
        {
            library.first_fault.get_or_insert_with(|| fault.at(lexer.place()));
        }
        lexer.skip_statement();
    }
    library
}

impl Default for Definition {
    /// MTL's defaults, for a material with no statements.
    fn default() -> Self {
        Self { material: Material::new([0.8, 0.8, 0.8, 1.0]), map: None, has_pr: false }
    }
}

impl Definition {
    fn read_property(&mut self, lexer: &mut Lexer<'_>) -> Result<()> {
        let material = &mut self.material;
        if lexer.take("Kd") {
            material.base_color[..3].copy_from_slice(&color(lexer)?);
        } else if lexer.take("Ke") {
            material.emissive = color(lexer)?;
        } else if lexer.take("d") {
            lexer.take("-halo");
            let opacity = lexer.number()? as f32;
            material.base_color[3] = opacity;
            material.alpha_mode = if opacity < 1.0 { AlphaMode::Blend } else { AlphaMode::Opaque };
        } else if lexer.take("Pm") {
            material.metallic = lexer.number()? as f32;
        } else if lexer.take("Pr") {
            material.roughness = lexer.number()? as f32;
            self.has_pr = true;
        } else if lexer.take("Ns") && !self.has_pr {
            // A Phong exponent of 2 / a^2 - 2 is like a microfacet width a, the roughness squared.
            material.roughness = (2.0 / (lexer.number()?.max(0.0) + 2.0)).sqrt().sqrt() as f32;
        }
        Ok(())
    }
}

impl TextureMap {
    fn read(lexer: &mut Lexer<'_>) -> Self {
        let mut sampler = Sampler::default();
        let mut is_transformed = false;
        while lexer.has_word() && lexer.rest().starts_with(b"-") {
            let option = lexer.word();
            let numbers: Vec<_> = std::iter::from_fn(|| lexer.number().ok()).collect();
            // A third number applies only to 3D textures.
            let any_but = |neutral: f64| numbers.iter().take(2).any(|&number| number != neutral);
            match option {
                b"-o" => is_transformed |= any_but(0.0),
                b"-s" => is_transformed |= any_but(1.0),
                b"-clamp" if lexer.take("on") => sampler.wrap = [Wrap::ClampToEdge; 2],
                _ if numbers.is_empty() => _ = lexer.word(),
                _ => {}
            }
        }
        let path = text::to_string(&lexer.name()).trim_matches('"').to_owned();
        Self { path, sampler, is_transformed }
    }

    /// The image's path from the mesh's folder, given the library's.
    pub(super) fn path_from(&self, folder: &str) -> String {
        let is_absolute = matches!(self.path.as_bytes(), [b'/' | b'\\', ..] | [_, b':', ..]);
        [if is_absolute { "" } else { folder }, &self.path].concat()
    }
}

/// Red, green and blue, or CIE XYZ after `xyz`. A single value stands for all three.
fn color(lexer: &mut Lexer<'_>) -> Result<[f32; 3]> {
    /// By rows, from IEC 61966-2-1.
    const XYZ_TO_LINEAR_SRGB: [[f64; 3]; 3] =
        [[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]];
    let is_xyz = lexer.take("xyz");
    let first = lexer.number()?;
    let given =
        if lexer.has_word() { [first, lexer.number()?, lexer.number()?] } else { [first; 3] };
    let channel = |row| DVec3::from_array(row).dot(given.into()).max(0.0);
    let rgb = if is_xyz { XYZ_TO_LINEAR_SRGB.map(channel) } else { given };
    Ok(rgb.map(|value| value as f32))
}
