//! The flag that chooses between a plain blob and a compact one.

use crate::files::output::Output;
use crate::terminal::console::warning;
use anyhow::Result;
use boxwood::Blob;
use indicatif::DecimalBytes;
use std::io::Write;

#[derive(clap::Args)]
pub(crate) struct FormArgs {
    /// Write a compact blob: about a tenth of the size, with nothing lost, and unpacked when it is opened
    #[arg(long)]
    compact: bool,
}

impl FormArgs {
    /// Writes `blob` in the chosen form, and returns words for its size.
    pub(crate) fn write(&self, blob: &Blob<'_>, output: &mut Output) -> Result<String> {
        let bytes = if self.compact { blob.to_compact_bytes() } else { blob.to_bytes() };
        if self.compact && !blob.has_geometry() {
            warning(
                "a compact blob is usually smaller with its geometry, from which its boxes are predicted",
            );
        }
        output.write_all(&bytes)?;
        let form = if self.compact { " compact" } else { "" };
        Ok(format!("{}{form}", DecimalBytes(bytes.len() as u64)))
    }
}
