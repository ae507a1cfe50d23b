//! The `heat` mode: a heat map of the ray-box tests in each ray's traversal, with a legend.

use super::sample::Sample;
use super::stage::{Prepass, Stage, quantile};
use super::{Painter, Size, font};
use crate::terminal::console;
use anyhow::Result;
use boxwood::Ray;
use glam::{IVec2, UVec2, Vec3};

/// The colour ramp, from no box tests to the most. It brightens steadily, so it reads in grey too.
const RAMP: [Vec3; 6] = [
    Vec3::new(0.02, 0.02, 0.08),
    Vec3::new(0.24, 0.08, 0.45),
    Vec3::new(0.6, 0.15, 0.45),
    Vec3::new(0.88, 0.33, 0.22),
    Vec3::new(0.98, 0.66, 0.1),
    Vec3::new(1.0, 1.0, 0.75),
];

// The legend is laid out in dots of the font, from its top left corner.
const PANEL: IVec2 = IVec2::new(152, 37);
const TITLE: &str = "BOXES TESTED PER RAY";
const TITLE_TOP: i32 = 4;
const BAR_CORNER: IVec2 = IVec2::new(14, 14);
const BAR: IVec2 = IVec2::new(121, 8);
const LABEL_TOP: i32 = 26;
const STEPS: i32 = 4;

pub(super) struct Heat {
    /// The number of box tests at the top of the scale.
    most: f32,
    /// Each tick's place along the legend, and its number.
    ticks: Vec<(i32, String)>,
    /// The width of one dot of the font, in pixels.
    dot: u32,
    height: u32,
}

impl Heat {
    pub(super) fn new(stage: &Stage<'_>, prepass: &Prepass, size: Size) -> Result<Self> {
        let step = round_up(quantile(stage.boxes_tested(&prepass.rays)?, 0.998) / STEPS as f32);
        let most = step * STEPS as f32;
        console::note(format!("heat runs from black at 0 boxes a ray to pale yellow at {most}"));
        let tick = |index: i32| {
            let label = format!("{}{}", step * index as f32, if index == STEPS { "+" } else { "" });
            (BAR_CORNER.x + (BAR.x - 1) * index / STEPS, label)
        };
        let dot = (size.width / 500).min(size.height / 300).max(1);
        Ok(Self { most, ticks: (0..=STEPS).map(tick).collect(), dot, height: size.height })
    }

    /// The legend's colour at `pixel`, or `None` outside the legend.
    fn legend(&self, pixel: UVec2) -> Option<Vec3> {
        let above_bottom = (self.height - 1 - pixel.y) / self.dot;
        let at = IVec2::new((pixel.x / self.dot) as i32, PANEL.y - 1 - above_bottom as i32);
        if !within(at, PANEL) {
            return None;
        }
        if within(at - BAR_CORNER, BAR) {
            return Some(ramp((at.x - BAR_CORNER.x) as f32 / (BAR.x - 1) as f32));
        }
        let is_text = font::covers(TITLE, at - IVec2::new(PANEL.x / 2, TITLE_TOP))
            || self.ticks.iter().any(|(x, label)| {
                within(at - IVec2::new(*x, BAR_CORNER.y + BAR.y), IVec2::new(1, 2))
                    || font::covers(label, at - IVec2::new(*x, LABEL_TOP))
            });
        Some(Vec3::splat(if is_text { 1.0 } else { 0.15 }))
    }
}

impl Painter for Heat {
    fn paint(&self, stage: &Stage<'_>, rays: &[Ray], _: &[Sample]) -> Result<Vec<Vec3>> {
        Ok(stage.boxes_tested(rays)?.into_iter().map(Vec3::splat).collect())
    }

    fn resolve(&self, boxes: Vec3, pixel: UVec2) -> Vec3 {
        self.legend(pixel).unwrap_or_else(|| ramp(boxes.x / self.most))
    }
}

fn ramp(fraction: f32) -> Vec3 {
    let place = fraction.min(1.0) * (RAMP.len() - 1) as f32;
    RAMP[place.floor() as usize].lerp(RAMP[place.ceil() as usize], place.fract())
}

/// Rounds up to a tidy step for the scale: 1 to 10, then 15, 20 and so on to 100, then 150, 200.
fn round_up(value: f32) -> f32 {
    let unit = (10f32.powf(value.log10().floor()) / 2.0).ceil().max(1.0);
    (value / unit).ceil().max(1.0) * unit
}

fn within(point: IVec2, size: IVec2) -> bool {
    point.cmpge(IVec2::ZERO).all() && point.cmplt(size).all()
}
