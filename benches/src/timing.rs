//! Interleaved runs, so that a drifting clock speed favours no contender.

use anyhow::Result;
use std::time::Instant;

/// Runs each of `count` contenders in turn, round after round, and returns their median times.
/// Warm-up rounds come first and are discarded: a tenth of `rounds`, rounded up.
pub fn interleaved(
    count: usize,
    rounds: usize,
    mut time: impl FnMut(usize) -> Result<f64>,
) -> Result<Vec<f64>> {
    let warm_up = rounds.div_ceil(10);
    let mut times = vec![Vec::new(); count];
    for _ in 0..warm_up + rounds {
        for (contender, times) in times.iter_mut().enumerate() {
            times.push(time(contender)?);
        }
    }
    Ok(times.iter_mut().map(|times| median(&mut times[warm_up..])).collect())
}

/// The median of `times`, which are reordered.
pub fn median(times: &mut [f64]) -> f64 {
    *times.select_nth_unstable_by(times.len() / 2, f64::total_cmp).1
}

/// The seconds that `work` takes. Its result is dropped after the clock stops.
pub fn seconds<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let start = Instant::now();
    let _result = std::hint::black_box(work()?);
    Ok(start.elapsed().as_secs_f64())
}
