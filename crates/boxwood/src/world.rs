//! One scene that is owned, edited and queried in the world's own coordinates.

use crate::build::origin_for;
use crate::{Affine, Blob, Builder, Contents, CpuScene, CpuTracer, Error, recenter};

/// Each step gains about 24 bits, and an `f64` has 53.
const MAX_RECENTRINGS: usize = 3;

/// A blob that is ready for queries on the CPU, and whose objects can each change, however it was baked. It
/// joins a [`Contents`] and a [`CpuScene`], and is what the bindings for other languages hold.
///
/// Edits take the world's coordinates, in `f64`. Queries count from [`Self::origin`], which follows a scene that
/// is far away, so ask for it again after an edit.
#[derive(Debug)]
pub struct World {
    /// The blob as it was given, with its names and an application's sections.
    baked: Blob<'static>,
    is_edited: bool,
    contents: Contents,
    live: CpuScene,
}

impl World {
    /// Prepares a blob of triangles, on all cores.
    pub fn new(blob: Blob<'_>) -> Result<Self, Error> {
        let baked = blob.into_owned();
        // This refuses custom primitives, and a blob without its geometry.
        CpuTracer::new(&baked)?;
        let mut contents = Contents::new();
        contents.add_scene(&recenter(baked.clone())?, 0)?;
        let mut live = CpuScene::new();
        live.update(&contents);
        Ok(Self { baked, is_edited: false, contents, live })
    }

    /// A prepared tracer, which costs nothing to make.
    #[inline]
    pub fn tracer(&self) -> Result<CpuTracer<'_>, Error> {
        Ok(self.live.tracer(&self.contents)?)
    }

    /// The objects and meshes, which give a hit's position and normal.
    #[inline]
    pub fn contents(&self) -> &Contents {
        &self.contents
    }

    /// The point of the world that rays, points and answers count from.
    #[inline]
    pub fn origin(&self) -> [f64; 3] {
        self.contents.origin()
    }

    /// Each object's number and name, by rising number. A name may be empty.
    pub fn names(&self) -> Result<Vec<(u32, &str)>, Error> {
        let names = self.baked.description()?.names.into_iter().chain(std::iter::repeat(""));
        Ok(self.baked.instances().map(|instance| instance.number()).zip(names).collect())
    }

    /// Places an object: `transform` takes its mesh's own coordinates to the world's. One that was merged
    /// with others is first [parted from them](Builder::unmerge).
    pub fn set_transform(
        &mut self,
        instance: u32,
        transform: impl Into<Affine>,
    ) -> Result<(), Error> {
        self.edit(|contents| {
            Builder::default().unmerge(contents, instance)?;
            let transform = transform.into().relative_to(contents.origin());
            Ok(contents.set_transform(instance, transform)?)
        })
    }

    /// Shows an object only to queries whose mask shares a bit with `mask`.
    pub fn set_mask(&mut self, instance: u32, mask: u32) -> Result<(), Error> {
        self.edit(|contents| {
            Builder::default().unmerge(contents, instance)?;
            Ok(contents.set_mask(instance, mask)?)
        })
    }

    /// Gives one object [new vertices](Builder::reshape), in its mesh's own coordinates.
    pub fn refit(&mut self, instance: u32, positions: &[[f64; 3]]) -> Result<(), Error> {
        self.edit(|contents| Ok(Builder::default().reshape(contents, instance, positions)?))
    }

    /// The scene as it now is, with the origin, the names and the application's sections that it came with.
    pub fn blob(&self) -> Result<Blob<'static>, Error> {
        if !self.is_edited {
            return Ok(self.baked.clone());
        }
        let mut contents = self.contents.clone();
        contents.set_origin(self.baked.origin())?;
        let mut sections = Builder::default().snapshot(&contents)?.into_sections();
        sections.description = self.baked.sections().description.clone();
        sections.app_sections = self.baked.sections().app_sections.clone();
        Ok(Blob::new(sections)?)
    }

    fn edit(
        &mut self,
        change: impl FnOnce(&mut Contents) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let before = self.contents.version();
        let changed = change(&mut self.contents);
        self.is_edited |= self.contents.version() != before;
        self.live.update(&self.contents);
        // The bounds are `f32`, so a small scene that is very far away takes more than one step.
        for _ in 0..MAX_RECENTRINGS {
            let Some(middle) = self.live.bounds().and_then(|bounds| origin_for(&bounds)) else {
                break;
            };
            self.contents.set_origin(self.contents.to_world(middle))?;
            self.live.update(&self.contents);
        }
        changed
    }
}
