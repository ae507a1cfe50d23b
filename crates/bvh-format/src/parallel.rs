//! The parallel loops of all Boxwood crates. With the `rayon` feature they run on the current
//! thread pool, and without it on the calling thread.

use alloc::vec::Vec;
#[cfg(feature = "rayon")]
use rayon::prelude::*;

/// Runs both closures.
pub fn join<A: Send, B: Send>(
    a: impl FnOnce() -> A + Send,
    b: impl FnOnce() -> B + Send,
) -> (A, B) {
    #[cfg(feature = "rayon")]
    return rayon::join(a, b);
    #[cfg(not(feature = "rayon"))]
    (a(), b())
}

/// Runs `work` on a thread of the current pool if it is `large`. Loops that start there do not each have
/// to wake the pool, and then be woken by it.
pub fn in_pool<R: Send>(large: bool, work: impl FnOnce() -> R + Send) -> R {
    match large {
        #[cfg(feature = "rayon")]
        true => rayon::scope(|_| work()),
        _ => work(),
    }
}

/// Runs `work` on each job, and keeps the results in order.
pub fn map<T: Send, R: Send>(
    jobs: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Send + Sync,
) -> Vec<R> {
    map_with_scratch(jobs, |(), job| work(job))
}

/// As [`map`], with scratch memory that a thread reuses from job to job.
pub fn map_with_scratch<S: Default, T: Send, R: Send>(
    jobs: impl IntoIterator<Item = T>,
    work: impl Fn(&mut S, T) -> R + Send + Sync,
) -> Vec<R> {
    map_if_large(true, jobs, work)
}

/// As [`map_with_scratch`] if the work is `large`, and else on the calling thread. Small work must not
/// start the global thread pool, which an app may yet want to set up.
pub fn map_if_large<S: Default, T: Send, R: Send>(
    large: bool,
    jobs: impl IntoIterator<Item = T>,
    work: impl Fn(&mut S, T) -> R + Send + Sync,
) -> Vec<R> {
    let jobs = Vec::from_iter(jobs);
    match large && jobs.len() > 1 {
        #[cfg(feature = "rayon")]
        true => jobs.into_par_iter().map_init(S::default, work).collect(),
        _ => {
            let mut scratch = S::default();
            jobs.into_iter().map(|job| call(&work, &mut scratch, job)).collect()
        }
    }
}

/// A WebAssembly engine switches to its optimized code only at a call, so there each job must be one.
#[cfg_attr(target_family = "wasm", inline(never))]
#[cfg_attr(not(target_family = "wasm"), inline(always))]
fn call<S, T, R>(work: &impl Fn(&mut S, T) -> R, scratch: &mut S, job: T) -> R {
    work(scratch, job)
}

/// As `Vec::resize`, but all threads write the new items.
pub fn resize<T: Copy + Send>(items: &mut Vec<T>, length: usize, value: T) {
    items.truncate(length);
    items.reserve_exact(length - items.len());
    #[cfg(feature = "rayon")]
    items.par_extend(rayon::iter::repeat_n(value, length - items.len()).with_min_len(4096));
    items.resize(length, value);
}

/// Whether some work may use the current thread pool, or must stay on the calling thread.
#[cfg(feature = "std")]
#[derive(Clone, Copy)]
pub(crate) struct Threads(bool);

/// Runs `work` without the caller's thread pool: on a pool of its own if it is `large`.
///
/// This is for work that a lock guards. The pool's other threads may be waiting at that lock, and
/// a thread that waits for its jobs takes on others, which could lead it to the lock again.
#[cfg(feature = "std")]
pub(crate) fn on_own_threads<R: Send>(large: bool, work: impl Fn(Threads) -> R + Sync) -> R {
    #[cfg(feature = "rayon")]
    if let Some(count) = large.then(rayon::current_num_threads).filter(|&count| count > 1) {
        // A thread of no pool waits without taking on other jobs.
        let run = || {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(count).build().ok()?;
            Some(pool.install(|| work(Threads(true))))
        };
        let done = std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().spawn_scoped(scope, run).ok()?;
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        if let Some(done) = done {
            return done;
        }
    }
    _ = large;
    work(Threads(false))
}

#[cfg(feature = "std")]
impl Threads {
    pub(crate) fn are_many(self) -> bool {
        self.0
    }

    /// These threads if the work is `large`, and else the calling one.
    pub(crate) fn only_if(self, large: bool) -> Self {
        Self(self.0 && large)
    }

    /// As [`map`].
    pub(crate) fn map<T: Send, R: Send>(
        self,
        jobs: impl IntoIterator<Item = T>,
        work: impl Fn(T) -> R + Send + Sync,
    ) -> Vec<R> {
        map_if_large(self.0, jobs, |(), job| work(job))
    }

    /// The value for each index below `length`.
    pub(crate) fn tabulate<T: Send>(
        self,
        length: usize,
        value: impl Fn(usize) -> T + Send + Sync,
    ) -> Vec<T> {
        match self.0 {
            #[cfg(feature = "rayon")]
            true => (0..length).into_par_iter().with_min_len(4096).map(value).collect(),
            _ => (0..length).map(value).collect(),
        }
    }

    pub(crate) fn sort<T: Ord + Send>(self, items: &mut [T]) {
        match self.0 {
            #[cfg(feature = "rayon")]
            true => items.par_sort_unstable(),
            _ => items.sort_unstable(),
        }
    }
}
