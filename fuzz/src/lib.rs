//! The fuzz targets. Each takes arbitrary bytes, and panics if an invariant is broken.

mod blob;
mod builder;
mod compact;
mod meshes;
mod npy;
mod queries;

// boxwood-cli has no library, so its `.npy` reader is compiled here too, and needs these modules.
#[allow(dead_code, reason = "the reader uses a part")]
#[path = "../../crates/boxwood-cli/src/terminal"]
mod terminal {
    pub(crate) mod console;
    pub(crate) mod text;
}

pub use blob::blob;
pub use builder::builder;
pub use compact::compact;
pub use meshes::{gltf, meshopt, obj, ply, stl};
pub use npy::npy;

/// Defines a fuzz target's entry point. Without `cargo fuzz`, it runs the files given as arguments.
#[macro_export]
macro_rules! target {
    ($check:ident) => {
        #[cfg(fuzzing)]
        libfuzzer_sys::fuzz_target!(|bytes: &[u8]| $crate::$check(bytes));

        #[cfg(not(fuzzing))]
        fn main() -> std::io::Result<()> {
            let run = |path| std::fs::read(path).map(|bytes| $crate::$check(&bytes));
            std::env::args_os().skip(1).try_for_each(run)
        }
    };
}
