//! Meshes, tracers and an oracle for the tests.

#[path = "../../../examples/common/descriptors.rs"]
pub(crate) mod descriptors;
pub(crate) mod meshes;
pub(crate) mod oracle;
pub(crate) mod probes;
pub(crate) mod scenes;
pub(crate) mod tracers;

use glam::Vec3;

/// A path in the folder of public test files.
pub(crate) fn data(path: &str) -> std::path::PathBuf {
    std::path::Path::new(&std::env::var_os("BOXWOOD_DATA").expect("BOXWOOD_DATA is not set"))
        .join(path)
}

/// A point in the cube from -1 to 1.
pub(crate) fn in_cube(rng: &mut fastrand::Rng) -> Vec3 {
    Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0
}
