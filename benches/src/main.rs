//! Runs the benchmark suites. It needs nothing but itself and a GPU driver.

use anyhow::Context;
use boxwood_benches::report::Report;
use boxwood_benches::suites::{Run, Suite};
use boxwood_benches::{chart, generated, peers, scenes};
use clap::{Parser, ValueEnum};
use std::path::PathBuf;

/// Measures Boxwood against its peers.
#[derive(Parser)]
struct Arguments {
    /// The suite to run [default: all]
    suite: Option<Suite>,
    /// A folder of meshes with a cameras.tsv [default: generated scenes]
    #[arg(long, value_name = "DIR")]
    scenes: Option<PathBuf>,
    /// Of the `trace`, `build`, `cpu`, `load` and `dynamic` suites, measure only these workloads
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    workloads: Vec<String>,
    /// Also write every figure to this file
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Measure nothing, and draw the `trace` ratios of the --json file as this SVG
    #[arg(long, value_name = "OUT.svg", requires = "json", conflicts_with = "suite")]
    chart: Option<PathBuf>,
    /// Words for the chart, after the name of the GPU
    #[arg(long, value_name = "TEXT", requires = "chart")]
    note: Option<String>,
    /// Use few rays, few runs and small generated scenes: a check of the harness, not a measurement
    #[arg(long)]
    quick: bool,
}

fn main() -> anyhow::Result<()> {
    // Stop quietly when the reader does, as `head` will.
    #[cfg(unix)]
    signal_hook::flag::register_conditional_shutdown(
        signal_hook::consts::SIGPIPE,
        141,
        std::sync::Arc::new(true.into()),
    )?;
    let Arguments { suite, scenes, workloads, json, chart, note, quick } = Arguments::parse();
    if let (Some(picture), Some(json)) = (chart, &json) {
        let draw = || chart::draw(&std::fs::read_to_string(json)?, &note.unwrap_or_default());
        let svg = draw().with_context(|| json.display().to_string())?;
        return std::fs::write(&picture, svg).with_context(|| picture.display().to_string());
    }
    peers::embree::preload();
    let scenes =
        scenes.map_or_else(|| Ok(generated::scenes(quick)), |folder| scenes::load(&folder))?;
    let run = Run { scenes, workloads, quick };
    let mut report = Report::default();
    for suite in
        Suite::value_variants().iter().filter(|each| suite.is_none_or(|only| only == **each))
    {
        suite.run(&run, &mut report)?;
    }
    if let Some(path) = json {
        std::fs::write(&path, report.to_json()).with_context(|| path.display().to_string())?;
    }
    Ok(())
}
