//! `cargo xtask test`.

use crate::mesa;
use crate::process::{Result, cargo, fail, run};
use std::ffi::OsString;
use std::process::Command;

/// Names the folder of real scenes, mesh files and hard cases.
const DATA: &str = "BOXWOOD_DATA";

/// wgpu's OpenGL backend gives up when several threads share an adapter, as the tests do.
const BACKENDS: &str = "vulkan,metal,dx12";

/// Runs every test. `arguments` go to the test programs, as a filter for instance.
pub(crate) fn all(arguments: &[OsString]) -> Result {
    if !has_adapter()? {
        eprintln!("wgpu finds no Vulkan, Metal or Direct3D adapter, and the GPU tests need one.");
        mesa::install()?;
        if !has_adapter()? {
            return fail("wgpu still finds no adapter; check WGPU_BACKEND and VK_DRIVER_FILES");
        }
    }
    let mut test = cargo("test --workspace --all-features --no-fail-fast --");
    if let Some(folder) = std::env::var_os(DATA) {
        // Each test starts in its own crate's folder.
        match std::fs::canonicalize(&folder) {
            Ok(folder) => test.env(DATA, folder).arg("--include-ignored"),
            Err(cause) => return fail(&format!("{DATA} names {}: {cause}", folder.display())),
        };
    }
    run(on_backends(test.args(arguments)))
}

fn has_adapter() -> Result<bool> {
    // Building the tests also builds the program, into the folder that this one runs from.
    run(&mut cargo("test --workspace --all-features --no-run"))?;
    let program = std::env::current_exe().unwrap_or_default().with_file_name("boxwood");
    Ok(run(on_backends(Command::new(program).arg("devices"))).is_ok())
}

fn on_backends(command: &mut Command) -> &mut Command {
    command.env("WGPU_BACKEND", std::env::var_os("WGPU_BACKEND").unwrap_or(BACKENDS.into()))
}
