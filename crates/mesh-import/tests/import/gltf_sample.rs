//! Writes small glTF files.

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

pub(crate) struct Sample {
    pub(crate) json: Value,
    pub(crate) data: Vec<u8>,
}

impl Sample {
    /// One node with one triangle, whose positions are accessor 0.
    pub(crate) fn triangle() -> Self {
        let json = json!({
            "asset": { "version": "2.0" },
            "scenes": [{ "nodes": [0] }],
            "nodes": [{ "mesh": 0 }],
            "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
            "accessors": [],
            "bufferViews": [],
        });
        let mut sample = Self { json, data: Vec::new() };
        sample.floats(&[[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]);
        sample
    }

    pub(crate) fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    pub(crate) fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({ "buffer": 0, "byteOffset": self.data.len(), "byteLength": bytes.len() });
        self.data.extend(bytes);
        self.json["buffers"] = json!([{ "byteLength": self.data.len() }]);
        self.push("bufferViews", view)
    }

    pub(crate) fn accessor(&mut self, shape: &str, code: u32, count: usize, bytes: &[u8]) -> usize {
        let view = self.view(bytes);
        let it =
            json!({ "bufferView": view, "type": shape, "componentType": code, "count": count });
        self.push("accessors", it)
    }

    pub(crate) fn floats<const N: usize>(&mut self, vectors: &[[f32; N]]) -> usize {
        let bytes: Vec<u8> =
            vectors.as_flattened().iter().flat_map(|it| it.to_le_bytes()).collect();
        self.accessor(&format!("VEC{N}"), 5126, vectors.len(), &bytes)
    }

    pub(crate) fn push(&mut self, array: &str, item: Value) -> usize {
        let items = self.json[array].as_array_mut().unwrap();
        items.push(item);
        items.len() - 1
    }

    pub(crate) fn linking(&self, uri: &str) -> String {
        let mut json = self.json.clone();
        json["buffers"][0]["uri"] = uri.into();
        json.to_string()
    }

    pub(crate) fn gltf(&self) -> String {
        self.linking(&format!("data:,{}", percent_encode(&self.data, NON_ALPHANUMERIC)))
    }

    pub(crate) fn glb(&self) -> Vec<u8> {
        let chunk = |kind: &[u8], mut data: Vec<u8>, padding| {
            data.resize(data.len().next_multiple_of(4), padding);
            [&(data.len() as u32).to_le_bytes(), kind, &data].concat()
        };
        let json = chunk(b"JSON", self.json.to_string().into_bytes(), b' ');
        let binary = chunk(b"BIN\0", self.data.clone(), 0);
        let length = (12 + json.len() + binary.len()) as u32;
        [&b"glTF\x02\0\0\0"[..], &length.to_le_bytes(), &json, &binary].concat()
    }
}
