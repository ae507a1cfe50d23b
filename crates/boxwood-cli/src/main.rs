//! The `boxwood` program: bakes meshes into blobs, and inspects, traces and renders them.

mod commands;
mod field;
mod files;
mod render;
mod scenes;
mod terminal;
#[cfg(feature = "view")]
mod viewer;

use clap::Parser;
use std::process::ExitCode;
use terminal::console;

fn main() -> ExitCode {
    let Err(error) = commands::Command::parse().run() else { return ExitCode::SUCCESS };
    if let Some(usage) = error.downcast_ref::<clap::Error>() {
        usage.exit();
    }
    console::error(format!("{error:#}"));
    ExitCode::FAILURE
}
