//! The workspace's own commands. Each one only starts other programs.

mod bevy;
mod bindings;
mod examples;
mod fuzz;
mod hardware_rays;
mod lint;
mod mesa;
mod opengl;
mod package;
mod process;
mod readers;
mod test;
mod tools;
mod web;

use process::{Result, release, root, run};
use std::process::ExitCode;

const USAGE: &str = "\
Usage: cargo xtask COMMAND

  demo [ARGS]    Generate a scene, bake it, trace it, and write a picture to target/demo
  bake ARGS      Run `boxwood bake`
  bench [ARGS]   Measure Boxwood against its peers; --help lists the suites
  test [ARGS]    Run the tests, after installing a software GPU driver if there is no GPU
  lint           Run rustfmt, clippy and rustdoc
  package        Package every crate, and try each library as a new project's only dependency
  bindings       Lint and test the C library and the Python package, in new projects
  bevy           Lint and test the Bevy plugin
  hardware-rays  Run the GPU tests through the driver's ray queries
  fuzz TARGET    Fuzz one of fuzz/targets for ten minutes, with nightly Rust and cargo-fuzz
  web            Serve the page that builds and path-traces a scene in a browser, on loopback

With --all first, test and lint also cover the readers in C and Python and the npm package,
and test also runs every example, and most GPU tests on OpenGL.";

fn main() -> ExitCode {
    let mut arguments = std::env::args_os().skip(1);
    let command = arguments.next().unwrap_or_default();
    let arguments: Vec<_> = arguments.collect();
    let all = arguments.first().is_some_and(|first| first == "--all");
    let rest = &arguments[usize::from(all)..];
    let outcome: Result = match command.to_str() {
        Some("demo") => {
            let folder = root().join("target/demo");
            run(release("boxwood-cli").args(["demo", "-o"]).arg(folder).args(arguments))
        }
        Some("bake") => run(release("boxwood-cli").arg("bake").args(arguments)),
        Some("bench") => run(release("boxwood-benches").args(arguments)),
        Some("test") => test::all(rest, all),
        Some("lint") if rest.is_empty() => {
            lint::all().and_then(|()| if all { readers::lint() } else { Ok(()) })
        }
        Some("fuzz") if !arguments.is_empty() => fuzz::target(&arguments[0], &arguments[1..]),
        Some("package") if arguments.is_empty() => package::all(),
        Some("bindings") if arguments.is_empty() => bindings::all(),
        Some("bevy") if arguments.is_empty() => bevy::all(),
        Some("hardware-rays") if arguments.is_empty() => hardware_rays::test(),
        Some("web") if arguments.is_empty() => web::serve(),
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
