//! Parallel helpers, which run on rayon with that feature and serially without it.

/// Runs both closures.
pub(crate) fn join<A: Send, B: Send>(
    a: impl FnOnce() -> A + Send,
    b: impl FnOnce() -> B + Send,
) -> (A, B) {
    #[cfg(feature = "rayon")]
    return rayon::join(a, b);
    #[cfg(not(feature = "rayon"))]
    (a(), b())
}

/// Runs `work` on each of a modest number of large jobs, and keeps the results in order.
pub(crate) fn map<T: Send, R: Send>(
    jobs: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Send + Sync,
) -> Vec<R> {
    #[cfg(feature = "rayon")]
    {
        use rayon::prelude::*;
        Vec::from_iter(jobs).into_par_iter().map(work).collect()
    }
    #[cfg(not(feature = "rayon"))]
    jobs.into_iter().map(work).collect()
}

/// As `Vec::resize`, but all threads write the new items.
pub(crate) fn resize<T: Copy + Send>(items: &mut Vec<T>, length: usize, value: T) {
    items.truncate(length);
    items.reserve_exact(length - items.len());
    #[cfg(feature = "rayon")]
    {
        use rayon::prelude::*;
        items.par_extend(rayon::iter::repeat_n(value, length - items.len()).with_min_len(4096));
    }
    items.resize(length, value);
}
