//! `boxwood view`

use super::args::{CameraArgs, HardwareRaysArg, ImportArgs, kernel_parser};
use crate::files::file_type::{FileType, png_path};
use crate::files::input::SceneFile;
use crate::files::output::Output;
use crate::render::Size;
use crate::scenes::plaza;
use crate::terminal::console;
use crate::viewer::{self, Controls, Headless, Orbit, World};
use anyhow::Result;
use boxwood::Kernel;
use clap::value_parser;
use glam::Vec2;
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct View {
    /// An OBJ, PLY, STL, glTF or GLB file [default: a generated scene]
    mesh: Option<PathBuf>,
    /// Open no window, and write the last frame to this file
    #[arg(long, value_name = "OUT.png", value_parser = png_path())]
    screenshot: Option<PathBuf>,
    /// Show the panel of times and switches in the screenshot
    #[arg(long, requires = "screenshot")]
    panel: bool,
    /// Open no window, draw this many frames, and print their times and counters
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    frames: Option<u32>,
    /// Open no window, and print what a click on this pixel picks
    #[arg(long, value_name = "X,Y", value_parser = pixel)]
    pick: Option<Vec2>,
    /// The width and height in pixels
    #[arg(long, value_name = "WxH", default_value = "1280x720")]
    size: Size,
    #[command(flatten)]
    view: CameraArgs,
    /// Count the mesh's coordinates from its middle; a far mesh's always are
    #[arg(long, requires = "mesh")]
    recenter: bool,
    /// Draw in the scene's order
    #[arg(long)]
    no_sorting: bool,
    /// Make a call for each draw
    #[arg(long)]
    no_instancing: bool,
    /// Draw the objects that are out of sight too
    #[arg(long)]
    no_culling: bool,
    /// How the GPU traverses the BVH
    #[arg(long, value_name = "NAME", value_parser = kernel_parser(), default_value_t)]
    kernel: Kernel,
    #[command(flatten)]
    driver: HardwareRaysArg,
    /// Show the boxes that each camera ray tests
    #[arg(long)]
    heat: bool,
    /// Outline the tree's boxes at this depth
    #[arg(long, value_name = "DEPTH")]
    boxes: Option<u32>,
    #[command(flatten)]
    import: ImportArgs,
}

impl View {
    pub(super) fn run(mut self) -> Result<()> {
        self.view.check()?;
        if self.mesh.is_none() {
            self.view.or_from(plaza::VIEW);
        }
        if self
            .pick
            .is_some_and(|at| at.x > self.size.width as f32 || at.y > self.size.height as f32)
        {
            return Err(console::usage_error("--pick is outside the picture"));
        }
        let inputs = Vec::from_iter(self.mesh.as_deref());
        let output = self
            .screenshot
            .as_deref()
            .map(|path| Output::create(path, FileType::Png, &inputs))
            .transpose()?;
        let controls = Controls {
            sorting: !self.no_sorting,
            instancing: !self.no_instancing,
            culling: !self.no_culling,
            moving: true,
            kernel: self.kernel,
            driver: self.driver,
            heat: self.heat,
            boxes: self.boxes,
        };
        let is_drawn = output.is_some() || self.frames.is_some() || self.pick.is_none();
        let load = || {
            let options = self.import.options();
            let output = output.as_ref();
            let (world, blob) = match self.mesh.as_deref() {
                Some(path) => {
                    World::load(&SceneFile { path, options, output }, self.recenter, is_drawn)?
                }
                None => World::generated()?,
            };
            let orbit = Orbit::of(&self.view.camera(&blob, self.size));
            Ok((world, orbit))
        };
        match output.is_some() || self.frames.is_some() || self.pick.is_some() {
            true => {
                let loaded = load()?;
                let job = Headless {
                    frames: self.frames,
                    pick: self.pick,
                    output,
                    with_panel: self.panel,
                };
                viewer::headless(loaded, controls, self.size, job)
            }
            false => viewer::in_window(load, controls, self.size),
        }
    }
}

/// The middle of a pixel.
fn pixel(text: &str) -> Result<Vec2, &'static str> {
    let number = |text: &str| text.trim().parse::<u16>().ok().map(f32::from);
    let both = text.split_once(',').and_then(|(x, y)| Some(Vec2::new(number(x)?, number(y)?)));
    both.map(|at| at + 0.5).ok_or("it must be two whole numbers from the top left, such as 640,360")
}
