//! [`Mesh`]: one BLAS of a scene that changes, with its triangles.

use super::unique_stamp;
use super::unsplit::UnsplitTree;
use crate::records::{
    InstanceRecord, MeshRecord, PartRecord, PlacementRecord, Sections, Span, TreeRecord,
};
use crate::{Blob, Error, MeshView, Transform, parallel, refit};
use alloc::sync::Arc;
use alloc::vec;
use alloc::vec::Vec;

/// A BLAS with its triangles, or room for one that the GPU builds.
#[derive(Clone, Debug)]
pub struct Mesh {
    source: Source,
    parts: Arc<[PartRecord]>,
    /// Whether it was baked with every part opaque. Its placements then carry the flag in place of
    /// its parts, so that it can be cleared.
    pub(super) is_opaque: bool,
    identity: u64,
    pose: u64,
    /// The number of assets that have it. Only [twins](Sections::twins) share a mesh.
    pub(super) users: u32,
    /// What a refit needs, once there has been one.
    refit: Option<Arc<RefitTables>>,
}

#[derive(Clone, Debug)]
enum Source {
    /// A blob, and the index of one of its meshes. After a refit, a blob of that mesh alone.
    Baked(Arc<Blob<'static>>, u32),
    Reserved(Reservation),
}

/// The size of a mesh that the GPU builds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reservation {
    /// The number of its vertices.
    pub vertex_count: u32,
    /// The number of its triangles.
    pub triangle_count: u32,
    /// The depth cap of its tree.
    pub max_depth: u32,
}

#[derive(Debug)]
struct RefitTables {
    triangles_by_slot: Vec<[u32; 3]>,
    /// The tree's SAH cost before its first refit.
    baked_cost: f64,
}

impl Mesh {
    pub(super) fn baked(blob: &Arc<Blob<'static>>, index: u32) -> Self {
        let mut parts = blob.mesh(index).map_or(Vec::new(), |mesh| mesh.parts().to_vec());
        let is_opaque = parts.iter().all(|part| part.flags & PartRecord::OPAQUE != 0);
        if is_opaque {
            parts.iter_mut().for_each(|part| part.flags &= !PartRecord::OPAQUE);
        }
        Self { is_opaque, ..Self::new(Source::Baked(blob.clone(), index), parts) }
    }

    pub(super) fn reserved(reservation: Reservation) -> Self {
        let primitives = Span { first: 0, count: reservation.triangle_count };
        Self::new(
            Source::Reserved(reservation),
            vec![PartRecord { primitives, ..Default::default() }],
        )
    }

    fn new(source: Source, parts: Vec<PartRecord>) -> Self {
        let identity = unique_stamp();
        Self {
            source,
            parts: parts.into(),
            is_opaque: false,
            identity,
            pose: identity,
            users: 0,
            refit: None,
        }
    }

    /// A mesh like this one, whose vertices can then move apart from it.
    pub(super) fn copy(&self) -> Self {
        let identity = unique_stamp();
        Self { identity, pose: identity, users: 0, ..self.clone() }
    }

