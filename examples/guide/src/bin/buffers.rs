//! The guide's `src/bin/buffers.rs`.

include!(concat!(env!("OUT_DIR"), "/buffers.rs"));
