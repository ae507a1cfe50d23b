//! Loads meshes and blobs through the facade, with the program's progress bar and messages.

use super::output::Output;
use crate::terminal::console::{usage_error, warning};
use crate::terminal::progress::Progress;
use crate::terminal::text::counted;
use anyhow::{Result, anyhow, ensure};
use boxwood::import::{Options, Warning, import_with_links};
use boxwood::{Blob, Builder, Scene, Settings, build};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// Loads a blob that this program can trace.
pub(crate) fn traceable_blob(path: &Path) -> Result<Blob<'static>> {
    check_traceable(path, boxwood::load_blob(path)?)
}

fn check_traceable(path: &Path, blob: Blob<'static>) -> Result<Blob<'static>> {
    let path = path.display();
    ensure!(blob.has_geometry(), "{path}: it has no geometry; bake it without --no-geometry");
    let custom = blob.meshes().any(|mesh| mesh.is_custom());
    ensure!(!custom, "{path}: it has custom primitives, which only their own app can trace");
    Ok(blob)
}

/// Refuses `--recenter` for a `BLOB|MESH` argument that is a blob.
pub(crate) fn check_recenter(path: &Path, recenter: bool) -> Result<()> {
    match recenter && boxwood::is_blob_file(path) {
        true => Err(usage_error("--recenter is for a mesh; give it to `bake` instead")),
        false => Ok(()),
    }
}

/// A file that a command reads its scene from.
pub(crate) struct SceneFile<'a> {
    pub(crate) path: &'a Path,
    pub(crate) options: Options,
    /// What the command will write, which must be none of the files that a mesh links to.
    pub(crate) output: Option<&'a Output>,
}

impl SceneFile<'_> {
    /// Loads a blob, or bakes a mesh file, to be traced. For a mesh file it also gives the scene.
    pub(crate) fn load(&self, settings: Settings) -> Result<(Option<Scene>, Blob<'static>)> {
        let load = |builder: Builder<'_>| boxwood::load_with(self.path, &self.options, builder);
        let loaded = with_progress(settings, load).map_err(|error| anyhow!(with_flags(error)))?;
        self.check_links(&loaded.links)?;
        loaded.warnings.iter().for_each(|each| self.warn(with_flags(each)));
        Ok((loaded.scene, check_traceable(self.path, loaded.blob)?))
    }

    /// Bakes a mesh file, with warnings about all that will not be traced as it looks.
    /// With `recenter`, a far scene's blob counts from its middle.
    pub(crate) fn bake(&self, recenter: bool, settings: Settings) -> Result<Blob<'static>> {
        let blob = self.build(&self.import(false)?, settings)?;
        Ok(if recenter { boxwood::recenter(blob)? } else { blob })
    }

    /// As [`Self::bake`], for a blob whose app will give it the scene's 32-bit vertices again. So
    /// those are what is built, and `recenter` moves them.
    pub(crate) fn bake_as_rounded(
        &self,
        recenter: bool,
        settings: Settings,
    ) -> Result<Blob<'static>> {
        let mut scene = self.import(recenter)?;
        scene.meshes.iter_mut().for_each(|mesh| mesh.precise_positions = None);
        scene.objects.iter_mut().for_each(|object| object.precise_transform = None);
        if let Some(far) = far_warning(&scene) {
            self.warn(format!("{far} (--recenter)"));
        }
        self.build(&scene, settings)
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
        if far_warning(&scene).is_some() {
            scene = self.import(true)?;
        }
        let blob = self.build(&scene, settings)?;
        Ok((scene, blob))
    }

    fn import(&self, recenter: bool) -> Result<Scene> {
        let mut options = self.options.clone();
        options.recenter = recenter;
        let imported = import_with_links(self.path, &options);
        let (scene, links) = imported.map_err(|error| anyhow!(with_flags(error)))?;
        self.check_links(&links)?;
        Ok(scene)
    }

    fn build(&self, scene: &Scene, settings: Settings) -> Result<Blob<'static>> {
        let blob = bake(scene, settings).map_err(|e| anyhow!("{}: {e}", self.path.display()))?;
        boxwood::bake_warnings(scene, &blob).iter().for_each(|each| self.warn(with_flags(each)));
        Ok(blob)
    }

    fn check_links(&self, links: &[PathBuf]) -> Result<()> {
        self.output.map_or(Ok(()), |output| output.spare_links(self.path, links))
    }

    fn warn(&self, text: String) {
        warning(format!("{}: {text}", self.path.display()));
    }
}

/// The importer's warning that `f32` visibly rounds the scene's vertices.
fn far_warning(scene: &Scene) -> Option<&Warning> {
    scene.warnings.iter().find(|each| matches!(each, Warning::FarFromOrigin { .. }))
}

/// One of the importer's messages, with this program's flags in place of the options that it names.
fn with_flags(message: impl ToString) -> String {
    let message = message.to_string().replace("`Options::memory_limit`", "--memory-limit");
    message.replace("`Options::allow_outside_links`", "--allow-outside-links")
}

/// Lends `work` a builder that shows a progress bar once it starts.
fn with_progress<T>(settings: Settings, work: impl FnOnce(Builder<'_>) -> T) -> T {
    let progress = OnceLock::new();
    work(Builder::new(settings).on_progress(|fraction| {
        progress.get_or_init(|| Progress::new("building")).set(fraction.into());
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
