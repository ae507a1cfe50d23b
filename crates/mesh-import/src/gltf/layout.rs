//! Plans a mesh before any vertex is read: which primitives share vertices, and how much memory they take.

use std::collections::{BTreeMap, BTreeSet};

use super::accessor::AccessorData;
use super::buffers::Buffers;
use super::document::{Attributes, Document, JsonUint, Primitive};
use super::in_element;
use super::objects::PosedMesh;
use super::uv_mapping::UvMapping;
use crate::error::{Fault, Result};
use crate::{Group, Mesh};

/// The bytes of a vertex's position and normal, of its texture coordinates, and of a triangle.
const VERTEX_BYTES: usize = 24;
const UV_BYTES: usize = 8;
const TRIANGLE_BYTES: usize = 12;

/// A shared accessor of up to this many vertices is cheap enough to copy whole.
const MAX_WHOLE_COPY_VERTICES: usize = 1024;

pub(super) struct Layout<'a> {
    pub(super) posed: &'a PosedMesh,
    pub(super) primitives: Vec<PlannedPrimitive<'a>>,
    pub(super) blocks: Vec<VertexBlock<'a>>,
}

pub(super) struct PlannedPrimitive<'a> {
    pub(super) index: usize,
    pub(super) source: &'a Primitive,
    pub(super) indices: Option<AccessorData<'a>>,
    pub(super) block: usize,
    pub(super) mapping: UvMapping,
}

/// The vertices of the primitives that have the same attributes.
#[derive(Default)]
pub(super) struct VertexBlock<'a> {
    /// `None` if the vertices are compressed with Draco.
    pub(super) positions: Option<AccessorData<'a>>,
    /// Indices into [`Layout::primitives`].
    pub(super) primitives: Vec<usize>,
    /// Whether to copy only the vertices that `primitives` use, since the accessor is large and shared.
    pub(super) is_subset: bool,
    /// The bytes that each vertex is charged to the memory budget.
    pub(super) vertex_bytes: usize,
}

/// Lays out the meshes of one document.
pub(super) struct Planner<'a> {
    buffers: &'a Buffers<'a>,
    /// The UV mapping of each material.
    mappings: &'a [UvMapping],
    shared_positions: BTreeSet<JsonUint>,
}

impl<'a> Planner<'a> {
    pub(super) fn new(buffers: &'a Buffers<'a>, mappings: &'a [UvMapping]) -> Self {
        Self { buffers, mappings, shared_positions: shared_positions(buffers.document) }
    }

    pub(super) fn plan(&self, posed: &'a PosedMesh) -> Result<Layout<'a>> {
        let source = &self.buffers.document.meshes[posed.source];
        let mut layout = Layout { posed, primitives: Vec::new(), blocks: Vec::new() };
        let mut block_numbers = BTreeMap::new();
        let mut plan = || {
            self.buffers.budget.spend(size_of::<Mesh>() + source.name.0.len(), 1)?;
            for (index, primitive) in source.primitives.iter().enumerate() {
                let added = self.add(&mut layout, &mut block_numbers, index, primitive);
                added.map_err(in_primitive(posed.source, index))?;
            }
            let Layout { primitives, blocks, .. } = &mut layout;
            blocks.iter_mut().try_for_each(|block| self.charge_budget(block, primitives, posed))
        };
        plan().map_err(in_element("meshes", posed.source))?;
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
        self.buffers
            .budget
            .spend(size_of::<Group>() + size_of::<VertexBlock<'_>>() + described, 1)?;
        let Some(&positions) = source.attributes.get("POSITION") else { return Ok(()) };
        let is_uncompressed = source.extensions.draco.is_none();
        let next = layout.blocks.len();
        let block = match is_uncompressed {
            true => *block_numbers.entry(block_key(source)).or_insert(next),
            false => next,
        };
        if block == next {
            let positions =
                is_uncompressed.then(|| self.buffers.open_accessor(positions, 3)).transpose()?;
            layout.blocks.push(VertexBlock { positions, ..VertexBlock::default() });
        }
        let indices =
            source.indices.filter(|_| is_uncompressed).map(|it| self.buffers.open_accessor(it, 1));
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

    /// Decides whether a block is a subset, and charges its memory. Draco data is charged as it is decoded.
    fn charge_budget(
        &self,
        block: &mut VertexBlock<'_>,
        primitives: &[PlannedPrimitive<'_>],
        posed: &PosedMesh,
    ) -> Result<()> {
        let own = || block.primitives.iter().map(|&index| &primitives[index]);
        let first = primitives[block.primitives[0]].source;
        let mappings: BTreeSet<_> = own().map(|primitive| primitive.mapping).collect();
        // Each morph target, and each set of joints, is another pass over the vertices.
        let joint_sets = first.attributes.keys().filter(|name| name.starts_with("JOINTS_")).count();
        let passes = posed.pose.morph_count(first) + posed.pose.skin.map_or(0, |_| joint_sets);
        block.vertex_bytes = (1 + passes).saturating_mul(VERTEX_BYTES + mappings.len() * UV_BYTES);
        let Some(&AccessorData { count: vertices, .. }) = block.positions.as_ref() else {
            return Ok(());
        };

        let mut all_corners = 0_usize;
        for primitive in own() {
            let corners = primitive.indices.as_ref().map_or(vertices, |indices| indices.count);
            let is_list =
                primitive.source.mode.is_none_or(|mode| mode.0 == super::meshes::TRIANGLES);
            self.buffers.budget.spend(corners, TRIANGLE_BYTES / if is_list { 3 } else { 1 })?;
            all_corners = all_corners.saturating_add(corners);
        }
        block.is_subset = vertices > all_corners.max(MAX_WHOLE_COPY_VERTICES)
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
fn shared_positions(document: &Document<'_>) -> BTreeSet<JsonUint> {
    let mut first_users = BTreeMap::new();
    let mut shared = BTreeSet::new();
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

pub(super) fn in_primitive(mesh: usize, primitive: usize) -> impl FnOnce(Fault) -> Fault {
    move |fault| in_element(&format!("meshes[{mesh}].primitives"), primitive)(fault)
}
