//! Other people's tracers and builders, each with its best settings.

pub mod driver;
