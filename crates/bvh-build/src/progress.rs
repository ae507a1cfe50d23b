//! Progress reports and cancellation for a running build.

use crate::Error;
use std::ops::ControlFlow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub(crate) type Callback<'a> = dyn Fn(f32) -> ControlFlow<()> + Send + Sync + 'a;

/// Counts finished primitives across the threads of one build.
pub(crate) struct Progress<'a> {
    callback: Option<&'a Callback<'a>>,
    total: usize,
    /// The lock is held during the callback, so that reports never go backwards.
    done: Mutex<usize>,
    cancelled: AtomicBool,
}

impl<'a> Progress<'a> {
    pub(crate) fn new(callback: Option<&'a Callback<'a>>, total: usize) -> Self {
        Self { callback, total, done: Mutex::new(0), cancelled: AtomicBool::new(false) }
    }

    /// Counts `primitives` as done, and fails once the build is cancelled.
    pub(crate) fn advance(&self, primitives: usize) -> Result<(), Error> {
        if let Some(callback) = self.callback
            && let Ok(mut done) = self.done.lock()
            && !self.cancelled.load(Relaxed)
        {
            *done += primitives;
            let fraction = (*done as f64 / self.total.max(1) as f64).min(1.0);
            self.cancelled.store(callback(fraction as f32).is_break(), Relaxed);
        }
        if self.cancelled.load(Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }
}
