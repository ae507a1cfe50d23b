//! `boxwood devices`

use crate::terminal::console;
use anyhow::{Result, ensure};
use boxwood::{Error, Gpu};

pub(super) fn run() -> Result<()> {
    let adapters = Gpu::adapters();
    ensure!(!adapters.is_empty(), Error::NoAdapter);
    adapters.iter().map(Gpu::describe).try_for_each(console::print)
}
