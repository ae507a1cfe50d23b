//! `boxwood distance`

use super::args::PlaceArg;
use crate::field::{Axis, Grid, Slice};
use crate::files::file_type::{FileType, png_path};
use crate::files::input;
use crate::files::npy::{ArrayWriter, RowReader, stream};
use crate::files::output::{Output, is_same_place};
use crate::terminal::console;
use crate::terminal::progress::Progress;
use crate::terminal::text::{counted, duration};
use anyhow::{Context, Result};
use boxwood::{AutoTracer, PointQuery};
use clap::{ArgGroup, value_parser};
use indicatif::HumanCount;
use std::path::{Path, PathBuf};
use std::time::Instant;

#[derive(clap::Args)]
#[command(group = ArgGroup::new("from").args(["points", "grid"]).requires("output"))]
#[command(group = ArgGroup::new("work").args(["points", "grid", "slice"]).required(true).multiple(true))]
pub(crate) struct Distance {
    /// A .bxw file
    blob: PathBuf,
    /// N x 3 floats, in the mesh file's coordinates; N may be any shape
    #[arg(long, value_name = "POINTS.npy")]
    points: Option<PathBuf>,
    /// Fill a volume over the scene instead, with N points along its longest side
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(2..=2048))]
    grid: Option<u16>,
    /// For points, a record for each: distance, u, v, triangle, instance. For a grid, its distances
    #[arg(short, long, value_name = "OUT.npy", requires = "from")]
    output: Option<PathBuf>,
    /// Make distances negative inside a solid
    #[arg(long)]
    signed: bool,
    /// Look no farther than this, which is faster; beyond it, distances are infinite
    #[arg(long, value_name = "R", value_parser = radius, allow_hyphen_values = true)]
    radius: Option<f32>,
    /// Draw the distances in a plane through the scene
    #[arg(long, value_name = "OUT.png", value_parser = png_path())]
    slice: Option<PathBuf>,
    /// The axis that the slice is square to
    #[arg(long, value_enum, default_value_t = Axis::Z, requires = "slice")]
    axis: Axis,
    /// Where the slice is on that axis [default: the scene's middle]
    #[arg(long, value_name = "COORDINATE", value_parser = finite, allow_hyphen_values = true, requires = "slice")]
    at: Option<f64>,
    #[command(flatten)]
    device: PlaceArg,
}

fn finite(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|&value: &f64| (value as f32).is_finite())
        .ok_or("it must be a finite number")
}

fn radius(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|&value| value >= 0.0).ok_or("it must be a number, and not negative")
}

impl Distance {
    pub(super) fn run(self) -> Result<()> {
        if self
            .output
            .as_deref()
            .zip(self.slice.as_deref())
            .is_some_and(|(a, b)| is_same_place(a, b))
        {
            return Err(console::usage_error("--output and --slice need a file each"));
        }
        let inputs = Vec::from_iter([&*self.blob].into_iter().chain(self.points.as_deref()));
        let create = |path: &Option<PathBuf>, kind| {
            path.as_ref().map(|path| Output::create(path, kind, &inputs)).transpose()
        };
        let output = create(&self.output, FileType::Npy)?;
        let picture = create(&self.slice, FileType::Png)?;
        let points = self.points.as_deref().map(RowReader::open).transpose()?;
        let tracer = self.device.point_tracer(input::traceable_blob(&self.blob)?, self.signed)?;
        let query = if self.signed { PointQuery::SIGNED } else { PointQuery::UNSIGNED };
        let query = query.within(self.radius.unwrap_or(f32::INFINITY));
        let is_empty = || {
            format!("{}: the scene is empty, so there is no volume around it", self.blob.display())
        };

        match (output, self.points.as_deref().zip(points), self.grid) {
            (Some(output), Some((path, points)), _) => {
                measure_points(&tracer, query, (path, points), output)?
            }
            (Some(output), _, Some(count)) => {
                let grid = Grid::around(tracer.blob(), count).with_context(is_empty)?;
                fill_grid(&tracer, query, &grid, output)?;
            }
            _ => {}
        }
        let Some(mut picture) = picture else { return Ok(()) };
        let slice = Slice::through(tracer.blob(), self.axis, self.at).with_context(is_empty)?;
        let summary = slice.draw(&tracer, query, &mut picture)?;
        picture.finish_and_report(&summary)
    }
}

fn measure_points(
    tracer: &AutoTracer<'_>,
    query: PointQuery,
    (path, points): (&Path, RowReader<[f32; 3]>),
    mut output: Output,
) -> Result<()> {
    let total = points.row_count();
    let writer = ArrayWriter::of_hits(&mut output, points.shape(), "distance")?;
    let mut tally = Tally::new(query);
    let measure = |points: Vec<_>| tally.measure(tracer, &points);
    stream(
        points.counting_from(tracer.blob().origin()),
        (Progress::new("measuring"), total),
        measure,
        writer,
    )?;
    if let Some(first) = tally.first_invalid {
        let invalid = counted(tally.invalid, "point");
        console::warning(format!(
            "{}: {invalid} with a NaN or an infinity got no answer, first in row {first}",
            path.display()
        ));
    }
    output.finish_and_report(&tally.summary())
}

fn fill_grid(
    tracer: &AutoTracer<'_>,
    query: PointQuery,
    grid: &Grid,
    mut output: Output,
) -> Result<()> {
    let writer = ArrayWriter::of_floats(&mut output, &grid.shape())?;
    let mut tally = Tally::new(query);
    let measure =
        |points: Vec<_>| Ok(tally.measure(tracer, &points)?.iter().map(|hit| hit.t).collect());
    stream(
        grid.batches().map(Ok),
        (Progress::new("measuring"), grid.point_count()),
        measure,
        writer,
    )?;
    output.finish_and_report(&format!("{}; {}", tally.summary(), grid.describe(tracer.blob())))
}

/// What became of the points so far.
struct Tally {
    query: PointQuery,
    start: Instant,
    points: u64,
    inside: u64,
    invalid: u64,
    first_invalid: Option<u64>,
}

impl Tally {
    fn new(query: PointQuery) -> Self {
        Self { query, start: Instant::now(), points: 0, inside: 0, invalid: 0, first_invalid: None }
    }

    fn measure(
        &mut self,
        tracer: &AutoTracer<'_>,
        points: &[[f32; 3]],
    ) -> Result<Vec<boxwood::Hit>> {
        let hits = tracer.distances_local(points, self.query)?;
        for (point, hit) in points.iter().zip(&hits) {
            if !point.iter().all(|value| value.is_finite()) {
                self.invalid += 1;
                self.first_invalid.get_or_insert(self.points);
            }
            self.inside += u64::from(hit.t < 0.0);
            self.points += 1;
        }
        Ok(hits)
    }

    fn summary(&self) -> String {
        let inside =
            self.query.signed.then(|| format!(", {} of them inside", HumanCount(self.inside)));
        format!(
            "{} in {}{}",
            counted(self.points, "point"),
            duration(self.start.elapsed()),
            inside.unwrap_or_default()
        )
    }
}
