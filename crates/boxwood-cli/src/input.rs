//! Reads meshes and blobs.

use crate::bake_warnings;
use crate::console::{usage_error, warning};
use crate::import_args::{ImportArgs, with_flags};
use crate::output::Output;
use crate::progress::Progress;
use crate::text::counted;
use anyhow::{Context, Result, anyhow, ensure};
use boxwood::import::{Warning, import_with_links};
use boxwood::{Blob, Builder, Scene, Settings, build, format};
use std::fs::File;
use std::io::Read;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

/// The bytes of a `.bxw` file, for a blob to borrow.
pub(crate) struct BlobFile {
    path: PathBuf,
    pub(crate) bytes: Vec<u8>,
}

impl BlobFile {
    /// Whether `path` is named like a blob or starts like one, and so is not a mesh file.
    pub(crate) fn is_at(path: &Path) -> bool {
        let mut start = [0; 8];
        let read = File::open(path).and_then(|mut file| file.read_exact(&mut start));
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("bxw"))
            || read.is_ok() && Blob::open_copy(&start).err() != Some(format::Error::NotABlob)
    }

    pub(crate) fn read(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).with_context(|| path.display().to_string())?;
        Ok(Self { path: path.into(), bytes })
    }

    pub(crate) fn open(&self) -> Result<Blob<'_>> {
        Blob::open(&self.bytes).with_context(|| self.path.display().to_string())
    }

    /// A far blob is recentred, so that 64-bit rays keep their precision.
    pub(crate) fn open_to_trace(&self) -> Result<Blob<'_>> {
        let (blob, path) = (self.open()?, self.path.display());
        ensure!(blob.has_geometry(), "{path}: it has no geometry; bake it without --no-geometry");
        let custom = blob.meshes().any(|mesh| mesh.is_custom());
        ensure!(!custom, "{path}: it has custom primitives, which only their own app can trace");
        Ok(boxwood::recenter(blob)?)
    }
}

/// Whether a `BLOB|MESH` argument is a blob, for which it is too late to `recenter`.
pub(crate) fn is_blob(path: &Path, recenter: bool) -> Result<bool> {
    match BlobFile::is_at(path) {
        true if recenter => Err(usage_error("--recenter is for a mesh; give it to `bake` instead")),
        is_blob => Ok(is_blob),
    }
}

/// A mesh file to bake.
pub(crate) struct MeshFile<'a> {
    pub(crate) path: &'a Path,
    pub(crate) args: &'a ImportArgs,
    /// What the command will write, which must be none of the files that the mesh links to.
    pub(crate) output: Option<&'a Output>,
}

impl MeshFile<'_> {
    /// Imports it and builds it, with warnings about all that will not be traced as it looks.
    /// With `recenter`, a far scene's blob counts from its middle.
    pub(crate) fn bake(
        &self,
        recenter: bool,
        settings: Settings,
    ) -> Result<(Scene, Blob<'static>)> {
        self.build(self.import(false)?, settings, recenter)
    }

    /// As [`Self::bake`], for a blob that will be given the scene's 32-bit vertices again. So it is
    /// those that are built, and `recenter` moves them.
    pub(crate) fn bake_as_rounded(
        &self,
        recenter: bool,
        settings: Settings,
    ) -> Result<(Scene, Blob<'static>)> {
        let mut scene = self.import(recenter)?;
        scene.meshes.iter_mut().for_each(|mesh| mesh.precise_positions = None);
        scene.objects.iter_mut().for_each(|object| object.precise_transform = None);
        if let Some(far) = scene.warnings.iter().find(|each| is_about_rounding(each)) {
            self.warn(format!("{far} (--recenter)"));
        }
        self.build(scene, settings, false)
    }

    /// As [`Self::bake`], for a rasterizer that draws the scene's 32-bit vertices. If rounding shows
    /// in those, or with `recenter`, they count from the scene's middle.
    #[cfg(feature = "view")]
    pub(crate) fn bake_to_draw(
        &self,
        recenter: bool,
        settings: Settings,
    ) -> Result<(Scene, Blob<'static>)> {
        let mut scene = self.import(recenter)?;
        if scene.warnings.iter().any(is_about_rounding) {
            scene = self.import(true)?;
        }
        self.build(scene, settings, false)
    }

    fn import(&self, recenter: bool) -> Result<Scene> {
        let mut options = self.args.options();
        options.recenter = recenter;
        let imported = import_with_links(self.path, &options);
        let (scene, links) = imported.map_err(|error| anyhow!(with_flags(error)))?;
        self.output.map_or(Ok(()), |output| output.spare_links(self.path, &links))?;
        Ok(scene)
    }

    fn build(
        &self,
        scene: Scene,
        settings: Settings,
        recenter: bool,
    ) -> Result<(Scene, Blob<'static>)> {
        let warnings = scene.warnings.iter().filter(|each| !is_about_rounding(each));
        warnings.for_each(|each| self.warn(with_flags(each)));
        let blob = bake(&scene, settings).with_context(|| self.path.display().to_string())?;
        let blob = if recenter { boxwood::recenter(blob)? } else { blob };
        bake_warnings::of(&scene, &blob).for_each(|text| self.warn(text));
        Ok((scene, blob))
    }

    fn warn(&self, text: String) {
        warning(format!("{}: {text}", self.path.display()));
    }
}

/// Whether a warning concerns only the scene's 32-bit numbers, which a bake does not rest on.
fn is_about_rounding(warning: &Warning) -> bool {
    matches!(warning, Warning::FarFromOrigin { .. })
}

/// Lends `work` a builder that shows its progress.
pub(crate) fn with_progress<T>(settings: Settings, work: impl FnOnce(Builder<'_>) -> T) -> T {
    let progress = Progress::new("building");
    work(Builder::new(settings).on_progress(|fraction| {
        progress.set(fraction.into());
        ControlFlow::Continue(())
    }))
}

pub(crate) fn bake(scene: &Scene, settings: Settings) -> Result<Blob<'static>> {
    with_progress(settings, |builder| boxwood::bake(scene, builder)).map_err(|error| match error {
        build::Error::DepthCap { count, what, max_depth, max_leaf, needed } => {
            anyhow!(
                "{} do not fit {} with leaves of {max_leaf}; use --max-depth {needed} or more",
                counted(count as u64, what),
                counted(max_depth.into(), "level"),
            )
        }
        other => other.into(),
    })
}
