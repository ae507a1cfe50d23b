//! Lays a blob's solids out in one array.

use super::super::contract::SolidRecord;
use crate::solid::Solids;
use crate::{Aabb, Blob, Error};
use alloc::vec::Vec;
use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};

/// The records, and then the arrays that they point to.
pub(in super::super) fn convert(blob: &Blob<'_>) -> Result<Vec<u32>, Error> {
    let solids = Solids::new(blob)?;
    let mut records = alloc::vec![SolidRecord::zeroed(); 1 + blob.meshes().len()];
    let mut words = Vec::new();
    append(&mut words, &records);

    let Aabb { min, max } = solids.bounds().unwrap_or(Aabb::zeroed());
    let node_count = solids.top().len() as u32;
    records[0] =
        SolidRecord { min, max, node_count, nodes: append(&mut words, solids.top()), ..records[0] };
    for ((index, mesh), record) in (0..).zip(blob.meshes()).zip(&mut records[1..]) {
        let Some(solid) = solids.mesh(index) else { continue };
        *record = SolidRecord {
            min: solid.bounds.min,
            seam_width: solid.seam_width,
            max: solid.bounds.max,
            node_count: solid.nodes.len() as u32,
            nodes: append(&mut words, &solid.nodes),
            caps: append(&mut words, &solid.caps),
            faces: append(&mut words, &solid.faces),
            is_split: mesh.is_split().into(),
        };
    }
    let table: &[u32] = cast_slice(&records);
    words[..table.len()].copy_from_slice(table);
    Ok(words)
}

/// Appends an array, padded to whole vec4s, and returns its address.
fn append(words: &mut Vec<u32>, items: &[impl Pod]) -> u32 {
    let bytes: &[u8] = cast_slice(items);
    let start = words.len();
    words.resize(start + bytes.len().next_multiple_of(16) / 4, 0);
    cast_slice_mut(&mut words[start..])[..bytes.len()].copy_from_slice(bytes);
    (start / 4) as u32
}
