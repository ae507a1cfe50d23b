//! The materials that an OBJ file uses, and their colours from its MTL libraries.

use std::path::Path;

use foldhash::{HashMap, HashSet};

use crate::error::{Cause, Result};
use crate::text::{self, Lexer};
use crate::{Material, Warning, linked};

/// The diffuse colour that MTL gives a material which states none.
const GREY: [f32; 4] = [0.8, 0.8, 0.8, 1.0];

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
            self.used.push(Material { name: name.clone(), ..Material::new(GREY) });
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

    pub(super) fn load(mut self, folder: &Path, warnings: &mut Vec<Warning>) -> Vec<Material> {
        let mut seen = HashSet::default();
        for name in std::mem::take(&mut self.libraries) {
            if !self.used.is_empty()
                && seen.insert(name.clone())
                && let Err(reason) = self.read_library(folder, &name)
            {
                warnings.push(Warning::MaterialLibrary { name, reason });
            }
        }
        self.used
    }

    fn read_library(&mut self, folder: &Path, name: &str) -> std::result::Result<(), String> {
        let bytes = linked::read(folder, name, usize::MAX).map_err(|error| error.to_string())?;
        let text = text::decode(&bytes);
        let mut lexer = Lexer::new(text.as_bytes());
        let definitions = self.definitions(&mut lexer).map_err(|fault| {
            let cause: Cause = fault.into();
            format!("line {}: {cause}", lexer.line_at(lexer.offset()))
        })?;
        for (number, color) in definitions {
            self.used[number].base_color = color;
        }
        Ok(())
    }

    /// The number and colour of each used material that a library defines.
    fn definitions(&self, lexer: &mut Lexer<'_>) -> Result<Vec<(usize, [f32; 4])>> {
        let mut definitions = Vec::new();
        let mut used = false;
        while lexer.seek_word() {
            if lexer.take("newmtl") {
                let number = self.numbers.get(&lexer.name());
                definitions.extend(number.map(|&number| (number, GREY)));
                used = number.is_some();
            } else if used && let Some((_, color)) = definitions.last_mut() {
                read_property(lexer, color)?;
            }
            lexer.skip_statement();
        }
        Ok(definitions)
    }
}

fn read_property(lexer: &mut Lexer<'_>, color: &mut [f32; 4]) -> Result<()> {
    if lexer.take("Kd") {
        // A single value is a grey.
        color[..3].fill(lexer.number()? as f32);
        if lexer.has_word() {
            color[1] = lexer.number()? as f32;
            color[2] = lexer.number()? as f32;
        }
    } else if lexer.take("d") {
        lexer.take("-halo");
        color[3] = lexer.number()? as f32;
    }
    Ok(())
}
