//! glTF 2.0, as JSON or in a GLB container.

mod accessor;
mod buffers;
mod document;
mod draco;
mod glb;
mod materials;
mod meshes;
mod meshopt;
mod nodes;

use crate::builder::warn;
use crate::error::{Cause, Fault, Place, Result, malformed, quote, relay, unsupported};
use crate::linked::Linked;
use crate::{Options, Scene, Warning, text};
use buffers::Buffers;
use document::{Asset, Document, Preamble};

pub(crate) fn read(bytes: &[u8], linked: Linked<'_>, options: &Options) -> Result<Scene> {
    let mut scene = Scene::default();
    let (document, binary) = if glb::is_container(bytes) {
        let chunks = glb::split(bytes)?;
        warn(&mut scene.warnings, Warning::TrailingBytes, chunks.trailing);
        (parse(chunks.json, |_| Place::Element("JSON chunk".to_owned()))?, chunks.binary)
    } else {
        (parse(bytes, Place::Line)?, None)
    };
    if let Some(name) = document.extensions_required.iter().find(|name| !can_honour(name)) {
        return Err(unsupported_extension(name).at(Place::Element("extensionsRequired".into())));
    }
    let buffers = Buffers::new(&document, binary, linked, bytes.len());
    scene.materials = document.materials.iter().map(materials::Source::material).collect();
    scene.meshes = meshes::read(&document, &buffers, &mut scene.warnings)?;
    nodes::place(&buffers, options, &mut scene)?;

    let vertices = scene.meshes.iter().map(|mesh| mesh.positions.len()).sum();
    if vertices > 0 && scene.meshes.iter().all(|mesh| mesh.triangles.is_empty()) {
        return Err(Cause::NoFaces { vertices }.into());
    }
    Ok(scene)
}

fn parse(json: &[u8], place_of_line: fn(usize) -> Place) -> Result<Document> {
    let text = text::decode(json);
    // Some writers pad the JSON chunk with zeros, where it should be spaces.
    let json = text.trim_end_matches('\0');
    match serde_json::from_str::<Document>(json) {
        Ok(document) => check_version(&document.asset).map(|()| document),
        Err(error) => {
            // Version 1 has another shape, and the version is the more useful thing to be told.
            if let Ok(Preamble { asset }) = serde_json::from_str(json) {
                check_version(&asset)?;
            }
            let message = format!("invalid glTF: {}", relay(&error));
            Err(malformed(message).at(place_of_line(error.line())))
        }
    }
}

fn check_version(asset: &Asset) -> Result<()> {
    let fault = match &asset.version {
        Some(version) if version.split('.').next() == Some("2") => return Ok(()),
        Some(version) => unsupported(format!("glTF {} is not supported, only 2", quote(version))),
        None => malformed("there is no version, so this is not a glTF file"),
    };
    Err(fault.at(Place::Element("asset".to_owned())))
}

/// Whether a required extension is read, or leaves the geometry alone. One that is not known to do
/// either is refused, since ignoring it could give the wrong triangles.
fn can_honour(extension: &str) -> bool {
    const READ: [&str; 6] = [
        "CESIUM_RTC",
        "KHR_mesh_quantization",
        "KHR_draco_mesh_compression",
        "KHR_meshopt_compression",
        "EXT_meshopt_compression",
        "EXT_mesh_gpu_instancing",
    ];
    const HARMLESS: [&str; 8] =
        ["material", "texture", "image", "light", "technique", "animation", "audio", "xmp"];
    let topic = extension.split_once('_').map_or("", |(_vendor, topic)| topic);
    READ.contains(&extension) || HARMLESS.iter().any(|harmless| topic.starts_with(harmless))
}

fn unsupported_extension(name: &str) -> Fault {
    let name = quote(name);
    unsupported(format!("extension {name} is not supported; export the file without it"))
}

/// Places a fault at an item of one of the document's arrays.
fn within(array: &str, index: usize) -> impl FnOnce(Fault) -> Fault {
    move |fault| fault.at(Place::Element(format!("{array}[{index}]")))
}
