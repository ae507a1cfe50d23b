//! A blob's meshes and instances, each with its own slices.

use crate::records::{InstanceRecord, MeshRecord, PartRecord, PlacementRecord, TreeRecord};
use crate::{Blob, Error, Transform, Tree};

/// One stored mesh of a [`Blob`].
#[derive(Clone, Copy, Debug)]
pub struct MeshView<'a> {
    blob: &'a Blob<'a>,
    index: usize,
    pub(crate) record: &'a MeshRecord,
}

impl<'a> MeshView<'a> {
    /// The mesh's record, as it is stored.
    #[inline]
    pub fn record(&self) -> &'a MeshRecord {
        self.record
    }

    /// The mesh's BLAS: the tree over its primitives.
    #[inline]
    pub fn tree(&self) -> Tree<'a> {
        self.blob.tree(&self.record.tree)
    }

    /// The point that was subtracted from the vertices to store them: zero, unless the mesh lies
    /// far from its origin.
    pub fn pivot(&self) -> [f32; 3] {
        self.blob.sections.pivot(self.index)
    }

    /// The mesh's vertices, less its [pivot](Self::pivot); none in a blob without geometry.
    #[inline]
    pub fn positions(&self) -> &'a [[f32; 3]] {
        self.blob.sections.positions.get(self.record.positions.range()).unwrap_or_default()
    }

    /// The mesh's triangles; none in a blob without geometry, or for custom primitives.
    #[inline]
    pub fn triangles(&self) -> &'a [[u32; 3]] {
        self.blob.sections.triangles.get(self.record.triangles.range()).unwrap_or_default()
    }

    /// The runs of its primitives that came from each object.
    #[inline]
    pub fn parts(&self) -> &'a [PartRecord] {
        &self.blob.sections.parts[self.record.parts.range()]
    }

    /// What rounding to `f32` took from the transform of one of its parts, or zeros if that is not recorded.
    pub fn part_residual(&self, part: usize) -> Transform {
        let sections = &self.blob.sections;
        let all = sections.part_residuals.as_chunks::<{ size_of::<Transform>() }>().0;
        let own = all.get(self.record.parts.range()).filter(|_| all.len() == sections.parts.len());
        own.and_then(|own| own.get(part))
            .map_or(Transform([[0.0; 3]; 4]), |&bytes| bytemuck::cast(bytes))
    }

    /// Whether its primitives are the caller's own, not triangles.
    #[inline]
    pub fn is_custom(&self) -> bool {
        self.record.flags & MeshRecord::CUSTOM != 0
    }

    /// Whether the tree has spatial splits (SBVH), so that a primitive may be in several leaves.
    #[inline]
    pub fn is_split(&self) -> bool {
        self.record.flags & MeshRecord::SPLIT != 0
    }

    /// Whether the tree also holds degenerate triangles, which a refit may give an area.
    #[inline]
    pub fn is_deformable(&self) -> bool {
        self.record.flags & MeshRecord::DEFORMABLE != 0
    }

    /// Whether the mesh's vertices can be moved and its tree refitted, or else why not.
    pub fn check_refit(&self) -> Result<(), Error> {
        self.blob.sections.check_refit(self.index)
    }

    /// Whether the mesh is the copy that a build makes for a transform that [flattens](Transform::flattens).
    pub fn is_flattened(&self) -> bool {
        self.blob.sections.is_flattened(self.index)
    }

    /// The corners of a triangle that the tree names, in a blob with geometry.
    #[inline]
    pub(crate) fn corners(&self, triangle: u32) -> [[f32; 3]; 3] {
        let positions = self.positions();
        self.triangles()[triangle as usize].map(|vertex| positions[vertex as usize])
    }
}

/// One object of a [`Blob`], whether it was merged with others or not.
#[derive(Clone, Copy, Debug)]
pub struct InstanceView<'a> {
    number: u32,
    pub(super) placement: &'a PlacementRecord,
    pub(super) part: &'a PartRecord,
}

impl InstanceView<'_> {
    /// The instance number, as in [`Hit::instance`](crate::Hit::instance).
    pub fn number(&self) -> u32 {
        self.number
    }

    /// The index of the stored mesh that holds the object.
    pub fn mesh(&self) -> u32 {
        self.placement.mesh
    }

    /// From the space of the object's own mesh to the world.
    pub fn transform(&self) -> Transform {
        self.part.transform.then(&self.placement.to_world)
    }

    /// The number of its triangles or custom primitives.
    pub fn triangle_count(&self) -> u32 {
        self.part.primitives.count
    }
}

impl Blob<'_> {
    /// The stored meshes.
    pub fn meshes(&self) -> impl ExactSizeIterator<Item = MeshView<'_>> {
        let records = self.sections.meshes.iter().enumerate();
        records.map(|(index, record)| MeshView { blob: self, index, record })
    }

    /// The stored mesh at `index`.
    #[inline]
    pub fn mesh(&self, index: u32) -> Option<MeshView<'_>> {
        let index = index as usize;
        self.sections.meshes.get(index).map(|record| MeshView { blob: self, index, record })
    }

    /// The objects, by rising number.
    pub fn instances(&self) -> impl ExactSizeIterator<Item = InstanceView<'_>> {
        self.sections.instances.iter().map(|record| self.instance_view(record))
    }

    /// The object that a hit names.
    pub fn instance(&self, number: u32) -> Option<InstanceView<'_>> {
        let records = &self.sections.instances;
        let index = records.binary_search_by_key(&number, |record| record.number).ok()?;
        Some(self.instance_view(&records[index]))
    }

    fn instance_view(&self, record: &InstanceRecord) -> InstanceView<'_> {
        InstanceView {
            number: record.number,
            placement: &self.sections.placements[record.placement as usize],
            part: &self.sections.parts[record.part as usize],
        }
    }

    pub(crate) fn placed_meshes(&self) -> impl Iterator<Item = MeshView<'_>> {
        self.sections.placements.iter().filter_map(|placement| self.mesh(placement.mesh))
    }

    #[inline]
    pub(crate) fn tree<'t>(&'t self, record: &'t TreeRecord) -> Tree<'t> {
        let nodes = &self.sections.nodes[record.nodes.range()];
        Tree { nodes, order: &self.sections.order[record.order.range()], record }
    }
}
