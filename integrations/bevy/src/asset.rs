//! Blobs as assets.

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, LoadContext};
use bevy::prelude::*;
use boxwood::{Blob, CpuTracer, Error};

/// A baked scene of triangles, as the asset server loads it from a `.bxw` file, plain or compact.
#[derive(Asset, TypePath, Clone, Debug)]
pub struct Bvh(Blob<'static>);

impl Bvh {
    /// Refuses a blob with custom primitives, or without its geometry.
    pub fn new(blob: Blob<'_>) -> Result<Self, Error> {
        CpuTracer::new(&blob)?;
        Ok(Self(blob.into_owned()))
    }

    /// The blob, with its names.
    pub fn blob(&self) -> &Blob<'static> {
        &self.0
    }
}

/// Gives an entity a baked shape, in place of any mesh that it has. Nothing is built, and nothing is drawn.
#[derive(Component, Clone, Debug, Default)]
#[require(Transform, Visibility)]
pub struct Bvh3d(pub Handle<Bvh>);

#[derive(TypePath)]
pub(crate) struct BvhLoader;

impl AssetLoader for BvhLoader {
    type Asset = Bvh;
    type Settings = ();
    type Error = Error;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _: &(),
        _: &mut LoadContext<'_>,
    ) -> Result<Bvh, Error> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        Bvh::new(Blob::open_owned(bytes)?)
    }

    fn extensions(&self) -> &[&str] {
        &["bxw"]
    }
}
