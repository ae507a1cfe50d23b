//! `boxwood convert`

use super::args::FormArgs;
use crate::files::file_type::FileType;
use crate::files::output::Output;
use crate::terminal::text::counted;
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct Convert {
    /// A .bxw file, plain or compact
    blob: PathBuf,
    /// The blob to write, which is plain without --compact
    #[arg(short, long, value_name = "OUT.bxw")]
    output: PathBuf,
    #[command(flatten)]
    form: FormArgs,
}

impl Convert {
    pub(super) fn run(self) -> Result<()> {
        let mut output = Output::create(&self.output, FileType::Blob, &[&self.blob])?;
        let blob = boxwood::load_blob(&self.blob)?;
        let size = self.form.write(&blob, &mut output)?;
        output.finish_and_report(&format!("{}, {size}", counted(blob.triangle_count(), "triangle")))
    }
}
