//! [`CpuScene`]: the prepared trees of a scene that changes.

mod ahead;
mod top_level;

pub use ahead::PreparedAsset;

use crate::scene::Scene;
use crate::tracer::{CpuTracer, Intersector};
use crate::wide::Bvh8;
use bvh_format::collapse::Collapse;
use bvh_format::dynamic::{Contents, Error, Mesh, Version};
use bvh_format::solid::Solids;
use bvh_format::{Aabb, Ray, Transform, parallel, placed_bounds};
use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};
use top_level::TopLevel;

/// Follows a [`Contents`] on the CPU, at the cost of what changes. Objects share their mesh's BVH8,
/// and an edit changes the top level in place.
///
/// After any edits, call [`Self::update`], and then ask for a [`Self::tracer`].
#[derive(Default)]
pub struct CpuScene {
    seen: Version,
    /// Beside the slots of the contents' meshes.
    meshes: Vec<Option<PreparedMesh>>,
    custom_meshes: usize,
    /// The mesh of each slot for a placement, and the same as pairs of a mesh and a slot.
    mesh_of: Vec<Option<u32>>,
    placed: BTreeSet<(u32, u32)>,
    top: TopLevel,
    /// The one placement, if it is unmoved and unmasked, so that rays need not be transformed.
    flat: Option<u32>,
    /// For inside tests: the solids, if one has needed them since the last change, and the last that were made before that.
    solids: OnceLock<Solids>,
    earlier_solids: Solids,
}

struct PreparedMesh {
    identity: u64,
    pose: u64,
    /// `None` for custom primitives, which are traced in their binary tree.
    bvh8: Option<Bvh8>,
    /// The shape of `bvh8`, which is kept from a mesh's first refit on, so that later ones only fill it again.
    collapse: Option<Collapse<8>>,
}

impl CpuScene {
    /// An empty scene, which its first update fills.
    pub fn new() -> Self {
        Self::default()
    }

    /// Catches up with `contents`, on all cores. With no change, it does nothing.
    ///
    /// A new mesh is prepared, a refitted one has its BVH8 refitted, and an object is moved within the
    /// top level. Once an eighth of the objects have been, that is built anew, so it does not decay.
    pub fn update(&mut self, contents: &Contents) {
        if self.seen == contents.version() {
            return;
        }
        let mut changes = contents.changes_since(self.seen);
        self.seen = contents.version();
        if let Some(solids) = self.solids.take() {
            self.earlier_solids = solids;
        }
        changes.placements.iter().for_each(|&slot| self.note_mesh_of(contents, slot));
        for mesh in self.update_meshes(contents, &changes.meshes) {
            changes
                .placements
                .extend(self.placed.range((mesh, 0)..=(mesh, u32::MAX)).map(|pair| pair.1));
        }
        let boxes = parallel::map(changes.placements.chunks(1024), |slots| {
            Vec::from_iter(slots.iter().map(|&slot| (slot, bounds_of(contents, slot))))
        });
        self.top.update(&boxes.concat());

        let is_unmoved = |&slot: &u32| {
            let record = contents.placement_in(slot).map(|placement| placement.record);
            record.is_some_and(|record| {
                record.to_world == Transform::IDENTITY && record.mask == u32::MAX
            })
        };
        self.flat = self.top.only_leaf().filter(is_unmoved);
    }

    /// A tracer with every query, for the `contents` that [`Self::update`] was last given. Making one
    /// costs nothing. It is an error if they have changed since, or have custom primitives.
    pub fn tracer<'a>(&'a self, contents: &'a Contents) -> Result<CpuTracer<'a>, Error> {
        if self.custom_meshes > 0 {
            return Err(bvh_format::Error::NoIntersector.into());
        }
        self.checked(contents, None)
    }

