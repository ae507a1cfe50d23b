//! [`CpuTracer`]: how one is made, and its closest-hit and any-hit queries. The other queries have
//! a file each.

use crate::scene::{BlobRef, Scene};
use crate::traversal::Traversal;
use crate::wide::{Bvh8, FlatBatch};
use bvh_format::{Blob, Error, Hit, Ray, RayQuery, Work, parallel};
use fearless_simd::Level;
use std::sync::{Arc, LazyLock};

/// The rays that one thread takes at a time.
const RAYS_PER_JOB: usize = 256;

type Filter<'a> = dyn Fn(&Hit) -> bool + Send + Sync + 'a;
pub(crate) type Intersector<'a> = dyn Fn(&Ray, u32, u32) -> Option<[f32; 3]> + Send + Sync + 'a;

/// Answers queries on a blob, or on a [`CpuScene`](crate::CpuScene). Making one costs nothing, and neither do clones.
///
/// For more than a few rays or closest points, call [`Self::prepared`].
#[derive(Clone)]
pub struct CpuTracer<'a> {
    pub(crate) scene: Scene<'a>,
    /// The placement that rays start in, if the scene has no TLAS.
    pub(crate) flat: Option<u32>,
    /// Whether the TLAS has several placements, which rounding may have parted.
    pub(crate) has_neighbours: bool,
    /// The instruction set to traverse a BVH8 with.
    pub(crate) level: Level,
    pub(crate) mask: u32,
    pub(crate) filter: Option<Arc<Filter<'a>>>,
    pub(crate) intersect: Option<Arc<Intersector<'a>>>,
}

impl<'a> CpuTracer<'a> {
    /// A tracer for a blob of triangles. A blob without its geometry is refused.
    pub fn new(blob: &'a Blob<'a>) -> Result<Self, Error> {
        Self::checked(BlobRef::Borrowed(blob), None)
    }

    /// As [`Self::new`], but it keeps the blob alive, so it can be stored or sent to another thread.
    pub fn shared(blob: impl Into<Arc<Blob<'a>>>) -> Result<Self, Error> {
        Self::checked(BlobRef::Shared(blob.into()), None)
    }

    /// A tracer for a blob that has custom primitives.
    ///
    /// `intersect(ray, instance, primitive)` returns `[t, u, v]` for the nearest hit within the
    /// ray's range, with any meaning for `u` and `v`. The ray is in the space of the primitive's mesh.
    pub fn with_intersector(
        blob: &'a Blob<'a>,
        intersect: impl Fn(&Ray, u32, u32) -> Option<[f32; 3]> + Send + Sync + 'a,
    ) -> Result<Self, Error> {
        Self::checked(BlobRef::Borrowed(blob), Some(Arc::new(intersect)))
    }

    /// As [`Self::with_intersector`], for a blob held as by [`Self::shared`].
    pub fn shared_with_intersector(
        blob: impl Into<Arc<Blob<'a>>>,
        intersect: impl Fn(&Ray, u32, u32) -> Option<[f32; 3]> + Send + Sync + 'a,
    ) -> Result<Self, Error> {
        Self::checked(BlobRef::Shared(blob.into()), Some(Arc::new(intersect)))
    }

    fn checked(blob: BlobRef<'a>, intersect: Option<Arc<Intersector<'a>>>) -> Result<Self, Error> {
        if intersect.is_none() && blob.meshes().any(|mesh| mesh.is_custom()) {
            return Err(Error::NoIntersector);
        }
        if !blob.has_geometry() {
            return Err(Error::NoGeometry);
        }
        let flat = blob.top_level().is_none().then_some(0);
        let has_neighbours = blob.sections().scene.top.nodes.count > 1;
        Ok(Self::of_scene(
            Scene::Baked(blob, None, Arc::default()),
            flat,
            has_neighbours,
            intersect,
        ))
    }

    pub(crate) fn of_scene(
        scene: Scene<'a>,
        flat: Option<u32>,
        has_neighbours: bool,
        intersect: Option<Arc<Intersector<'a>>>,
    ) -> Self {
        Self {
            scene,
            flat,
            has_neighbours,
            level: Level::new(),
            mask: u32::MAX,
            filter: None,
            intersect,
        }
    }

