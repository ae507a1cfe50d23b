//! What inside tests need to know about a scene's triangles, on the CPU and the GPU alike.
//!
//! A point is inside where the generalized winding number (Jacobson, Kavan and Sorkine-Hornung, 2013)
//! is beyond a half. A closed surface's is the signed count of its crossings with one ray. An open
//! surface is closed by *caps*: virtual triangles across its holes. Its winding number is then the
//! ray's count, less the ray's crossings of the caps, plus the caps' solid angle.
//!
//! | File | Job |
//! |---|---|
//! | `object` | repairs one object, in the steps below |
//! | `weld` | joins vertices that are equal, or a hairline apart |
//! | `edges` | finds the faces at each edge, and repeated faces |
//! | `orient`, `patches` | give connected faces one orientation |
//! | `bodies`, `polygons`, `walls` | sort out the edges with more than two faces |
//! | `caps` | triangulates the holes |
//! | `node`, `tree` | the hierarchy over the caps, in which far ones are summed as one |
//!
//! Tracers make [`Solids`] themselves. You need them only for a blob's [`Topology`].

mod bodies;
mod caps;
mod edges;
mod node;
mod object;
mod orient;
mod patches;
mod polygons;
mod tree;
mod walls;
mod weld;

pub use node::SolidNode;

use crate::dynamic::Contents;
use crate::parallel::{self, Threads};
use crate::records::PlacementRecord;
use crate::{Aabb, Blob, Error, MeshView};
use alloc::sync::Arc;
use alloc::vec::Vec;
use bytemuck::{Pod, Zeroable};
use object::RepairedObject;
use tree::ObjectTree;

/// With fewer triangles and placements than this, starting threads would cost more than it saves.
const PARALLEL_FROM: usize = 1 << 14;

/// A scene's meshes, each repaired into a [`Solid`], and a hierarchy over their placements.
#[derive(Clone, Default)]
pub struct Solids {
    meshes: Vec<Option<Arc<Solid>>>,
    top: Vec<SolidNode>,
    bounds: Option<Aabb>,
}

/// One mesh, ready for inside tests. Its triangles stay as they are stored.
pub struct Solid {
    /// How each triangle counts.
    pub faces: Vec<FaceFlags>,
    /// The caps, in the order of the hierarchy's leaves.
    pub caps: Vec<Cap>,
    /// The hierarchy over the caps, in which each object has a subtree. A closed mesh has none.
    pub nodes: Vec<SolidNode>,
    /// The width of the widest seam that was taken as shut, or 0.
    pub seam_width: f32,
    /// The box of the mesh's BLAS, which holds its caps too.
    pub bounds: Aabb,
    topology: Topology,
    /// For a mesh of a `Contents`, its [pose](crate::dynamic::Mesh::pose).
    pose: u64,
}

/// A cap's corners, by axis and then by corner. The fourth value of each axis is 0.
pub type Cap = [[f32; 4]; 3];

/// How one triangle counts in a winding number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct FaceFlags(pub u8);

impl FaceFlags {
    /// The triangle counts at all: the repair has not dropped it.
    pub const COUNTS: u8 = 1;
    /// It counts as if its corners ran the other way.
    pub const FLIPPED: u8 = 2;
    /// Its object is closed, and so is judged on its own.
    pub const CLOSED: u8 = 4;
    /// The bits from this one up are 0, unless the triangle lies at a seam that was taken as shut.
    /// Then they are one more than the times that [`Solid::seam_width`] can be halved to cover it.
    pub const SEAM_SHIFT: u32 = 3;

    /// Whether it has one of the three flags.
    #[inline]
    pub fn has(self, flag: u8) -> bool {
        self.0 & flag != 0
    }

    /// The width of the triangle's seam, as a share of [`Solid::seam_width`].
    #[inline]
    pub fn seam_share(self) -> f32 {
        let level = self.0 >> Self::SEAM_SHIFT;
        if level == 0 { 0.0 } else { 1.0 / (1u32 << (level - 1)) as f32 }
    }
}

/// What is amiss with a scene's meshes as solids. A mesh counts once, however often it is placed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Topology {
    /// The objects that have open edges.
    pub open_objects: u64,
    /// The edges that border a hole. Those of a hairline seam are not among them.
    pub open_edges: u64,
    /// The edges at which a hairline seam or a T-junction was taken as shut.
    pub seam_edges: u64,
    /// The triangles that have the corners of an earlier one in their object, in any order.
    pub repeated_faces: u64,
    /// The triangles that face the other way from most of the surface that they are part of.
    pub flipped_faces: u64,
}

impl Topology {
    /// Whether every object is closed.
    pub fn is_closed(&self) -> bool {
        self.open_edges == 0
    }

    fn plus(self, other: Self) -> Self {
        Self {
            open_objects: self.open_objects + other.open_objects,
            open_edges: self.open_edges + other.open_edges,
            seam_edges: self.seam_edges + other.seam_edges,
            repeated_faces: self.repeated_faces + other.repeated_faces,
            flipped_faces: self.flipped_faces + other.flipped_faces,
        }
    }
}

