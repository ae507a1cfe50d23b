//! Runs the viewer with no window, for screenshots, timings and picks.

use super::gpu::Gpu;
use super::overlay::Overlay;
use super::renderer::{FrameInput, Renderer, check_size};
use super::{Controls, FrameStats, Orbit, World, panel};
use crate::files::output::Output;
use crate::render::Size;
use crate::terminal::console;
use anyhow::Result;
use glam::{UVec2, Vec2};
use std::io::Write;
use wgpu::TextureUsages as Usage;

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;
/// The animation's time step from one frame to the next, in seconds.
const STEP: f32 = 1.0 / 60.0;

/// What to do in place of opening a window.
pub(crate) struct Headless {
    pub(crate) frames: Option<u32>,
    pub(crate) pick: Option<Vec2>,
    pub(crate) output: Option<Output>,
    /// Whether the screenshot shows the panel.
    pub(crate) with_panel: bool,
}

/// Draws one frame or, given `frames`, that many and prints the median frame's statistics.
pub(crate) fn headless(
    (mut world, orbit): (World, Orbit),
    controls: Controls,
    Size { width, height }: Size,
    Headless { frames, pick, output, with_panel }: Headless,
) -> Result<()> {
    if (frames.is_some() || pick.is_some()) && output.as_ref().is_some_and(Output::is_stdout) {
        return Err(console::usage_error("--frames and --pick print where --screenshot would go"));
    }
    let size = UVec2::new(width, height);
    let picked = pick.map(|at| world.pick(&orbit.ray(at, size.as_vec2()))).transpose()?;
    if let Some(picked) = &picked {
        picked.as_ref().map_or_else(
            || console::print("nothing is there"),
            |pick| console::table(&pick.rows),
        )?;
    }
    if frames.is_none() && output.is_none() {
        return Ok(());
    }

    let gpu = Gpu::new(controls.driver.open_best()?);
    let picked = picked.flatten();
    let (mut all, target) = gpu.guard(|| {
        check_size(&gpu, size)?;
        let target = gpu.texture(size, FORMAT, Usage::RENDER_ATTACHMENT | Usage::COPY_SRC);
        let mut renderer = Renderer::new(&gpu, &mut world, FORMAT);
        let inputs = (0..frames.unwrap_or(1)).map(|frame| FrameInput {
            orbit,
            controls,
            time: frame as f32 * STEP,
            picked: picked.as_ref().map(|pick| pick.instance),
        });
        let all: Result<Vec<FrameStats>> =
            inputs.map(|input| renderer.draw(&gpu, &mut world, &input, &target)).collect();
        all.map(|all| (all, target))
    })?;
    all.sort_by_key(|stats| stats.frame);
    let median = all[(all.len() - 1) / 2];
    if frames.is_some() {
        console::table(&median.rows())?;
        console::print(format!("\n{}", median.counters))?;
    }
    let Some(mut output) = output else { return Ok(()) };
    let png = gpu.guard(|| {
        if with_panel {
            draw_interface(&gpu, &target, |context| {
                panel::show(
                    context,
                    &mut { controls },
                    &median,
                    picked.as_ref(),
                    world.is_animated(),
                );
            });
        }
        to_png(&gpu, target.texture())
    })?;
    output.write_all(&png)?;
    output.finish_and_report(&format!("{width}x{height} pixels"))
}

/// Draws an egui interface over `target`, as it looks once it has settled.
fn draw_interface(gpu: &Gpu, target: &wgpu::TextureView, show: impl Fn(&egui::Context)) {
    let context = egui::Context::default();
    // egui takes a few frames to measure a new window, and some time to fade it in.
    let mut output = egui::FullOutput::default();
    for second in 0..4 {
        let input = egui::RawInput { time: Some(second.into()), ..Default::default() };
        output.append(context.run(input, &show));
    }
    let shapes = context.tessellate(output.shapes, 1.0);
    Overlay::new(gpu, FORMAT).draw(gpu, shapes, output.textures_delta, 1.0, target);
}

fn to_png(gpu: &Gpu, texture: &wgpu::Texture) -> Result<Vec<u8>> {
    let width = texture.width();
    let height = texture.height();
    let row = (4 * width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
    let buffer =
        &gpu.buffer(&vec![0u8; row as usize * height as usize], wgpu::BufferUsages::MAP_READ);
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(row), ..Default::default() };
    let mut encoder = gpu.device.create_command_encoder(&Default::default());
    encoder.copy_texture_to_buffer(
        texture.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer, layout },
        texture.size(),
    );
    let bytes = gpu.submit_and_read(encoder, buffer)?;
    let pixels = bytes.chunks(row as usize).flat_map(|row| row.chunks(4).take(width as usize));

    let mut file = Vec::new();
    let mut png = png::Encoder::new(&mut file, width, height);
    png.set_color(png::ColorType::Rgb);
    png.write_header()?
        .write_image_data(&Vec::from_iter(pixels.flat_map(|pixel| &pixel[..3]).copied()))?;
    Ok(file)
}
