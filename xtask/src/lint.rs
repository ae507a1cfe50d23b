//! `cargo xtask lint`.

use crate::process::{Result, cargo, run};

const CHECKS: [&str; 5] = [
    "fmt --all --check",
    "clippy --workspace --all-features --all-targets -- -D warnings",
    // The program and the benchmarks would turn the libraries' features back on.
    "clippy --workspace --exclude boxwood-cli --exclude boxwood-benches --exclude gpu-trace \
     --exclude boxwood-fuzz --exclude boxwood-manual --exclude embedded \
     --exclude hello-boxwood --no-default-features -- -D warnings",
    "clippy --package boxwood-cli --no-default-features -- -D warnings",
    "doc --workspace --all-features --no-deps",
];

pub(crate) fn all() -> Result {
    CHECKS.iter().try_for_each(|check| run(cargo(check).env("RUSTDOCFLAGS", "-D warnings")))
}
