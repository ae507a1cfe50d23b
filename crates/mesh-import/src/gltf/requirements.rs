//! What a glTF file requires of its reader: a version, and extensions.

use super::document::Asset;
use crate::Warning;
use crate::error::{Place, Result, malformed, quote, unsupported};

const SUPPORTED_EXTENSIONS: [&str; 7] = [
    "CESIUM_RTC",
    "KHR_mesh_quantization",
    "KHR_draco_mesh_compression",
    "KHR_meshopt_compression",
    "EXT_meshopt_compression",
    "EXT_mesh_gpu_instancing",
    "KHR_node_visibility",
];

/// A topic is the start of an extension's name after the vendor prefix. These topics concern data
/// that is never read, so their extensions are ignored with no warning.
const UNREAD_TOPICS: &str = "material texture image light technique animation audio xmp";

/// Topics that add behaviour or annotations but change no geometry. They are ignored with a warning.
const HARMLESS_TOPICS: &str = "node_selectability node_hoverability interactivity physics \
    rigid_bodies implicit_shapes collision collider structural_metadata feature_metadata \
    mesh_features instance_features mesh_manifold primitive_outline ngon_encoding lod packing \
    articulations stk_metadata blend camera environment single_root springBone node_constraint vrm VRM";

pub(super) fn check_version(asset: &Asset) -> Result<()> {
    let fault = match (&asset.version, &asset.min_version) {
        (None, _) => malformed("there is no version, so this is not a glTF file"),
        (Some(version), _) if version.split('.').next() != Some("2") => {
            unsupported(format!("glTF {} is not supported, only 2", quote(version)))
        }
        (_, Some(least)) if least.parse().is_ok_and(|least: f64| least > 2.0) => {
            unsupported(format!("`minVersion` is {}, but only glTF 2.0 is read", quote(least)))
        }
        _ => return Ok(()),
    };
    Err(fault.at(Place::Element("asset".to_owned())))
}

/// Refuses an extension that is neither read nor known to leave the geometry alone, since ignoring
/// it could give the wrong triangles.
pub(super) fn check_extensions(required: &[String], warnings: &mut Vec<Warning>) -> Result<()> {
    for name in required {
        let topic = name.split_once('_').map_or(&**name, |(_vendor, topic)| topic);
        let is_among = |topics: &str| topics.split(' ').any(|known| topic.starts_with(known));
        if SUPPORTED_EXTENSIONS.contains(&name.as_str()) || is_among(UNREAD_TOPICS) {
            continue;
        }
        if !is_among(HARMLESS_TOPICS) {
            let name = quote(name);
            let message = format!("extension {name} is not supported; export the file without it");
            return Err(unsupported(message).at(Place::Element("extensionsRequired".into())));
        }
        warnings.push(Warning::IgnoredExtension(name.clone()));
    }
    Ok(())
}
