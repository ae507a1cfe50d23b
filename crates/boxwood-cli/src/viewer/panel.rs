//! The egui panel of frame statistics and settings.

use super::world::Pick;
use super::{Controls, FrameStats};
use boxwood::Kernel;
use egui::{Context, Grid, RichText, Ui};

/// The depth slider's limit. A TLAS and a BLAS together are seldom deeper.
const DEEPEST: u32 = 40;

pub(super) fn show(
    context: &Context,
    controls: &mut Controls,
    stats: &FrameStats,
    pick: Option<&Pick>,
    is_animated: bool,
) {
    egui::Window::new("Boxwood").default_pos([12.0, 12.0]).resizable(false).show(context, |ui| {
        rows(ui, "figures", &stats.rows());
        ui.label(RichText::new(stats.counters.to_string()).monospace().size(11.0));
        ui.separator();
        ui.horizontal(|ui| {
            ui.checkbox(&mut controls.sorting, "sorting");
            ui.checkbox(&mut controls.instancing, "instancing");
            ui.checkbox(&mut controls.culling, "culling");
            if is_animated {
                ui.checkbox(&mut controls.moving, "moving");
            }
        });
        ui.horizontal(|ui| {
            for &kernel in Kernel::ALL {
                ui.selectable_value(&mut controls.kernel, kernel, kernel.name());
            }
        });
        ui.checkbox(&mut controls.heat, "heat: from black to white at 200 boxes a ray");
        ui.horizontal(|ui| {
            let mut shown = controls.boxes.is_some();
            let mut depth = controls.boxes.unwrap_or(6);
            ui.checkbox(&mut shown, "boxes at depth");
            ui.add_enabled(shown, egui::Slider::new(&mut depth, 0..=DEEPEST));
            controls.boxes = shown.then_some(depth);
        });
        ui.separator();
        match pick {
            Some(pick) => rows(ui, "pick", &pick.rows),
            None => _ = ui.label("Click picks, drag orbits, right drag pans, wheel zooms."),
        }
    });
}

fn rows(ui: &mut Ui, name: &str, rows: &[(&str, String)]) {
    Grid::new(name).show(ui, |ui| {
        for (label, value) in rows {
            ui.label(*label);
            ui.strong(value);
            ui.end_row();
        }
    });
}
