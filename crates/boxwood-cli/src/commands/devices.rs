//! `boxwood devices`

use crate::{console, gpu};
use anyhow::{Result, ensure};

pub(super) fn run() -> Result<()> {
    let adapters = gpu::adapters();
    ensure!(!adapters.is_empty(), gpu::NO_ADAPTER);
    adapters.iter().map(gpu::describe).try_for_each(console::print)
}
