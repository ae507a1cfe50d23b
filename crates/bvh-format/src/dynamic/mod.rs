//! A scene that changes: [`Contents`], the one description that the CPU and the GPU both follow.
//!
//! - An **asset**, named by a [`MeshId`], is a whole blob, one of a blob's meshes, or room for a mesh
//!   that the GPU builds.
//! - An **object** places an asset under a number of your choice. Hits name that number, and for an
//!   asset of many objects the numbers that follow.
//! - An object's **transform** takes the asset's own coordinates to the scene's, which count from
//!   [`Contents::origin`]. What a bake merged, pivoted or recentred makes no difference.
//!
//! | File | Job |
//! |---|---|
//! | `assets` | adds, copies, refits and removes assets |
//! | `objects` | places, changes, lists and removes objects |
//! | `mesh` | one BLAS with its triangles |
//! | `follow` | what a tracer reads to keep up: meshes and placements by slot, and which have changed |
//! | `slab` | keeps items in slots that never move |

mod assets;
mod error;
mod follow;
mod mesh;
mod objects;
mod slab;
pub mod unsplit;

pub use assets::MeshId;
pub use error::Error;
pub use follow::{Changes, Placement, Version};
pub use mesh::{Mesh, Reservation};
pub use objects::Object;

use alloc::collections::BTreeMap;
use core::sync::atomic::{AtomicU64, Ordering};
use follow::Journal;
use slab::Slab;

/// Assets, and the objects that place them. A call that fails changes nothing.
///
/// `bvh_query::CpuScene` and `gpu_trace::DynamicScene` trace it, and each catches up at the cost of
/// what has changed. Clones share the assets' memory.
#[derive(Clone)]
pub struct Contents {
    assets: BTreeMap<MeshId, assets::Asset>,
    meshes: Slab<Mesh>,
    objects: BTreeMap<u32, objects::Entry>,
    placements: Slab<Placement>,
    /// For each number that a hit can name, its placement's slot and its part of that mesh.
    numbers: BTreeMap<u32, (u32, u32)>,
    journal: Journal,
    /// `None` until it is set, or the first object settles it.
    origin: Option<[f64; 3]>,
    max_depth: u32,
    size: f32,
}

impl Default for Contents {
    fn default() -> Self {
        let (assets, meshes, objects, placements, numbers, journal) = Default::default();
        Self {
            assets,
            meshes,
            objects,
            placements,
            numbers,
            journal,
            origin: None,
            max_depth: 30,
            size: 0.0,
        }
    }
}

impl Contents {
    /// No assets and no objects.
    pub fn new() -> Self {
        Self::default()
    }

    /// Where the scene's origin is in the world. Transforms, rays and answers all count from there.
    pub fn origin(&self) -> [f64; 3] {
        self.origin.unwrap_or_default()
    }

    /// A point of the world, counted from [`Self::origin`].
    #[inline]
    pub fn to_local(&self, point: [f64; 3]) -> [f32; 3] {
        let origin = self.origin();
        core::array::from_fn(|k| (point[k] - origin[k]) as f32)
    }

    /// The point of the world that is at `point` from [`Self::origin`].
    #[inline]
    pub fn to_world(&self, point: [f32; 3]) -> [f64; 3] {
        let origin = self.origin();
        core::array::from_fn(|k| origin[k] + f64::from(point[k]))
    }

    /// Moves the origin, say to keep it near the player. Objects stay where they are in the world,
    /// so their transforms change.
    pub fn set_origin(&mut self, origin: [f64; 3]) -> Result<(), Error> {
        crate::blob::check_origin(origin)?;
        let shift: [f64; 3] = core::array::from_fn(|k| origin[k] - self.origin()[k]);
        self.origin = Some(origin);
        for entry in self.objects.values_mut() {
            entry.object.precise_transform = entry.object.precise_transform.relative_to(shift);
        }
        for slot in 0..self.placements.slot_count() {
            if let Some(placement) = self.placements.get_mut(slot) {
                placement.set_transform(placement.to_world.relative_to(shift));
                self.note_placement(slot);
            }
        }
        Ok(())
    }

    /// The depth cap of the trees that the GPU builds.
    pub fn max_depth(&self) -> u32 {
        self.max_depth
    }

    /// Sets that cap, which is otherwise 30, for the top level and meshes reserved from now on.
    pub fn set_max_depth(&mut self, max_depth: u32) {
        self.max_depth = max_depth;
    }

    /// What [`Self::set_size`] gave, or 0.
    pub fn size(&self) -> f32 {
        self.size
    }

    /// Makes `bxw_spawn_origin_at` offset every point by at least 2^-17 of `size`. That is for points
    /// with more than a rounding error, as when they come from a depth buffer.
    pub fn set_size(&mut self, size: f32) {
        self.size = size.abs().min(f32::MAX);
    }
}

/// A number that no other call in this process returns. So a handle is never mistaken for another,
/// not even for one of another scene.
fn unique_stamp() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl core::fmt::Debug for Contents {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        let assets = self.assets.len();
        let objects = self.objects.len();
        f.debug_struct("Contents").field("assets", &assets).field("objects", &objects).finish()
    }
}
