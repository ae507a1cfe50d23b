//! The parts of glTF's JSON that are read. All other properties are ignored, even if invalid.

use std::collections::BTreeMap;
use std::ffi::CString;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::{draco, in_element, meshopt};
use crate::error::{Result, malformed, sanitize};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "a glTF document")]
pub(super) struct Document<'a> {
    pub(super) asset: Asset,
    pub(super) extensions_required: Vec<String>,
    pub(super) scene: Option<JsonUint>,
    pub(super) scenes: Vec<Scene>,
    pub(super) nodes: Vec<Node>,
    pub(super) meshes: Vec<Mesh>,
    pub(super) accessors: Vec<Accessor>,
    pub(super) buffer_views: Vec<View>,
    pub(super) buffers: Vec<Buffer>,
    pub(super) extensions: DocumentExtensions,
    #[serde(borrow)]
    pub(super) skins: Unparsed<'a>,
    #[serde(borrow)]
    pub(super) materials: Unparsed<'a>,
    #[serde(borrow)]
    pub(super) textures: Unparsed<'a>,
    #[serde(borrow)]
    pub(super) samplers: Unparsed<'a>,
    #[serde(borrow)]
    pub(super) images: Unparsed<'a>,
}

/// An array whose items are parsed only when they are used, so that a flaw in one spoils nothing else.
/// Anything but an array reads as an empty one.
#[derive(Default, Deserialize)]
#[serde(from = "&'a RawValue", bound = "'de: 'a")]
pub(super) struct Unparsed<'a>(Vec<&'a RawValue>);

impl<'a> From<&'a RawValue> for Unparsed<'a> {
    fn from(json: &'a RawValue) -> Self {
        Self(serde_json::from_str(json.get()).unwrap_or_default())
    }
}

impl<'a> Unparsed<'a> {
    pub(super) fn indices(&self) -> impl ExactSizeIterator<Item = JsonUint> + use<> {
        (0..self.0.len()).map(JsonUint)
    }

    /// The item with this index, given that the document calls the array `array`.
    pub(super) fn parse<T: Deserialize<'a>>(&self, index: JsonUint, array: &str) -> Result<T> {
        let item: &'a RawValue = index.find(&self.0, array)?;
        serde_json::from_str(item.get()).map_err(|error| {
            // serde's line and column count from the start of the item, so they would mislead.
            let message = error.to_string();
            let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
            in_element(array, index.0)(malformed(sanitize(cause)))
        })
    }
}

/// Deserializes a value that the geometry does not need, and gives `None` if it is flawed.
pub(super) fn or_none<'de, T: DeserializeOwned, D: Deserializer<'de>>(
    json: D,
) -> std::result::Result<Option<T>, D::Error> {
    Ok(serde_json::from_str(Box::<RawValue>::deserialize(json)?.get()).ok())
}

/// A name, which is empty if the file has something other than a string there.
#[derive(Default, Deserialize)]
#[serde(from = "Box<RawValue>")]
pub(super) struct Name(pub(super) String);

impl From<Box<RawValue>> for Name {
    fn from(json: Box<RawValue>) -> Self {
        // A name that was cut to length may end in half a surrogate pair, which only parses as bytes.
        let lossy = |bytes: CString| bytes.to_string_lossy().into_owned();
        let name = serde_json::from_str(json.get());
        Self(name.or_else(|_| serde_json::from_str(json.get()).map(lossy)).unwrap_or_default())
    }
}

#[derive(Default, Deserialize)]
pub(super) struct DocumentExtensions {
    #[serde(rename = "CESIUM_RTC")]
    pub(super) relative_to_center: Option<RelativeToCenter>,
}

#[derive(Deserialize)]
pub(super) struct RelativeToCenter {
    /// In Earth-centred, Earth-fixed coordinates.
    pub(super) center: [f64; 3],
}

/// The `asset` property alone, which every version of glTF has.
#[derive(Deserialize)]
pub(super) struct Preamble {
    pub(super) asset: Asset,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Asset {
    pub(super) version: Option<String>,
    pub(super) min_version: Option<String>,
}

/// An index, a count or a code. glTF allows these to be written as `3.0`.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "f64")]
pub(super) struct JsonUint(pub(super) usize);

impl TryFrom<f64> for JsonUint {
    type Error = String;

