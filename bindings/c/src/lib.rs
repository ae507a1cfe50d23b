//! Boxwood as a C library. `include/boxwood_c.h` is generated from these files, comments and all.
//!
//! | File | Job |
//! |---|---|
//! | `status` | error codes and messages, and the checks of pointers |
//! | `input` | reads the caller's strided meshes and matrices |
//! | `scene` | makes, edits and saves a scene |
//! | `queries` | rays, points and shape casts |
//! | `gpu` | the WGSL and the buffers for any WebGPU |

#![allow(non_camel_case_types, reason = "the names are those of the C header")]
#![allow(
    clippy::missing_safety_doc,
    reason = "the header's opening comment has the rules for every call"
)]

pub mod status;

pub mod input;

pub mod scene;

pub mod queries;

pub mod gpu;
