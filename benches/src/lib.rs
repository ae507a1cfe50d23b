//! Boxwood measured against its peers. `docs/benchmarks.md` gives the method and the figures.

pub mod chart;
pub mod generated;
pub mod gpu;
pub mod memory;
pub mod peers;
pub mod rays;
pub mod report;
pub mod scenes;
pub mod suites;
pub mod timing;
