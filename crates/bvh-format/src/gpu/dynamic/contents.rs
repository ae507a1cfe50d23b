//! The meshes of a dynamic scene, before they are laid out.

use super::super::contract::Vec4;
use super::super::contract::wide::{LEAF, NO_CHILD, ROTATION_BITS, TrianglePair, WideNode};
use super::super::destination::Cursor;
use super::super::layouts::wide::{Wide, WideArrays};
use super::super::layouts::wide_leaves::{self, LeafFormat};
use super::Error;
use super::schedule::BuildSchedule;
use crate::records::{PartRecord, PlacementRecord, Span};
use crate::{Blob, MeshView};
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;
use bytemuck::{Pod, cast_slice_mut};
use core::ops::Range;

/// A mesh of one dynamic scene. In another scene it may name any mesh, or none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MeshId(pub(super) u32);

/// All the meshes that a dynamic scene will ever have, and the objects that it starts with.
#[derive(Clone)]
pub struct Contents {
    pub(super) meshes: Vec<Arc<MeshTemplate>>,
    /// Each placement, with the instance number of its first part.
    pub(super) objects: Vec<(u32, PlacementRecord)>,
    pub(super) max_depth: u32,
    /// What [`Self::set_size`] gave, or 0.
    pub(super) size: f32,
    /// The world origin that all blobs given to [`Self::add_scene`] must share.
    origin: Option<[f64; 3]>,
}

/// One mesh in the wide layout, with every index counted from its own start.
#[derive(Default)]
pub(super) struct MeshTemplate {
    /// In breadth-first order, so that a refit can take a level at a time.
    pub(super) nodes: Vec<WideNode>,
    /// Each level's first node, and its count.
    pub(super) levels: Vec<Vec4>,
    pub(super) entries: Vec<Vec4>,
    pub(super) pairs: Vec<TrianglePair>,
    /// Each entry's four vertex indices, if the mesh can be refitted.
    pub(super) corners: Vec<Vec4>,
    pub(super) items: Vec<u32>,
    pub(super) parts: Vec<PartRecord>,
    pub(super) vertex_count: u32,
    pub(super) triangle_count: u32,
    pub(super) is_custom: bool,
    /// Whether it was baked with every part opaque. Its objects then carry the flag, so that it can be cleared.
    pub(super) is_opaque: bool,
    pub(super) is_flattened: bool,
    pub(super) pivot: [f32; 3],
    /// Why the mesh cannot be refitted, if it cannot.
    pub(super) refit_error: Option<crate::Error>,
    /// For a reserved mesh, whose arrays are empty: how it is built.
    pub(super) schedule: Option<BuildSchedule>,
}

impl Default for Contents {
    fn default() -> Self {
        let (meshes, objects) = Default::default();
        Self { meshes, objects, max_depth: 30, size: 0.0, origin: None }
    }
}

impl Contents {
    /// No meshes and no objects.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the depth cap, which is otherwise 30, for the top level and meshes reserved from now on.
    pub fn set_max_depth(&mut self, max_depth: u32) {
        self.max_depth = max_depth;
    }

    /// Adds the tree of a blob that has one mesh, and places nothing.
    pub fn add_mesh(&mut self, blob: &Blob<'_>) -> Result<MeshId, Error> {
        match blob.meshes().len() {
            1 => self.add_meshes(blob).map(|meshes| meshes[0]),
            count => Err(Error::NotOneMesh(count)),
        }
    }

    /// As [`Self::add_meshes`], and places the blob's objects, under their numbers plus `first_instance`.
    ///
    /// The scene then counts from the blob's origin, and refuses a blob with another.
    pub fn add_scene(
        &mut self,
        blob: &Blob<'_>,
        first_instance: u32,
    ) -> Result<Vec<MeshId>, Error> {
        let last = blob.sections().instances.last().map_or(0, |last| last.number);
        first_instance.checked_add(last).ok_or(Error::InstanceOverflow(first_instance))?;
        if self.origin.is_some_and(|origin| origin != blob.origin()) {
            return Err(Error::OtherOrigin);
        }
        let meshes = self.add_meshes(blob)?;
        self.origin = Some(blob.origin());
        for placement in blob.sections().placements.iter() {
            let MeshId(mesh) = meshes[placement.mesh as usize];
            let instance = placement.instance.wrapping_add(first_instance);
            let part = self.meshes[mesh as usize].parts.first();
            let record = PlacementRecord { mesh, instance, ..*placement };
            self.objects.extend(part.map(|part| (instance.wrapping_add(part.instance), record)));
        }
        Ok(meshes)
    }

    /// Adds a mesh like an earlier one, whose vertices can then move apart from it.
    pub fn copy(&mut self, mesh: MeshId) -> Result<MeshId, Error> {
        let template = self.meshes.get(mesh.0 as usize).ok_or(Error::NoMesh)?.clone();
        Ok(self.push(template))
    }

    /// Makes room for a mesh that will be built on the GPU. Until then, rays miss it.
    pub fn reserve(&mut self, vertex_count: u32, triangle_count: u32) -> Result<MeshId, Error> {
        let schedule =
            BuildSchedule::new(triangle_count.saturating_add(1) & !1, self.max_depth, "triangles")?;
        let part = PartRecord {
            primitives: Span { first: 0, count: triangle_count },
            ..Default::default()
        };
        let parts = vec![part];
        let schedule = Some(schedule);
        Ok(self.push(Arc::new(MeshTemplate {
            parts,
            vertex_count,
            triangle_count,
            schedule,
            ..Default::default()
        })))
    }

