//! Keeps a blob up to date with a [`Contents`] that was made from it.

use super::assembler::{Assembler, unhittable_per_mesh};
use super::{assets, tlas};
use crate::progress::Progress;
use crate::{Error, Settings};
use bvh_format::dynamic::{Contents, Mesh, MeshId, Version};
use bvh_format::{Affine, Blob};

/// Changes a blob, in a small part of the time that building it again would take.
///
/// Make any number of changes, and then ask for [`Self::blob`]. To trace a scene after every change,
/// and not to save it, `bvh_query::CpuScene` is far quicker.
pub struct Refitter {
    contents: Contents,
    /// The blob of the contents as of `version`, unless that has been taken apart into `assembler`.
    blob: Option<Blob<'static>>,
    version: Version,
    assembler: Assembler<'static>,
    /// The pose of each mesh that the blob or the assembler holds. Those that still match are not copied again.
    poses: Vec<u64>,
    /// The numbers of the instances that the blob's names are for.
    named: Vec<u32>,
    tlas_settings: Settings,
}

impl Refitter {
    /// Takes over a blob, which must have its geometry.
    pub fn new(blob: Blob<'_>) -> Result<Self, Error> {
        let blob = blob.into_owned();
        let mut contents = Contents::new();
        contents.add_scene(&blob, 0)?;
        let assembler = Assembler { unhittable: unhittable_per_mesh(&blob), ..Default::default() };
        Ok(Self {
            version: contents.version(),
            poses: poses(&contents),
            named: blob.instances().map(|instance| instance.number()).collect(),
            tlas_settings: tlas::rebuild_settings(&blob),
            blob: Some(blob),
            assembler,
            contents,
        })
    }

    /// The blob's objects, and the meshes that they place.
    pub fn objects(&self) -> &Contents {
        &self.contents
    }

    /// The objects and meshes, to add, remove or change. A blob whose numbers change loses its names.
    pub fn objects_mut(&mut self) -> &mut Contents {
        &mut self.contents
    }

    /// [Refits](Contents::refit) an object's mesh, and so every object that shares that mesh.
    pub fn refit(&mut self, instance: u32, positions: &[[f32; 3]]) -> Result<f64, Error> {
        let mesh = self.mesh_of(instance)?;
        // While the blob shares a mesh's arrays, a refit would have to copy them.
        if self.poses.len() == 1
            && self
                .contents
                .slot_of(mesh)
                .is_ok_and(|slot| self.contents.mesh_in(slot).is_some_and(Mesh::is_refitted))
        {
            self.keep_meshes(0);
        }
        Ok(self.contents.refit(mesh, positions)?)
    }

    /// [Moves](Contents::set_transform) an object that was not merged with others.
    pub fn set_transform(
        &mut self,
        instance: u32,
        transform: impl Into<Affine>,
    ) -> Result<(), Error> {
        Ok(self.unmerged(instance)?.set_transform(instance, transform)?)
    }

    /// Sets the mask of an object that was not merged with others. With 0, no query sees it.
    pub fn set_mask(&mut self, instance: u32, mask: u32) -> Result<(), Error> {
        Ok(self.unmerged(instance)?.set_mask(instance, mask)?)
    }

    /// Says whether hits on an object that was not merged with others skip the filter.
    pub fn set_opaque(&mut self, instance: u32, opaque: bool) -> Result<(), Error> {
        Ok(self.unmerged(instance)?.set_opaque(instance, opaque)?)
    }

    /// The scene as it now is. After a change, this rebuilds the TLAS and validates the whole blob.
    pub fn blob(&mut self) -> Result<&Blob<'static>, Error> {
        if self.version != self.contents.version()
            || self.blob.as_ref().is_some_and(|blob| blob.origin() != self.contents.origin())
        {
            self.keep_meshes(self.poses.len());
        }
        let blob = match self.blob.take() {
            Some(blob) => blob,
            None => self.finish()?,
        };
        Ok(self.blob.insert(blob))
    }

    /// Takes the blob apart, and keeps its first `count` meshes.
    fn keep_meshes(&mut self, count: usize) {
        if let Some(blob) = self.blob.take() {
            let unhittable = std::mem::take(&mut self.assembler.unhittable);
            self.assembler = Assembler::reopen(blob.into_sections(), unhittable);
        }
        self.assembler.truncate(count);
        self.poses.truncate(count);
    }

    fn finish(&mut self) -> Result<Blob<'static>, Error> {
        let now = poses(&self.contents);
        self.keep_meshes(self.poses.iter().zip(&now).take_while(|(old, new)| old == new).count());
        assets::store(&self.contents, &mut self.assembler)?;
        self.poses = now;
        self.assembler.check_fit(&self.tlas_settings)?;
        if !self.contents.instances().map(|instance| instance.number).eq(self.named.iter().copied())
        {
            self.assembler.sections.description = Default::default();
        }
        let assembler = std::mem::take(&mut self.assembler);
        let unhittable = assembler.unhittable.clone();
        let poses = std::mem::take(&mut self.poses);
        let blob = assembler.finish(&self.tlas_settings, &Progress::new(None, 0))?;
        self.assembler.unhittable = unhittable;
        self.poses = poses;
        self.version = self.contents.version();
        Ok(blob)
    }

    fn mesh_of(&self, instance: u32) -> Result<MeshId, Error> {
        let object = self.contents.get(instance);
        Ok(object.ok_or(bvh_format::Error::NoInstance(instance))?.mesh)
    }

    /// The contents, if an object can be changed without changing others.
    fn unmerged(&mut self, instance: u32) -> Result<&mut Contents, Error> {
        self.mesh_of(instance)?;
        if self.contents.is_single(instance) {
            Ok(&mut self.contents)
        } else {
            Err(Error::Merged(instance))
        }
    }
}

fn poses(contents: &Contents) -> Vec<u64> {
    assets::baked_meshes(contents).map(|(_, mesh, _)| mesh.pose()).collect()
}

impl std::fmt::Debug for Refitter {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Refitter").field("contents", &self.contents).finish_non_exhaustive()
    }
}
