//! What `import` promises, checked through files.

mod collected;
mod common;
mod damage;
mod gltf;
mod gltf_nodes;
mod gltf_sample;
mod obj;
mod ply;
mod polygons;
mod stl;
mod text;
