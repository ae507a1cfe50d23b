//! Traces the same rays with every CPU tracer and every GPU kernel.

use boxwood::gpu::HardwareFallback;
use boxwood::gpu::dynamic::Room;
use boxwood::{
    Blob, Builder, Contents, CpuTracer, DynamicScene, Geometry, Hit, Kernel, PointQuery, Ray,
    RayQuery, Tracer, wgpu,
};
use glam::Vec3;
use pollster::block_on;
use std::sync::LazyLock;

/// With `BOXWOOD_HARDWARE_RAYS` set, the driver's ray queries take the place of the kernels, and must be there.
pub(crate) static ON_HARDWARE: LazyLock<bool> =
    LazyLock::new(|| std::env::var_os("BOXWOOD_HARDWARE_RAYS").is_some());

/// A device with WebGPU's default limits, and no features but those of hardware rays.
pub(crate) static GPU: LazyLock<(wgpu::Device, wgpu::Queue)> =
    LazyLock::new(|| device(wgpu::Limits::default()));

/// A tracer for each kernel, whose pipelines all tests share.
static KERNELS: LazyLock<Vec<(Kernel, Tracer)>> = LazyLock::new(|| {
    let empty = Builder::default().build(Geometry::default()).unwrap();
    let tracer = |&kernel| {
        let mut options = boxwood::gpu::Options::from(kernel);
        options.hardware_rays = *ON_HARDWARE;
        (kernel, Tracer::with_options(&GPU.0, &GPU.1, &empty, options).unwrap())
    };
    if *ON_HARDWARE { &[Kernel::Wide] } else { Kernel::ALL }.iter().map(tracer).collect()
});

pub(crate) fn dynamic_scene(
    contents: Contents,
    room: impl Into<Room>,
) -> Result<DynamicScene, boxwood::gpu::Error> {
    let room = room.into();
    // A shader that is fixed to hardware rays allows no change on the GPU.
    let new = if *ON_HARDWARE && !room.fixed_shader {
        DynamicScene::with_hardware_rays
    } else {
        DynamicScene::new
    };
    new(&GPU.0, &GPU.1, contents, room)
}

pub(crate) fn device(required_limits: wgpu::Limits) -> (wgpu::Device, wgpu::Queue) {
    static ADAPTER: LazyLock<wgpu::Adapter> = LazyLock::new(|| {
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let adapter = block_on(instance.request_adapter(&Default::default()));
        let adapter = adapter.expect("no wgpu adapter; `cargo xtask test` installs a software one");
        eprintln!("GPU tests run on {}", adapter.get_info().name);
        adapter
    });
    let mut descriptor = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
    if *ON_HARDWARE {
        descriptor.required_features = wgpu::Features::EXPERIMENTAL_RAY_QUERY;
        descriptor.required_limits =
            descriptor.required_limits.using_acceleration_structure_values(ADAPTER.limits());
        #[allow(unsafe_code, reason = "wgpu offers ray queries in no other way")]
        // SAFETY: these tests are there to find that feature's bugs.
        let token = unsafe { wgpu::ExperimentalFeatures::enabled() };
        descriptor.experimental_features = token;
    }
    block_on(ADAPTER.request_device(&descriptor)).unwrap()
}

pub(crate) fn kernels(blob: &Blob<'_>) -> impl Iterator<Item = (Kernel, Tracer)> {
    KERNELS.iter().map(|(kernel, tracer)| {
        let tracer = tracer.with_blob(blob).unwrap();
        let is_exempt = matches!(
            tracer.hardware_fallback(),
            Some(HardwareFallback::CustomPrimitives | HardwareFallback::Size)
        );
        assert_eq!(tracer.uses_hardware_rays(), *ON_HARDWARE && !is_exempt);
        (*kernel, tracer)
    })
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

/// Whether the driver may differ on this ray: it decides a ray whose hit is within rounding of an edge.
pub(crate) fn is_up_to_the_driver(tracer: &str, blob: &Blob<'_>, ray: &Ray) -> bool {
    let on_edge = |hit: Hit| hit.u.min(hit.v).min(1.0 - hit.u - hit.v) < 1e-5;
    *ON_HARDWARE
        && ["wide", "refilled"].contains(&tracer)
        && CpuTracer::new(blob).unwrap().closest_hit(ray).is_some_and(on_edge)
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
