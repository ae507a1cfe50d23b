//! `cargo xtask fuzz`.

use crate::process::{Result, root, run};
use std::ffi::{OsStr, OsString};
use std::process::Command;

/// Ten minutes in all, and ten seconds for one input, which is how a loop shows.
const LIMITS: &str = "-max_total_time=600 -timeout=10 -max_len=16384";

/// Runs one target. `arguments` go to libFuzzer.
pub(crate) fn target(name: &OsStr, arguments: &[OsString]) -> Result {
    let [corpus, inputs] = ["fuzz/corpus", "fuzz/inputs"].map(|each| root().join(each).join(name));
    // If this fails, libFuzzer says so.
    _ = std::fs::create_dir_all(&corpus);
    let more_seeds = match name.to_str() {
        Some("blob" | "compact") => Some("readers/conformance"),
        Some("gltf") => Some("crates/mesh-import/tests/import/compressed"),
        _ => None,
    };
    let mut fuzz = Command::new("rustup");
    fuzz.current_dir(root()).args("run nightly cargo fuzz run --target-dir target/fuzz".split(' '));
    fuzz.arg(name).args([corpus, inputs]).args(more_seeds);
    run(fuzz.arg("--").args(LIMITS.split(' ')).args(arguments))
}
