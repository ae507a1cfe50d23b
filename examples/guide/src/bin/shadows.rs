//! The guide's `src/bin/shadows.rs`.

include!(concat!(env!("OUT_DIR"), "/shadows.rs"));
