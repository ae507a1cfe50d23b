//! A picture of the distances in one plane, with a band for each step of distance.

use super::Grid;
use anyhow::Result;
use boxwood::{Aabb, AutoTracer, Blob, PointQuery};
use glam::{DVec3, U64Vec3, Vec3};
use std::io::Write;

/// The pixels along the picture's longer side.
const SIDE: u16 = 800;
/// A band is at least this many pixels wide.
const BAND_PIXELS: f64 = 12.0;
const INSIDE: Vec3 = Vec3::new(0.2, 0.45, 0.85);
const OUTSIDE: Vec3 = Vec3::new(0.95, 0.62, 0.28);

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Axis {
    X,
    Y,
    Z,
}

/// A grid that is one point thick.
pub(crate) struct Slice {
    grid: Grid,
    /// The axes that run to the right, up, and square to the picture.
    axes: [usize; 3],
}

impl Slice {
    /// The plane square to `axis`, at a coordinate of the world or in the scene's middle. An empty scene has none.
    pub(crate) fn through(blob: &Blob<'_>, axis: Axis, at: Option<f64>) -> Option<Self> {
        let axes @ [_, _, across] = [[2, 1, 0], [0, 2, 1], [0, 1, 2]][axis as usize];
        let Aabb { min, max } = blob.sections().root_bounds()?;
        let [mut min, mut max] = [min, max].map(|corner| Vec3::from(corner).as_dvec3());
        let depth = at.map_or(min.midpoint(max)[across], |at| at - blob.origin()[across]);
        min[across] = depth;
        max[across] = depth;
        let mut grid = Grid::over([min, max], SIDE);
        grid.first[across] = depth;
        grid.counts[across] = 1;
        Some(Self { grid, axes })
    }

    /// Writes a PNG, and returns what it shows, in words.
    pub(crate) fn draw(
        &self,
        tracer: &AutoTracer<'_>,
        query: PointQuery,
        mut to: impl Write,
    ) -> Result<String> {
        let Self { grid, axes: [right, up, across] } = self;
        let [width, height] = [grid.counts[*right], grid.counts[*up]];
        let index = |pixel: u64| {
            U64Vec3::AXES[*right] * (pixel % width)
                + U64Vec3::AXES[*up] * (height - 1 - pixel / width)
        };
        let points = Vec::from_iter((0..width * height).map(|pixel| grid.point(index(pixel))));
        let band = round_up(BAND_PIXELS * grid.spacing);
        let hits = tracer.distances_local(&points, query)?;
        let pixels =
            Vec::from_iter(hits.iter().flat_map(|hit| color(hit.t, grid.spacing as f32, band)));

        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, width as u32, height as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.write_header()?.write_image_data(&pixels)?;
        to.write_all(&file)?;
        let [right, up, name] = [right, up, across].map(|&axis| ["x", "y", "z"][axis]);
        let depth = (grid.first + DVec3::from(tracer.blob().origin()))[*across];
        Ok(format!(
            "{width}x{height} pixels at {name} = {depth}, with {right} to the right and {up} up; a band is {band}"
        ))
    }
}

/// Blue inside and orange outside, darker near the surface, which is white.
fn color(distance: f32, pixel: f32, band: f32) -> [u8; 3] {
    let hue = if distance < 0.0 { INSIDE } else { OUTSIDE };
    let bands = distance.abs() / band;
    let stripe = if bands % 2.0 >= 1.0 { 0.88 } else { 1.0 };
    let shaded = hue * stripe * (1.0 - 0.35 * (-bands / 4.0).exp());
    let outline = (1.25 - distance.abs() / pixel).clamp(0.0, 1.0);
    shaded.lerp(Vec3::ONE, outline).to_array().map(|channel| (channel * 255.0).round() as u8)
}

/// Rounds up to 1, 2 or 5 times a power of ten.
fn round_up(value: f64) -> f32 {
    let unit = 10f64.powf(value.log10().floor());
    [1.0, 2.0, 5.0]
        .into_iter()
        .map(|step| step * unit)
        .find(|&step| step >= value)
        .unwrap_or(10.0 * unit) as f32
}
