//! The wait from a saved blob's bytes to the first ray, against building its BVH again; and the
//! blob's size.

use super::Run;
use crate::gpu::Gpu;
use crate::report::{Report, Table};
use crate::scenes::{Scene, geometry};
use crate::timing::{interleaved, seconds};
use anyhow::{Result, ensure};
use boxwood::{Blob, Builder, CpuTracer, Quality, Ray, RayQuery, Tracer};
use wgpu::BufferUsages;

/// What is timed.
#[derive(Clone, Copy, PartialEq)]
enum Task {
    Open,
    Rebuild,
    Copy,
    Unpack,
    ReadyCpu,
    ReadyGpu,
    Floor,
}

const ONE_THREAD: bool = true;
const ALL_CORES: bool = false;
const WORKLOADS: [(&str, Task, bool); 10] = [
    ("rebuild", Task::Rebuild, ONE_THREAD),
    ("open", Task::Open, ONE_THREAD),
    ("copy", Task::Copy, ONE_THREAD),
    ("unpack-1t", Task::Unpack, ONE_THREAD),
    ("first-ray-cpu-1t", Task::ReadyCpu, ONE_THREAD),
    ("first-ray-gpu-1t", Task::ReadyGpu, ONE_THREAD),
    ("unpack", Task::Unpack, ALL_CORES),
    ("first-ray-cpu", Task::ReadyCpu, ALL_CORES),
    ("first-ray-gpu", Task::ReadyGpu, ALL_CORES),
    ("floor", Task::Floor, ALL_CORES),
];

pub(super) fn run(run: &Run, report: &mut Report) -> Result<()> {
    let gpu = Gpu::new().inspect_err(|error| println!("first-ray-gpu: missing ({error})")).ok();
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let mut times = Table::new("load", "ms");
    if let Some(gpu) = &gpu {
        times = times.on(&gpu.name);
    }
    let mut sizes = Table::new("size", "bytes/triangle");
    let can_run = |task| gpu.is_some() || !matches!(task, Task::ReadyGpu | Task::Floor);
    let workloads = WORKLOADS.iter().filter(|&&(name, task, _)| run.wants(name) && can_run(task));
    let workloads: Vec<_> = workloads.collect();
    println!("\nload, on {} threads and on one", rayon::current_num_threads());

    for (index, scene) in run.scenes.iter().enumerate() {
        let blob = scene.flattened(Quality::Balanced)?;
        let mut input = Input::new(&blob, gpu.as_ref())?;
        let medians =
            interleaved(workloads.len(), run.rounds(9), |index| match *workloads[index] {
                (_, task, ONE_THREAD) => one_thread.install(|| input.time(task)),
                (_, task, ALL_CORES) => input.time(task),
            })?;
        for ((workload, ..), median) in workloads.iter().zip(medians) {
            times.add(&scene.name, workload, "boxwood", median * 1e3);
        }
        // Later scenes would find the pipeline in the driver's cache.
        if let Some(gpu) = gpu.as_ref().filter(|_| index == 0 && run.wants("first-compile")) {
            times.add(&scene.name, "first-compile", "boxwood", first_compile(gpu, &blob)? * 1e3);
        }
        if run.wants("size") {
            add_sizes(&mut sizes, scene, &blob)?;
        }
    }
    times.print("x rebuild", |_| ("rebuild", "boxwood"));
    if let Some(ratio) = times.ratio(("first-ray-gpu", "boxwood"), ("floor", "boxwood")) {
        println!("first-ray-gpu is {ratio:.2} x floor");
    }
    sizes.print("x flattened", |_| ("flattened", "boxwood"));
    report.add(times);
    report.add(sizes);
    Ok(())
}

/// One blob, in the form that each task starts from.
struct Input<'a> {
    blob: &'a Blob<'a>,
    plain: Vec<u8>,
    compact: Vec<u8>,
    /// Memory that has been touched, for `copy` to write.
    copy: Vec<u8>,
    /// With a GPU, as many bytes as a tracer takes there.
    gpu: Option<(&'a Gpu, Vec<u8>)>,
}

impl<'a> Input<'a> {
    fn new(blob: &'a Blob<'a>, gpu: Option<&'a Gpu>) -> Result<Self> {
        let plain = blob.to_bytes();
        let compact = blob.to_compact_bytes();
        ensure!(Blob::open(&compact)?.to_bytes() == plain, "the compact blob has lost something");
        let with_bytes = |gpu: &'a Gpu| {
            let size = Tracer::new(&gpu.device, &gpu.queue, blob)?.scene_bytes();
            gpu.run(|_| Ok(())).map(|()| (gpu, vec![1; size as usize]))
        };
        let gpu = gpu.map(with_bytes).transpose()?;
        Ok(Self { blob, copy: plain.clone(), plain, compact, gpu })
    }

    fn time(&mut self, task: Task) -> Result<f64> {
        let Self { blob, plain, compact, copy, gpu } = self;
        let time = match (task, &gpu) {
            (Task::Open, _) => seconds(|| Ok(Blob::open(plain)?)),
            (Task::Rebuild, _) => seconds(|| Ok(Builder::default().build(geometry(blob)?)?)),
            (Task::Unpack, _) => seconds(|| Ok(Blob::open(compact)?)),
            (Task::ReadyCpu, _) => {
                seconds(|| Ok(CpuTracer::shared(Blob::open(plain)?)?.prepared()))
            }
            (Task::ReadyGpu, Some((gpu, _))) => seconds(|| {
                let tracer = Tracer::new(&gpu.device, &gpu.queue, &Blob::open(plain)?)?;
                gpu.run(|_| Ok(())).map(|()| tracer)
            }),
            (Task::Floor, Some((gpu, bytes))) => seconds(|| {
                let blob = Blob::open(plain)?;
                let buffer =
                    gpu.buffer(bytes.len(), BufferUsages::STORAGE | BufferUsages::COPY_DST);
                gpu.queue.write_buffer(&buffer, 0, bytes);
                gpu.run(|_| Ok(())).map(|()| (blob, buffer))
            }),
            _ => seconds(|| {
                copy.copy_from_slice(plain);
                Ok(&copy)
            }),
        };
        // wgpu frees a dropped buffer at a later submission, which must not be the next task's.
        gpu.as_ref().map_or(Ok(()), |(gpu, _)| gpu.run(|_| Ok(())))?;
        time
    }
}

/// The seconds that a new tracer's first ray takes, nearly all of which go to compiling a pipeline.
fn first_compile(gpu: &Gpu, blob: &Blob<'_>) -> Result<f64> {
    let tracer = Tracer::new(&gpu.device, &gpu.queue, blob)?;
    gpu.run(|_| Ok(()))?;
    let ray = Ray::new([0.0; 3], [0.0, 0.0, 1.0]);
    seconds(|| Ok(pollster::block_on(tracer.trace(&[ray], RayQuery::CLOSEST))?))
}

fn add_sizes(sizes: &mut Table, scene: &Scene, flat: &Blob<'_>) -> Result<()> {
    let instanced = boxwood::bake(&scene.source, Quality::Balanced)?;
    let best = scene.flattened(Quality::Best)?;
    for (workload, bytes) in [
        ("flattened", flat.to_bytes()),
        ("instanced", instanced.to_bytes()),
        ("best", best.to_bytes()),
        ("compact", flat.to_compact_bytes()),
        ("compact-instanced", instanced.to_compact_bytes()),
        ("compact-best", best.to_compact_bytes()),
    ] {
        sizes.add(
            &scene.name,
            workload,
            "boxwood",
            bytes.len() as f64 / flat.triangle_count() as f64,
        );
    }
    Ok(())
}
