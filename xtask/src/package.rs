//! `cargo xtask package`: the crates as their users get them.

use crate::process::{Result, cargo, fail, root, run};
use std::path::PathBuf;
use std::process::Command;
use std::{fs, io};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const WITH_WGPU: [&str; 2] = ["boxwood", "gpu-trace"];
const WITHOUT_WGPU: [&str; 6] =
    ["boxwood-shaders", "bvh-build", "bvh-format", "bvh-query", "draw-sort", "mesh-import"];
const WITHOUT_STD: [&str; 3] = ["boxwood-shaders", "bvh-format", "draw-sort"];

pub(crate) fn all() -> Result {
    // Cargo's own check builds wgpu three times over. What follows builds every package, and runs it.
    let mut package = cargo("package --no-verify --allow-dirty --quiet");
    let names = || libraries().chain(["boxwood-cli"]);
    run(package.args(names().flat_map(|name| ["--package", name])).current_dir(root()))?;
    prepare().or_else(in_folder)?;
    for name in names() {
        // With the times in the archive, Cargo would take changed files for those it has built.
        let archive = format!("../{name}-{VERSION}.crate");
        run(Command::new("tar").args(["-xmf", &archive]).current_dir(folder()))?;
    }
    libraries().try_for_each(works_alone)?;
    WITHOUT_STD.into_iter().try_for_each(needs_no_std)?;
    program_works()
}

fn libraries() -> impl Iterator<Item = &'static str> {
    WITHOUT_WGPU.into_iter().chain(WITH_WGPU)
}

fn folder() -> PathBuf {
    root().join("target/package/unpacked")
}

fn in_folder<T>(cause: io::Error) -> Result<T> {
    fail(&format!("{}: {cause}", folder().display()))
}

/// Empties the folder, and makes Cargo take our crates from it.
fn prepare() -> io::Result<()> {
    if folder().exists() {
        fs::remove_dir_all(folder())?;
    }
    let patches = libraries().map(|name| format!("{name}.path = '{name}-{VERSION}'\n"));
    // Each project leaves most patches unused, which Cargo would warn of.
    let config = "term.quiet = true\nprofile.dev.debug = false\n[patch.crates-io]\n";
    fs::create_dir_all(folder().join(".cargo"))?;
    fs::write(folder().join(".cargo/config.toml"), config.to_owned() + &String::from_iter(patches))
}

fn cargo_in(project: &str, words: &str) -> Command {
    let mut command = cargo(words);
    command
        .current_dir(folder().join(project))
        .env("CARGO_TARGET_DIR", root().join("target/alone"));
    command
}

/// The code in its README works with no other dependency.
fn works_alone(name: &str) -> Result {
    eprintln!("Trying {name} alone");
    let source = format!(r#"#![doc = include_str!("../../{name}-{VERSION}/README.md")]"#);
    new_project(name, true, &source)?;
    run(&mut cargo_in("user", "test --doc"))?;
    let tree = cargo_in("user", "tree --prefix none").output().or_else(in_folder)?;
    let tree = String::from_utf8_lossy(&tree.stdout);
    let has = |package: &str| tree.lines().any(|line| line.starts_with(&format!("{package} v")));
    if !has(name) || has("wgpu") != WITH_WGPU.contains(&name) {
        return fail(&format!("only {WITH_WGPU:?} should pull in wgpu, and {name} differs"));
    }
    Ok(())
}

/// If anything links `std`, there are two panic handlers.
fn needs_no_std(name: &str) -> Result {
    eprintln!("Trying {name} without std");
    let handler = "#[panic_handler] fn stop(_: &core::panic::PanicInfo) -> ! { loop {} }";
    new_project(name, false, &format!("#![no_std] pub use {}; {handler}", name.replace('-', "_")))?;
    run(&mut cargo_in("user", "check"))
}

fn program_works() -> Result {
    eprintln!("Trying the program");
    let program = |words| cargo_in(&format!("boxwood-cli-{VERSION}"), &format!("run -- {words}"));
    run(program("bake -o a.bxw").arg(root().join("examples/embedded/pyramid.obj")))?;
    run(&mut program("render a.bxw -o a.png --size 32x32"))
}

/// Writes the project `user`, with one dependency, and the versions that the workspace has locked.
fn new_project(name: &str, default_features: bool, source: &str) -> Result {
    let manifest = format!(
        "package = {{ name = 'user', edition = '2024' }}\nworkspace = {{}}\n\
         dependencies.{name} = {{ version = '{VERSION}', default-features = {default_features} }}"
    );
    let project = folder().join("user");
    let write = || {
        fs::create_dir_all(project.join("src"))?;
        fs::copy(root().join("Cargo.lock"), project.join("Cargo.lock"))?;
        fs::write(project.join("Cargo.toml"), manifest)?;
        fs::write(project.join("src/lib.rs"), source)
    };
    write().or_else(in_folder)
}
