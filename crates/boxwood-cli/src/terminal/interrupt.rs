//! Removes unfinished output files (drafts) after Ctrl-C, which runs no destructors. An unfinished
//! file of hits can be gigabytes long.

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, Once};
use std::{fs, thread};

static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
static WATCHER: Once = Once::new();

/// Removes `draft`, if it is still there, when a signal ends the program.
pub(crate) fn remove_on_interrupt(draft: &Path) {
    if let Ok(mut drafts) = DRAFTS.lock() {
        drafts.push(draft.into());
    }
    WATCHER.call_once(|| {
        if let Ok(signals) = Signals::new([SIGINT, SIGTERM]) {
            thread::spawn(|| watch(signals));
        }
    });
}

fn watch(mut signals: Signals) {
    for signal in signals.forever() {
        if let Ok(drafts) = DRAFTS.lock() {
            drafts.iter().for_each(|draft| _ = fs::remove_file(draft));
        }
        _ = emulate_default_handler(signal);
    }
}
