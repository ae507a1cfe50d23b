//! The workspace's own commands. Each one only starts other programs.

mod lint;
mod mesa;
mod process;
mod test;

use process::{Result, release, root, run};
use std::process::ExitCode;

const USAGE: &str = "\
Usage: cargo xtask COMMAND

  demo [ARGS]    Generate a scene, bake it, trace it, and write a picture to target/demo
  bake ARGS      Run `boxwood bake`
  bench [ARGS]   Measure Boxwood against its peers; --help lists the suites
  test [ARGS]    Run the tests, after installing a software GPU driver if there is no GPU
  lint           Run rustfmt, clippy and rustdoc";

fn main() -> ExitCode {
    let mut arguments = std::env::args_os().skip(1);
    let command = arguments.next().unwrap_or_default();
    let arguments: Vec<_> = arguments.collect();
    let outcome: Result = match command.to_str() {
        Some("demo") => {
            let folder = root().join("target/demo");
            run(release("boxwood-cli").args(["demo", "-o"]).arg(folder).args(arguments))
        }
        Some("bake") => run(release("boxwood-cli").arg("bake").args(arguments)),
        Some("bench") => run(release("boxwood-benches").args(arguments)),
        Some("test") => test::all(&arguments),
        Some("lint") if arguments.is_empty() => lint::all(),
        Some("help" | "--help" | "-h") => {
            println!("{USAGE}");
            Ok(())
        }
        _ => {
            eprintln!("{USAGE}");
            Err(ExitCode::from(2))
        }
    };
    outcome.err().unwrap_or(ExitCode::SUCCESS)
}
