//! Lays a blob out for a kernel within a device's limits, and writes it straight to upload buffers.

use super::arena::{Arena, BufferPlan, padded_size};
use super::contract::wide::WideNode;
use super::contract::{Layout, SceneUniform, Shape, Vec4};
use super::destination::{Cursor, Destination};
use super::layouts::escape;
use super::layouts::wide::{Wide, WideArrays};
use super::layouts::wide_leaves::LeafFormat;
use super::{Limits, Packed};
use crate::{Array, Blob, Error, Pages};
use alloc::vec::Vec;
use bytemuck::Zeroable;

/// A scene that is laid out, but not yet converted. [`Packed`] converts into memory of its own; this
/// saves that copy, for an engine that can map its upload buffers.
pub struct Packer<'a> {
    /// All but the wide layout's arrays. Those will be the nodes, and the end of the data.
    packed: Packed<'a>,
    wide: Option<Wide<'a>>,
}

impl<'a> Packer<'a> {
    /// Lays `blob` out in `layout`, or refuses a scene that does not fit `limits`.
    pub fn new(blob: &'a Blob<'_>, layout: Layout, limits: Limits) -> Result<Self, Error> {
        Self::lay_out(blob, layout, None, limits)
    }

    /// As [`Packed::with_solids`].
    #[cfg(feature = "std")]
    pub fn with_solids(blob: &'a Blob<'_>, limits: Limits) -> Result<Self, Error> {
        Self::lay_out(blob, Layout::Wide, Some(super::layouts::solids::convert(blob)?), limits)
    }

    fn lay_out(
        blob: &'a Blob<'_>,
        layout: Layout,
        solids: Option<Vec<u32>>,
        limits: Limits,
    ) -> Result<Self, Error> {
        if !blob.has_geometry() {
            return Err(Error::NoGeometry);
        }
        let sections = blob.sections();
        let mut data = Arena::default();
        let has_solids = solids.is_some();
        let uniform = SceneUniform {
            parts: data.push_slice(&sections.parts),
            placements: data.push_slice(&sections.placements),
            instances: data.push_slice(&sections.instances),
            solids: solids.map_or(0, |words| data.push_vec(words)),
            instance_count: sections.instances.len() as u32,
            top_node_count: sections.scene.top.nodes.count,
            vertex_rounding: SceneUniform::vertex_rounding_of(&sections.parts),
            ..SceneUniform::zeroed()
        };
        let mut tables = Tables { uniform, nodes: Arena::default(), data, wide: None };
        let (stack_size, format) = match layout {
            Layout::Wide => tables.add_wide(blob, limits)?,
            _ => (tables.add_binary(blob, layout)?, LeafFormat::Indexed),
        };
        let Tables { mut uniform, nodes, data, wide } = tables;
        let plan = BufferPlan::choose(nodes.bytes, data.bytes, limits)?;
        uniform.page_bits = plan.page_bits();
        uniform.data_start = (nodes.bytes / size_of::<Vec4>() as u64) as u32;

        let shape = Shape {
            layout,
            storage: plan.storage(),
            // Rounded up, so that more scenes share a pipeline.
            stack_size: stack_size.max(1).next_multiple_of(4),
            is_instanced: !sections.is_flat(),
            is_indexed: format != LeafFormat::Paired,
            has_custom: blob.meshes().any(|mesh| mesh.is_custom()),
            has_unhittable: blob
                .meshes()
                .any(|mesh| mesh.is_deformable() && mesh.record().unhittable > 0),
            has_solids,
        };
        Ok(Self { packed: Packed { uniform, nodes, data, plan, shape }, wide })
    }

    /// As [`Packed::shape`].
    pub fn shape(&self) -> Shape {
        self.packed.shape()
    }

    /// As [`Packed::uniform`].
    pub fn uniform(&self) -> &[u8] {
        self.packed.uniform()
    }

    /// The size of each storage buffer, which is never 0.
    pub fn buffer_sizes(&self) -> Vec<u64> {
        self.packed.buffers().iter().map(|buffer| buffer.size).collect()
    }

    /// Writes every byte of the storage buffers, on all cores. They must have the
    /// [sizes](Self::buffer_sizes) that were asked for.
    pub fn write<D: Destination>(&self, buffers: Vec<D>) -> Result<(), Error> {
        if !buffers.iter().map(|buffer| buffer.size() as u64).eq(self.buffer_sizes()) {
            return Err(Error::BufferSizes);
        }
        let Packed { nodes, data, plan, .. } = &self.packed;
        let used = plan.ranges(nodes.bytes, data.bytes).into_iter().zip(buffers);
        let mut cursor = Cursor::new(used.map(|(range, buffer)| {
            let (used, spare) = buffer.split_at((range.end - range.start) as usize);
            Cursor::new([spare]).fill(&[]);
            used
        }));
        let mut node_cursor = cursor.take(nodes.bytes as usize);
        nodes.write(&mut node_cursor);
        data.write(&mut cursor);
        if let Some(wide) = &self.wide {
            write_wide(wide, node_cursor, cursor);
        }
        Ok(())
    }

