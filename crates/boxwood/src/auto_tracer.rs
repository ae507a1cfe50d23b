//! A tracer that takes the GPU if there is one, and otherwise the CPU.

use crate::format::Work;
use crate::{Blob, CpuTracer, Error, Hit, PointQuery, Ray, RayQuery, WorldRay, recenter};
use std::sync::Arc;
#[cfg(feature = "gpu")]
use {
    crate::{Gpu, Kernel, Tracer},
    pollster::block_on,
    std::sync::OnceLock,
};

/// The most rays or points that are rounded to `f32` at once, which bounds the memory for that.
const BATCH: usize = 1 << 20;

/// Where an [`AutoTracer`] runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Processor {
    /// A hardware GPU, if there is one and the scene fits it. Otherwise the CPU.
    #[default]
    Auto,
    /// The best wgpu adapter, even a software one. Having none is an error.
    Gpu,
    /// The CPU, on every core with the `rayon` feature.
    Cpu,
}

/// How an [`AutoTracer`] is set up.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TraceOptions {
    /// Where it runs.
    pub processor: Processor,
    /// The kernel and the ray sorting, if that is a GPU.
    #[cfg(feature = "gpu")]
    pub gpu: crate::gpu::Options,
    /// A device that is open already, to use in place of a new one.
    #[cfg(feature = "gpu")]
    pub device: Option<Gpu>,
}

impl From<Processor> for TraceOptions {
    fn from(processor: Processor) -> Self {
        Self {
            processor,
            #[cfg(feature = "gpu")]
            gpu: Default::default(),
            #[cfg(feature = "gpu")]
            device: None,
        }
    }
}

/// Answers batches of rays or points on the GPU if there is one, and otherwise on the CPU. Its calls block.
///
/// It opens a device of its own, unless its options have one. To record into your own encoders, use `Tracer`.
#[derive(Debug)]
pub struct AutoTracer<'a> {
    blob: Arc<Blob<'a>>,
    backend: Backend<'a>,
    fallback_reason: Option<Error>,
}

#[derive(Debug)]
enum Backend<'a> {
    Cpu(CpuTracer<'a>),
    #[cfg(feature = "gpu")]
    Gpu(Box<OnGpu<'a>>),
}

#[cfg(feature = "gpu")]
#[derive(Debug)]
struct OnGpu<'a> {
    gpu: Gpu,
    tracer: Tracer,
    options: TraceOptions,
    /// Other uploads, for unsigned and for signed point queries, if the first lacks what they need.
    for_points: [OnceLock<Result<Tracer, crate::gpu::Error>>; 2],
    /// Answers those if the device has no room for such an upload.
    cpu: CpuTracer<'a>,
}

impl<'a> AutoTracer<'a> {
    /// Readies a blob of triangles on a hardware GPU, or else on the CPU.
    pub fn new(blob: Blob<'a>) -> Result<Self, Error> {
        Self::with_options(blob, Processor::Auto)
    }

    /// Readies a blob on a [`Processor`], or with any other [`TraceOptions`].
    pub fn with_options(blob: Blob<'a>, options: impl Into<TraceOptions>) -> Result<Self, Error> {
        let options = options.into();
        let blob = Arc::new(recenter(blob)?);
        // This refuses a blob that neither processor could trace.
        let cpu = CpuTracer::shared(blob.clone())?;
        let on_gpu = (options.processor != Processor::Cpu).then(|| Backend::gpu(&cpu, &options));
        let (backend, fallback_reason) = match on_gpu {
            Some(Ok(backend)) => (backend, None),
            Some(Err(error)) if options.processor == Processor::Gpu => return Err(error),
            _ => (Backend::Cpu(cpu.prepared()), on_gpu.and_then(Result::err)),
        };
        Ok(Self { blob, backend, fallback_reason })
    }

