//! The arrays that a blob is made of, for those who write builders or upload sections themselves.
//!
//! A *mesh* is a BLAS with its primitives. It is made of *parts*, one for each object merged into it.
//! A *placement* puts a mesh in the world, as a leaf of the TLAS. Each part of each placement is an
//! *instance*: the object that a hit names. `docs/format.md` gives the bytes and the rules.

use crate::{Aabb, Array, Error, Node, Transform};
use alloc::vec::Vec;
use bytemuck::{Pod, Zeroable};
use core::ops::Range;

/// A blob's arrays, unchecked. [`Blob::new`](crate::Blob::new) validates them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Sections<'a> {
    /// The scene's bounds, flags and top-level tree (TLAS).
    pub scene: SceneRecord,
    /// Each mesh's nodes in turn, then the TLAS's. Indices count from their own tree's start.
    pub nodes: Array<'a, Node>,
    /// The leaves' references: each mesh's primitive numbers in turn, then the TLAS's placement numbers.
    pub order: Array<'a, u32>,
    /// Each mesh's vertices in turn.
    pub positions: Array<'a, [f32; 3]>,
    /// Each mesh's triangles in turn. Indices count from their own mesh's first vertex.
    pub triangles: Array<'a, [u32; 3]>,
    /// The meshes.
    pub meshes: Array<'a, MeshRecord>,
    /// Each mesh's parts in turn.
    pub parts: Array<'a, PartRecord>,
    /// The placements.
    pub placements: Array<'a, PlacementRecord>,
    /// The instances, by rising number.
    pub instances: Array<'a, InstanceRecord>,
    /// The point that was subtracted from every coordinate, to keep precision far from the world's origin.
    pub origin: [f64; 3],
    /// For each mesh, the point that was subtracted from its vertices to store them. May be empty.
    pub pivots: Array<'a, [f32; 3]>,
    /// For each placement, the remainder from rounding its translation to `f32`. May be empty.
    pub residuals: Array<'a, [f32; 3]>,
    /// For each part, the remainder from rounding its transform to `f32`, as the bytes of a
    /// [`Transform`]. May be empty. Only restoring the geometry reads this, so opening does not check it.
    pub part_residuals: Array<'a, u8>,
    /// For each placement, the bytes of a `u32`. May be empty. A bake stores meshes with equal bytes
    /// once, and gives the placements of each such *twin* a number of their own, so that a refit moves
    /// only one. Opening does not check it.
    pub twins: Array<'a, u8>,
    /// The encoded names and settings, or nothing.
    pub description: Array<'a, u8>,
    /// The sections that applications added for their own data.
    pub app_sections: Vec<AppSection<'a>>,
}

/// A section that only an application understands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AppSection<'a> {
    /// Any four bytes but four capital letters.
    pub tag: [u8; 4],
    /// The section's contents.
    pub bytes: Array<'a, u8>,
}

/// A run of items in another section.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Span {
    /// The first item.
    pub first: u32,
    /// The number of items.
    pub count: u32,
}

impl Span {
    /// The items' indices.
    #[inline]
    pub fn range(self) -> Range<usize> {
        self.first as usize..(self.first as usize).saturating_add(self.count as usize)
    }
}

/// Where a BVH is in the sections, with its depth and its largest leaf.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct TreeRecord {
    /// The tree's run of [`Sections::nodes`].
    pub nodes: Span,
    /// The tree's run of [`Sections::order`].
    pub order: Span,
    /// The depth of its deepest leaf.
    pub depth: u32,
    /// The size of its largest leaf.
    pub max_leaf: u32,
}

/// The scene as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct SceneRecord {
    /// The TLAS: the tree over the placements, one to a leaf. It is empty in a flat blob.
    pub top: TreeRecord,
    /// The box around every placed primitive with finite coordinates, or [`Aabb::EMPTY`].
    pub bounds: Aabb,
    /// [`Self::NO_GEOMETRY`], or 0.
    pub flags: u32,
    /// With [`Self::NO_GEOMETRY`], the CRC-32 of the positions and of the triangles left out.
    pub geometry_checksums: [u32; 2],
}

