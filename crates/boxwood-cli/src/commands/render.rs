//! `boxwood render`

use super::args::{CameraArgs, DeviceArgs, ImportArgs, direction};
use crate::files::file_type::{FileType, png_path};
use crate::files::input::{self, SceneFile};
use crate::files::output::Output;
use crate::render::{Mode, Palette, Picture, Size};
use crate::terminal::console;
use crate::terminal::text::throughput;
use anyhow::Result;
use boxwood::Settings;
use clap::value_parser;
use glam::DVec3;
use std::path::PathBuf;
use std::time::Instant;

#[derive(clap::Args)]
pub(crate) struct Render {
    /// A .bxw file, or an OBJ, PLY, STL, glTF or GLB file
    #[arg(value_name = "BLOB|MESH")]
    scene: PathBuf,
    /// The picture to write
    #[arg(short, long, value_name = "OUT.png", value_parser = png_path())]
    output: PathBuf,
    #[command(flatten)]
    view: CameraArgs,
    /// The width and height in pixels
    #[arg(long, value_name = "WxH", default_value = "1280x720")]
    size: Size,
    /// What to show
    #[arg(long, value_name = "NAME", value_enum, default_value_t = Mode::Shaded)]
    mode: Mode,
    /// The camera rays in each pixel [default: 16 when shaded, or else 1]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..))]
    samples: Option<u16>,
    /// The direction to the sun [default: one that lights the view]
    #[arg(long, value_name = "X,Y,Z", value_parser = direction, allow_hyphen_values = true)]
    sun: Option<DVec3>,
    /// As for `bake`, and implied: a far mesh's rays always count from its middle
    #[arg(long)]
    recenter: bool,
    #[command(flatten)]
    import: ImportArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

impl Render {
    pub(super) fn run(self) -> Result<()> {
        self.device.check()?;
        self.view.check()?;
        if self.mode == Mode::Heat && self.device.wants_hardware_rays() {
            return Err(console::usage_error(
                "--mode heat counts a kernel's box tests, and --hardware-rays hides them",
            ));
        }
        input::check_recenter(&self.scene, self.recenter)?;
        let mut output = Output::create(&self.output, FileType::Png, &[&self.scene])?;
        let options = self.import.options();
        let file = SceneFile { path: &self.scene, options, output: Some(&output) };
        let (scene, blob) = file.load(Settings::default())?;
        let palette = scene.map_or_else(Palette::default, |scene| Palette::of(&scene));
        let tracer = self.device.tracer(blob)?;
        let picture = Picture {
            camera: self.view.camera(tracer.blob(), self.size),
            mode: self.mode,
            samples: self.samples.unwrap_or(if self.mode == Mode::Shaded { 16 } else { 1 }),
            sun: self.sun.map(DVec3::as_vec3),
            palette,
        };
        let start = Instant::now();
        let rays = picture.draw(&tracer, &mut output)?;
        let traced = throughput(rays, start.elapsed());
        output.finish_and_report(&format!("{} pixels, {traced}", self.size))
    }
}
