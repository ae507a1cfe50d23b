//! The flags of every command that reads a mesh file.

use boxwood::import::Options;
use clap::value_parser;

#[derive(clap::Args)]
pub(crate) struct ImportArgs {
    /// Let a mesh file link to files outside its own folder; only for one that you trust
    #[arg(long)]
    allow_outside_links: bool,
    /// The most that a mesh file may expand to [default: 128 MiB and 256 times its size]
    #[arg(long, value_name = "MIB", value_parser = value_parser!(u32).range(1..))]
    memory_limit: Option<u32>,
}

impl ImportArgs {
    pub(crate) fn options(&self) -> Options {
        let mut options = Options::default();
        options.placed_only = true;
        options.allow_outside_links = self.allow_outside_links;
        options.memory_limit = self.memory_limit.map(|mebibytes| u64::from(mebibytes) << 20);
        options
    }
}
