//! [`Blob`]: a validated scene with its BVHs.

mod app_sections;
mod compact;
mod container;
#[cfg(feature = "serde")]
mod description;
mod file;
#[cfg(feature = "std")]
mod spawn;
#[cfg(feature = "std")]
mod surface;
mod validate;
mod validate_tree;
mod verify;
mod views;

#[cfg(feature = "serde")]
pub use description::Description;
pub(crate) use validate::check_origin;
pub use views::{InstanceView, MeshView};

use crate::records::{SceneRecord, Sections};
use crate::{Aabb, Error, Ray, Tree};
use alloc::borrow::Cow;
use bytemuck::cast_slice;

/// A scene that is safe to trace: every index is in range, and every tree is as deep as it says.
///
/// It borrows its arrays for `'a` where it can, and owns the rest.
#[derive(Clone)]
pub struct Blob<'a> {
    sections: Sections<'a>,
    version: u32,
}

impl<'a> Blob<'a> {
    /// The format version that this release writes, and the newest that it reads.
    pub const FORMAT_VERSION: u32 = 1;

    /// Validates arrays made by a builder.
    pub fn new(sections: Sections<'a>) -> Result<Self, Error> {
        validate::validate(&sections)?;
        sections
            .app_sections
            .iter()
            .try_for_each(|section| app_sections::check_tag(section.tag))?;
        Ok(Self { sections, version: Self::FORMAT_VERSION })
    }

