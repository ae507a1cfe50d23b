//! [`Builder`], the entry point for building a mesh or a scene into a blob.

use crate::progress::Callback;
use crate::scene::{self, Object};
use crate::{Error, Geometry, Quality, Settings, parallel};
use bvh_format::Blob;
use bvh_format::dynamic::Contents;
use std::borrow::Borrow;
use std::ops::ControlFlow;

/// A build of more primitives than this moves to the thread pool as a whole.
const MAX_ON_CALLING_THREAD: usize = 4096;

/// Builds blobs: validated scenes with their BVHs. With the `rayon` feature it runs on the current
/// thread pool.
#[derive(Default)]
pub struct Builder<'p> {
    settings: Settings,
    on_progress: Option<Box<Callback<'p>>>,
}

impl<'p> Builder<'p> {
    /// A builder with a [`Quality`]'s settings, or your own.
    pub fn new(settings: impl Into<Settings>) -> Self {
        Self { settings: settings.into(), on_progress: None }
    }

    /// Reports the fraction done, from the build's threads, one at a time.
    /// Returning `Break` ends the build with [`Error::Cancelled`].
    #[must_use]
    pub fn on_progress(self, report: impl Fn(f32) -> ControlFlow<()> + Send + Sync + 'p) -> Self {
        Self { on_progress: Some(Box::new(report)), ..self }
    }

    /// The settings that this builder uses.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Builds one mesh, as instance 0. The blob borrows whatever `geometry` does.
    pub fn build<'a>(&self, geometry: Geometry<'a>) -> Result<Blob<'a>, Error> {
        self.settings.check()?;
        parallel::in_pool(geometry.len() > MAX_ON_CALLING_THREAD, || {
            scene::build_one(geometry, &self.settings, self.on_progress.as_deref())
        })
    }

    /// Builds a scene of placed meshes: their BLASes, and a TLAS if one is needed. An object's
    /// index is the `instance` that its hits name.
    pub fn build_scene(
        &self,
        meshes: &[Geometry<'_>],
        objects: &[Object],
    ) -> Result<Blob<'static>, Error> {
        self.settings.check()?;
        let primitives: usize = meshes.iter().map(Geometry::len).sum();
        parallel::in_pool(primitives > MAX_ON_CALLING_THREAD, || {
            scene::build(meshes, objects, &self.settings, self.on_progress.as_deref())
        })
    }

    /// Makes a scene of finished blobs, copying their BLASes and building only a TLAS.
    ///
    /// Each object places the asset that its `mesh` indexes, and comes with a number of your
    /// choice. A hit names that number plus the asset's own instance, which is 0 in a single mesh.
    /// The scene has no names. If any asset is recentred, so is the scene, on the first such
    /// object.
    pub fn assemble<'a>(
        &self,
        assets: &[impl Borrow<Blob<'a>>],
        objects: impl IntoIterator<Item = (u32, Object)>,
    ) -> Result<Blob<'static>, Error> {
        self.settings.check()?;
        scene::assemble(assets, objects, &self.settings, self.on_progress.as_deref())
    }

    /// Makes a blob of a scene that changes, as it now is, to be saved or traced by any kernel. Only
    /// a TLAS is built. Reserved meshes are left out, since only the GPU has them.
    pub fn snapshot(&self, contents: &Contents) -> Result<Blob<'static>, Error> {
        self.settings.check()?;
        scene::snapshot(contents, &self.settings, self.on_progress.as_deref())
    }
}

/// Gives a scene that was saved without geometry its triangles back, with no tree built again.
///
/// `objects` holds each object's own mesh, by instance number. Any other geometry is refused.
pub fn restore_geometry<'a>(blob: Blob<'a>, objects: &[Geometry<'_>]) -> Result<Blob<'a>, Error> {
    scene::restore(blob, objects)
}

impl From<Quality> for Builder<'_> {
    fn from(quality: Quality) -> Self {
        Self::new(quality)
    }
}

impl From<Settings> for Builder<'_> {
    fn from(settings: Settings) -> Self {
        Self::new(settings)
    }
}

impl std::fmt::Debug for Builder<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Builder").field("settings", &self.settings).finish_non_exhaustive()
    }
}
