//! The rays of a typical frame, for timing.

use super::sample::Sample;
use super::stage::Stage;
use super::{Camera, Size};
use anyhow::{Result, ensure};
use boxwood::{AutoTracer, Ray};
use glam::UVec2;

/// Camera rays in tiles of 8 by 8, a diffuse bounce from each hit, and those bounces in no order.
pub(crate) fn workloads(
    tracer: &AutoTracer<'_>,
    camera: &Camera,
) -> Result<Vec<(String, Vec<Ray>)>> {
    let Size { width, height } = camera.size;
    let mut pixels: Vec<_> =
        (0..width * height).map(|at| UVec2::new(at % width, at / width)).collect();
    pixels.sort_by_key(|pixel| (pixel.y / 8, pixel.x / 8));
    let samples = pixels.into_iter().map(|pixel| Sample { pixel, index: 0, count: 1 });
    let primary: Vec<_> = samples.clone().map(|at| camera.ray(at.position())).collect();

    let surfaces = Stage::new(tracer).surfaces(&primary)?;
    let bounces = surfaces.iter().zip(samples).filter_map(|(surface, sample)| {
        surface.map(|surface| surface.ray(sample.bounce(surface.normal)))
    });
    let bounces: Vec<_> = bounces.collect();
    ensure!(!bounces.is_empty(), "the camera sees nothing; move it with --eye and --target");
    let mut shuffled = bounces.clone();
    fastrand::Rng::with_seed(1).shuffle(&mut shuffled);
    let names = ["camera", "bounce", "shuffled bounce"].map(String::from);
    Ok(names.into_iter().zip([primary, bounces, shuffled]).collect())
}
