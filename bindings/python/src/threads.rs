//! Runs work without the GIL, on a thread pool that survives a fork, and stops it at Ctrl-C.

use crate::failure::{Failure, Result};
use pyo3::prelude::*;
use rayon::ThreadPool;
use rayon::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

/// The queries that one thread takes at a time.
pub(crate) const CHUNK: usize = 256;
const SIGNAL_INTERVAL: Duration = Duration::from_millis(30);

/// What a call from Python runs on.
///
/// Take locks before entering the pool: one of its threads that waits takes on other calls' work, which
/// could lead it to the same lock.
pub(crate) struct Threads {
    pool: &'static ThreadPool,
    is_interrupted: AtomicBool,
}

impl Threads {
    pub(crate) fn count(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// Whether to give up. Python then gets its own exception, whatever the work returns.
    pub(crate) fn is_interrupted(&self) -> bool {
        self.is_interrupted.load(Relaxed)
    }

    /// Runs `work` in the pool, so that Boxwood's own parallel loops use that.
    pub(crate) fn in_pool<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.pool.install(work)
    }

    /// Calls `fill(scratch, first, chunk)` for each chunk of `items`, where `first` is the chunk's first index.
    pub(crate) fn fill<T: Send, S: Default>(
        &self,
        items: &mut [T],
        fill: impl Fn(&mut S, usize, &mut [T]) + Sync,
    ) {
        if items.len() <= CHUNK {
            return fill(&mut S::default(), 0, items);
        }
        // Small tasks keep the cores equally busy where some rays cost far more than others.
        let chunks = items.par_chunks_mut(CHUNK).enumerate().with_max_len(16);
        self.in_pool(|| {
            chunks.try_for_each_init(S::default, |scratch, (index, chunk)| {
                (!self.is_interrupted()).then(|| fill(scratch, index * CHUNK, chunk))
            })
        });
    }
}

/// Runs `work` without the GIL. Unless it is quick, the calling thread meanwhile runs Python's signal handlers.
pub(crate) fn run<T: Send>(
    py: Python<'_>,
    is_quick: bool,
    work: impl FnOnce(&Threads) -> Result<T> + Send,
) -> PyResult<T> {
    let threads = &Threads { pool: pool(py)?, is_interrupted: AtomicBool::new(false) };
    let work = || -> PyResult<T> {
        let caught = catch_unwind(AssertUnwindSafe(|| work(threads)));
        Ok(caught.map_err(|_| Failure::runtime("Boxwood failed inside, which is a bug"))??)
    };
    if is_quick {
        return py.detach(work);
    }
    py.detach(|| {
        std::thread::scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            std::thread::Builder::new().spawn_scoped(scope, move || _ = sender.send(work()))?;
            loop {
                match receiver.recv_timeout(SIGNAL_INTERVAL) {
                    Err(RecvTimeoutError::Timeout) => Python::try_attach(|py| py.check_signals())
                        .unwrap_or(Ok(()))
                        .inspect_err(|_| threads.is_interrupted.store(true, Relaxed))?,
                    done => return done.map_err(Failure::runtime)?,
                }
            }
        })
    })
}

/// This process's pool. A fork copies no threads, so the child makes a pool of its own. Rayon's global one is never used.
///
/// Holding the GIL means that no fork can happen while the lock is held.
fn pool(_: Python<'_>) -> Result<&'static ThreadPool> {
    static POOL: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);
    let mut made = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    let process = std::process::id();
    if let Some((_, pool)) = made.filter(|&(owner, _)| owner == process) {
        return Ok(pool);
    }
    let pool = rayon::ThreadPoolBuilder::new().build().map_err(Failure::runtime)?;
    Ok(made.insert((process, Box::leak(Box::new(pool)))).1)
}
