//! `boxwood trace`

use super::args::DeviceArgs;
use crate::files::file_type::FileType;
use crate::files::input;
use crate::files::npy::{ArrayWriter, RowReader, stream};
use crate::files::output::Output;
use crate::terminal::console;
use crate::terminal::progress::Progress;
use crate::terminal::text::{counted, throughput};
use anyhow::Result;
use boxwood::{Hit, Ray, RayQuery};
use indicatif::HumanCount;
use std::path::PathBuf;
use std::time::Instant;

#[derive(clap::Args)]
pub(crate) struct Trace {
    /// A .bxw file
    blob: PathBuf,
    /// N x 6 floats (origin, direction) or N x 8 (origin, t_min, direction, t_max); N may be any shape
    #[arg(long, value_name = "RAYS.npy")]
    rays: PathBuf,
    /// A record to write for each ray: t, u, v, triangle, instance
    #[arg(short, long, value_name = "HITS.npy")]
    output: PathBuf,
    /// Stop each ray at the first hit found, which need not be the closest
    #[arg(long)]
    any_hit: bool,
    #[command(flatten)]
    device: DeviceArgs,
}

impl Trace {
    pub(super) fn run(self) -> Result<()> {
        self.device.check()?;
        let mut output = Output::create(&self.output, FileType::Npy, &[&self.blob, &self.rays])?;
        let rays = RowReader::<Ray>::open(&self.rays)?;
        let tracer = self.device.tracer(input::traceable_blob(&self.blob)?)?;
        let query = if self.any_hit { RayQuery::ANY } else { RayQuery::CLOSEST };

        let start = Instant::now();
        let ray_count = rays.row_count();
        let row = rays.row();
        let writer = ArrayWriter::of_hits(&mut output, rays.shape(), "t")?;
        let mut tally = Tally::default();
        let trace = |rays: Vec<Ray>| {
            let hits = tracer.trace_local(&rays, query)?;
            tally.add(&rays, &hits);
            Ok(hits)
        };
        stream(
            rays.counting_from(tracer.blob().origin()),
            (Progress::new("tracing"), ray_count),
            trace,
            writer,
        )?;
        if let Some(problem) = tally.problem() {
            console::warning(format!("{}: {problem}; a row is {row}", self.rays.display()));
        }
        let traced = throughput(ray_count, start.elapsed());
        output.finish_and_report(&format!("{} from {traced}", counted(tally.hits, "hit")))
    }
}

/// What became of the rays so far.
#[derive(Default)]
struct Tally {
    rays: u64,
    hits: u64,
    invalid: u64,
    first_invalid: Option<u64>,
    /// Misses whose range has no length.
    empty: u64,
}

impl Tally {
    fn add(&mut self, rays: &[Ray], hits: &[Hit]) {
        for (ray, hit) in rays.iter().zip(hits) {
            if hit.is_hit() {
                self.hits += 1;
            } else if !is_valid(ray) {
                self.invalid += 1;
                self.first_invalid.get_or_insert(self.rays);
            }
            self.empty += u64::from(!hit.is_hit() && ray.t_max <= ray.t_min.max(0.0));
            self.rays += 1;
        }
    }

    /// What looks wrong with the rays.
    fn problem(&self) -> Option<String> {
        if self.empty > 0 && self.empty >= self.rays - self.rays / 10 {
            let rays = counted(self.rays, "ray");
            return Some(format!(
                "{} of {rays} have an empty range, so the columns may be swapped",
                HumanCount(self.empty)
            ));
        }
        Some(format!(
            "{} with a NaN, an infinite origin or direction, a zero direction or an empty range \
             missed, first in row {}",
            counted(self.invalid, "ray"),
            self.first_invalid?,
        ))
    }
}

/// Whether the ray could hit anything in any scene.
fn is_valid(ray: &Ray) -> bool {
    ray.origin.iter().chain(&ray.direction).all(|value| value.is_finite())
        && ray.direction.iter().any(|value| value.is_normal())
        && ray.t_min <= ray.t_max
        && ray.t_max >= 0.0
}
