//! Draws pictures. Rays go to the tracer in batches, and rows go to the file as they are done, so
//! a large picture takes no more memory than a small one.

mod camera;
mod font;
mod heat;
mod palette;
mod sample;
mod shaded;
mod size;
mod stage;
mod surface_maps;
mod workloads;

pub(crate) use camera::{Camera, View};
#[cfg(feature = "view")]
pub(crate) use palette::CLAY;
pub(crate) use palette::Palette;
pub(crate) use size::Size;
pub(crate) use workloads::workloads;

use crate::terminal::console;
use crate::terminal::progress::Progress;
use anyhow::Result;
use boxwood::{AutoTracer, Ray};
use glam::{UVec2, Vec3};
use rayon::prelude::*;
use sample::Sample;
use stage::{Prepass, Stage};
use std::io::{BufWriter, Write};
use std::ops::Range;

const PIXELS_IN_BAND: u32 = 1 << 18;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Mode {
    /// Sun, shadows and ambient occlusion
    Shaded,
    /// The normal on the side that is seen, with x, y and z as red, green and blue
    Normals,
    /// The distance from the eye, white where least
    Depth,
    /// The boxes tested for each ray, with a scale
    Heat,
}

/// Turns camera rays into colours. Each [`Mode`] has one.
trait Painter: Sync {
    /// A value for each ray. A pixel takes the mean of its samples' values.
    fn paint(&self, stage: &Stage<'_>, rays: &[Ray], samples: &[Sample]) -> Result<Vec<Vec3>>;

    /// Converts a pixel's mean value to its colour in the file, with channels from 0 to 1.
    fn resolve(&self, mean: Vec3, _pixel: UVec2) -> Vec3 {
        mean
    }
}

/// The settings of a render: everything but the scene.
pub(crate) struct Picture {
    pub(crate) camera: Camera,
    pub(crate) mode: Mode,
    pub(crate) samples: u16,
    /// The unit direction to the sun. With `None`, the painter chooses one.
    pub(crate) sun: Option<Vec3>,
    pub(crate) palette: Palette,
}

impl Picture {
    /// Writes a PNG, and returns the number of rays that it took.
    pub(crate) fn draw(&self, tracer: &AutoTracer<'_>, to: impl Write) -> Result<u64> {
        let stage = Stage::new(tracer);
        let painter = self.painter(&stage)?;

        let Size { width, height } = self.camera.size;
        // The encoder drops the errors of its last writes, so those are left to the final flush.
        let mut to = BufWriter::with_capacity(1 << 16, to);
        let mut encoder = png::Encoder::new(&mut to, width, height);
        encoder.set_color(png::ColorType::Rgb);
        let mut file = encoder.write_header()?;
        let mut pixels = file.stream_writer()?;

        let progress = Progress::new("rendering");
        let rows_in_band = PIXELS_IN_BAND / width;
        for top in (0..height).step_by(rows_in_band as usize) {
            let rows = top..height.min(top + rows_in_band);
            pixels.write_all(self.band(&stage, &*painter, rows, &progress)?.as_flattened())?;
        }
        pixels.finish()?;
        file.finish()?;
        to.flush()?;
        Ok(stage.rays_traced())
    }

    fn painter(&self, stage: &Stage<'_>) -> Result<Box<dyn Painter + '_>> {
        let prepass = Prepass::trace(stage, &self.camera)?;
        if !prepass.sees_anything() {
            console::warning("the camera sees next to nothing");
        }
        Ok(match self.mode {
            Mode::Shaded => Box::new(shaded::Shaded::new(stage, &prepass, self)?),
            Mode::Normals => Box::new(surface_maps::Normals),
            Mode::Depth => Box::new(surface_maps::Depth::new(&prepass)),
            Mode::Heat => Box::new(heat::Heat::new(stage, &prepass, self.camera.size)?),
        })
    }

    fn band(
        &self,
        stage: &Stage<'_>,
        painter: &dyn Painter,
        rows: Range<u32>,
        progress: &Progress,
    ) -> Result<Vec<[u8; 3]>> {
        let Size { width, height } = self.camera.size;
        let row = |y| (0..width).map(move |x| UVec2::new(x, y));
        let pixels: Vec<_> = rows.clone().flat_map(row).collect();

        let mut sums = vec![Vec3::ZERO; pixels.len()];
        for index in 0..self.samples {
            let samples = pixels.iter().map(|&pixel| Sample { pixel, index, count: self.samples });
            let samples: Vec<_> = samples.collect();
            let rays: Vec<_> =
                samples.par_iter().map(|at| self.camera.ray(at.position())).collect();
            let values = painter.paint(stage, &rays, &samples)?;
            sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);

            let band_done = f64::from(index + 1) / f64::from(self.samples);
            progress
                .set((f64::from(rows.start) + band_done * rows.len() as f64) / f64::from(height));
        }
        let colors = sums.par_iter().zip(pixels).map(|(sum, pixel)| {
            let color = painter.resolve(*sum / f32::from(self.samples), pixel);
            color.to_array().map(|channel| (channel * 255.0).round() as u8)
        });
        Ok(colors.collect())
    }
}
