//! The guide's `src/main.rs`.

include!(concat!(env!("OUT_DIR"), "/main.rs"));
