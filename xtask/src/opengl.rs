//! Runs the GPU tests on OpenGL, one to a process, since threads cannot share wgpu's context for long.

use crate::process::{Result, cargo, fail};
use std::ffi::OsString;
use std::process::{Command, Output};
use std::sync::Mutex;
use std::thread;

/// The test programs that use a GPU.
const PROGRAMS: &str = "--test draws --test program --test promises";
/// Their modules that do not, and then those that take minutes to test trees and sizes, which no backend changes.
const LEFT_OUT: &str = "among bake blobs building casts fast_math inspect keys lists output proximity recording translators \
    large random splits tuning";

/// `filter` goes to the test programs.
pub(crate) fn run_tests(filter: &[OsString]) -> Result {
    let listed = output_of(test_programs().arg("--list").args(filter))?;
    let listed = String::from_utf8_lossy(&listed.stdout);
    let is_wanted =
        |name: &&str| !LEFT_OUT.split(' ').any(|it| name.split("::").next() == Some(it));
    let names = listed.lines().filter_map(|line| line.strip_suffix(": test")).filter(is_wanted);
    let queue = Mutex::new(names);
    let next = || queue.lock().ok()?.next();
    let failures = || std::iter::from_fn(next).filter(|name| run_one(name).is_err()).count();

    let cores = thread::available_parallelism().map_or(1, usize::from);
    let failed: usize = thread::scope(|scope| {
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(failures)).collect();
        workers.into_iter().map(|worker| worker.join().unwrap_or(1)).sum()
    });
    if failed == 0 { Ok(()) } else { fail(&format!("{failed} tests failed on OpenGL")) }
}

fn run_one(name: &str) -> Result {
    eprintln!("On OpenGL: {name}");
    output_of(test_programs().args(["--exact", name])).map(drop)
}

fn test_programs() -> Command {
    let mut command = cargo(&format!("test --workspace --all-features {PROGRAMS} --"));
    command.env("WGPU_BACKEND", "gl");
    command
}

/// Runs a command, and shows what it printed only if it fails.
fn output_of(command: &mut Command) -> Result<Output> {
    match command.output() {
        Ok(output) if output.status.success() => Ok(output),
        Ok(output) => fail(&String::from_utf8_lossy(&[output.stdout, output.stderr].concat())),
        Err(cause) => fail(&format!("cannot start Cargo: {cause}")),
    }
}
