//! `cargo xtask bindings`: the C library and the Python package, as their users get them.

use crate::process::{Result, cargo, root, run};
use crate::tools::{data, python};
use std::process::Command;

const RUST_CHECKS: [&str; 4] = [
    "fmt --check",
    "clippy --all-targets --locked -- -D warnings",
    "doc --no-deps",
    "test --package boxwood-c-header",
];

const PYTHON_CHECKS: [&str; 4] = [
    "ruff check",
    "ruff format --check",
    "mypy --strict python/python python/examples",
    // The peers need not be installed.
    "mypy --strict --ignore-missing-imports python/python python/benches",
];

pub(crate) fn all() -> Result {
    let folder = root().join("bindings");
    let target = folder.join("target");
    let within =
        |mut command: Command| run(command.current_dir(&folder).env("CARGO_TARGET_DIR", &target));
    for words in RUST_CHECKS {
        let mut check = cargo(words);
        check.env("RUSTDOCFLAGS", "-D warnings");
        within(check)?;
    }
    let python = python()?;
    let module = |words: &str| {
        let mut command = Command::new(&python);
        command.arg("-m").args(words.split(' '));
        command
    };
    PYTHON_CHECKS.into_iter().try_for_each(|words| within(module(words)))?;
    let mut cppcheck = Command::new("cppcheck");
    cppcheck.args(crate::readers::CPPCHECK.split(' ')).args(["-Ic/include", "c/tests/calls.c"]);
    within(cppcheck)?;

    within(module("python.tests.new_user target/wheel"))?;
    within(module(
        "pip install -q --force-reinstall --no-deps --no-index -f target/wheel boxwood",
    ))?;
    let mut tests = module("pytest -q c/tests python/tests");
    tests.envs(data()?);
    within(tests)
}
