//! The npm package: its tests, its linters, and its page.

use crate::process::{Result, release, root, run};
use std::process::Command;

/// Serves the page on loopback, with the demo's blob.
pub(crate) fn serve() -> Result {
    let blob = root().join("target/demo/demo.bxw");
    if !blob.exists() {
        run(release("boxwood-cli").args(["demo", "-o"]).arg(root().join("target/demo")))?;
    }
    run(&mut within("node", "tools/build.js"))?;
    run(within("node", "tools/serve.js").arg(blob).arg("eye=0,5,11&target=0,0.8,0"))
}

/// Installs the package's tools, and gives npm's command line.
pub(crate) fn npm(words: &str) -> Result<Command> {
    let npm = if cfg!(windows) { "npm.cmd" } else { "npm" };
    run(&mut within(npm, "install --no-audit --no-fund --silent"))?;
    Ok(within(npm, words))
}

fn within(program: &str, words: &str) -> Command {
    let mut command = Command::new(program);
    command.current_dir(root().join("bindings/js")).args(words.split(' '));
    command
}
