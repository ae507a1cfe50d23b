//! `cargo xtask bevy`: the plugin's lints and tests.

use crate::process::{Result, cargo, root, run};

/// Bevy asks for a later Rust than it needs.
const CHECKS: [&str; 4] = [
    "fmt --check",
    "clippy --ignore-rust-version --locked --all-targets -- -D warnings",
    "doc --ignore-rust-version --no-deps",
    "test --ignore-rust-version",
];

pub(crate) fn all() -> Result {
    let folder = root().join("integrations/bevy");
    CHECKS.iter().try_for_each(|check| {
        run(cargo(check).current_dir(&folder).env("RUSTDOCFLAGS", "-D warnings"))
    })
}
