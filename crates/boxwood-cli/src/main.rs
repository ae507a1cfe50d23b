//! The `boxwood` program: bakes meshes into blobs, and inspects, traces and renders them.

mod bake_warnings;
mod commands;
mod console;
mod device;
mod file_type;
mod garden;
mod gpu;
mod histogram;
mod import_args;
mod input;
#[cfg(unix)]
mod interrupt;
mod npy;
mod output;
mod picture;
mod progress;
mod text;
#[cfg(feature = "view")]
mod view;
mod view_args;

use clap::Parser;
use std::process::ExitCode;

fn main() -> ExitCode {
    let Err(error) = commands::Command::parse().run() else { return ExitCode::SUCCESS };
    if let Some(usage) = error.downcast_ref::<clap::Error>() {
        usage.exit();
    }
    console::error(format!("{error:#}"));
    ExitCode::FAILURE
}