impl Solids {
    /// Repairs a blob's meshes, on all cores. A blob without its geometry is refused.
    pub fn new(blob: &Blob<'_>) -> Result<Self, Error> {
        if !blob.has_geometry() {
            return Err(Error::NoGeometry);
        }
        let sections = blob.sections();
        let is_large = sections.triangles.len() + sections.placements.len() >= PARALLEL_FROM;
        Ok(parallel::on_own_threads(is_large, |threads| {
            let meshes = threads.map(blob.meshes(), |mesh| Solid::new(mesh, 0, threads));
            let placements = (0..).zip(sections.placements.iter()).collect();
            Self { bounds: blob.bounds(), ..Self::placed(meshes, placements, threads) }
        }))
    }

    /// The same for a scene that changes. It shares with `earlier` the meshes that have not.
    pub fn of_contents(contents: &Contents, earlier: &Self) -> Self {
        let kept = |slot: u32| {
            let solid = earlier.meshes.get(slot as usize)?.as_ref()?;
            (solid.pose == contents.mesh_in(slot)?.pose()).then(|| solid.clone())
        };
        let new = (0..contents.mesh_slots()).filter(|&slot| kept(slot).is_none());
        let views = new.filter_map(|slot| contents.mesh_in(slot)?.view());
        let work = views.map(|mesh| mesh.triangles().len()).sum::<usize>();
        let is_large = work + contents.placement_slots() as usize >= PARALLEL_FROM;
        parallel::on_own_threads(is_large, |threads| {
            let meshes = threads.map(0..contents.mesh_slots(), |slot| {
                let mesh = contents.mesh_in(slot)?;
                kept(slot).or_else(|| Solid::new(mesh.view()?, mesh.pose(), threads))
            });
            let placements = (0..contents.placement_slots())
                .filter_map(|slot| Some((slot, &contents.placement_in(slot)?.record)));
            Self::placed(meshes, placements.collect(), threads)
        })
    }

    /// Builds a tree over the placements of each mask, and lays those trees end to end.
    fn placed(
        meshes: Vec<Option<Arc<Solid>>>,
        mut placements: Vec<(u32, &PlacementRecord)>,
        threads: Threads,
    ) -> Self {
        placements.retain(|(_, record)| record.mask != 0 && !record.to_world.is_singular());
        placements.sort_by_key(|(_, record)| record.mask);
        let mut top = Vec::new();
        let mut bounds = Aabb::EMPTY;
        for group in placements.chunk_by(|a, b| a.1.mask == b.1.mask) {
            let leaves = threads.tabulate(group.len(), |at| {
                let (index, record) = group[at];
                let solid = meshes.get(record.mesh as usize)?.as_ref()?;
                Some(SolidNode::of_placement(index, solid, &record.to_world))
            });
            let nodes = tree::over_leaves(&Vec::from_iter(leaves.into_iter().flatten()), threads);
            bounds = nodes.first().map_or(bounds, |root| bounds.union(&root.bounds()));
            top.extend(nodes.into_iter().map(|node| SolidNode { owner: group[0].1.mask, ..node }));
        }
        Self { meshes, top, bounds: Some(bounds).filter(Aabb::is_valid) }
    }

    /// The solid of the mesh with this index. One without triangles has none.
    #[inline]
    pub fn mesh(&self, index: u32) -> Option<&Solid> {
        self.meshes.get(index as usize)?.as_deref()
    }

    /// The trees over the placements, in world space. There is one for each mask.
    #[inline]
    pub fn top(&self) -> &[SolidNode] {
        &self.top
    }

    /// The scene's box, outside which nothing is inside.
    #[inline]
    pub fn bounds(&self) -> Option<Aabb> {
        self.bounds
    }

    /// The sum over all the meshes.
    pub fn topology(&self) -> Topology {
        self.meshes.iter().flatten().fold(Topology::default(), |sum, own| sum.plus(own.topology))
    }
}

impl Solid {
    fn new(mesh: MeshView<'_>, pose: u64, threads: Threads) -> Option<Arc<Self>> {
        let bounds = mesh.tree().bounds().filter(|_| !mesh.is_custom())?;
        let objects = threads.map(mesh.parts(), |part| RepairedObject::new(mesh, part, threads));
        let seam_width = objects.iter().map(|object| object.seam_width).fold(0.0, f32::max);

        let mut faces = Vec::with_capacity(mesh.triangles().len());
        objects.iter().for_each(|object| faces.extend(object.face_flags(seam_width)));
        let open = objects.iter().zip(mesh.parts()).filter(|(object, _)| !object.caps.is_empty());
        let trees = open.map(|(own, part)| ObjectTree {
            nodes: &own.nodes,
            caps: &own.caps,
            owner: part.instance,
        });
        let (nodes, caps) = tree::over_objects(&Vec::from_iter(trees), threads);
        let bounds = nodes.first().map_or(bounds, |root| bounds.union(&root.bounds()));
        let topology = objects.iter().fold(Topology::default(), |sum, own| sum.plus(own.topology));
        Some(Arc::new(Self { faces, caps, nodes, seam_width, bounds, topology, pose }))
    }
}

impl core::fmt::Debug for Solids {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Solids").field("topology", &self.topology()).finish_non_exhaustive()
    }
}

impl core::fmt::Debug for Solid {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Solid").field("topology", &self.topology).finish_non_exhaustive()
    }
}
