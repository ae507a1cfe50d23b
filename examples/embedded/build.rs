//! Bakes the mesh whenever it changes.

use std::path::Path;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=pyramid.obj");
    let scene = boxwood::import("pyramid.obj")?;
    for warning in &scene.warnings {
        println!("cargo::warning=pyramid.obj: {warning}");
    }
    let blob = boxwood::bake(&scene, boxwood::Quality::Best)?;
    Ok(blob.save(Path::new(&std::env::var("OUT_DIR")?).join("pyramid.bxw"))?)
}
