//! Primitives compressed with `KHR_draco_mesh_compression`.

use draco_core::{DataType, DecodeLimits, DecoderBuffer, ErrorKind, MeshDecoder};
use serde::Deserialize;

use super::buffers::Buffers;
use super::document::{Attributes, JsonUint};
use super::in_element;
use crate::error::{Result, malformed, sanitize};

/// Scans take about a byte a triangle, and flat grids a few hundred times less.
const MAX_TRIANGLES_PER_BYTE: u64 = 1024;
const MAX_ATTRIBUTE_BYTES_PER_TRIANGLE: u64 = 64;

/// The extension's object on a primitive.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Packed {
    buffer_view: JsonUint,
    /// The id in the Draco data of each attribute that is there.
    attributes: Attributes,
}

pub(super) struct DecodedMesh<'a> {
    packed: &'a Packed,
    mesh: draco_core::Mesh,
}

impl Packed {
    /// Decodes the primitive, and charges the budget `vertex_bytes` for each vertex.
    pub(super) fn unpack(
        &self,
        buffers: &Buffers<'_>,
        vertex_bytes: usize,
    ) -> Result<DecodedMesh<'_>> {
        let (bytes, _) = buffers.view(self.buffer_view)?;
        let triangles = bytes.len() as u64 * MAX_TRIANGLES_PER_BYTE;
        let affordable = buffers.budget.left() / size_of::<[u32; 3]>() as u64;
        let defaults = DecodeLimits::default();
        let attribute_bytes = triangles * MAX_ATTRIBUTE_BYTES_PER_TRIANGLE;
        let limits = defaults
            .with_max_faces(defaults.max_faces.min(triangles).min(affordable))
            .with_max_points(defaults.max_points.min(triangles).min(affordable))
            .with_max_decoded_bytes(
                defaults.max_decoded_bytes.min(attribute_bytes).min(buffers.budget.left()),
            );
        let mut mesh = draco_core::Mesh::new();
        let mut source = DecoderBuffer::new(bytes).with_limits(limits);
        MeshDecoder::new().decode(&mut source, &mut mesh).map_err(|error| {
            if error.kind() == ErrorKind::LimitExceeded
                && let Err(too_large) = buffers.budget.spend(attribute_bytes as usize, 1)
            {
                return too_large;
            }
            let message = format!("invalid Draco data: {}", sanitize(error));
            in_element("bufferViews", self.buffer_view.0)(malformed(message))
        })?;
        if mesh.num_points() as u64 > limits.max_points {
            let count = mesh.num_points();
            return Err(malformed(format!("the Draco data is too short for {count} vertices")));
        }
        buffers.budget.spend(mesh.num_points(), vertex_bytes)?;
        buffers.budget.spend(mesh.faces().len(), size_of::<[u32; 3]>())?;
        Ok(DecodedMesh { packed: self, mesh })
    }
}

impl DecodedMesh<'_> {
    pub(super) fn corners(&self) -> Vec<u32> {
        self.mesh.faces().as_flattened().iter().map(|point| point.0).collect()
    }

    pub(super) fn vertex_count(&self) -> usize {
        self.mesh.num_points()
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.packed.attributes.contains_key(name)
    }

    pub(super) fn vectors<const N: usize>(
        &self,
        name: &str,
        normalized: bool,
    ) -> Result<Vec<[f64; N]>> {
        let id = self.packed.attributes.get(name).and_then(|id| u32::try_from(id.0).ok());
        let attribute = id.and_then(|id| self.mesh.attribute_by_unique_id(id));
        let attribute = attribute.filter(|it| usize::from(it.num_components()) == N);
        let attribute = attribute
            .ok_or_else(|| malformed(format!("the Draco data has no {name} of {N} numbers")))?;
        let largest: Option<f64> = match attribute.data_type() {
            _ if !normalized => None,
            DataType::Int8 => Some(i8::MAX.into()),
            DataType::Uint8 => Some(u8::MAX.into()),
            DataType::Int16 => Some(i16::MAX.into()),
            DataType::Uint16 => Some(u16::MAX.into()),
            _ => None,
        };
        let number = |value: f64| largest.map_or(value, |largest| (value / largest).max(-1.0));
        let values = attribute.read_f32s(self.mesh.num_points(), N);
        Ok(values.as_chunks().0.iter().map(|vector| vector.map(f64::from).map(number)).collect())
    }
}
