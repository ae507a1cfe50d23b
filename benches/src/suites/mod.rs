//! The suites, one to a file.

mod build;
mod cpu;
mod distance;
mod draw;
mod dynamic;
mod encode;
mod import;
mod inside;
mod live;
mod load;
mod trace;

use crate::report::Report;
use crate::scenes::Scene;

/// What a suite is given.
#[derive(Debug)]
pub struct Run {
    /// The scenes.
    pub scenes: Vec<Scene>,
    /// The workloads to measure, or none for all.
    pub workloads: Vec<String>,
    /// Whether to do only enough to check the harness.
    pub quick: bool,
}

impl Run {
    fn wants(&self, workload: &str) -> bool {
        self.workloads.is_empty() || self.workloads.iter().any(|wanted| wanted == workload)
    }

    fn rounds(&self, full: usize) -> usize {
        if self.quick { 1 } else { full }
    }

    fn image_size(&self) -> [u32; 2] {
        if self.quick { [128, 72] } else { [1920, 1080] }
    }
}

/// A group of measurements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Suite {
    /// Rays a second on the GPU
    Trace,
    /// Building trees: time, memory, cost and depth
    Build,
    /// Rays, closest points and shape casts a second on the CPU
    Cpu,
    /// Closest points and signed distances on the GPU and the CPU, and inside tests
    Distance,
    /// From a blob's bytes to the first ray, against building it again; and its size
    Load,
    /// Refitting, building on the GPU, moving objects, and streaming
    Dynamic,
    /// Reading PLY and OBJ files, against loader crates
    Import,
    /// Sorting draws, and recording them
    Draw,
}

impl Suite {
    /// Measures, prints the tables, and adds them to `report`.
    pub fn run(self, run: &Run, report: &mut Report) -> anyhow::Result<()> {
        match self {
            Self::Trace => trace::run(run, report),
            Self::Build => build::run(run, report),
            Self::Cpu => cpu::run(run, report),
            Self::Distance => distance::run(run, report).and_then(|()| inside::run(run, report)),
            Self::Load => load::run(run, report),
            Self::Dynamic => dynamic::run(run, report),
            Self::Import => import::run(run, report),
            Self::Draw => draw::run(run, report).and_then(|()| encode::run(run, report)),
        }
    }
}
