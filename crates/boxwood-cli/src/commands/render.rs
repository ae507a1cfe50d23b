//! `boxwood render`

use crate::console;
use crate::device::DeviceArgs;
use crate::input::{self, BlobFile};
use crate::output::Output;
use crate::picture::{Camera, Mode, Palette, Picture, Size, View};
use crate::text::throughput;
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
    #[arg(short, long, value_name = "OUT.png")]
    output: PathBuf,
    /// Where the camera is [default: far enough to see the whole scene]
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    eye: Option<DVec3>,
    /// What it looks at [default: the middle of the scene]
    #[arg(long, value_name = "X,Y,Z", value_parser = point, allow_hyphen_values = true)]
    target: Option<DVec3>,
    /// Which way is up
    #[arg(long, value_name = "X,Y,Z", value_parser = direction, allow_hyphen_values = true)]
    #[arg(default_value = "0,1,0")]
    up: DVec3,
    /// The vertical field of view
    #[arg(long, value_name = "DEG", value_parser = field_of_view, default_value_t = 40.0)]
    fov: f64,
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
    /// Count a mesh's coordinates from its middle, as `bake --recenter` does
    #[arg(long)]
    recenter: bool,
    #[command(flatten)]
    device: DeviceArgs,
}

impl Render {
    pub(super) fn run(self) -> Result<()> {
        self.device.check()?;
        if self.eye.is_some() && self.eye == self.target {
            return Err(console::usage_error("--eye and --target are the same point"));
        }
        let is_blob = BlobFile::is_at(&self.scene);
        if is_blob && self.recenter {
            return Err(console::usage_error(
                "--recenter is for a mesh; give it to `bake` instead",
            ));
        }
        let output = Output::create(&self.output, &[&self.scene])?;
        if is_blob {
            self.draw(&BlobFile::read(&self.scene)?.open_to_trace()?, Palette::default(), output)
        } else {
            let (scene, blob) = input::bake_file(&self.scene, self.recenter, Settings::default())?;
            self.draw(&blob, Palette::of(&scene), output)
        }
    }

    fn draw(&self, blob: &Blob<'_>, palette: Palette, mut output: Output) -> Result<()> {
        let in_blob = |point: Option<DVec3>| Some(point? - DVec3::from(blob.origin()));
        let view = View {
            eye: in_blob(self.eye),
            target: in_blob(self.target),
            up: self.up,
            fov: self.fov,
        };
        let picture = Picture {
            camera: Camera::new(&view, self.size, blob.bounds()),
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

fn point(text: &str) -> Result<DVec3, &'static str> {
    let number = |text: &str| text.trim().parse().ok().filter(|x: &f64| (*x as f32).is_finite());
    match text.split(',').map(number).collect::<Vec<_>>()[..] {
        [Some(x), Some(y), Some(z)] => Ok(DVec3::new(x, y, z)),
        _ => Err("it must be three finite numbers, such as -1,2.5,3"),
    }
}

fn direction(text: &str) -> Result<DVec3, &'static str> {
    point(text)?.try_normalize().ok_or("a direction cannot be zero")
}

fn field_of_view(text: &str) -> Result<f64, &'static str> {
    let degrees = text.parse().ok().filter(|&degrees| 0.0 < degrees && degrees < 180.0);
    degrees.ok_or("it must be above 0 and below 180 degrees")
}