    /// Makes `bxw_spawn_origin_at` offset every point by at least 2^-17 of `size`. That is for points
    /// with more than a rounding error, as when they come from a depth buffer.
    pub fn set_size(&mut self, size: f32) {
        self.size = size.abs().min(f32::MAX);
    }

    fn push(&mut self, template: Arc<MeshTemplate>) -> MeshId {
        self.meshes.push(template);
        MeshId(self.meshes.len() as u32 - 1)
    }

    /// Adds the trees of a blob's meshes, and places nothing.
    /// [`InstanceView::mesh`](crate::InstanceView::mesh) indexes the result.
    pub fn add_meshes(&mut self, blob: &Blob<'_>) -> Result<Vec<MeshId>, Error> {
        if !blob.has_geometry() {
            return Err(crate::Error::NoGeometry.into());
        }
        let wide = Wide::plan(blob, LeafFormat::Refittable);
        let converted = WideBlob::new(&wide);
        let first = self.meshes.len() as u32;
        for (index, mesh) in blob.meshes().enumerate() {
            let (root, entries) = wide.mesh(index);
            self.push(Arc::new(MeshTemplate::extract(&converted, mesh, root, entries)));
        }
        Ok((first..self.meshes.len() as u32).map(MeshId).collect())
    }
}

/// A whole blob in the wide layout, with a pair for every entry.
struct WideBlob {
    nodes: Vec<WideNode>,
    entries: Vec<Vec4>,
    pairs: Vec<TrianglePair>,
    items: Vec<u32>,
}

impl WideBlob {
    fn new(wide: &Wide<'_>) -> Self {
        fn array<T: Pod>(bytes: u64) -> Vec<T> {
            bytemuck::zeroed_vec(bytes as usize / size_of::<T>())
        }
        let sizes = wide.sizes();
        let entries = array(sizes.entries);
        let pairs = bytemuck::zeroed_vec(entries.len());
        let mut all = Self { nodes: array(sizes.nodes), entries, pairs, items: array(sizes.items) };
        wide.write(WideArrays {
            nodes: Cursor::new([cast_slice_mut(&mut all.nodes)]),
            entries: Cursor::new([cast_slice_mut(&mut all.entries)]),
            pairs: Cursor::new([cast_slice_mut(&mut all.pairs)]),
            items: Cursor::new([cast_slice_mut(&mut all.items)]),
        });
        all
    }
}

impl MeshTemplate {
    /// Takes one mesh out of a converted blob, given its root and its entries.
    fn extract(wide: &WideBlob, mesh: MeshView<'_>, root: u32, entries: Range<usize>) -> Self {
        let Range { start: first, end } = entries;
        let mut nodes = vec![wide.nodes[root as usize]];
        let mut levels = Vec::new();
        let mut level = 0..1;
        while !level.is_empty() {
            for at in level.clone() {
                nodes[at].children = { nodes[at].children }.map(|link| match link {
                    NO_CHILD => NO_CHILD,
                    LEAF.. => link - 2 * first as u32,
                    _ => {
                        nodes.push(wide.nodes[link as usize]);
                        nodes.len() as u32 - 1
                    }
                });
            }
            levels.push([level.start as u32, level.len() as u32, 0, 0]);
            level = level.end..nodes.len();
        }

        let record = mesh.record();
        let refit_error = mesh.check_refit().err();
        let mut entries = wide.entries[first..end].to_vec();
        if !mesh.is_custom() {
            offset_parts(&mut entries, record.parts.first.wrapping_neg());
        }
        let moving = entries.iter().filter(|_| refit_error.is_none());
        let items = wide.items[record.triangles.range()].iter();
        let mut parts = mesh.parts().to_vec();
        let is_opaque = parts.iter().all(|part| part.flags & PartRecord::OPAQUE != 0);
        if is_opaque {
            parts.iter_mut().for_each(|part| part.flags &= !PartRecord::OPAQUE);
        }
        Self {
            corners: moving.map(|&entry| wide_leaves::vertices(mesh.triangles(), entry)).collect(),
            pairs: wide.pairs[first..end].to_vec(),
            items: items.map(|item| item.saturating_sub(2 * first as u32)).collect(),
            parts,
            is_opaque,
            is_flattened: mesh.is_flattened(),
            pivot: mesh.pivot(),
            vertex_count: record.positions.count,
            triangle_count: record.triangles.count,
            is_custom: mesh.is_custom(),
            schedule: None,
            nodes,
            levels,
            entries,
            refit_error,
        }
    }
}

/// Adds `by` to the part of each triangle of these pairs.
pub(super) fn offset_parts(entries: &mut [Vec4], by: u32) {
    for [_, first, _, second] in entries {
        *first = first.wrapping_add(by << ROTATION_BITS);
        *second = second.wrapping_add(by << ROTATION_BITS);
    }
}

impl core::fmt::Debug for Contents {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let meshes = self.meshes.len();
        let objects = self.objects.len();
        f.debug_struct("Contents").field("meshes", &meshes).field("objects", &objects).finish()
    }
}
