//! The guide's `src/lib.rs`.

include!(concat!(env!("OUT_DIR"), "/lib.rs"));
