//! What a mesh file holds.

use std::ops::Range;

use crate::error::quote;
use crate::transform::Transform;
use crate::{Attribute, Material};

/// Meshes, and the objects that place them.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Scene {
    /// The meshes, each in its own space.
    pub meshes: Vec<Mesh>,
    /// The placed meshes. An object's index is the `instance` that a hit names.
    pub objects: Vec<Object>,
    /// The materials that the meshes' groups name.
    pub materials: Vec<Material>,
    /// Where the scene's origin is in the file's coordinates. It is zero unless
    /// [`Options::recenter`](crate::Options::recenter) subtracted it.
    pub origin: [f64; 3],
    /// What the file held that was left out, or looked wrong.
    pub warnings: Vec<Warning>,
}

/// Triangles over shared vertices, both in the file's order.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Mesh {
    /// The name in the file, or empty.
    pub name: String,
    /// The vertices.
    pub positions: Vec<[f32; 3]>,
    /// The same before they were rounded, if the mesh lies so far out that this may lose detail.
    /// A bake uses each coordinate that still rounds to the one in `positions`.
    pub precise_positions: Option<Vec<[f64; 3]>>,
    /// Three indices into `positions` each. A triangle's index is the `triangle` that a hit names.
    pub triangles: Vec<[u32; 3]>,
    /// Consecutive runs that together cover `triangles`.
    pub groups: Vec<Group>,
    /// The normals, if the file has any. They need not be of unit length.
    pub normals: Option<Attribute<3>>,
    /// The first set of texture coordinates, if the file has any. glTF counts `v` down from the
    /// top of an image, and OBJ and PLY up from the bottom.
    pub uvs: Option<Attribute<2>>,
}

impl Mesh {
    /// A mesh with no name, whose triangles form one group with no material.
    pub fn new(positions: Vec<[f32; 3]>, triangles: Vec<[u32; 3]>) -> Self {
        let groups = vec![Group::new(0..triangles.len(), None)];
        Self { positions, triangles, groups, ..Self::default() }
    }
}

/// A run of a mesh's triangles: a glTF primitive, an OBJ group or an STL solid.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Group {
    /// The name in the file, or empty.
    pub name: String,
    /// Its range of [`Mesh::triangles`].
    pub triangles: Range<usize>,
    /// An index into [`Scene::materials`].
    pub material: Option<usize>,
}

impl Group {
    /// A group with no name.
    pub fn new(triangles: Range<usize>, material: Option<usize>) -> Self {
        Self { name: String::new(), triangles, material }
    }
}

/// A mesh, placed in the world.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Object {
    /// The name in the file, or empty.
    pub name: String,
    /// An index into [`Scene::meshes`].
    pub mesh: usize,
    /// From the mesh's space to the world, by columns: the x, y and z axes, then the translation.
    pub transform: [[f32; 3]; 4],
    /// The same before it was rounded, if that changed it. A bake uses it while it still rounds to `transform`.
    pub precise_transform: Option<[[f64; 3]; 4]>,
    /// The index of the glTF node that it comes from. A node's instanced copies share it.
    pub node: Option<usize>,
}

impl Object {
    /// An object with no name that leaves `mesh` where it is.
    pub fn new(mesh: usize) -> Self {
        let transform = Transform::IDENTITY.narrowed();
        Self { name: String::new(), mesh, transform, precise_transform: None, node: None }
    }
}

/// Something that a reader of the scene should be told.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Warning {
    /// Points and lines have no surface.
    #[error("{0} points and lines were left out, since no ray can hit them")]
    PointsAndLines(usize),
    /// Polygons that cross themselves, or are too intricate to cut up in reasonable time.
    #[error("{0} polygons cross themselves or are too intricate, and may cover the wrong area")]
    TangledPolygons(usize),
    /// OBJ statements that are not read, such as free-form surfaces.
    #[error("{count} statements were left out; the first is {} on line {line}", quote(.keyword))]
    #[non_exhaustive]
    UnknownStatements {
        /// How many there were.
        count: usize,
        /// The word that starts the first.
        keyword: String,
        /// The line of the first, from 1.
        line: usize,
    },
    /// An OBJ file's material library is missing or broken. The geometry is whole.
    #[error("the materials in {} were left out: {reason}", quote(.name))]
    #[non_exhaustive]
    MaterialLibrary {
        /// The library, as the OBJ file names it.
        name: String,
        /// Why it could not be read.
        reason: String,
    },
    /// The scene is so far from the origin that [`Mesh::positions`] and [`Object::transform`] are
    /// visibly rounded. A bake keeps the detail; to draw them, use [`Options::recenter`](crate::Options::recenter).
    #[error(
        "coordinates reach {distance:.1e}, where 32-bit floats move vertices by up to {error:.1e}; \
         to use those, recenter the scene"
    )]
    #[non_exhaustive]
    FarFromOrigin {
        /// The largest coordinate.
        distance: f64,
        /// How far a coordinate may be off.
        error: f64,
    },
    /// Normals or texture coordinates are broken, and count as absent. The geometry is whole.
    #[error("some {what} were left out: {reason}")]
    #[non_exhaustive]
    BrokenAttribute {
        /// `"normals"` or `"texture coordinates"`.
        what: &'static str,
        /// Where the first fault is, and its cause.
        reason: String,
    },
    /// An OBJ file holds no text at all. That is valid, but it is also what a failed export leaves.
    #[error("the file is empty")]
    EmptyFile,
    /// The file goes on after everything that its header counts.
    #[error("the last {0} bytes were left out, since the header does not count them")]
    TrailingBytes(usize),
    /// glTF meshes that are in [`Scene::meshes`], but that no object places.
    #[error("{0} meshes are not placed by the default scene")]
    UnplacedMeshes(usize),
    /// glTF nodes whose skin or morph weights were not applied.
    #[error("{0} skinned or morphed objects were read undeformed")]
    Undeformed(usize),
}
