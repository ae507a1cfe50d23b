//! Traces the same rays with every CPU tracer and every GPU kernel.

use boxwood::{
    Blob, Builder, CpuTracer, Geometry, Hit, Kernel, PointQuery, Ray, RayQuery, Tracer, wgpu,
};
use glam::Vec3;
use pollster::block_on;
use std::sync::LazyLock;

/// A device with WebGPU's default limits and no features.
pub(crate) static GPU: LazyLock<(wgpu::Device, wgpu::Queue)> =
    LazyLock::new(|| device(wgpu::Limits::default()));

/// A tracer for each kernel, whose pipelines all tests share.
static KERNELS: LazyLock<Vec<(Kernel, Tracer)>> = LazyLock::new(|| {
    let empty = Builder::default().build(Geometry::default()).unwrap();
    let tracer = |&kernel| (kernel, Tracer::with_options(&GPU.0, &GPU.1, &empty, kernel).unwrap());
    Kernel::ALL.iter().map(tracer).collect()
});

pub(crate) fn device(required_limits: wgpu::Limits) -> (wgpu::Device, wgpu::Queue) {
    static ADAPTER: LazyLock<wgpu::Adapter> = LazyLock::new(|| {
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let adapter = block_on(instance.request_adapter(&Default::default()));
        let adapter = adapter.expect("no wgpu adapter; `cargo xtask test` installs a software one");
        eprintln!("GPU tests run on {}", adapter.get_info().name);
        adapter
    });
    block_on(
        ADAPTER.request_device(&wgpu::DeviceDescriptor { required_limits, ..Default::default() }),
    )
    .unwrap()
}

pub(crate) fn kernels(blob: &Blob<'_>) -> impl Iterator<Item = (Kernel, Tracer)> {
    KERNELS.iter().map(|(kernel, tracer)| (*kernel, tracer.with_blob(blob).unwrap()))
}

/// A tracer for a blob with its solids, whose pipelines all tests share.
pub(crate) fn with_solids(blob: &Blob<'_>) -> Tracer {
    static EMPTY: LazyLock<Tracer> = LazyLock::new(|| {
        let mut options = boxwood::gpu::Options::default();
        options.solids = true;
        Tracer::with_options(&GPU.0, &GPU.1, &Blob::default(), options).unwrap()
    });
    EMPTY.with_blob(blob).unwrap()
}

/// Each tracer's name, and its answers for some points.
pub(crate) fn distances_all(
    blob: &Blob<'_>,
    points: &[Vec3],
    query: PointQuery,
) -> Vec<(&'static str, Vec<Hit>)> {
    let points = Vec::from_iter(points.iter().map(Vec3::to_array));
    let cpu = cpus(CpuTracer::new(blob).unwrap())
        .map(|(name, cpu)| (name, cpu.distances(&points, query)));
    let gpu = block_on(with_solids(blob).distances(&points, query)).unwrap();
    let all: Vec<_> = cpu.chain([("gpu", gpu)]).collect();
    assert!(all.iter().all(|(_, hits)| hits.len() == points.len()));
    all
}

/// The CPU tracer with a BVH8 for each instruction set, and then unprepared.
pub(crate) fn cpus(plain: CpuTracer<'_>) -> impl Iterator<Item = (&'static str, CpuTracer<'_>)> {
    plain.prepared_for_each_instruction_set().into_iter().chain([("cpu", plain)])
}

/// Each tracer's name and hits.
pub(crate) fn trace_all(
    blob: &Blob<'_>,
    rays: &[Ray],
    query: RayQuery,
) -> Vec<(&'static str, Vec<Hit>)> {
    let cpu = cpus(CpuTracer::new(blob).unwrap()).map(|(name, cpu)| (name, cpu.trace(rays, query)));
    let gpu = kernels(blob)
        .map(|(kernel, tracer)| (kernel.name(), block_on(tracer.trace(rays, query)).unwrap()));
    let mut all: Vec<_> = cpu.chain(gpu).collect();
    if blob.top_level().is_none() {
        all.push(("packets", trace_as_packets(blob, rays, query)));
    }
    // A software adapter takes too long to compile this for every test. `batches.rs` covers it there.
    if GPU.0.adapter_info().device_type != wgpu::DeviceType::Cpu {
        let refilled = kernels(blob).next().unwrap().1.with_refill_threshold(0);
        all.push(("refilled", block_on(refilled.trace(rays, query)).unwrap()));
    }
    assert!(all.iter().all(|(_, hits)| hits.len() == rays.len()));
    all
}

/// Makes a packet of each ray, by repeating it.
fn trace_as_packets(blob: &Blob<'_>, rays: &[Ray], query: RayQuery) -> Vec<Hit> {
    let tracer = CpuTracer::new(blob).unwrap().prepared();
    rays.iter().map(|&ray| tracer.trace(&[ray; 16], query)[9]).collect()
}

/// Asserts on every tracer that each ray's closest `t` is as given, and that any-hit agrees.
#[track_caller]
pub(crate) fn assert_distances(blob: &Blob<'_>, expected: &[(Ray, Option<f32>)], tolerance: f32) {
    let rays: Vec<_> = expected.iter().map(|(ray, _)| *ray).collect();
    for query in [RayQuery::CLOSEST, RayQuery::ANY] {
        for (name, hits) in trace_all(blob, &rays, query) {
            for (hit, (ray, t)) in hits.iter().zip(expected) {
                let right = match t {
                    None => *hit == Hit::MISS,
                    Some(t) => {
                        hit.is_hit() && (query.any_hit || (hit.t - t).abs() <= tolerance * t)
                    }
                };
                assert!(right, "{name}, {query:?}: {ray:?} gave {hit:?}, not {t:?}");
            }
        }
    }
}
