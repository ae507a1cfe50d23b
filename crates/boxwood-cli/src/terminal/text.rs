//! Formats counts, durations and ray throughput for people to read.

use indicatif::HumanCount;
use std::time::Duration;

/// As in "1 ray" and "5,000 rays".
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}

pub(crate) fn duration(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds @ ..1.0 => format!("{:.1} ms", seconds * 1e3),
        seconds => format!("{seconds:.2} s"),
    }
}

/// How many rays took how long, and the rate.
pub(crate) fn throughput(rays: u64, time: Duration) -> String {
    let rate = rays as f64 / time.as_secs_f64().max(1e-9) / 1e6;
    format!("{} in {} ({rate:.1} Mrays/s)", counted(rays, "ray"), duration(time))
}
