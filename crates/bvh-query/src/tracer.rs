//! The way in.

use crate::search::Search;
use crate::wide::Wide;
use bvh_format::{Blob, Error, Hit, Ray, RayQuery, Work};
use fearless_simd::Level;
use std::sync::Arc;

type Filter<'a> = dyn Fn(&Hit) -> bool + Send + Sync + 'a;
type Intersector<'a> = dyn Fn(&Ray, u32, u32) -> Option<[f32; 3]> + Send + Sync + 'a;

/// Answers queries on a blob. Making one costs nothing, and neither do clones.
///
/// For more than a few rays or closest points, call [`Self::prepared`].
#[derive(Clone)]
pub struct CpuTracer<'a> {
    pub(crate) blob: &'a Blob<'a>,
    pub(crate) flat: bool,
    pub(crate) mask: u32,
    pub(crate) filter: Option<Arc<Filter<'a>>>,
    pub(crate) intersect: Option<Arc<Intersector<'a>>>,
    pub(crate) wide: Option<Arc<Wide>>,
}

impl<'a> CpuTracer<'a> {
    /// A tracer for a blob of triangles. It refuses one without its geometry.
    pub fn new(blob: &'a Blob<'a>) -> Result<Self, Error> {
        match blob.meshes().any(|mesh| mesh.is_custom()) {
            true => Err(Error::NoIntersector),
            false => Self::checked(blob, None),
        }
    }

    /// A tracer for a blob that has custom primitives.
    ///
    /// `intersect(ray, instance, primitive)` returns `[t, u, v]` for the nearest hit within the
    /// ray's range, with any meaning for `u` and `v`. The ray is in the space of the primitive's mesh.
    pub fn with_intersector(
        blob: &'a Blob<'a>,
        intersect: impl Fn(&Ray, u32, u32) -> Option<[f32; 3]> + Send + Sync + 'a,
    ) -> Result<Self, Error> {
        Self::checked(blob, Some(Arc::new(intersect)))
    }

    fn checked(blob: &'a Blob<'a>, intersect: Option<Arc<Intersector<'a>>>) -> Result<Self, Error> {
        let flat = blob.top_level().is_none();
        let tracer = Self { blob, flat, mask: u32::MAX, filter: None, intersect, wide: None };
        blob.has_geometry().then_some(tracer).ok_or(Error::NoGeometry)
    }

    /// Copies the trees into a form for vector instructions, on which rays and closest points are
    /// several times faster. The answers are the same, but for which of tied triangles is named.
    #[must_use]
    pub fn prepared(self) -> Self {
        self.prepared_for(Level::new())
    }

    /// For tests: prepared for the best instruction set of this machine, and for each lesser one.
    #[doc(hidden)]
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
        Self { wide: Some(Arc::new(Wide::new(self.blob, level))), ..self }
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
        let mut search = Search::new(self, ray, query)?;
        search.run();
        search.best.as_ref().map(|found| search.hit(found))
    }

    /// A hit for each ray, or [`Hit::MISS`]. With the `rayon` feature it runs on all cores.
    pub fn trace(&self, rays: &[Ray], query: RayQuery) -> Vec<Hit> {
        for_each_ray(rays, |ray| self.hit(ray, query).unwrap_or(Hit::MISS))
    }

    /// What each ray costs on the blob's own nodes, prepared or not.
    pub fn work(&self, rays: &[Ray], query: RayQuery) -> Vec<Work> {
        let work = |mut search: Search<'_>| {
            search.walk();
            search.work
        };
        for_each_ray(rays, |ray| Search::new(self, ray, query).map(work).unwrap_or_default())
    }
}

fn for_each_ray<T: Send>(rays: &[Ray], answer: impl Fn(&Ray) -> T + Send + Sync) -> Vec<T> {
    #[cfg(feature = "rayon")]
    {
        use rayon::prelude::*;
        rays.par_iter().with_min_len(64).with_max_len(1024).map(answer).collect()
    }
    #[cfg(not(feature = "rayon"))]
    rays.iter().map(answer).collect()
}

impl std::fmt::Debug for CpuTracer<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("CpuTracer").field("blob", self.blob).finish_non_exhaustive()
    }
}
