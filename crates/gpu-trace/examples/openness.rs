//! Sends a million rays in all directions from the middle of a `.bxw` file, and counts those that escape.

use gpu_trace::{Blob, Ray, RayQuery, Tracer, wgpu};
use pollster::block_on;

const RAYS: u32 = 1_000_000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("name a .bxw file")?;
    let bytes = std::fs::read(path)?;
    let blob = Blob::open(&bytes)?;
    let bounds = blob.bounds().ok_or("the scene is empty")?;
    let middle = [0, 1, 2].map(|k| bounds.min[k].midpoint(bounds.max[k]));

    let adapter = block_on(wgpu::Instance::default().request_adapter(&Default::default()))?;
    let (device, queue) = block_on(adapter.request_device(&Default::default()))?;
    let tracer = Tracer::new(&device, &queue, &blob)?;

    let rays: Vec<_> = (0..RAYS).map(|index| Ray::new(middle, spiral(index))).collect();
    let hits = block_on(tracer.trace(&rays, RayQuery::ANY))?;
    let escaped = hits.iter().filter(|hit| !hit.is_hit()).count();
    println!("{escaped} of {RAYS} rays escape from {middle:?}");
    Ok(())
}

/// Covers the sphere evenly, by turns of the golden angle.
fn spiral(index: u32) -> [f32; 3] {
    let y = 1.0 - (2.0 * f64::from(index) + 1.0) / f64::from(RAYS);
    let (sin, cos) = (f64::from(index) * std::f64::consts::PI * (3.0 - 5f64.sqrt())).sin_cos();
    let radius = (1.0 - y * y).sqrt();
    [radius * cos, y, radius * sin].map(|part| part as f32)
}
