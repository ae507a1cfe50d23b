//! Prepares an asset's trees before it joins a scene, so that a worker thread can do that.

use super::{CpuScene, PreparedMesh};
use crate::wide::Bvh8;
use bvh_format::dynamic::{Contents, Error, MeshId};
use bvh_format::{Blob, parallel};

/// A blob with the BVH8 of each of its meshes, for [`CpuScene::add_mesh`].
pub struct PreparedAsset {
    blob: Blob<'static>,
    trees: Vec<Option<Bvh8>>,
}

impl PreparedAsset {
    /// Does for a blob what [`CpuScene::update`] otherwise would. A blob without its geometry is refused.
    pub fn new(blob: Blob<'_>) -> Result<Self, Error> {
        if !blob.has_geometry() {
            return Err(bvh_format::Error::NoGeometry.into());
        }
        let blob = blob.into_owned();
        let trees =
            parallel::map(blob.meshes(), |mesh| (!mesh.is_custom()).then(|| Bvh8::of_mesh(mesh).0));
        Ok(Self { blob, trees })
    }

    /// The blob.
    pub fn blob(&self) -> &Blob<'static> {
        &self.blob
    }
}

impl CpuScene {
    /// As [`Contents::add_mesh`], and keeps the asset's trees, so that the next update need not make them.
    pub fn add_mesh(
        &mut self,
        contents: &mut Contents,
        mut asset: PreparedAsset,
    ) -> Result<MeshId, Error> {
        let id = contents.add_mesh(&asset.blob)?;
        self.meshes.resize_with(self.meshes.len().max(contents.mesh_slots() as usize), || None);
        for (&slot, tree) in contents.slots_of(id)?.iter().zip(&mut asset.trees) {
            if let (Some(mesh), bvh8 @ Some(_)) = (contents.mesh_in(slot), tree.take()) {
                self.custom_meshes -= self.count_custom(&[slot]);
                let prepared = PreparedMesh {
                    identity: mesh.identity(),
                    pose: mesh.pose(),
                    bvh8,
                    collapse: None,
                };
                self.meshes[slot as usize] = Some(prepared);
            }
        }
        Ok(id)
    }
}

impl std::fmt::Debug for PreparedAsset {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("PreparedAsset").field("blob", &self.blob).finish_non_exhaustive()
    }
}