    /// The blob that this tracer queries. That of a `CpuScene` is empty: ask its `Contents` instead.
    pub fn blob(&self) -> &Blob<'a> {
        static EMPTY: LazyLock<Blob<'static>> = LazyLock::new(Blob::default);
        if let Scene::Baked(blob, ..) = &self.scene { blob } else { &EMPTY }
    }

    /// Collapses the blob's trees into a BVH8 for SIMD traversal, on which rays and closest points
    /// are several times faster. The answers are the same, except that a tie may go to another triangle.
    ///
    /// If the system refuses the memory, the tracer stays as it is.
    #[must_use]
    pub fn prepared(self) -> Self {
        self.prepared_for(Level::new())
    }

    /// A copy that is [prepared](Self::prepared) for each instruction set that this processor has,
    /// with its name. Use it to test or time what users with older processors get.
    pub fn prepared_for_each_instruction_set(&self) -> Vec<(&'static str, Self)> {
        let best = Level::new();
        let levels = [
            ("cpu, best", Some(best)),
            ("cpu, baseline", Some(Level::baseline())),
            #[cfg(target_arch = "x86_64")]
            ("cpu, SSE4.2", best.as_sse4_2().map(Level::Sse4_2)),
            #[cfg(target_arch = "x86_64")]
            ("cpu, AVX2", best.as_avx2().map(Level::Avx2)),
        ];
        let prepare =
            |(name, level): (_, Option<_>)| Some((name, self.clone().prepared_for(level?)));
        levels.into_iter().filter_map(prepare).collect()
    }

    fn prepared_for(self, level: Level) -> Self {
        let scene = match self.scene {
            Scene::Baked(blob, wide, solids) => {
                let wide = wide.or_else(|| Bvh8::of_blob(&blob).ok().map(Arc::new));
                Scene::Baked(blob, wide, solids)
            }
            live => live,
        };
        Self { scene, level, ..self }
    }

    /// Hides from every query the instances whose mask shares no bit with `mask`.
    /// A ray's own mask is narrowed to those bits.
    #[must_use]
    pub fn with_mask(self, mask: u32) -> Self {
        Self { mask, ..self }
    }

    /// Lets rays pass through each hit for which `filter` is false, unless its instance is opaque.
    ///
    /// Hits come in no order, and the same one may come twice.
    #[must_use]
    pub fn with_filter(self, filter: impl Fn(&Hit) -> bool + Send + Sync + 'a) -> Self {
        Self { filter: Some(Arc::new(filter)), ..self }
    }

    /// The nearest hit within the ray's range.
    pub fn closest_hit(&self, ray: &Ray) -> Option<Hit> {
        self.hit(ray, RayQuery::CLOSEST)
    }

    /// Any one hit within the ray's range.
    pub fn any_hit(&self, ray: &Ray) -> Option<Hit> {
        self.hit(ray, RayQuery::ANY)
    }

    /// The hit that `query` asks for. It allocates nothing.
    pub fn hit(&self, ray: &Ray, query: RayQuery) -> Option<Hit> {
        self.hit_in_batch(ray, query, &mut None)
    }

    /// Shadow rays that follow each other are often blocked by the same triangles. So `occluder` keeps the leaf
    /// that stopped one any-hit ray, and the next tests that first (the shadow cache of Haines and Greenberg, 1986).
    #[inline(never)]
    pub(crate) fn hit_in_batch(
        &self,
        ray: &Ray,
        query: RayQuery,
        occluder: &mut Option<[u32; 2]>,
    ) -> Option<Hit> {
        let mut traversal = Traversal::new(self, ray, query)?;
        traversal.last_leaf = *occluder;
        let hit = traversal.find_hit();
        *occluder = traversal.last_leaf.filter(|_| traversal.is_done());
        hit
    }

    /// A hit for each ray, or [`Hit::MISS`]. With the `rayon` feature it runs on all cores.
    ///
    /// In a prepared scene without instances, rays that follow each other and run side by side are traced as
    /// packets, which is two or three times as fast as [`Self::hit`]. A tie may then go to another triangle.
    pub fn trace(&self, rays: &[Ray], query: RayQuery) -> Vec<Hit> {
        let mut hits = Vec::new();
        self.trace_into(rays, query, &mut hits);
        hits
    }

    /// As [`Self::trace`], but it replaces what `hits` holds, and so needs no new memory each time.
    pub fn trace_into(&self, rays: &[Ray], query: RayQuery, hits: &mut Vec<Hit>) {
        let is_large = rays.len() > RAYS_PER_JOB;
        if is_large {
            parallel::resize(hits, rays.len(), Hit::MISS)
        } else {
            hits.resize(rays.len(), Hit::MISS)
        }
        let jobs = rays.chunks(RAYS_PER_JOB).zip(hits.chunks_mut(RAYS_PER_JOB));
        parallel::map_if_large(is_large, jobs, |(), (rays, hits)| {
            match FlatBatch::new(self, query) {
                Some(mut batch) => batch.trace(rays, hits),
                None => {
                    let occluder = &mut None;
                    for (hit, ray) in hits.iter_mut().zip(rays) {
                        *hit = self.hit_in_batch(ray, query, occluder).unwrap_or(Hit::MISS);
                    }
                }
            }
        });
    }

    /// The box and triangle tests that each ray takes in the blob's binary BVH, even if the tracer
    /// is prepared.
    pub fn work(&self, rays: &[Ray], query: RayQuery) -> Vec<Work> {
        let work = |mut traversal: Traversal<'_>| {
            traversal.traverse_binary();
            traversal.work
        };
        answer_each(rays, |ray| Traversal::new(self, ray, query).map(work).unwrap_or_default())
    }
}

/// The answer to each ray or point, on all cores.
pub(crate) fn answer_each<Q: Sync, T: Send>(
    queries: &[Q],
    answer: impl Fn(&Q) -> T + Send + Sync,
) -> Vec<T> {
    #[cfg(feature = "rayon")]
    {
        use rayon::prelude::*;
        queries.par_iter().with_min_len(64).with_max_len(1024).map(answer).collect()
    }
    #[cfg(not(feature = "rayon"))]
    queries.iter().map(answer).collect()
}

impl std::fmt::Debug for CpuTracer<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("CpuTracer").field("blob", self.blob()).finish_non_exhaustive()
    }
}
