//! Reports progress: as a bar in a terminal, and as a line every few seconds in a log.

use crate::terminal::console;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const STEPS: u64 = 1000;
const SECONDS_BETWEEN_LINES: u64 = 5;

/// The bar is wiped when this is dropped.
pub(crate) struct Progress {
    bar: ProgressBar,
    periods_logged: AtomicU64,
}

impl Progress {
    pub(crate) fn new(task: &'static str) -> Self {
        let style = ProgressStyle::with_template("{msg} {bar:40.green} {percent:>3}%, {eta} left");
        let bar = ProgressBar::new(STEPS)
            .with_style(style.expect("the template is valid"))
            .with_message(task)
            .with_finish(ProgressFinish::AndClear);
        bar.tick();
        Self { bar, periods_logged: AtomicU64::new(0) }
    }

    pub(crate) fn set(&self, fraction: f64) {
        self.bar.set_position((fraction * STEPS as f64) as u64);
        let periods = self.bar.elapsed().as_secs() / SECONDS_BETWEEN_LINES;
        if self.bar.is_hidden() && self.periods_logged.fetch_max(periods, Relaxed) < periods {
            console::note(format!("{} {:.0}%", self.bar.message(), fraction * 100.0));
        }
    }
}
