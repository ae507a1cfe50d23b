//! `gpu` is a layer of its own: it uses only what the rest of the crate makes public, and the rest
//! does not use it.

extern crate alloc;

// The layer's source is compiled again here, outside the crate, where private items are out of reach.
#[allow(dead_code, unreachable_pub, unused_imports, reason = "the copy need only compile")]
#[path = "../src/gpu/mod.rs"]
mod gpu;

use bvh_format::*;
use std::fs;
use std::path::PathBuf;

#[test]
fn nothing_below_the_gpu_layer_uses_it() {
    let mut paths = vec![PathBuf::from("src")];
    let mut checked = 0;
    while let Some(path) = paths.pop() {
        if path.is_file() {
            assert!(!fs::read_to_string(&path).unwrap().contains("gpu::"), "{}", path.display());
            checked += 1;
        } else if !path.ends_with("gpu") {
            paths.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        }
    }
    assert!(checked > 10);
}
