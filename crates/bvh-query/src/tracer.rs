//! The way in.

use crate::walk::{Hooks, Intersector, Walk};
use bvh_format::{Blob, Error, Hit, Ray, RayQuery, Work};

/// Traces rays through a blob. Making one prepares nothing, and a single ray allocates nothing.
pub struct CpuTracer<'a> {
    blob: &'a Blob<'a>,
    hooks: Hooks<'a>,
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
        Self::checked(blob, Some(Box::new(intersect)))
    }

    fn checked(blob: &'a Blob<'a>, intersect: Option<Box<Intersector<'a>>>) -> Result<Self, Error> {
        let hooks = Hooks { filter: None, intersect };
        blob.has_geometry().then_some(Self { blob, hooks }).ok_or(Error::NoGeometry)
    }

    /// Passes through each hit for which `filter` is false, unless its instance is opaque.
    ///
    /// Hits come in no order, and the same one may come twice.
    #[must_use]
    pub fn with_filter(self, filter: impl Fn(&Hit) -> bool + Send + Sync + 'a) -> Self {
        Self { hooks: Hooks { filter: Some(Box::new(filter)), ..self.hooks }, ..self }
    }

    /// The nearest hit within the ray's range.
    pub fn closest_hit(&self, ray: &Ray) -> Option<Hit> {
        self.hit(ray, RayQuery::CLOSEST)
    }

    /// Any one hit within the ray's range.
    pub fn any_hit(&self, ray: &Ray) -> Option<Hit> {
        self.hit(ray, RayQuery::ANY)
    }

    /// The hit that `query` asks for.
    pub fn hit(&self, ray: &Ray, query: RayQuery) -> Option<Hit> {
        self.walk(ray, query).0
    }

    /// A hit for each ray, or [`Hit::MISS`]. With the `rayon` feature it runs on all cores.
    pub fn trace(&self, rays: &[Ray], query: RayQuery) -> Vec<Hit> {
        for_each_ray(rays, |ray| self.hit(ray, query).unwrap_or(Hit::MISS))
    }

    /// What each ray costs.
    pub fn work(&self, rays: &[Ray], query: RayQuery) -> Vec<Work> {
        for_each_ray(rays, |ray| self.walk(ray, query).1)
    }

    fn walk(&self, ray: &Ray, query: RayQuery) -> (Option<Hit>, Work) {
        Walk::run(self.blob, &self.hooks, ray, query)
            .map(|walk| (walk.hit, walk.work))
            .unwrap_or_default()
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