impl SceneRecord {
    /// The positions and triangles were left out.
    pub const NO_GEOMETRY: u32 = 1;
}

impl Default for SceneRecord {
    fn default() -> Self {
        Self { bounds: Aabb::EMPTY, ..Self::zeroed() }
    }
}

/// A mesh of triangles or custom primitives, with its BVH.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct MeshRecord {
    /// The mesh's BLAS.
    pub tree: TreeRecord,
    /// The mesh's run of [`Sections::parts`].
    pub parts: Span,
    /// The mesh's run of [`Sections::triangles`], which is empty for custom primitives.
    pub triangles: Span,
    /// The mesh's run of [`Sections::positions`].
    pub positions: Span,
    /// The number of its triangles or custom primitives.
    pub primitives: u32,
    /// The number of primitives that no ray can hit, such as degenerate triangles.
    pub unhittable: u32,
    /// Any of [`Self::SPLIT`], [`Self::CUSTOM`] and [`Self::DEFORMABLE`].
    pub flags: u32,
    /// Must be 0.
    pub reserved: u32,
}

impl MeshRecord {
    /// The tree has spatial splits (SBVH): a primitive may be in several leaves, which cover it together.
    pub const SPLIT: u32 = 1;
    /// The primitives are not triangles: the caller intersects them.
    pub const CUSTOM: u32 = 2;
    /// Every triangle is in the tree, even a degenerate one, since a refit may give it an area.
    pub const DEFORMABLE: u32 = 4;
}

/// The primitives of a mesh that came from one object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct PartRecord {
    /// The part's run of the mesh's primitives.
    pub primitives: Span,
    /// Added to a placement's `instance`, this gives the number that a hit names.
    pub instance: u32,
    /// Any of [`Self::OPAQUE`] and [`Self::MIRRORED`].
    pub flags: u32,
    /// The transform that was applied to the object's vertices to merge them into the mesh.
    pub transform: Transform,
}

impl PartRecord {
    /// Hits on the part skip the filter.
    pub const OPAQUE: u32 = 1;
    /// The part was mirrored when merged, so its front faces now run clockwise.
    pub const MIRRORED: u32 = 2;
}

/// A BLAS with a transform and a mask: a leaf of the TLAS, which Vulkan and Direct3D call an instance.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct PlacementRecord {
    /// An index into [`Sections::meshes`].
    pub mesh: u32,
    /// Added to a part's `instance`, this gives the number that a hit names.
    pub instance: u32,
    /// A ray sees the placement only if the ray's mask shares a bit with this one.
    pub mask: u32,
    /// [`Self::OPAQUE`], or 0.
    pub flags: u32,
    /// From the world to the mesh's space. Each row has a row of the linear part's inverse, then
    /// one component of `to_world`'s translation. The translation is subtracted from a point
    /// first, which keeps precision far from the origin.
    pub to_mesh: [[f32; 4]; 3],
    /// From the mesh's space to the world.
    pub to_world: Transform,
}

impl PlacementRecord {
    /// Hits on the placement skip the filter.
    pub const OPAQUE: u32 = 1;

    /// Places `mesh` for all rays. A singular transform gets a `to_mesh` of zeros.
    pub fn new(mesh: u32, instance: u32, to_world: Transform) -> Self {
        let to_mesh = to_world.inverse_rows().map_or([[0.0; 4]; 3], |rows| {
            core::array::from_fn(|k| [rows[k][0], rows[k][1], rows[k][2], to_world.0[3][k]])
        });
        Self { mesh, instance, mask: u32::MAX, flags: 0, to_mesh, to_world }
    }

    /// Sets `to_world`, and `to_mesh` to match.
    pub fn set_transform(&mut self, to_world: Transform) {
        self.to_mesh = Self::new(0, 0, to_world).to_mesh;
        self.to_world = to_world;
    }
}

/// Maps a hit's instance number to its placement and part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct InstanceRecord {
    /// The number that a hit names.
    pub number: u32,
    /// An index into [`Sections::placements`].
    pub placement: u32,
    /// An index into [`Sections::parts`].
    pub part: u32,
}

