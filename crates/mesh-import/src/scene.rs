//! What a mesh file holds.

use std::ops::Range;

use glam::DAffine3;

use crate::{Attribute, Image, Material, Warning, transform};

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
    /// The images that the materials' textures name, with [`Options::textures`](crate::Options::textures).
    pub images: Vec<Image>,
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
    /// The positions before rounding to `f32`, if the mesh lies so far out that rounding may lose detail.
    /// A bake uses each coordinate that still rounds to the one in `positions`.
    pub precise_positions: Option<Vec<[f64; 3]>>,
    /// Three indices into `positions` each. A triangle's index is the `triangle` that a hit names.
    pub triangles: Vec<[u32; 3]>,
    /// Consecutive runs that together cover `triangles`.
    pub groups: Vec<Group>,
    /// The normals, if the file has any. They need not be of unit length.
    pub normals: Option<Attribute<3>>,
    /// The texture coordinates, if the file has any: in glTF, those at which the base colour texture
    /// is sampled. glTF counts `v` down from the top of an image, and OBJ and PLY up from the bottom.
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
    /// The name in the file, or else that of its mesh, or empty.
    pub name: String,
    /// An index into [`Scene::meshes`].
    pub mesh: usize,
    /// If `KHR_node_visibility` hides the object, the mesh that it would show. `mesh` is then an
    /// empty one, so that the object keeps its number.
    pub hidden_mesh: Option<usize>,
    /// From the mesh's space to the world, by columns: the x, y and z axes, then the translation.
    pub transform: [[f32; 3]; 4],
    /// The transform before rounding to `f32`, if rounding changed it.
    /// A bake uses it while it still rounds to `transform`.
    pub precise_transform: Option<[[f64; 3]; 4]>,
    /// The index of the glTF node that the object comes from. A node's instanced copies share it.
    pub node: Option<usize>,
}

impl Object {
    /// An object with no name that leaves `mesh` where it is.
    pub fn new(mesh: usize) -> Self {
        let transform = transform::to_f32(DAffine3::IDENTITY);
        Self {
            name: String::new(),
            mesh,
            hidden_mesh: None,
            transform,
            precise_transform: None,
            node: None,
        }
    }
}