    /// Converts the wide layout's arrays into memory that the result owns.
    pub(super) fn into_packed(self) -> Result<Packed<'a>, Error> {
        let Self { mut packed, wide } = self;
        if let Some(wide) = wide {
            let sizes = wide.sizes();
            let mut nodes = Pages::zeroed(sizes.nodes)?;
            let mut leaves = Pages::zeroed(leaf_bytes(sizes))?;
            write_wide(&wide, Cursor::new([&mut *nodes]), Cursor::new([&mut *leaves]));
            packed.nodes.fill_end(Array::from_owner(nodes));
            packed.data.fill_end(Array::from_owner(leaves));
        }
        Ok(packed)
    }
}

/// The bytes of the wide layout's entries, pairs and items, which follow each other in that order.
fn leaf_bytes(sizes: WideArrays<u64>) -> u64 {
    sizes.entries + sizes.pairs + sizes.items
}

fn write_wide<D: Destination>(wide: &Wide<'_>, nodes: Cursor<D>, mut leaves: Cursor<D>) {
    let sizes = wide.sizes();
    let entries = leaves.take(sizes.entries as usize);
    let pairs = leaves.take(sizes.pairs as usize);
    wide.write(WideArrays { nodes, entries, pairs, items: leaves });
}

/// A scene's arrays while they are being added.
struct Tables<'a> {
    uniform: SceneUniform,
    nodes: Arena<'a>,
    data: Arena<'a>,
    wide: Option<Wide<'a>>,
}

impl<'a> Tables<'a> {
    /// Adds binary nodes and indexed triangles. Returns the stack size that a ray needs.
    fn add_binary(&mut self, blob: &'a Blob<'_>, layout: Layout) -> Result<u32, Error> {
        let Self { uniform, nodes, data, .. } = self;
        let sections = blob.sections();
        let top = sections.scene.top;
        uniform.top_nodes = top.nodes.first;
        uniform.top_order = top.order.first;
        uniform.order = data.push_slice(&sections.order);
        uniform.positions = data.push_slice(&sections.positions);
        uniform.triangles = data.push_slice(&sections.triangles);
        uniform.meshes = data.push_slice(&sections.meshes);
        if layout == Layout::Escape {
            nodes.push_vec(escape::convert(blob)?);
            return Ok(0);
        }
        nodes.push_slice(&sections.nodes);
        Ok(top.depth + blob.meshes().map(|mesh| mesh.tree().max_depth()).max().unwrap_or(0))
    }

    /// Makes room for wide nodes and their leaves. Returns the stack size that a ray needs, and the
    /// format of the leaves.
    fn add_wide(&mut self, blob: &'a Blob<'_>, limits: Limits) -> Result<(u32, LeafFormat), Error> {
        let Self { uniform, nodes, data, .. } = self;
        let (wide, format) = fit_wide(blob, data.bytes, limits)?;
        uniform.top_nodes = wide.top();
        uniform.meshes = data.push_vec(wide.mesh_records());
        if format != LeafFormat::Paired {
            uniform.positions = data.push_slice(&blob.sections().positions);
        }
        let sizes = wide.sizes();
        let vec4s = |bytes: u64| bytes / size_of::<Vec4>() as u64;
        nodes.reserve(vec4s(sizes.nodes));
        uniform.entries = data.reserve(vec4s(sizes.entries));
        uniform.pairs = data.reserve(vec4s(sizes.pairs));
        uniform.order = data.reserve(vec4s(sizes.items));
        Ok((self.wide.insert(wide).stack_size(), format))
    }
}

/// The wide layout in the fastest leaf format that fits beside `taken` bytes of other data.
/// Triangle pairs are used only in two buffers: pages cost more than pairs gain.
fn fit_wide<'a>(
    blob: &'a Blob<'_>,
    taken: u64,
    limits: Limits,
) -> Result<(Wide<'a>, LeafFormat), Error> {
    let sections = blob.sections();
    let attempt = |format: LeafFormat, limits: Limits| {
        let wide = Wide::plan(blob, format);
        let sizes = wide.sizes();
        let positions =
            if format == LeafFormat::Paired { 0 } else { padded_size(&sections.positions) };
        let data = taken + padded_size(&sections.meshes) + positions + leaf_bytes(sizes);
        let needed = sizes.nodes;
        BufferPlan::choose(needed, data, limits)?;
        let limit = (WideNode::MAX_COUNT * size_of::<WideNode>()) as u64;
        if needed <= limit { Ok((wide, format)) } else { Err(Error::TooLarge { needed, limit }) }
    };
    // Even if every triangle found a partner, each would take 32 bytes.
    let may_pair = 32 * sections.order.len() as u64 <= limits.binding_bytes;
    let paired =
        may_pair.then(|| attempt(LeafFormat::Paired, Limits { storage_buffers: 2, ..limits }));
    match paired {
        Some(Ok(wide)) => Ok(wide),
        _ => attempt(LeafFormat::Indexed, limits).or_else(|_| attempt(LeafFormat::Merged, limits)),
    }
}

impl core::fmt::Debug for Packer<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Packer").field("shape", &self.shape()).finish_non_exhaustive()
    }
}