    /// The blob, for a hit's surface. A far one has been [recentred](recenter), so its points need
    /// [`Blob::to_world`].
    pub fn blob(&self) -> &Blob<'a> {
        &self.blob
    }

    /// The device that it traces on, or `None` on the CPU.
    #[cfg(feature = "gpu")]
    pub fn gpu(&self) -> Option<&Gpu> {
        match &self.backend {
            Backend::Cpu(_) => None,
            Backend::Gpu(own) => Some(&own.gpu),
        }
    }

    /// Its tracer on that device, which says whether hardware rays are in use.
    #[cfg(feature = "gpu")]
    pub fn gpu_tracer(&self) -> Option<&Tracer> {
        match &self.backend {
            Backend::Cpu(_) => None,
            Backend::Gpu(own) => Some(&own.tracer),
        }
    }

    /// Why [`Processor::Auto`] took the CPU, if it did.
    pub fn fallback_reason(&self) -> Option<&Error> {
        self.fallback_reason.as_ref()
    }

    /// A hit for each ray, or [`Hit::MISS`]. The rays are [`WorldRay`]s or [`Ray`]s, in the world's
    /// coordinates.
    pub fn trace(
        &self,
        rays: &[impl Into<WorldRay> + Copy],
        query: RayQuery,
    ) -> Result<Vec<Hit>, Error> {
        let mut hits = Vec::with_capacity(rays.len());
        for batch in rays.chunks(BATCH) {
            let local: Vec<_> = batch.iter().map(|&ray| ray.into().to_local(&self.blob)).collect();
            hits.extend(self.trace_local(&local, query)?);
        }
        Ok(hits)
    }

    /// As [`Self::trace`], for rays in the coordinates of [`Self::blob`], such as those that start at
    /// its [`spawn_origin`](Blob::spawn_origin). In a far scene those are not the world's.
    pub fn trace_local(&self, rays: &[Ray], query: RayQuery) -> Result<Vec<Hit>, Error> {
        match &self.backend {
            Backend::Cpu(tracer) => Ok(tracer.trace(rays, query)),
            #[cfg(feature = "gpu")]
            Backend::Gpu(own) => own.gpu.run(|| block_on(own.tracer.trace(rays, query))),
        }
    }

    /// For each point of the world, a hit on its closest triangle whose `t` is the distance, as [`PointQuery`]
    /// describes. The points are `f64` or `f32`. The first signed query repairs the meshes.
    pub fn distances(
        &self,
        points: &[[impl Into<f64> + Copy; 3]],
        query: PointQuery,
    ) -> Result<Vec<Hit>, Error> {
        let mut hits = Vec::with_capacity(points.len());
        for batch in points.chunks(BATCH) {
            let local: Vec<_> =
                batch.iter().map(|point| self.blob.to_local(point.map(Into::into))).collect();
            hits.extend(self.distances_local(&local, query)?);
        }
        Ok(hits)
    }

    /// As [`Self::distances`], for points in the coordinates of [`Self::blob`].
    pub fn distances_local(
        &self,
        points: &[[f32; 3]],
        query: PointQuery,
    ) -> Result<Vec<Hit>, Error> {
        match &self.backend {
            Backend::Cpu(tracer) => Ok(tracer.distances(points, query)),
            #[cfg(feature = "gpu")]
            Backend::Gpu(own) => own.distances(points, query),
        }
    }

    /// What each ray costs. The rays are as for [`Self::trace_local`].
    pub fn work(&self, rays: &[Ray], query: RayQuery) -> Result<Vec<Work>, Error> {
        match &self.backend {
            Backend::Cpu(tracer) => Ok(tracer.work(rays, query)),
            #[cfg(feature = "gpu")]
            Backend::Gpu(own) => own.gpu.run(|| block_on(own.tracer.work(rays, query))),
        }
    }
}

impl<'a> Backend<'a> {
    #[cfg(feature = "gpu")]
    fn gpu(cpu: &CpuTracer<'a>, options: &TraceOptions) -> Result<Self, Error> {
        let gpu = match (&options.device, options.processor) {
            (Some(gpu), _) => gpu.clone(),
            (None, Processor::Gpu) => Gpu::open_best()?,
            (None, _) => Gpu::open_hardware()?,
        };
        let upload =
            || Tracer::with_options(&gpu.device, &gpu.queue, cpu.blob(), options.gpu.clone());
        let tracer = gpu.run(upload)?;
        let for_points = Default::default();
        Ok(Self::Gpu(Box::new(OnGpu {
            gpu,
            tracer,
            options: options.clone(),
            for_points,
            cpu: cpu.clone(),
        })))
    }

    #[cfg(not(feature = "gpu"))]
    fn gpu(_: &CpuTracer<'a>, _: &TraceOptions) -> Result<Self, Error> {
        Err(Error::NoAdapter)
    }
}

#[cfg(feature = "gpu")]
impl OnGpu<'_> {
    fn distances(&self, points: &[[f32; 3]], query: PointQuery) -> Result<Vec<Hit>, Error> {
        let Self { gpu, options: TraceOptions { processor, gpu: first, .. }, cpu, .. } = self;
        if first.kernel == Kernel::Wide && (first.solids || !query.signed) {
            return gpu.run(|| block_on(self.tracer.distances(points, query)));
        }
        let mut options = crate::gpu::Options::default();
        options.solids = query.signed;
        gpu.run(|| {
            // No lock is held meanwhile, since an upload waits for the caller's thread pool.
            let made = &self.for_points[usize::from(query.signed)];
            let new = made.get().cloned().unwrap_or_else(|| {
                Tracer::with_options(&gpu.device, &gpu.queue, cpu.blob(), options)
            });
            match made.get_or_init(|| new) {
                Ok(tracer) => block_on(tracer.distances(points, query)),
                Err(_) if *processor == Processor::Auto => Ok(cpu.distances(points, query)),
                Err(error) => Err(error.clone()),
            }
        })
    }
}
