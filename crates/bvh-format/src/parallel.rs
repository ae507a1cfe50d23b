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
            jobs.into_iter().map(|job| work(&mut scratch, job)).collect()
        }
    }
}

/// As `Vec::resize`, but all threads write the new items.
pub fn resize<T: Copy + Send>(items: &mut Vec<T>, length: usize, value: T) {
    items.truncate(length);
    items.reserve_exact(length - items.len());
    #[cfg(feature = "rayon")]
    items.par_extend(rayon::iter::repeat_n(value, length - items.len()).with_min_len(4096));
    items.resize(length, value);
}