impl Sections<'_> {
    /// Whether there is just one placement, unmoved and unmasked, and so no TLAS.
    pub fn is_flat(&self) -> bool {
        matches!(*self.placements, [only] if only.to_world == Transform::IDENTITY && only.mask == u32::MAX)
    }

    /// The point that was subtracted from a mesh's vertices to store them.
    pub fn pivot(&self, mesh: usize) -> [f32; 3] {
        self.pivots.get(mesh).copied().unwrap_or_default()
    }

    /// A placement's number in [`Self::twins`], or 0 if there is none.
    pub fn twin(&self, placement: usize) -> u32 {
        let numbers = self.twins.as_chunks().0.get(placement);
        numbers
            .filter(|_| self.twins.len() == 4 * self.placements.len())
            .map_or(0, |&own| u32::from_le_bytes(own))
    }

    /// The box of the tree that rays start at. Unlike the scene's bounds, it leaves out what cannot be hit.
    pub fn root_bounds(&self) -> Option<Aabb> {
        let tree = match self.is_flat() {
            true => self.meshes.get(self.placements[0].mesh as usize)?.tree,
            false => self.scene.top,
        };
        self.nodes.get(tree.nodes.range())?.first().map(Node::bounds)
    }

    /// Whether a mesh's vertices were transformed or joined with others. If not, they are one
    /// object's own, less the pivot.
    pub fn is_merged(&self, mesh: usize) -> bool {
        let own = Transform::translation(self.pivot(mesh).map(|value| -value));
        !matches!(self.parts_of(mesh), [only] if only.transform == own)
    }

    /// Whether a mesh's vertices can be moved and its tree refitted, or else why not.
    pub fn check_refit(&self, mesh: usize) -> Result<(), Error> {
        let record = self.meshes.get(mesh).ok_or(Error::NoRefit("there is no such mesh"))?;
        let holds_every_triangle = match record.flags & MeshRecord::SPLIT != 0 {
            true => record.unhittable == 0,
            false => record.tree.order.count == record.primitives,
        };
        let obstacles = [
            (record.flags & MeshRecord::CUSTOM != 0, "it has custom primitives"),
            (self.is_flattened(mesh), "its object was baked flat"),
            (self.is_merged(mesh), "its object was merged"),
            (!holds_every_triangle, "its collapsed triangles were left out"),
        ];
        let first = obstacles.into_iter().find(|(holds, _)| *holds);
        first.map_or(Ok(()), |(_, why)| Err(Error::NoRefit(why)))
    }

    /// Whether a mesh is the copy that a build makes for a transform that [flattens](Transform::flattens).
    pub fn is_flattened(&self, mesh: usize) -> bool {
        matches!(self.parts_of(mesh), [only] if only.transform.flattens())
    }

    fn parts_of(&self, mesh: usize) -> &[PartRecord] {
        let parts = self.meshes.get(mesh).and_then(|mesh| self.parts.get(mesh.parts.range()));
        parts.unwrap_or_default()
    }

    pub(crate) fn into_owned(self) -> Sections<'static> {
        let own = |AppSection { tag, bytes }| AppSection { tag, bytes: bytes.into_owned() };
        Sections {
            app_sections: self.app_sections.into_iter().map(own).collect(),
            scene: self.scene,
            nodes: self.nodes.into_owned(),
            order: self.order.into_owned(),
            positions: self.positions.into_owned(),
            triangles: self.triangles.into_owned(),
            meshes: self.meshes.into_owned(),
            parts: self.parts.into_owned(),
            placements: self.placements.into_owned(),
            instances: self.instances.into_owned(),
            origin: self.origin,
            pivots: self.pivots.into_owned(),
            residuals: self.residuals.into_owned(),
            part_residuals: self.part_residuals.into_owned(),
            twins: self.twins.into_owned(),
            description: self.description.into_owned(),
        }
    }
}

const _: () = {
    assert!(size_of::<SceneRecord>() == 60 && size_of::<InstanceRecord>() == 12);
    assert!(size_of::<MeshRecord>() == 64 && size_of::<PartRecord>() == 64);
    assert!(size_of::<PlacementRecord>() == 112);
};
