//! `cargo xtask test`.

use crate::process::{Result, cargo, fail, run};
use crate::{examples, mesa, opengl, readers, tools};
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

/// Not OpenGL: wgpu has one lock on its context, and panics when a thread has waited too long for
/// it. So `opengl.rs` gives each test a process of its own.
const BACKENDS: &str = "vulkan,metal,dx12";

/// Runs every test. `arguments` go to the test programs, as a filter for instance.
/// `with_others` adds the examples, and the tests that need more than Rust: the readers', those
/// under clang, and those on OpenGL.
pub(crate) fn all(arguments: &[OsString], with_others: bool) -> Result {
    if !has_adapter()? {
        eprintln!("wgpu finds no Vulkan, Metal or Direct3D adapter, and the GPU tests need one.");
        mesa::install()?;
        if !has_adapter()? {
            return fail("wgpu still finds no adapter; check WGPU_BACKEND and VK_DRIVER_FILES");
        }
    }
    let mut test = cargo("test --workspace --all-features --no-fail-fast --");
    let data = tools::data()?;
    test.envs(data.clone()).args(data.as_ref().map(|_| "--include-ignored"));
    if !with_others {
        test.args(["--skip", "fast_math::"]);
    }
    run(on_backends(test.args(arguments)))?;
    if with_others {
        readers::test(&programs(), data)?;
        examples::run_all(&programs())?;
        opengl::run_tests(arguments)?;
    }
    Ok(())
}

/// Building the tests also builds the program, into the folder that this one runs from.
fn programs() -> PathBuf {
    std::env::current_exe().unwrap_or_default().with_file_name("")
}

fn has_adapter() -> Result<bool> {
    run(&mut cargo("test --workspace --all-features --no-run"))?;
    Ok(run(on_backends(Command::new(programs().join("boxwood")).arg("devices"))).is_ok())
}

fn on_backends(command: &mut Command) -> &mut Command {
    command.env("WGPU_BACKEND", std::env::var_os("WGPU_BACKEND").unwrap_or(BACKENDS.into()))
}
