//! Reads OBJ, PLY, STL and glTF files into meshes, objects and materials

mod scene;

pub use scene::{Group, Material, Mesh, Object, Scene, Warning};
