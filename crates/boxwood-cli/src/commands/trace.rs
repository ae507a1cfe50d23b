//! `boxwood trace`

use crate::console;
use crate::device::{DeviceArgs, Tracer};
use crate::input::BlobFile;
use crate::npy::{HitWriter, RayReader};
use crate::output::Output;
use crate::progress::Progress;
use crate::text::{counted, throughput};
use anyhow::Result;
use boxwood::{Hit, RayQuery};
use std::path::PathBuf;
use std::sync::mpsc::sync_channel;
use std::thread;
use std::time::Instant;

#[derive(clap::Args)]
pub(crate) struct Trace {
    /// A .bxw file
    blob: PathBuf,
    /// N x 8 floats: origin, t_min, direction, t_max
    #[arg(long, value_name = "RAYS.npy")]
    rays: PathBuf,
    /// N records to write: t, u, v, triangle, instance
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
        let mut output = Output::create(&self.output, &[&self.blob, &self.rays])?;
        let rays = RayReader::open(&self.rays)?;
        let file = BlobFile::read(&self.blob)?;
        let blob = file.open_to_trace()?;
        let tracer = self.device.tracer(&blob)?;
        let query = if self.any_hit { RayQuery::ANY } else { RayQuery::CLOSEST };

        let (start, ray_count) = (Instant::now(), rays.ray_count());
        let hit_count = stream(rays, &tracer, query, HitWriter::new(&mut output, ray_count)?)?;
        output.finish()?;
        console::print(format!(
            "{}: {} from {}",
            self.output.display(),
            counted(hit_count, "hit"),
            throughput(ray_count, start.elapsed()),
        ))
    }
}

/// Reads one batch and writes another while a third is traced. Returns how many rays hit.
fn stream(
    mut reader: RayReader,
    tracer: &Tracer<'_>,
    query: RayQuery,
    mut writer: HitWriter<&mut Output>,
) -> Result<u64> {
    let (progress, total) = (Progress::new("tracing"), reader.ray_count());
    // A stage that fails drops its ends of the channels, and that stops the others.
    thread::scope(|scope| {
        let (send_rays, ray_batches) = sync_channel(0);
        let (send_hits, hit_batches) = sync_channel::<Vec<Hit>>(0);
        scope.spawn(move || reader.try_for_each(|rays| send_rays.send(rays)));
        let writing =
            scope.spawn(move || hit_batches.into_iter().try_for_each(|hits| writer.write(&hits)));

        let (mut traced, mut hit_count) = (0, 0);
        for rays in ray_batches {
            let hits = tracer.trace(&rays?, query)?;
            traced += hits.len() as u64;
            hit_count += hits.iter().filter(|hit| hit.is_hit()).count() as u64;
            if send_hits.send(hits).is_err() {
                break;
            }
            progress.set(traced as f64 / total as f64);
        }
        drop(send_hits);
        writing.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        Ok(hit_count)
    })
}