    /// The tree and the triangles, unless the mesh is reserved. For its parts, see [`Self::parts`].
    #[inline]
    pub fn view(&self) -> Option<MeshView<'_>> {
        let Source::Baked(blob, index) = &self.source else { return None };
        blob.mesh(*index)
    }

    /// The blob that [`Self::view`] looks into.
    pub fn blob(&self) -> Option<&Blob<'static>> {
        if let Source::Baked(blob, _) = &self.source { Some(blob) } else { None }
    }

    /// The mesh's size, if it is reserved.
    pub fn reservation(&self) -> Option<Reservation> {
        if let Source::Reserved(reservation) = self.source { Some(reservation) } else { None }
    }

    /// The mesh's parts. A flag that they all had as baked is on its placements instead.
    #[inline]
    pub fn parts(&self) -> &[PartRecord] {
        &self.parts
    }

    /// Differs between any two meshes, and stays the same through a refit.
    pub fn identity(&self) -> u64 {
        self.identity
    }

    /// As [`Self::identity`], but a refit changes it.
    pub fn pose(&self) -> u64 {
        self.pose
    }

    /// Whether it has been refitted since it was added or copied.
    pub fn is_refitted(&self) -> bool {
        self.pose != self.identity
    }

    /// Whether [`Self::refit`] would take this many vertices.
    pub(super) fn check_refit(&self, vertex_count: usize) -> Result<(), Error> {
        let view = self.view().ok_or(Error::NoRefit("it is built on the GPU"))?;
        view.check_refit()?;
        let expected = view.positions().len() as u64;
        let actual = vertex_count as u64;
        if expected == actual { Ok(()) } else { Err(Error::VertexCount { expected, actual }) }
    }

    /// Moves the vertices, which [`Self::check_refit`] has accepted, and returns the drift.
    pub(super) fn refit<T: Copy + Into<f64> + Sync>(
        &mut self,
        positions: &[[T; 3]],
    ) -> Result<f64, Error> {
        if let Some(view) = self.view().filter(|_| self.refit.is_none()) {
            let blob = alone(view)?;
            let Sections { order, triangles, .. } = blob.sections();
            let triangles_by_slot = refit::triangles_by_slot(order, triangles);
            let tables = RefitTables { triangles_by_slot, baked_cost: blob.sah_cost() };
            self.source = Source::Baked(Arc::new(blob), 0);
            self.refit = Some(Arc::new(tables));
        }
        let (Source::Baked(blob, _), Some(tables)) = (&mut self.source, &self.refit) else {
            return Ok(1.0);
        };
        let sections = Arc::make_mut(blob).sections_mut();
        let pivot = sections.pivot(0).map(f64::from);
        // Copying first also brings the positions into the cache.
        let stored = sections.positions.to_mut();
        parallel::map(stored.chunks_mut(1 << 15).zip(positions.chunks(1 << 15)), |(to, from)| {
            for (to, from) in to.iter_mut().zip(from) {
                *to = [0, 1, 2].map(|k| (from[k].into() - pivot[k]) as f32);
            }
        });
        let nodes = sections.nodes.to_mut();
        let fitted = refit::refit(nodes, &tables.triangles_by_slot, stored);
        let cost = nodes.first().map_or(0.0, |root| fitted.weighted_area / root.bounds().area());
        let record = &mut sections.meshes.to_mut()[0];
        record.flags |= MeshRecord::DEFORMABLE;
        record.unhittable = fitted.collapsed;
        self.pose = unique_stamp();
        Ok(Some(cost / tables.baked_cost).filter(|drift| drift.is_finite()).unwrap_or(1.0))
    }
}

/// A blob of a copy of one mesh, which has one part. Its tree has no spatial splits.
fn alone(mesh: MeshView<'_>) -> Result<Blob<'static>, Error> {
    let mut record = *mesh.record();
    let (nodes, order) = if mesh.is_split() {
        let UnsplitTree { mut nodes, order, depth, max_leaf } = UnsplitTree::new(mesh);
        refit::refit(
            &mut nodes,
            &refit::triangles_by_slot(&order, mesh.triangles()),
            mesh.positions(),
        );
        record.flags &= !MeshRecord::SPLIT;
        record.tree = TreeRecord { depth, max_leaf, ..record.tree };
        (nodes, order)
    } else {
        (mesh.tree().nodes().to_vec(), mesh.tree().order().to_vec())
    };
    let all = |count: usize| Span { first: 0, count: count as u32 };
    let tree = TreeRecord { nodes: all(nodes.len()), order: all(order.len()), ..record.tree };
    let from_zero = |span: Span| Span { first: 0, ..span };
    let after = |span: Span| Span { first: span.count, count: 0 };
    let mut sections = Sections {
        nodes: nodes.into(),
        order: order.into(),
        positions: mesh.positions().to_vec().into(),
        triangles: mesh.triangles().to_vec().into(),
        meshes: vec![MeshRecord {
            tree,
            parts: from_zero(record.parts),
            triangles: from_zero(record.triangles),
            positions: from_zero(record.positions),
            ..record
        }]
        .into(),
        parts: mesh.parts().iter().map(|part| PartRecord { instance: 0, ..*part }).collect(),
        placements: vec![PlacementRecord::new(0, 0, Transform::IDENTITY)].into(),
        instances: vec![InstanceRecord::default()].into(),
        pivots: vec![mesh.pivot()].into(),
        ..Sections::default()
    };
    sections.scene.top =
        TreeRecord { nodes: after(tree.nodes), order: after(tree.order), ..Default::default() };
    Blob::new(sections)
}
