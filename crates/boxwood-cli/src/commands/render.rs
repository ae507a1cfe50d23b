//! `boxwood render`

use crate::device::DeviceArgs;
use crate::file_type::{FileType, png_path};
use crate::import_args::ImportArgs;
use crate::input::{self, BlobFile, MeshFile};
use crate::output::Output;
use crate::picture::{Mode, Palette, Picture, Size};
use crate::text::throughput;
use crate::view_args::{ViewArgs, direction};
use anyhow::Result;
use boxwood::{Blob, Settings};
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
    view: ViewArgs,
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
        let is_blob = input::is_blob(&self.scene, self.recenter)?;
        let output = Output::create(&self.output, FileType::Png, &[&self.scene])?;
        if is_blob {
            self.draw(&BlobFile::read(&self.scene)?.open_to_trace()?, Palette::default(), output)
        } else {
            let mesh = MeshFile { path: &self.scene, args: &self.import, output: Some(&output) };
            let (scene, blob) = mesh.bake(true, Settings::default())?;
            self.draw(&blob, Palette::of(&scene), output)
        }
    }

    fn draw(&self, blob: &Blob<'_>, palette: Palette, mut output: Output) -> Result<()> {
        let picture = Picture {
            camera: self.view.camera(blob, self.size),
            mode: self.mode,
            samples: self.samples.unwrap_or(if self.mode == Mode::Shaded { 16 } else { 1 }),
            sun: self.sun.map(DVec3::as_vec3),
            palette,
        };
        let tracer = self.device.tracer(blob)?;
        let start = Instant::now();
        let rays = picture.draw(blob, &tracer, &mut output)?;
        let traced = throughput(rays, start.elapsed());
        output.finish_and_report(&format!("{} pixels, {traced}", self.size))
    }
}