    /// As [`Self::tracer`], with a function for custom primitives as in [`CpuTracer::with_intersector`].
    pub fn tracer_with_intersector<'a>(
        &'a self,
        contents: &'a Contents,
        intersect: impl Fn(&Ray, u32, u32) -> Option<[f32; 3]> + Send + Sync + 'a,
    ) -> Result<CpuTracer<'a>, Error> {
        self.checked(contents, Some(Arc::new(intersect)))
    }

    /// A box around all that can be hit, as of the last update. It is a little loose.
    pub fn bounds(&self) -> Option<Aabb> {
        Some(self.top.bounds()).filter(Aabb::is_valid)
    }

    fn checked<'a>(
        &'a self,
        contents: &'a Contents,
        intersect: Option<Arc<Intersector<'a>>>,
    ) -> Result<CpuTracer<'a>, Error> {
        if self.seen != contents.version() {
            return Err(Error::NotUpdated);
        }
        let has_neighbours = self.top.leaf_count() > 1;
        Ok(CpuTracer::of_scene(Scene::Live(contents, self), self.flat, has_neighbours, intersect))
    }

    fn note_mesh_of(&mut self, contents: &Contents, slot: u32) {
        self.mesh_of.resize(self.mesh_of.len().max(slot as usize + 1), None);
        let new = contents.placement_in(slot).map(|placement| placement.record.mesh);
        let old = std::mem::replace(&mut self.mesh_of[slot as usize], new);
        if old != new {
            old.inspect(|&mesh| _ = self.placed.remove(&(mesh, slot)));
            self.placed.extend(new.map(|mesh| (mesh, slot)));
        }
    }

    /// Prepares, refits or drops the meshes in `slots`. Returns those that were refitted.
    fn update_meshes(&mut self, contents: &Contents, slots: &[u32]) -> Vec<u32> {
        let Some(&last) = slots.last() else { return Vec::new() };
        self.meshes.resize_with(self.meshes.len().max(last as usize + 1), || None);
        self.custom_meshes -= self.count_custom(slots);
        let jobs =
            slots.iter().map(|&slot| (contents.mesh_in(slot), self.meshes[slot as usize].take()));
        let updated = parallel::map(jobs, |(mesh, old)| {
            let old = old.filter(|old| Some(old.identity) == mesh.map(Mesh::identity));
            let is_refitted =
                old.as_ref().is_some_and(|old| Some(old.pose) != mesh.map(Mesh::pose));
            (mesh.and_then(|mesh| PreparedMesh::new(mesh, old)), is_refitted)
        });
        let mut refitted = Vec::new();
        for (&slot, (prepared, is_refitted)) in slots.iter().zip(updated) {
            self.meshes[slot as usize] = prepared;
            refitted.extend(is_refitted.then_some(slot));
        }
        self.custom_meshes += self.count_custom(slots);
        refitted
    }

    fn count_custom(&self, slots: &[u32]) -> usize {
        slots
            .iter()
            .flat_map(|&slot| &self.meshes[slot as usize])
            .filter(|mesh| mesh.bvh8.is_none())
            .count()
    }

    pub(crate) fn solids(&self, contents: &Contents) -> &Solids {
        self.solids.get_or_init(|| Solids::of_contents(contents, &self.earlier_solids))
    }

    #[inline(always)]
    pub(crate) fn top_level(&self) -> &TopLevel {
        &self.top
    }

    #[inline(always)]
    pub(crate) fn bvh8(&self, mesh: u32) -> Option<&Bvh8> {
        self.meshes.get(mesh as usize)?.as_ref()?.bvh8.as_ref()
    }
}

impl PreparedMesh {
    /// Prepares a baked mesh, from what there is of it already.
    fn new(mesh: &Mesh, old: Option<Self>) -> Option<Self> {
        let view = mesh.view()?;
        let (bvh8, collapse) = match old {
            Some(old) if old.pose == mesh.pose() => return Some(old),
            Some(Self { bvh8: Some(mut bvh8), collapse: Some(collapse), .. }) => {
                bvh8.refit(view, &collapse);
                (Some(bvh8), Some(collapse))
            }
            _ if view.is_custom() => (None, None),
            _ => {
                let (bvh8, collapse) = Bvh8::of_mesh(view);
                (Some(bvh8), mesh.is_refitted().then_some(collapse))
            }
        };
        Some(Self { identity: mesh.identity(), pose: mesh.pose(), bvh8, collapse })
    }
}

/// The box of the placement in a slot, which is empty if no query can see it.
fn bounds_of(contents: &Contents, slot: u32) -> Aabb {
    let seen = contents.placement_in(slot).filter(|placement| placement.record.mask != 0);
    let bounds = seen.and_then(|placement| {
        let tree = contents.mesh_in(placement.record.mesh)?.view()?.tree();
        Some(placed_bounds(tree.nodes(), &placement.record.to_world))
    });
    bounds.unwrap_or(Aabb::EMPTY)
}

impl std::fmt::Debug for CpuScene {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("CpuScene")
            .field("placements", &self.top.leaf_count())
            .finish_non_exhaustive()
    }
}
