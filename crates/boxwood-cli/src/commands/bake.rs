//! `boxwood bake`

use super::args::{FormArgs, ImportArgs};
use crate::files::file_type::FileType;
use crate::files::input::SceneFile;
use crate::files::output::Output;
use crate::terminal::text::{counted, duration};
use anyhow::Result;
use boxwood::build::Merge;
use boxwood::format::Tree;
use boxwood::{Quality, Settings};
use clap::value_parser;
use std::path::PathBuf;
use std::time::Instant;

#[derive(clap::Args)]
pub(crate) struct Bake {
    /// An OBJ, PLY, STL, glTF or GLB file
    mesh: PathBuf,
    /// The blob to write
    #[arg(short, long, value_name = "OUT.bxw")]
    output: PathBuf,
    /// Time to build, against time to trace [default: best, or balanced with --deformable]
    #[arg(long, value_enum)]
    quality: Option<Preset>,
    /// The greatest depth of a tree, up to 64 [default: 30]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=Tree::MAX_DEPTH as i64))]
    max_depth: Option<u32>,
    /// The most triangles in a leaf, from 1 to 255 [default: 8]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=Tree::MAX_LEAF as i64))]
    max_leaf: Option<u32>,
    /// Merge all objects into one tree, repeated ones too
    #[arg(long)]
    flatten: bool,
    /// Merge no objects, so that each can be moved or masked
    #[arg(long, conflicts_with = "flatten")]
    keep_objects: bool,
    /// Keep every mesh apart and whole, so that its vertices can be moved and its tree refitted
    #[arg(long, conflicts_with = "flatten")]
    deformable: bool,
    /// Have a far scene's rays count from its middle, for an app that traces 32-bit rays
    #[arg(long)]
    recenter: bool,
    /// Leave out the vertices and triangles, for an app that has its own
    #[arg(long)]
    no_geometry: bool,
    #[command(flatten)]
    form: FormArgs,
    /// The threads to build with; the bytes are the same for any number [default: one a core]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    #[command(flatten)]
    import: ImportArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Preset {
    Fast,
    Balanced,
    Best,
}

impl Bake {
    pub(super) fn run(self) -> Result<()> {
        let mut output = Output::create(&self.output, FileType::Blob, &[&self.mesh])?;
        if let Some(threads) = self.threads {
            rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global()?;
        }

        let start = Instant::now();
        let mesh =
            SceneFile { path: &self.mesh, options: self.import.options(), output: Some(&output) };
        let bake = if self.no_geometry { SceneFile::bake_as_rounded } else { SceneFile::bake };
        let blob = bake(&mesh, self.recenter, self.settings())?;
        let blob = if self.no_geometry { blob.without_geometry() } else { blob };
        let size = self.form.write(&blob, &mut output)?;
        output.finish_and_report(&format!(
            "{}, {size}, baked in {}",
            counted(blob.triangle_count(), "triangle"),
            duration(start.elapsed()),
        ))
    }

    fn settings(&self) -> Settings {
        let default = if self.deformable { Preset::Balanced } else { Preset::Best };
        let mut settings = Settings::from(match self.quality.unwrap_or(default) {
            Preset::Fast => Quality::Fast,
            Preset::Balanced => Quality::Balanced,
            Preset::Best => Quality::Best,
        });
        settings.max_depth = self.max_depth.unwrap_or(settings.max_depth);
        settings.max_leaf = self.max_leaf.unwrap_or(settings.max_leaf);
        settings.deformable = self.deformable;
        if self.flatten {
            settings.merge = Merge::All;
        } else if self.keep_objects || self.deformable {
            settings.merge = Merge::None;
        }
        settings
    }
}