    fn try_from(number: f64) -> std::result::Result<Self, String> {
        let integer = Some(Self(number as usize)).filter(|integer| integer.0 as f64 == number);
        integer.ok_or_else(|| format!("expected an index or a count, but found {number:?}"))
    }
}

impl JsonUint {
    /// The item with this index in the document's array called `array`.
    pub(super) fn find<'a, T>(self, items: &'a [T], array: &str) -> Result<&'a T> {
        let index = self.0;
        let count = items.len();
        let missing = || malformed(format!("uses {array}[{index}], but the file has {count}"));
        items.get(index).ok_or_else(missing)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Scene {
    pub(super) nodes: Vec<JsonUint>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Node {
    pub(super) name: Name,
    pub(super) children: Vec<JsonUint>,
    pub(super) mesh: Option<JsonUint>,
    pub(super) skin: Option<JsonUint>,
    pub(super) weights: Option<Vec<f64>>,
    pub(super) matrix: Option<Box<[f64; 16]>>,
    pub(super) translation: Option<[f64; 3]>,
    pub(super) rotation: Option<[f64; 4]>,
    pub(super) scale: Option<[f64; 3]>,
    pub(super) extensions: NodeExtensions,
}

#[derive(Default, Deserialize)]
pub(super) struct NodeExtensions {
    #[serde(rename = "EXT_mesh_gpu_instancing")]
    pub(super) instancing: Option<Instancing>,
    #[serde(rename = "KHR_node_visibility")]
    pub(super) visibility: Option<Visibility>,
}

#[derive(Deserialize)]
pub(super) struct Visibility {
    pub(super) visible: Option<bool>,
}

/// The accessor of each attribute, by its name.
pub(super) type Attributes = BTreeMap<String, JsonUint>;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Instancing {
    pub(super) attributes: Attributes,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Mesh {
    pub(super) name: Name,
    pub(super) primitives: Vec<Primitive>,
    pub(super) weights: Vec<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Primitive {
    pub(super) attributes: Attributes,
    /// What each morph target adds to the attributes.
    pub(super) targets: Vec<Attributes>,
    pub(super) indices: Option<JsonUint>,
    pub(super) material: Option<JsonUint>,
    pub(super) mode: Option<JsonUint>,
    pub(super) extensions: PrimitiveExtensions,
}

#[derive(Default, Deserialize)]
pub(super) struct PrimitiveExtensions {
    #[serde(rename = "KHR_draco_mesh_compression")]
    pub(super) draco: Option<draco::Packed>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Accessor {
    pub(super) buffer_view: Option<JsonUint>,
    #[serde(default)]
    pub(super) byte_offset: JsonUint,
    pub(super) component_type: JsonUint,
    #[serde(default)]
    pub(super) normalized: bool,
    pub(super) count: JsonUint,
    #[serde(rename = "type")]
    pub(super) shape: String,
    pub(super) sparse: Option<Sparse>,
}

#[derive(Deserialize)]
pub(super) struct Sparse {
    pub(super) count: JsonUint,
    pub(super) indices: SparseIndices,
    pub(super) values: SparseValues,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SparseIndices {
    pub(super) buffer_view: JsonUint,
    #[serde(default)]
    pub(super) byte_offset: JsonUint,
    pub(super) component_type: JsonUint,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SparseValues {
    pub(super) buffer_view: JsonUint,
    #[serde(default)]
    pub(super) byte_offset: JsonUint,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct View {
    pub(super) buffer: JsonUint,
    #[serde(default)]
    pub(super) byte_offset: JsonUint,
    pub(super) byte_length: JsonUint,
    /// Zero if the elements are tightly packed.
    #[serde(default)]
    pub(super) byte_stride: JsonUint,
    #[serde(default)]
    pub(super) extensions: ViewExtensions,
}

#[derive(Default, Deserialize)]
pub(super) struct ViewExtensions {
    #[serde(rename = "KHR_meshopt_compression", alias = "EXT_meshopt_compression")]
    pub(super) meshopt: Option<meshopt::Packed>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Buffer {
    pub(super) uri: Option<String>,
    pub(super) byte_length: JsonUint,
}
