//! `boxwood demo`

use super::args::DeviceArgs;
use crate::files::file_type::FileType;
use crate::files::input;
use crate::files::output::Output;
use crate::render::{Camera, Mode, Palette, Picture, Size};
use crate::scenes::garden;
use crate::terminal::console;
use crate::terminal::text::{counted, duration, throughput};
use anyhow::{Context, Result};
use boxwood::{Blob, Settings};
use clap::value_parser;
use indicatif::DecimalBytes;
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

#[derive(clap::Args)]
// `cargo xtask demo` names a folder, and its user may name another.
#[command(args_override_self = true)]
pub(crate) struct Demo {
    /// The folder for demo.bxw and demo.png
    #[arg(short, long, value_name = "DIR", default_value = ".")]
    output: PathBuf,
    /// The width and height in pixels
    #[arg(long, value_name = "WxH", default_value = "1280x560")]
    size: Size,
    /// The camera rays in each pixel
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    #[arg(default_value_t = 8)]
    samples: u16,
    #[command(flatten)]
    device: DeviceArgs,
}

impl Demo {
    pub(super) fn run(self) -> Result<()> {
        self.device.check()?;
        std::fs::create_dir_all(&self.output)
            .with_context(|| format!("cannot make the folder {}", self.output.display()))?;
        let [blob_path, png_path] = ["demo.bxw", "demo.png"].map(|name| self.output.join(name));
        let mut bxw = Output::create(&blob_path, FileType::Blob, &[])?;
        let mut png = Output::create(&png_path, FileType::Png, &[])?;

        let (scene, growing) = timed(|| Ok(garden::grow()))?;
        let (baked, baking) = timed(|| input::bake(&scene, Settings::default()))?;
        bxw.write_all(&baked.to_bytes())?;
        bxw.finish()?;
        let bytes = std::fs::read(&blob_path).with_context(|| blob_path.display().to_string())?;
        let (blob, opening) = timed(|| Ok(Blob::open(&bytes)?))?;
        let tracer = self.device.tracer(blob)?;
        let blob = tracer.blob();

        let picture = Picture {
            camera: Camera::new(&garden::VIEW, self.size, blob.bounds()),
            mode: Mode::Shaded,
            samples: self.samples,
            sun: Some(garden::SUN.normalize()),
            palette: Palette::of(&scene),
        };
        let (rays, drawing) = timed(|| picture.draw(&tracer, &mut png))?;
        png.finish()?;

        let triangles = counted(blob.triangle_count(), "triangle");
        let objects = counted(blob.instances().len() as u64, "object");
        let bytes = DecimalBytes(bytes.len() as u64);
        console::table(&[
            ("scene", format!("{triangles} in {objects}, grown in {}", duration(growing))),
            ("baked", format!("{}, {bytes}, in {}", blob_path.display(), duration(baking))),
            ("opened", format!("in {}, checks included", duration(opening))),
            ("device", self.device.describe(&tracer)),
            ("traced", format!("{}, shading included", throughput(rays, drawing))),
            ("picture", format!("{}, {}", png_path.display(), self.size)),
        ])
    }
}

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, Duration)> {
    let start = Instant::now();
    Ok((work()?, start.elapsed()))
}
