//! What the crates promise together. One binary, so that it links once and shares one device.

mod blobs;
mod buffers;
mod building;
mod cases;
mod crossings;
mod dynamic;
mod frozen;
mod hooks;
mod instances;
mod large;
mod layouts;
mod own_shader;
mod pairs;
mod proximity;
mod random;
mod ray_rules;
mod refit;
mod splits;
mod support;
mod tuning;
mod watertight;