    /// The arrays, as they are stored.
    #[inline]
    pub fn sections(&self) -> &Sections<'a> {
        &self.sections
    }

    /// The arrays, for an edit that keeps them valid.
    pub(crate) fn sections_mut(&mut self) -> &mut Sections<'a> {
        &mut self.sections
    }

    /// Gives up the arrays, to be changed and validated again.
    pub fn into_sections(self) -> Sections<'a> {
        self.sections
    }

    /// Copies whatever is borrowed.
    pub fn into_owned(self) -> Blob<'static> {
        Blob { sections: self.sections.into_owned(), version: self.version }
    }

    /// The format version of the bytes that the blob was opened from.
    pub fn format_version(&self) -> u32 {
        self.version
    }

    /// The box around every placed primitive with finite coordinates, if there is one.
    pub fn bounds(&self) -> Option<Aabb> {
        Some(self.sections.scene.bounds).filter(Aabb::is_valid)
    }

    /// Where the blob's own origin is in the world. All its coordinates count from there, and so
    /// must a ray's. [`Self::world_ray`] converts a ray from the world.
    pub fn origin(&self) -> [f64; 3] {
        self.sections.origin
    }

    /// Records what was subtracted from the scene's coordinates. Nothing is moved.
    pub fn with_origin(mut self, origin: [f64; 3]) -> Result<Self, Error> {
        validate::check_origin(origin)?;
        self.sections.origin = origin.map(|value| value + 0.0);
        Ok(self)
    }

    /// A point of the world, counted from [`Self::origin`] and only then rounded.
    ///
    /// A blob far from its origin first needs `bvh_build::recenter`, or the result is no finer than
    /// an `f32` of the world's.
    pub fn to_local(&self, point: impl Into<[f64; 3]>) -> [f32; 3] {
        let point = point.into();
        core::array::from_fn(|k| (point[k] - self.sections.origin[k]) as f32)
    }

    /// Where one of the blob's points is in the world.
    pub fn to_world(&self, point: impl Into<[f32; 3]>) -> [f64; 3] {
        let point = point.into();
        core::array::from_fn(|k| f64::from(point[k]) + self.sections.origin[k])
    }

    /// An unbounded ray from a point of the world, which [`Self::to_local`] converts.
    pub fn world_ray(&self, origin: impl Into<[f64; 3]>, direction: impl Into<[f64; 3]>) -> Ray {
        Ray::new(self.to_local(origin), direction.into().map(|value| value as f32))
    }

    /// The step between neighbouring `f32` (one ULP) at the farthest corner of what can be hit, or 0 for an
    /// empty scene. A ray's origin can be placed no more finely there.
    pub fn resolution(&self) -> f32 {
        self.sections
            .root_bounds()
            .map_or(0.0, |bounds| bounds.radius() - bounds.radius().next_down())
    }

    /// The number of triangles and custom primitives, unhittable ones too. A mesh counts once for
    /// each of its placements.
    pub fn triangle_count(&self) -> u64 {
        self.placed_meshes().map(|mesh| u64::from(mesh.record.primitives)).sum()
    }

    /// How many of [`Self::triangle_count`] have no area or a non-finite corner.
    pub fn unhittable_count(&self) -> u64 {
        self.placed_meshes().map(|mesh| u64::from(mesh.record.unhittable)).sum()
    }

    /// The most primitives that one query can test: the slots of every tree, as often as it is placed.
    ///
    /// A tree may name a primitive many times, so this bounds the cost of an untrusted blob where
    /// [`Self::triangle_count`] does not.
    pub fn max_tests(&self) -> u64 {
        let slots = |&placement: &u32| {
            let mesh = self.sections.placements[placement as usize].mesh;
            u64::from(self.sections.meshes[mesh as usize].tree.order.count)
        };
        self.top_level().map_or(&[0][..], |top| top.order).iter().map(slots).sum()
    }

    /// The depth of the deepest tree, be it a BLAS or the TLAS.
    pub fn max_depth(&self) -> u32 {
        self.meshes()
            .map(|mesh| mesh.tree().max_depth())
            .fold(self.sections.scene.top.depth, u32::max)
    }

    /// The size of the largest leaf of any mesh.
    pub fn max_leaf(&self) -> u32 {
        self.meshes().map(|mesh| mesh.tree().max_leaf()).max().unwrap_or(0)
    }

    /// [`Tree::sah_cost`] for the whole scene: a leaf of the TLAS costs what its BLAS does.
    pub fn sah_cost(&self) -> f64 {
        let costs: alloc::vec::Vec<_> = self.meshes().map(|mesh| mesh.tree().sah_cost()).collect();
        let cost =
            |placement: u32| costs[self.sections.placements[placement as usize].mesh as usize];
        match self.top_level() {
            None => cost(0),
            Some(top) => top.weighted_area(|node| match node.is_leaf() {
                true => cost(top.order[node.index as usize]),
                false => 1.0,
            }),
        }
    }

    /// The TLAS: the tree over the placements. A flat blob has none, and rays start at its one placement.
    #[inline]
    pub fn top_level(&self) -> Option<Tree<'_>> {
        (!self.sections.is_flat()).then(|| self.tree(&self.sections.scene.top))
    }

    /// Whether the blob holds its triangles. Without them a blob can be inspected, but not traced.
    pub fn has_geometry(&self) -> bool {
        self.sections.scene.flags & SceneRecord::NO_GEOMETRY == 0
    }

    /// Leaves out the positions and triangles, for an app that has its own.
    #[must_use]
    pub fn without_geometry(mut self) -> Self {
        if self.has_geometry() {
            let Sections { scene, positions, triangles, .. } = &mut self.sections;
            scene.flags |= SceneRecord::NO_GEOMETRY;
            scene.geometry_checksums = geometry_checksums(positions, triangles);
            (*positions, *triangles) = Default::default();
        }
        self
    }

    /// Gives back what [`Self::without_geometry`] left out, and refuses any other geometry.
    ///
    /// For a blob of one mesh, pass that mesh's own arrays. For a scene, use `bvh_build::restore_geometry`.
    pub fn with_geometry(
        self,
        positions: impl Into<Cow<'a, [[f32; 3]]>>,
        triangles: impl Into<Cow<'a, [[u32; 3]]>>,
    ) -> Result<Self, Error> {
        let mut sections = self.without_geometry().sections;
        sections.positions = positions.into().into();
        sections.triangles = triangles.into().into();
        let recorded = core::mem::take(&mut sections.scene.geometry_checksums);
        if geometry_checksums(&sections.positions, &sections.triangles) != recorded {
            return Err(Error::WrongGeometry);
        }
        sections.scene.flags &= !SceneRecord::NO_GEOMETRY;
        Self::new(sections)
    }
}

impl Default for Blob<'_> {
    /// A scene with nothing in it.
    fn default() -> Self {
        Self { sections: Sections::default(), version: Self::FORMAT_VERSION }
    }
}

fn geometry_checksums(positions: &[[f32; 3]], triangles: &[[u32; 3]]) -> [u32; 2] {
    [cast_slice(positions), cast_slice(triangles)].map(crc32fast::hash)
}

impl core::fmt::Debug for Blob<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.debug_struct("Blob")
            .field("triangles", &self.triangle_count())
            .field("nodes", &self.sections.nodes.len())
            .field("meshes", &self.sections.meshes.len())
            .field("instances", &self.sections.instances.len())
            .finish_non_exhaustive()
    }
}
