//! The materials that an OBJ file uses, and the libraries that define them.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::mtl::{self, Definition, TextureMap};
use crate::error::{Result, unsupported};
use crate::linked::LinkedFiles;
use crate::{Image, Options, Scene, Texture, Warning, text};

#[derive(Default)]
pub(super) struct Materials {
    /// Each material's number, by its name's bytes, which may be in any encoding.
    numbers: HashMap<Vec<u8>, usize>,
    libraries: Vec<String>,
}

impl Materials {
    /// Materials are numbered by first use, so a missing library changes no number.
    pub(super) fn number(&mut self, name: Vec<u8>) -> Option<usize> {
        let next = self.numbers.len();
        (!name.is_empty()).then(|| *self.numbers.entry(name).or_insert(next))
    }

    /// Reads an `mtllib` line. The standard separates file names by spaces, but exporters also write
    /// one name that has spaces.
    pub(super) fn add_library(&mut self, line: &str) {
        let words = line.split_whitespace();
        if words.clone().all(|word| word.to_ascii_lowercase().ends_with(".mtl")) {
            self.libraries.extend(words.map(str::to_owned));
        } else {
            self.libraries.push(line.trim_matches('"').to_owned());
        }
    }

    /// Gives `scene` its materials and their images.
    pub(super) fn load(
        self,
        linked: &LinkedFiles<'_>,
        options: &Options,
        scene: &mut Scene,
    ) -> Result<()> {
        let mut names: Vec<_> = self.numbers.iter().collect();
        names.sort_unstable_by_key(|&(_, number)| number);
        let mut definitions = self.read_libraries(linked, &mut scene.warnings)?;
        let mut images = HashMap::default();
        for (name, number) in names {
            let (folder, definition) = definitions.remove(number).unwrap_or_default();
            let Definition { mut material, map, .. } = definition;
            material.name = text::to_string(name);
            if let Some(map) = map {
                let read = || read_texture(&map, folder, linked, &mut images, &mut scene.images);
                match options.textures.then(read).transpose() {
                    Ok(texture) => material.base_color_texture = texture,
                    Err(fault) => scene.warnings.push(Warning::Texture {
                        material: material.name.clone(),
                        reason: fault.to_string(),
                    }),
                }
            }
            scene.materials.push(material);
        }
        Ok(())
    }

    /// For each material, the folder of the first library that defines it, and that definition.
    fn read_libraries(
        &self,
        linked: &LinkedFiles<'_>,
        warnings: &mut Vec<Warning>,
    ) -> Result<HashMap<usize, (&str, Definition)>> {
        let mut definitions = HashMap::default();
        let mut names_seen = HashSet::default();
        let mut files_seen = HashSet::default();
        for name in &self.libraries {
            linked.record_link(name);
            if !names_seen.insert(name) {
                continue;
            }
            let fault = match linked.read(name, usize::MAX) {
                Err(fault) => Some(fault),
                Ok(bytes) if files_seen.insert(Rc::as_ptr(&bytes)) => {
                    let folder = name.trim_end_matches(|letter| !matches!(letter, '/' | '\\'));
                    let library = mtl::read(&bytes, &self.numbers);
                    for map in &library.maps {
                        // The folder may be long, and each path has a copy, here and in the result.
                        let path = map.path_from(folder);
                        linked.budget.spend(path.len(), 2)?;
                        linked.record_link(&path);
                    }
                    for (number, definition) in library.definitions {
                        definitions.entry(number).or_insert((folder, definition));
                    }
                    library.first_fault
                }
                Ok(_) => None,
            };
            // A library matters to the scene only if some material is used.
            let reason = fault.filter(|_| !self.numbers.is_empty()).map(|fault| fault.to_string());
            warnings.extend(
                reason.map(|reason| Warning::MaterialLibrary { name: name.clone(), reason }),
            );
        }
        Ok(definitions)
    }
}

/// `numbers` has the index in `images` of each path that has been read.
fn read_texture(
    map: &TextureMap,
    folder: &str,
    linked: &LinkedFiles<'_>,
    numbers: &mut HashMap<String, usize>,
    images: &mut Vec<Image>,
) -> Result<Texture> {
    if map.is_transformed {
        return Err(unsupported("the options `-o` and `-s` of `map_Kd` are not read"));
    }
    let path = map.path_from(folder);
    if let Some(&image) = numbers.get(&path) {
        return Ok(Texture { image, sampler: map.sampler });
    }
    let bytes = linked.read(&path, usize::MAX)?;
    linked.budget.spend(bytes.len(), 1)?;
    numbers.insert(path.clone(), images.len());
    images.push(Image { name: path, mime_type: None, bytes: bytes.to_vec() });
    Ok(Texture { image: images.len() - 1, sampler: map.sampler })
}
