//! glTF 2.0, as JSON or in a GLB container.

mod accessor;
mod buffers;
mod document;
mod draco;
mod glb;
mod hierarchy;
mod layout;
mod materials;
mod meshes;
mod meshopt;
mod objects;
mod pose;
mod requirements;
mod textures;
mod uv_mapping;
mod vertices;

use crate::builder::warn;
use crate::error::{Cause, Fault, Place, Result, malformed, sanitize};
use crate::linked::LinkedFiles;
use crate::{Options, Scene, Warning, text};
use buffers::Buffers;
use document::{Document, Preamble};
use objects::Objects;

pub(crate) fn read(bytes: &[u8], linked: &LinkedFiles<'_>, options: &Options) -> Result<Scene> {
    let mut scene = Scene::default();
    let chunks = glb::is_container(bytes).then(|| glb::split(bytes)).transpose()?;
    warn(&mut scene.warnings, Warning::TrailingBytes, chunks.as_ref().map_or(0, |it| it.trailing));
    let json = text::decode(chunks.as_ref().map_or(bytes, |chunks| chunks.json));
    let json = String::from_utf8_lossy(&json);
    let document = match chunks {
        Some(_) => parse(&json, |_| Place::Element("JSON chunk".to_owned()))?,
        None => parse(&json, Place::Line)?,
    };
    requirements::check_extensions(&document.extensions_required, &mut scene.warnings)?;

    let buffers = Buffers::new(&document, chunks.and_then(|chunks| chunks.binary), linked);
    let uses = materials::read(&document, linked.budget, &mut scene)?;
    let objects = Objects::plan(&buffers, &mut scene.warnings)?;
    scene.meshes =
        meshes::read(&buffers, &objects, &uses.uv_mappings, options, &mut scene.warnings)?;
    objects.place(options, &mut scene)?;
    textures::read(&buffers, &uses.base_color_textures, options, &mut scene);

    let vertices = scene.meshes.iter().map(|mesh| mesh.positions.len()).sum();
    if vertices > 0 && scene.meshes.iter().all(|mesh| mesh.triangles.is_empty()) {
        return Err(Cause::NoFaces { vertices }.into());
    }
    Ok(scene)
}

fn parse(json: &str, place_of_line: fn(usize) -> Place) -> Result<Document<'_>> {
    // Some writers pad the JSON chunk with zeros, where it should be spaces.
    let json = json.trim_end_matches('\0');
    match serde_json::from_str::<Document<'_>>(json) {
        Ok(document) => requirements::check_version(&document.asset).map(|()| document),
        Err(error) => {
            // glTF 1 has another schema, so report the version and not the parse error.
            if let Ok(Preamble { asset }) = serde_json::from_str(json) {
                requirements::check_version(&asset)?;
            }
            let message = format!("invalid glTF: {}", sanitize(&error));
            Err(malformed(message).at(place_of_line(error.line())))
        }
    }
}

/// Places a fault at an item of one of the document's arrays.
fn in_element(array: &str, index: usize) -> impl FnOnce(Fault) -> Fault {
    move |fault| fault.at(Place::Element(format!("{array}[{index}]")))
}
