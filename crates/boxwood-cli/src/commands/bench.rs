//! `boxwood bench`

use super::args::{CameraArgs, ImportArgs};
use crate::files::input::{self, SceneFile};
use crate::files::npy::RowReader;
use crate::render::{self, Size};
use crate::terminal::text::counted;
use crate::terminal::{console, panics};
use anyhow::{Result, ensure};
use boxwood::format::Work;
use boxwood::gpu::Choice;
use boxwood::{AutoTracer, Blob, Gpu, Processor, Quality, Ray, RayQuery, Tracer};
use pollster::block_on;
use std::path::{Path, PathBuf};

/// About what one dispatch holds.
const MAX_RAYS: usize = 4_000_000;

#[derive(clap::Args)]
pub(crate) struct Bench {
    /// A .bxw file, or a mesh file to bake at the best quality
    #[arg(value_name = "BLOB|MESH")]
    scene: PathBuf,
    /// Time the first four million of these, and not a camera's rays and their bounces
    #[arg(long, value_name = "RAYS.npy", conflicts_with_all = ["eye", "target", "up", "fov", "size"])]
    rays: Option<PathBuf>,
    /// Stop each ray at the first hit found, as shadow rays do
    #[arg(long)]
    any_hit: bool,
    #[command(flatten)]
    view: CameraArgs,
    /// The camera's width and height in pixels
    #[arg(long, value_name = "WxH", default_value = "1920x1080")]
    size: Size,
    /// As for `bake`, and implied: a far mesh's rays always count from its middle
    #[arg(long)]
    recenter: bool,
    #[command(flatten)]
    import: ImportArgs,
}

impl Bench {
    pub(super) fn run(self) -> Result<()> {
        self.view.check()?;
        if (self.size.width * self.size.height) as usize > MAX_RAYS {
            return Err(console::usage_error("--size may have four million pixels at most"));
        }
        input::check_recenter(&self.scene, self.recenter)?;
        let gpu = Gpu::open_best()?;
        panics::hide_after_device_loss(&gpu);
        let file = SceneFile { path: &self.scene, options: self.import.options(), output: None };
        let (_, blob) = file.load(Quality::Best.into())?;
        self.time(&gpu, &boxwood::recenter(blob)?)
    }

    fn time(&self, gpu: &Gpu, blob: &Blob<'_>) -> Result<()> {
        let workloads = match &self.rays {
            Some(path) => vec![("given".into(), read_rays(path, blob)?)],
            None => {
                let on_cpu = AutoTracer::with_options(blob.clone(), Processor::Cpu)?;
                render::workloads(&on_cpu, &self.view.camera(blob, self.size))?
            }
        };
        console::note(format!("timing on {}", gpu.name));
        let query = if self.any_hit { RayQuery::ANY } else { RayQuery::CLOSEST };
        let upload = |choice| Tracer::with_options(&gpu.device, &gpu.queue, blob, choice);
        let tracer = gpu.run(|| upload(Choice::default()))?;
        for (name, rays) in workloads {
            let tuning = gpu.run(|| block_on(tracer.tune(blob, &rays, query)))?;
            console::print(format!("\n{}", counted(rays.len() as u64, &format!("{name} ray"))))?;
            console::print("choice              Mrays/s   boxes  triangles  lane use")?;
            for (choice, speed) in tuning.speeds {
                let figures = match speed {
                    Ok(speed) => {
                        let work = gpu.run(|| block_on(upload(choice)?.work(&rays, query)))?;
                        format!("{:9.1}{}", speed / 1e6, counters(&work))
                    }
                    Err(reason) => format!("  {reason}"),
                };
                let mark = if choice == tuning.best { "  <- use this" } else { "" };
                console::print(format!("{choice:18}{figures}{mark}"))?;
            }
        }
        Ok(())
    }
}

fn read_rays(path: &Path, blob: &Blob<'_>) -> Result<Vec<Ray>> {
    let mut rays = Vec::new();
    for batch in RowReader::<Ray>::open(path)?.counting_from(blob.origin()) {
        rays.extend(batch?.into_iter().take(MAX_RAYS - rays.len()));
        if rays.len() == MAX_RAYS {
            break;
        }
    }
    ensure!(!rays.is_empty(), "{}: there are no rays to time", path.display());
    Ok(rays)
}

/// The boxes and triangles a ray, and the share of lanes in use.
fn counters(work: &[Work]) -> String {
    let mean = |count: fn(&Work) -> u32| {
        work.iter().map(|ray| f64::from(count(ray))).sum::<f64>() / work.len() as f64
    };
    let boxes = mean(|ray| ray.boxes);
    let triangles = mean(|ray| ray.triangles);
    format!("{boxes:8.1}{triangles:11.1}{:9.0}%", 100.0 * Work::lane_use(work))
}
