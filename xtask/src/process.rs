//! Starting programs.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitCode};

/// A failure has already been explained, so only its exit code is left.
pub(crate) type Result<T = ()> = std::result::Result<T, ExitCode>;

/// The workspace's folder.
pub(crate) fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// Cargo with these words. It stays in the current folder, so the user's paths keep their meaning.
pub(crate) fn cargo(words: &str) -> Command {
    let mut command = Command::new(env!("CARGO"));
    command.args(words.split_whitespace());
    command
}

/// A package's program, built for speed and ready for its arguments.
pub(crate) fn release(package: &str) -> Command {
    cargo(&format!("run --release --package {package} --"))
}

/// The `PATH` variable, with `folder` first.
pub(crate) fn path_with(folder: &Path) -> Result<OsString> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::join_paths([folder.into()].into_iter().chain(std::env::split_paths(&path)))
        .or_else(|_| fail("the target folder cannot be put on the PATH"))
}

/// Runs a command to its end, and passes its exit code on if it fails.
pub(crate) fn run(command: &mut Command) -> Result {
    match command.status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => {
            Err(status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(1).into())
        }
        Err(cause) => fail(&format!("cannot start {}: {cause}", command.get_program().display())),
    }
}

pub(crate) fn fail<T>(message: &str) -> Result<T> {
    eprintln!("error: {message}");
    Err(ExitCode::FAILURE)
}
