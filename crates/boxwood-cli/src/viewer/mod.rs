//! A small renderer that uses every crate, through their public interfaces alone.
//!
//! A frame frustum-culls objects with the BVH, sorts and instances their draws, rasterizes a
//! G-buffer, and traces shadows and ambient occlusion from its own WGSL.

mod boxes;
mod draws;
mod gpu;
mod headless;
mod light;
mod orbit;
mod overlay;
mod panel;
mod renderer;
mod window;
mod world;

pub(crate) use headless::{Headless, headless};
pub(crate) use orbit::Orbit;
pub(crate) use window::in_window;
pub(crate) use world::World;

use crate::commands::args::HardwareRaysArg;
use crate::terminal::text::{counted, duration};
use boxwood::Kernel;
use boxwood::draw::Counters;
use std::time::Duration;

/// The settings that the panel can change.
#[derive(Clone, Copy)]
pub(crate) struct Controls {
    pub(crate) sorting: bool,
    pub(crate) instancing: bool,
    pub(crate) culling: bool,
    pub(crate) moving: bool,
    pub(crate) kernel: Kernel,
    /// Only the opening of the device reads this.
    pub(crate) driver: HardwareRaysArg,
    pub(crate) heat: bool,
    /// The BVH depth whose boxes are outlined.
    pub(crate) boxes: Option<u32>,
}

/// One frame's timings and counts.
#[derive(Clone, Copy, Default)]
struct FrameStats {
    /// The whole frame, until the GPU had finished it.
    frame: Duration,
    /// Moving the objects, and culling them.
    cull: Duration,
    /// Sorting the draws, and recording the frame.
    record: Duration,
    visible: usize,
    rays: u32,
    counters: Counters,
}

impl FrameStats {
    fn rows(&self) -> [(&'static str, String); 5] {
        let rate = f64::from(self.rays) / self.frame.as_secs_f64().max(1e-9) / 1e6;
        [
            ("frame", duration(self.frame)),
            ("move and cull", duration(self.cull)),
            ("sort and record", duration(self.record)),
            ("visible", counted(self.visible as u64, "object")),
            ("traced", format!("{}, {rate:.1} million a second", counted(self.rays.into(), "ray"))),
        ]
    }
}
