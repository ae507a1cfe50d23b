//! The way in.

use crate::progress::{Callback, Progress};
use crate::scene::{self, Object};
use crate::{Error, Geometry, Quality, Settings};
use bvh_format::Blob;
use std::ops::ControlFlow;

/// Builds blobs. With the `rayon` feature it runs on the current thread pool.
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

    /// The settings that it builds with.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Builds one mesh, as instance 0. The blob borrows whatever `geometry` does.
    pub fn build<'a>(&self, geometry: Geometry<'a>) -> Result<Blob<'a>, Error> {
        self.settings.check()?;
        let progress = Progress::new(self.on_progress.as_deref(), geometry.len());
        scene::build_one(geometry, &self.settings, &progress)
    }

    /// Builds placed meshes. An object's index is the `instance` that its hits name.
    pub fn build_scene(
        &self,
        meshes: &[Geometry<'_>],
        objects: &[Object],
    ) -> Result<Blob<'static>, Error> {
        self.settings.check()?;
        scene::build(meshes, objects, &self.settings, self.on_progress.as_deref())
    }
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
