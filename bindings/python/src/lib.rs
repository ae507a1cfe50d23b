//! `boxwood._native`: what the Python package calls once it has checked and broadcast its arrays.
//! `python/boxwood/_native.pyi` lists the calls.
//!
//! | File | Job |
//! |---|---|
//! | `scene` | makes, edits and saves a scene |
//! | `queries` | answers batches of rays, points and shapes |
//! | `surfaces` | gives hits their points and normals, when Python asks for those |
//! | `arrays` | reads and writes NumPy's memory |
//! | `threads` | runs work without the GIL, and stops it at Ctrl-C |
//! | `device` | chooses between the CPU and the GPU |
//! | `failure` | turns errors into Python's exceptions |

mod arrays;
mod device;
mod failure;
mod queries;
mod scene;
mod surfaces;
mod threads;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::queries::{
        cast, cast_all, cast_shapes, closest, contains, occluded, signed_distance,
    };
    #[pymodule_export]
    use crate::scene::Scene;
    #[pymodule_export]
    use crate::surfaces::Surfaces;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
