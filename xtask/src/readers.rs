//! The readers in C and Python, and the npm package, which all run the conformance set: their tests and linters.

use crate::process::{Result, path_with, root, run};
use crate::tools;
use crate::web::npm;
use std::path::{Path, PathBuf};
use std::process::Command;

pub(crate) const CPPCHECK: &str =
    "--std=c99 --enable=warning,portability --error-exitcode=1 --quiet";

/// `program` is the folder of a `boxwood` that the tests can run.
pub(crate) fn test(program: &Path, data: Option<(&str, PathBuf)>) -> Result {
    let path = path_with(program)?;
    [python("pytest -q")?, npm("test")?]
        .iter_mut()
        .try_for_each(|tests| run(tests.env("PATH", &path).envs(data.clone())))
}

pub(crate) fn lint() -> Result {
    for words in ["ruff check", "ruff format --check", "mypy --strict boxwood_blob.py"] {
        run(&mut python(words)?)?;
    }
    run(&mut npm("run lint")?)?;
    run(within("c", "cppcheck", CPPCHECK).args(["-I.", "check.c", "../../fuzz/src/c_reader.c"]))
}

fn within(reader: &str, program: impl AsRef<Path>, words: &str) -> Command {
    let mut command = Command::new(program.as_ref());
    command.current_dir(root().join("readers").join(reader)).args(words.split(' '));
    command
}

/// A Python module's command line.
fn python(words: &str) -> Result<Command> {
    Ok(within("python", tools::python()?, &format!("-m {words}")))
}
