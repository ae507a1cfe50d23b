//! `cargo xtask package`: the crates as their users get them.

use crate::process::{Result, cargo, fail, root, run};
use std::path::Path;
use std::process::Command;
use std::{fs, io};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const WITH_WGPU: [&str; 2] = ["boxwood", "gpu-trace"];
const WITHOUT_WGPU: [&str; 6] =
    ["boxwood-shaders", "bvh-build", "bvh-format", "bvh-query", "draw-sort", "mesh-import"];
const WITHOUT_STD: [&str; 3] = ["boxwood-shaders", "bvh-format", "draw-sort"];

pub(crate) fn all() -> Result {
    let mut package = cargo("package --allow-dirty --package boxwood-cli");
    run(package.args(libraries().flat_map(|name| ["--package", name])).current_dir(root()))?;
    libraries().try_for_each(works_alone)?;
    WITHOUT_STD.into_iter().try_for_each(needs_no_std)
}

fn libraries() -> impl Iterator<Item = &'static str> {
    WITHOUT_WGPU.into_iter().chain(WITH_WGPU)
}

/// The code in its README works with no other dependency.
fn works_alone(name: &str) -> Result {
    let source = format!(r#"#![doc = include_str!("../../../{name}-{VERSION}/README.md")]"#);
    run(&mut in_new_project(name, true, &source, "test --doc")?)?;
    let tree = in_new_project(name, true, &source, "tree --quiet --invert wgpu")?.output();
    if tree.is_ok_and(|found| found.status.success()) != WITH_WGPU.contains(&name) {
        return fail(&format!("only {WITH_WGPU:?} should pull in wgpu, and {name} differs"));
    }
    Ok(())
}

/// If anything links `std`, there are two panic handlers.
fn needs_no_std(name: &str) -> Result {
    let handler = "#[panic_handler] fn stop(_: &core::panic::PanicInfo) -> ! { loop {} }";
    let source = format!("#![no_std] pub use {}; {handler}", name.replace('-', "_"));
    run(&mut in_new_project(name, false, &source, "check")?)
}

/// Cargo, in a project that has one dependency, and takes our crates from their packages.
fn in_new_project(name: &str, defaults: bool, source: &str, words: &str) -> Result<Command> {
    let patch = |name| format!("{name}.path = '../../{name}-{VERSION}'\n");
    let manifest = format!(
        "package = {{ name = 'user', edition = '2024' }}\nworkspace = {{}}\n\
         dependencies.{name} = {{ version = '{VERSION}', default-features = {defaults} }}\n\
         [patch.crates-io]\n{}",
        libraries().map(patch).collect::<String>()
    );
    let folder = root().join("target/package/alone").join(name);
    write_project(&folder, &manifest, source)
        .or_else(|cause| fail(&format!("{}: {cause}", folder.display())))?;
    let mut command = cargo(words);
    command.current_dir(folder).env("CARGO_TARGET_DIR", root().join("target"));
    // Each project leaves most of the patches unused, which Cargo would warn of.
    command.env("CARGO_TERM_QUIET", "true");
    Ok(command)
}

fn write_project(folder: &Path, manifest: &str, source: &str) -> io::Result<()> {
    fs::create_dir_all(folder.join("src"))?;
    fs::copy(root().join("Cargo.lock"), folder.join("Cargo.lock"))?;
    fs::write(folder.join("Cargo.toml"), manifest)?;
    fs::write(folder.join("src/lib.rs"), source)
}
