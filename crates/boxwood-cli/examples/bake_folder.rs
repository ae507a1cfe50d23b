//! Bakes every mesh in a folder with the installed program, and reads each blob's figures as JSON.

use anyhow::{Context, Result, ensure};
use std::process::{Command, Stdio};

fn main() -> Result<()> {
    let folder = std::env::args_os().nth(1).context("name a folder of meshes")?;
    for entry in std::fs::read_dir(folder)? {
        let mesh = entry?.path();
        let kind = mesh.extension().unwrap_or_default().to_ascii_lowercase();
        if ["obj", "ply", "stl", "gltf", "glb"].iter().any(|known| kind == *known) {
            let blob = mesh.with_extension("bxw");
            run(Command::new("boxwood").arg("bake").arg(&mesh).arg("-o").arg(&blob))?;
            let json = run(Command::new("boxwood").args(["inspect", "--json"]).arg(&blob))?;
            let facts: serde_json::Value = serde_json::from_slice(&json)?;
            println!("{blob:?}: {} triangles in {} bytes", facts["triangles"], facts["bytes"]);
        }
    }
    Ok(())
}

/// Returns the results, and lets warnings and errors through to the user.
fn run(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.stderr(Stdio::inherit()).output().context("cannot start boxwood")?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(output.stdout)
}
