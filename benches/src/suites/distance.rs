//! Closest points and signed distances a second, on the GPU and on one thread of the CPU.

use super::Run;
use super::cpu::{Contender, embree_scenes, measure, prepared};
use crate::gpu::Gpu;
use crate::peers::embree::{self, Embree};
use crate::peers::parry::Parry;
use crate::rays;
use crate::report::{Report, Table, figure};
use crate::scenes::Scene;
use anyhow::{Context, Result, ensure};
use boxwood::gpu::Options;
use boxwood::{Blob, CpuTracer, Hit, PointQuery, Quality, Tracer};
use wgpu::BufferUsages;

/// Each workload's name, how far its points are along the bounce rays as a share of the diagonal, and its query.
const WORKLOADS: [(&str, f32, PointQuery); 4] = [
    ("near", 0.005, PointQuery::UNSIGNED),
    ("far", 0.1, PointQuery::UNSIGNED),
    ("near-signed", 0.005, PointQuery::SIGNED),
    ("far-signed", 0.1, PointQuery::SIGNED),
];
/// The CPU answers one of every this many points, to check the GPU and to be timed.
const CPU_STEP: usize = 32;

struct Workload {
    name: &'static str,
    points: Vec<[f32; 3]>,
    query: PointQuery,
}

pub(super) fn run(run: &Run, report: &mut Report) -> Result<()> {
    let wanted = Vec::from_iter(WORKLOADS.into_iter().filter(|each| run.wants(each.0)));
    if wanted.is_empty() {
        return Ok(());
    }
    let embree = Embree::new(rayon::current_num_threads());
    let embree = embree.inspect_err(|error| println!("embree: missing ({error})")).ok();
    let gpu = Gpu::new()?;
    println!("distance, on {}", gpu.name);
    let mut on_gpu = Table::new("distance", "M/s").on(&gpu.name);
    let mut on_cpu = Table::new("distance-cpu", "M/s");
    for scene in &run.scenes {
        let blobs = [scene.flattened(Quality::Best)?, scene.flattened(Quality::Balanced)?];
        let [_, bounce, _] = rays::workloads(&blobs[1], scene.camera, run.image_size())?;
        let diagonal = rays::diagonal(&blobs[1])?;
        let workloads = Vec::from_iter(wanted.iter().map(|&(name, reach, query)| Workload {
            name,
            points: rays::points_along(&bounce.rays, reach * diagonal),
            query,
        }));
        time_gpu(run, &gpu, scene, &blobs, &workloads, &mut on_gpu)
            .and_then(|()| time_cpu(embree.as_ref(), scene, &blobs, &workloads, &mut on_cpu))
            .with_context(|| scene.name.clone())?;
    }
    on_gpu.print("x boxwood", |workload| (workload, "boxwood"));
    println!("\ngeometric means, M/s");
    for (workload, ..) in wanted {
        println!("{workload:<20}{}", figure(on_gpu.mean((workload, "boxwood"))));
    }
    on_cpu.print("x parry, unsigned", |workload| (workload.trim_end_matches("-signed"), "parry"));
    report.add(on_gpu);
    report.add(on_cpu);
    Ok(())
}

fn time_gpu(
    run: &Run,
    gpu: &Gpu,
    scene: &Scene,
    [best, balanced]: &[Blob<'_>; 2],
    workloads: &[Workload],
    table: &mut Table,
) -> Result<()> {
    let instanced = boxwood::bake(&scene.source, Quality::Best)?;
    let mut blobs = vec![("boxwood", best), ("boxwood-balanced", balanced)];
    blobs.extend(instanced.top_level().map(|_| ("boxwood-instanced", &instanced)));
    let mut options = Options::default();
    options.solids = workloads.iter().any(|each| each.query.signed);
    let upload = |(_, blob): &(_, &Blob<'_>)| {
        Tracer::with_options(&gpu.device, &gpu.queue, blob, options.clone())
    };
    let tracers: Vec<_> = blobs.iter().map(upload).collect::<Result<_, _>>()?;
    let cpu = CpuTracer::new(balanced)?.prepared();
    let tolerance = 1e-5 * rays::diagonal(balanced)?;

    for &Workload { name, ref points, query } in workloads {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC;
        let input = gpu.upload(points, usage);
        let hits = gpu.buffer(points.len() * size_of::<Hit>(), usage);
        let record = |index: usize, encoder: &mut _| {
            Ok(tracers[index].record_distances(encoder, input.slice(..), hits.slice(..), query)?)
        };
        let expected = cpu.distances(&sample(points), query);
        for (index, (contender, _)) in blobs.iter().enumerate() {
            gpu.run(|encoder| record(index, encoder))?;
            let found = sample(&gpu.download::<Hit>(&hits)?);
            let count = |differ: &dyn Fn(f32, f32) -> bool| {
                found.iter().zip(&expected).filter(|(a, b)| differ(a.t, b.t)).count()
            };
            let sizes = count(&|a, b| !(0.0..=tolerance).contains(&(a.abs() - b.abs()).abs()));
            // In an open scene, a winding number may be a half to within its error.
            let signs = count(&|a, b| (a - b).abs() > tolerance);
            ensure!(
                sizes == 0 && signs <= 1 + expected.len() / 500,
                "{name}: {contender} disagrees with the CPU on {sizes} distances and {signs} signs"
            );
        }
        let times =
            gpu.interleaved(tracers.len(), run.rounds(if query.signed { 5 } else { 21 }), record)?;
        for ((contender, _), time) in blobs.iter().zip(times) {
            table.add(&scene.name, name, contender, points.len() as f64 / time / 1e6);
        }
    }
    Ok(())
}

fn time_cpu(
    embree: Option<&Embree>,
    scene: &Scene,
    [best, balanced]: &[Blob<'_>; 2],
    workloads: &[Workload],
    table: &mut Table,
) -> Result<()> {
    let ours = prepared(best, balanced)?;
    let parry = Parry::new(balanced)?;
    let mesh = embree::Mesh::new(balanced);
    let kinds = [("embree", Quality::Balanced, false), ("embree-high", Quality::Best, false)];
    let embrees = embree_scenes(embree, &mesh, &kinds)?;
    for &Workload { name, ref points, query } in workloads {
        let mut all: Vec<Contender<'_, [f32; 3]>> = Vec::new();
        for (name, tracer) in &ours {
            if query.signed {
                // The preparation is timed in `inside.rs`.
                tracer.topology();
                all.push((
                    name,
                    Box::new(|&point| tracer.signed_distance(point).unwrap_or(f32::INFINITY)),
                ));
            } else {
                all.push((
                    name,
                    Box::new(|&point| {
                        tracer.closest_point(point).map_or(f32::INFINITY, |near| near.distance)
                    }),
                ));
            }
        }
        // Neither peer has a sign for a mesh that is not closed.
        if !query.signed {
            all.push(("parry", Box::new(|&point| parry.closest(point))));
            for (name, built) in &embrees {
                all.push((name, Box::new(|&point| built.closest(&mesh, point))));
            }
        }
        let add = |contender, rate| table.add(&scene.name, name, contender, rate);
        measure(&all, &sample(points), 1e-4 * rays::diagonal(balanced)?, add)?;
    }
    Ok(())
}

fn sample<T: Copy>(all: &[T]) -> Vec<T> {
    all.iter().step_by(CPU_STEP).copied().collect()
}
