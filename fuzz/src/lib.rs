//! What must hold for any bytes at all. Each function is a fuzz target, and panics if it does not.

mod blob;
mod builder;
mod meshes;
mod npy;
mod queries;

// The program has no library, so its reader of rays is compiled here too, with what that needs.
#[allow(dead_code, reason = "the reader uses a part")]
#[path = "../../crates/boxwood-cli/src/terminal"]
mod terminal {
    pub(crate) mod console;
    pub(crate) mod text;
}

pub use blob::blob;
pub use builder::builder;
pub use meshes::{gltf, meshopt, obj, ply, stl};
pub use npy::npy;

/// Makes a program of a target. Built without `cargo fuzz`, it runs the files that it is given.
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
