//! Buffer views compressed with `EXT_meshopt_compression` or `KHR_meshopt_compression`.
//!
//! The codecs are those of Arseny Kapoulkine's meshoptimizer. Every output grows only as input is
//! consumed, so a false count allocates nothing.

mod attributes;
mod filters;
mod indices;
mod stream;

use serde::Deserialize;

use super::document::JsonUint;
use crate::budget::Budget;
use crate::error::{Result, malformed};
use filters::Filter;

/// The extension's object on a buffer view.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Packed {
    pub(super) buffer: JsonUint,
    #[serde(default)]
    pub(super) byte_offset: JsonUint,
    pub(super) byte_length: JsonUint,
    byte_stride: JsonUint,
    count: JsonUint,
    mode: Mode,
    filter: Option<Filter>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Mode {
    Attributes,
    Triangles,
    Indices,
}

impl Packed {
    pub(super) fn unpack(&self, source: &[u8], budget: &Budget) -> Result<Vec<u8>> {
        let count = self.count.0;
        let stride = self.byte_stride.0;
        // No byte stands for over 256 elements. A greater count is false, and decoding will say so.
        budget.spend(count.min(source.len().saturating_mul(256)), stride.min(256))?;
        let indices = match (self.mode, stride) {
            (Mode::Attributes, 4..=256) if stride.is_multiple_of(4) => {
                let mut bytes = attributes::decode(source, count, stride)?;
                self.filter.unwrap_or(Filter::None).decode(&mut bytes, stride)?;
                return Ok(bytes);
            }
            (Mode::Triangles, 2 | 4) => indices::triangles(source, count)?,
            (Mode::Indices, 2 | 4) => indices::sequence(source, count)?,
            _ => return Err(malformed(format!("the meshopt mode allows no stride of {stride}"))),
        };
        Ok(indices.into_iter().flat_map(|it| it.to_le_bytes().into_iter().take(stride)).collect())
    }
}
