//! What the tests of several parts need: the public data, and Python with its development tools.

use crate::process::{Result, fail, root, run};
use std::path::PathBuf;
use std::process::Command;

/// Names the folder of real scenes, mesh files and hard cases.
const DATA: &str = "BOXWOOD_DATA";

/// That variable, if it is set, with a path that holds in any folder.
pub(crate) fn data() -> Result<Option<(&'static str, PathBuf)>> {
    let Some(folder) = std::env::var_os(DATA) else { return Ok(None) };
    match std::fs::canonicalize(&folder) {
        Ok(folder) => Ok(Some((DATA, folder))),
        Err(cause) => fail(&format!("{DATA} names {}: {cause}", folder.display())),
    }
}

/// The interpreter of an environment that has `xtask/requirements.txt`.
pub(crate) fn python() -> Result<PathBuf> {
    let environment = root().join("target/python");
    let python = environment.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    if !python.exists() {
        run(Command::new("python3").args(["-m", "venv"]).arg(environment))?;
    }
    let install = ["-m", "pip", "install", "-q", "--disable-pip-version-check", "-r"];
    run(Command::new(&python).args(install).arg(root().join("xtask/requirements.txt")))?;
    Ok(python)
}
