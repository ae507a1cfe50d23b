//! Which vertices a mesh's primitives share, and what they will cost, before any is read.

use std::collections::{BTreeMap, BTreeSet};

use super::accessor::Array;
use super::buffers::Buffers;
use super::document::{Attributes, Document, Primitive, Whole};
use super::objects::WantedMesh;
use super::uv_mapping::UvMapping;
use super::within;
use crate::error::{Fault, Result};
use crate::{Group, Mesh};

/// The bytes of a vertex's position and normal, of its texture coordinates, and of a triangle.
const VERTEX_BYTES: usize = 24;
const UV_BYTES: usize = 8;
const TRIANGLE_BYTES: usize = 12;

/// A shared accessor of up to this many vertices is cheap enough to copy whole.
const FEW_VERTICES: usize = 1024;

pub(super) struct Layout<'a> {
    pub(super) wanted: &'a WantedMesh,
    pub(super) primitives: Vec<PlannedPrimitive<'a>>,
    pub(super) blocks: Vec<Block<'a>>,
}

pub(super) struct PlannedPrimitive<'a> {
    pub(super) index: usize,
    pub(super) source: &'a Primitive,
    pub(super) indices: Option<Array<'a>>,
    pub(super) block: usize,
    pub(super) mapping: UvMapping,
}

/// The vertices of the primitives that have the same attributes.
#[derive(Default)]
pub(super) struct Block<'a> {
    /// `None` if they are compressed with Draco.
    pub(super) positions: Option<Array<'a>>,
    /// Indices into [`Layout::primitives`].
    pub(super) primitives: Vec<usize>,
    /// Whether to take only the vertices that those use, out of many that other meshes have too.
    pub(super) is_subset: bool,
    /// What each vertex takes of the budget.
    pub(super) vertex_bytes: usize,
}

/// Lays out the meshes of one document.
pub(super) struct Planner<'a> {
    buffers: &'a Buffers<'a>,
    /// That of each material.
    mappings: &'a [UvMapping],
    shared_positions: BTreeSet<Whole>,
}

impl<'a> Planner<'a> {
    pub(super) fn new(buffers: &'a Buffers<'a>, mappings: &'a [UvMapping]) -> Self {
        Self { buffers, mappings, shared_positions: shared_positions(buffers.document) }
    }

    pub(super) fn plan(&self, wanted: &'a WantedMesh) -> Result<Layout<'a>> {
        let source = &self.buffers.document.meshes[wanted.source];
        let mut layout = Layout { wanted, primitives: Vec::new(), blocks: Vec::new() };
        let mut block_numbers = BTreeMap::new();
        let mut plan = || {
            self.buffers.budget.spend(size_of::<Mesh>() + source.name.0.len(), 1)?;
            for (index, primitive) in source.primitives.iter().enumerate() {
                let added = self.add(&mut layout, &mut block_numbers, index, primitive);
                added.map_err(within_primitive(wanted.source, index))?;
            }
            let Layout { primitives, blocks, .. } = &mut layout;
            blocks.iter_mut().try_for_each(|block| self.pay_for(block, primitives, wanted))
        };
        plan().map_err(within("meshes", wanted.source))?;
        Ok(layout)
    }

    fn add(
        &self,
        layout: &mut Layout<'a>,
        block_numbers: &mut BTreeMap<BlockKey<'a>, usize>,
        index: usize,
        source: &'a Primitive,
    ) -> Result<()> {
        let described = source.attributes.len() + source.targets.len();
        self.buffers.budget.spend(size_of::<Group>() + size_of::<Block<'_>>() + described, 1)?;
        let Some(&positions) = source.attributes.get("POSITION") else { return Ok(()) };
        let is_plain = source.extensions.draco.is_none();
        let next = layout.blocks.len();
        let block = match is_plain {
            true => *block_numbers.entry(block_key(source)).or_insert(next),
            false => next,
        };
        if block == next {
            let positions = is_plain.then(|| self.buffers.array(positions, 3)).transpose()?;
            layout.blocks.push(Block { positions, ..Block::default() });
        }
        let indices = source.indices.filter(|_| is_plain).map(|it| self.buffers.array(it, 1));
        let mapping = source.material.and_then(|material| self.mappings.get(material.0));
        // A material may name a set that the primitive lacks.
        let mapping = mapping.filter(|it| source.attributes.contains_key(&it.attribute()));
        layout.blocks[block].primitives.push(layout.primitives.len());
        layout.primitives.push(PlannedPrimitive {
            index,
            source,
            indices: indices.transpose()?,
            block,
            mapping: mapping.copied().unwrap_or_default(),
        });
        Ok(())
    }

    /// Decides whether a block is a subset, and spends what it takes. Draco data pays as it is decoded.
    fn pay_for(
        &self,
        block: &mut Block<'_>,
        primitives: &[PlannedPrimitive<'_>],
        wanted: &WantedMesh,
    ) -> Result<()> {
        let own = || block.primitives.iter().map(|&index| &primitives[index]);
        let first = primitives[block.primitives[0]].source;
        let mappings: BTreeSet<_> = own().map(|primitive| primitive.mapping).collect();
        // Each morph target, and each set of joints, is another pass over the vertices.
        let joint_sets = first.attributes.keys().filter(|name| name.starts_with("JOINTS_")).count();
        let passes =
            wanted.pose.morph_count(first) + wanted.pose.skin.map_or(0, |_| 3 * joint_sets);
        block.vertex_bytes = (1 + passes).saturating_mul(VERTEX_BYTES + mappings.len() * UV_BYTES);
        let Some(&Array { count: vertices, .. }) = block.positions.as_ref() else { return Ok(()) };

        let mut all_corners = 0_usize;
        for primitive in own() {
            let corners = primitive.indices.as_ref().map_or(vertices, |indices| indices.count);
            let is_list =
                primitive.source.mode.is_none_or(|mode| mode.0 == super::meshes::TRIANGLES);
            self.buffers.budget.spend(corners, TRIANGLE_BYTES / if is_list { 3 } else { 1 })?;
            all_corners = all_corners.saturating_add(corners);
        }
        block.is_subset = vertices > all_corners.max(FEW_VERTICES)
            && self.shared_positions.contains(&first.attributes["POSITION"]);
        let taken = if block.is_subset { all_corners } else { vertices };
        self.buffers.budget.spend(taken, block.vertex_bytes)
    }
}

/// A primitive's attributes and morph targets.
type BlockKey<'a> = (&'a Attributes, &'a [Attributes]);

fn block_key(primitive: &Primitive) -> BlockKey<'_> {
    (&primitive.attributes, &primitive.targets)
}

/// The `POSITION` accessors that more than one block would copy.
fn shared_positions(document: &Document<'_>) -> BTreeSet<Whole> {
    let (mut first_users, mut shared) = (BTreeMap::new(), BTreeSet::new());
    for (index, mesh) in document.meshes.iter().enumerate() {
        for primitive in &mesh.primitives {
            let Some(&accessor) = primitive.attributes.get("POSITION") else { continue };
            let user = (index, block_key(primitive));
            if *first_users.entry(accessor).or_insert(user) != user {
                shared.insert(accessor);
            }
        }
    }
    shared
}

pub(super) fn within_primitive(mesh: usize, primitive: usize) -> impl FnOnce(Fault) -> Fault {
    move |fault| within(&format!("meshes[{mesh}].primitives"), primitive)(fault)
}
