//! Rays a second on the GPU.

use super::Run;
use crate::gpu::Gpu;
use crate::peers::driver::Driver;
use crate::rays::{self, Workload};
use crate::report::{Report, Table, figure};
use crate::scenes::Scene;
use anyhow::{Context, Result, ensure};
use boxwood::build::{Axes, Method};
use boxwood::{Blob, CpuTracer, Hit, Kernel, Quality, RayQuery, Settings, Tracer};
use wgpu::{Buffer, BufferUsages, CommandEncoder};

pub(super) enum Contender {
    Boxwood(Tracer),
    Driver(Driver),
}

impl Contender {
    fn record(
        &self,
        encoder: &mut CommandEncoder,
        rays: &Buffer,
        hits: &Buffer,
        query: RayQuery,
    ) -> Result<()> {
        match self {
            Self::Boxwood(tracer) => {
                tracer.record(encoder, rays.slice(..), hits.slice(..), query)?
            }
            Self::Driver(driver) => driver.record(encoder, rays, hits, query),
        }
        Ok(())
    }
}

pub(super) fn run(run: &Run, report: &mut Report) -> Result<()> {
    let gpu = Gpu::new()?;
    println!("trace, on {}", gpu.name);
    let [mut table, mut awkward] =
        ["trace", "trace-awkward"].map(|suite| Table::new(suite, "Mrays/s").on(&gpu.name));
    for scene in &run.scenes {
        let balanced = scene.flattened(Quality::Balanced)?;
        let contenders = contenders(&gpu, scene, &balanced)?;
        let usual = rays::workloads(&balanced, scene.camera, run.image_size())?;
        let add = |table: &mut Table, workload: &Workload, contenders: &[(&str, Contender)]| {
            let times = measure(&gpu, contenders, &balanced, workload, run.rounds(21));
            let times = times.with_context(|| format!("{}, {} rays", scene.name, workload.name))?;
            for ((name, _), time) in contenders.iter().zip(times) {
                table.add(
                    &scene.name,
                    workload.name,
                    name,
                    workload.rays.len() as f64 / time / 1e6,
                );
            }
            anyhow::Ok(())
        };
        for workload in usual.iter().filter(|workload| run.wants(workload.name)) {
            add(&mut table, workload, &contenders)?;
        }
        if run.wants("awkward") {
            // Only `boxwood` and `boxwood-grouped`: a driver may do anything with an invalid ray.
            for workload in [&usual[1]].into_iter().chain(&rays::awkward(&usual[1].rays)) {
                add(&mut awkward, workload, &contenders[..2])?;
            }
        }
    }

    let names = table.contenders();
    let base = if names.contains(&"driver") { "driver" } else { "textbook" };
    if base != "driver" {
        println!("driver: missing (this adapter has no ray-tracing pipelines)");
    }
    table.print(&format!("x {base}"), |workload| (workload, base));
    println!("\nover primary and bounce rays");
    let pairs =
        names.iter().map(|&name| (name, base)).chain([("boxwood-instanced", "driver-instanced")]);
    for (name, base) in pairs {
        println!("{name:<20}{} x {base}", figure(table.ratio_over_rays(name, base)));
    }
    awkward.print("x boxwood", |workload| (workload, "boxwood"));
    for (rays, base) in [("aligned", "tilted"), ("invalid", "bounce")] {
        println!(
            "{rays:<20}{} x {base}",
            figure(awkward.ratio((rays, "boxwood"), (base, "boxwood")))
        );
    }
    report.add(table);
    report.add(awkward);
    Ok(())
}

fn contenders(
    gpu: &Gpu,
    scene: &Scene,
    balanced: &Blob<'_>,
) -> Result<Vec<(&'static str, Contender)>> {
    let ours = |blob: &Blob<'_>, kernel| {
        Tracer::with_options(&gpu.device, &gpu.queue, blob, kernel).map(Contender::Boxwood)
    };
    let best = scene.flattened(Quality::Best)?;
    let default = Tracer::new(&gpu.device, &gpu.queue, &best)?;
    let mut all = vec![
        ("boxwood", Contender::Boxwood(default.clone())),
        ("boxwood-grouped", Contender::Boxwood(default.with_group_rays(true)?)),
        ("boxwood-balanced", ours(balanced, Kernel::default())?),
    ];
    for &kernel in Kernel::ALL {
        all.push((kernel.name(), ours(&best, kernel)?));
    }
    all.extend(Driver::new(gpu, balanced)?.map(|driver| ("driver", Contender::Driver(driver))));

    let instanced = boxwood::bake(&scene.source, Quality::Best)?;
    if instanced.top_level().is_some() {
        all.push(("boxwood-instanced", ours(&instanced, Kernel::default())?));
        all.extend(
            Driver::new(gpu, &instanced)?
                .map(|driver| ("driver-instanced", Contender::Driver(driver))),
        );
    }

    let mut textbook = Settings::default();
    textbook.method = Method::Sah;
    textbook.bins = 12;
    textbook.axes = Axes::Longest;
    textbook.traversal_cost = 0.125;
    all.push(("textbook", ours(&scene.flattened(textbook)?, Kernel::Ordered)?));
    Ok(all)
}

/// Each contender's median seconds, once its hits have been compared with the CPU's.
pub(super) fn measure(
    gpu: &Gpu,
    contenders: &[(&str, Contender)],
    blob: &Blob<'_>,
    Workload { rays, query, .. }: &Workload,
    rounds: usize,
) -> Result<Vec<f64>> {
    let expected = CpuTracer::new(blob)?.prepared().trace(rays, *query);
    let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
    let rays = gpu.upload(rays, usage);
    let hits = gpu.buffer(size_of_val(&expected[..]), usage);
    for (name, contender) in contenders {
        gpu.run(|encoder| {
            encoder.clear_buffer(&hits, 0, None);
            contender.record(encoder, &rays, &hits, *query)
        })?;
        let [differ, near_misses] =
            count_differences(&gpu.download(&hits)?, &expected, *query, rays::diagonal(blob)?);
        // A ray that grazes an edge may fall to either side of it.
        ensure!(
            differ <= 1 + expected.len() / 20_000 && near_misses <= 1 + expected.len() / 1000,
            "{name} disagrees with the CPU on {differ} rays, and on {near_misses} at outlines"
        );
    }
    gpu.interleaved(contenders.len(), rounds, |index, encoder| {
        contenders[index].1.record(encoder, &rays, &hits, *query)
    })
}

/// The number of hits that differ, and apart from those the near misses: a placed mesh, unlike the
/// CPU's flat one, is hit on its outline by a ray that passes within rounding of it.
fn count_differences(hits: &[Hit], expected: &[Hit], query: RayQuery, diagonal: f32) -> [usize; 2] {
    let agree = |a: &Hit, b: &Hit| match (a.is_hit(), b.is_hit()) {
        (true, true) => query.any_hit || (a.t - b.t).abs() <= 1e-4 * diagonal,
        (a, b) => a == b,
    };
    let mut counts = [0; 2];
    for (hit, expected) in hits.iter().zip(expected).filter(|(a, b)| !agree(a, b)) {
        let is_on_outline = hit.u.min(hit.v).min(1.0 - hit.u - hit.v) <= f32::EPSILON;
        counts[usize::from(hit.t < expected.t && is_on_outline)] += 1;
    }
    counts
}
