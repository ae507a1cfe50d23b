//! The materials that an OBJ file uses, and their factors from its MTL libraries.

use foldhash::{HashMap, HashSet};

use crate::error::Result;
use crate::linked::Linked;
use crate::text::{self, Lexer};
use crate::vector::narrow;
use crate::{AlphaMode, Material, Warning};

#[derive(Default)]
pub(super) struct Materials {
    used: Vec<Material>,
    numbers: HashMap<String, usize>,
    libraries: Vec<String>,
}

impl Materials {
    /// Materials are numbered by first use, so a missing library changes no number.
    pub(super) fn number(&mut self, name: String) -> Option<usize> {
        if name.is_empty() {
            return None;
        }
        Some(*self.numbers.entry(name).or_insert_with_key(|name| {
            self.used.push(grey(name.clone()));
            self.used.len() - 1
        }))
    }

    /// The standard puts spaces between names, and exporters put them inside one.
    pub(super) fn add_library(&mut self, line: String) {
        let words = line.split_whitespace();
        if words.clone().all(|word| word.to_ascii_lowercase().ends_with(".mtl")) {
            self.libraries.extend(words.map(str::to_owned));
        } else {
            self.libraries.push(line.trim_matches('"').to_owned());
        }
    }

    pub(super) fn load(mut self, linked: Linked<'_>, warnings: &mut Vec<Warning>) -> Vec<Material> {
        let mut seen = HashSet::default();
        for name in std::mem::take(&mut self.libraries) {
            if !self.used.is_empty()
                && seen.insert(name.clone())
                && let Err(reason) = self.read_library(linked, &name)
            {
                warnings.push(Warning::MaterialLibrary { name, reason });
            }
        }
        self.used
    }

    fn read_library(&mut self, linked: Linked<'_>, name: &str) -> std::result::Result<(), String> {
        let bytes = linked.read(name, usize::MAX).map_err(|error| error.to_string())?;
        let text = text::decode(&bytes);
        let mut lexer = Lexer::new(text.as_bytes());
        let definitions = self.definitions(&mut lexer);
        for definition in definitions.map_err(|fault| fault.at(lexer.place()).to_string())? {
            self.used[definition.number] = definition.material;
        }
        Ok(())
    }

    /// The used materials that a library defines.
    fn definitions(&self, lexer: &mut Lexer<'_>) -> Result<Vec<Definition>> {
        let mut definitions = Vec::new();
        let mut used = false;
        while lexer.seek_word() {
            if lexer.take("newmtl") {
                let name = lexer.name();
                used = self.numbers.contains_key(&name);
                if let Some(&number) = self.numbers.get(&name) {
                    definitions.push(Definition { number, material: grey(name), has_pr: false });
                }
            } else if used && let Some(definition) = definitions.last_mut() {
                definition.read_property(lexer)?;
            }
            lexer.skip_statement();
        }
        Ok(definitions)
    }
}

struct Definition {
    number: usize,
    material: Material,
    /// Whether `Pr` has given the roughness, which `Ns` only hints at.
    has_pr: bool,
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

/// A single value is a grey.
fn color(lexer: &mut Lexer<'_>) -> Result<[f32; 3]> {
    let red = lexer.number()?;
    Ok(narrow(if lexer.has_word() { [red, lexer.number()?, lexer.number()?] } else { [red; 3] }))
}

/// What MTL makes of a material that states nothing.
fn grey(name: String) -> Material {
    Material { name, ..Material::new([0.8, 0.8, 0.8, 1.0]) }
}
