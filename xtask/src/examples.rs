//! Runs every example, in `target/examples`, where their pictures are left.

use crate::process::{Result, fail, path_with, root, run};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};

/// The examples that need an argument.
const ARGUMENTS: [(&str, &str); 7] = [
    ("bake_folder", "."),
    ("conformance", "conformance"),
    ("height_map", "pyramid.bxw"),
    ("openness", "pyramid.bxw"),
    ("print_wgsl", "pyramid.bxw"),
    ("summary", "pyramid.obj"),
    ("walk", "pyramid.bxw"),
];

/// `programs` is the folder into which `cargo test` has built the program and the examples.
pub(crate) fn run_all(programs: &Path) -> Result {
    let folder = root().join("target/examples");
    let prepared = prepare(&folder).and_then(|()| names());
    let names = prepared.or_else(|cause| fail(&format!("{}: {cause}", folder.display())))?;
    let path = path_with(programs)?;
    let start = |program: PathBuf| {
        let mut command = Command::new(program);
        command.current_dir(&folder).env("PATH", &path).stdout(Stdio::null());
        command
    };
    run(start(programs.join("boxwood")).args(["bake", "pyramid.obj", "-o", "pyramid.bxw"]))?;
    names.iter().try_for_each(|name| {
        eprintln!("Running the example {name}");
        let argument = ARGUMENTS.iter().find(|(example, _)| example == name).map(|found| found.1);
        run(start(programs.join("examples").join(name)).args(argument))
    })
}

/// Empties the folder, and puts in it a mesh, and the blob that the conformance set starts from.
fn prepare(folder: &Path) -> io::Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    fs::create_dir_all(folder.join("conformance/valid"))?;
    let frozen = "conformance/valid/1-scene.bxw";
    fs::copy(root().join("readers").join(frozen), folder.join(frozen))?;
    fs::copy(root().join("examples/embedded/pyramid.obj"), folder.join("pyramid.obj")).map(drop)
}

/// The name of each Rust file in a crate's `examples` folder.
fn names() -> io::Result<Vec<String>> {
    let mut crates = vec![root().join("shaders")];
    for entry in fs::read_dir(root().join("crates"))? {
        crates.push(entry?.path());
    }
    let mut names = Vec::new();
    for folder in crates {
        for entry in fs::read_dir(folder.join("examples"))? {
            let path = entry?.path();
            if path.extension() == Some(OsStr::new("rs")) {
                names.push(path.file_stem().unwrap_or_default().to_string_lossy().into_owned());
            }
        }
    }
    names.sort();
    Ok(names)
}
