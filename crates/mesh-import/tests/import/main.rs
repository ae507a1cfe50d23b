//! What `import` promises, checked through files.

mod collected;
mod common;
mod compressed;
mod damage;
mod gltf;
mod gltf_nodes;
mod gltf_poses;
mod gltf_sample;
mod lenient;
mod limits;
mod links;
mod materials;
mod obj;
mod origin;
mod ply;
mod polygons;
mod stl;
mod surfaces;
mod text;
mod textures;
