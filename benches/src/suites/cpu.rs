//! Rays and shape casts a second on the CPU.

use super::Run;
use crate::generated::in_cube;
use crate::peers::embree::{self, Embree, Packets};
use crate::peers::obvhs;
use crate::peers::parry::Parry;
use crate::rays::{self, Workload};
use crate::report::{Report, Table, figure};
use crate::scenes::Scene;
use crate::timing::{interleaved, seconds};
use anyhow::{Context, Result, ensure};
use boxwood::cpu::Capsule;
use boxwood::{Blob, CpuTracer, Quality, Ray};
use glam::Vec3;
use std::sync::{Mutex, PoisonError};

/// A name, and a function from a query to a distance.
pub(super) type Contender<'a, Q> = (&'static str, Box<dyn Fn(&Q) -> f32 + 'a>);

/// A function that finds a distance for each of a run of queries.
type Batch<'a, Q> = Box<dyn Fn(&[Q], &mut [f32]) + 'a>;

/// Contenders take turns on runs of this many queries, so that a drifting clock favours none.
const QUERIES_PER_TURN: usize = 1 << 17;
/// One cast is made for every this many bounce rays.
const RAYS_PER_CAST: usize = 128;

pub(super) fn run(run: &Run, report: &mut Report) -> Result<()> {
    let embree = Embree::new(rayon::current_num_threads());
    let embree = embree.inspect_err(|error| println!("embree: missing ({error})")).ok();
    let [mut table, mut batches] = ["cpu", "cpu-batch"].map(|suite| Table::new(suite, "M/s"));
    for scene in &run.scenes {
        let blobs = [scene.flattened(Quality::Best)?, scene.flattened(Quality::Balanced)?];
        let workloads = rays::workloads(&blobs[1], scene.camera, run.image_size())?;
        if ["primary", "bounce", "shadow"].iter().any(|name| run.wants(name)) {
            let measured = one_thread(run, scene, &blobs, &workloads, embree.as_ref(), &mut table);
            measured.with_context(|| scene.name.clone())?;
        }
        if ["sphere-cast", "capsule-cast"].iter().any(|name| run.wants(name)) {
            casts(run, scene, &blobs, &workloads[1].rays, &mut table)
                .with_context(|| scene.name.clone())?;
        }
        if run.wants("batch") {
            batch(run, scene, &CpuTracer::new(&blobs[0])?.prepared(), &workloads, &mut batches)?;
        }
    }
    let base = if embree.is_some() { "embree" } else { "obvhs" };
    table.print(&format!("x {base}, or parry"), |name| {
        (name, if name.ends_with("-cast") { "parry" } else { base })
    });
    println!("\nover primary and bounce rays");
    for name in ["boxwood", "boxwood-single"] {
        for base in ["embree", "embree-robust", "embree-packets", "obvhs"] {
            println!("{name:<20}{} x {base}", figure(table.ratio_over_rays(name, base)));
        }
    }
    batches.print(&format!("{} threads x 1", rayon::current_num_threads()), |name| {
        (name, "one-thread")
    });
    report.add(table);
    report.add(batches);
    Ok(())
}

/// Our contenders on the CPU, with their names.
pub(super) fn prepared<'a>(
    best: &'a Blob<'_>,
    balanced: &'a Blob<'_>,
) -> Result<[(&'static str, CpuTracer<'a>); 2]> {
    Ok([
        ("boxwood", CpuTracer::new(best)?.prepared()),
        ("boxwood-balanced", CpuTracer::new(balanced)?.prepared()),
    ])
}

/// A scene for each name, quality and robust flag, or none if Embree is missing.
pub(super) fn embree_scenes<'a>(
    embree: Option<&'a Embree>,
    mesh: &'a embree::Mesh<'_>,
    kinds: &[(&'static str, Quality, bool)],
) -> Result<Vec<(&'static str, embree::Scene<'a>)>> {
    let Some(embree) = embree else { return Ok(Vec::new()) };
    kinds
        .iter()
        .map(|&(name, quality, robust)| Ok((name, embree.scene(mesh, quality, robust)?)))
        .collect()
}

fn one_thread(
    run: &Run,
    scene: &Scene,
    [best, balanced]: &[Blob<'_>; 2],
    workloads: &[Workload; 3],
    embree: Option<&Embree>,
    table: &mut Table,
) -> Result<()> {
    let [on_best, on_balanced] = prepared(best, balanced)?;
    let ours = [on_best, on_balanced, ("boxwood-unprepared", CpuTracer::new(best)?)];
    let mesh = embree::Mesh::new(balanced);
    let embrees = embree_scenes(
        embree,
        &mesh,
        &[
            ("embree", Quality::Balanced, false),
            ("embree-robust", Quality::Balanced, true),
            ("embree-high", Quality::Best, false),
        ],
    )?;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let hits = Mutex::new(Vec::new());
    let parry = Parry::new(balanced)?;
    let diagonal = rays::diagonal(balanced)?;
    let candidates = obvhs::Tracer::candidates(&obvhs::triangles(balanced));

    for Workload { name, rays, query } in workloads.iter().filter(|each| run.wants(each.name)) {
        let any_hit = query.any_hit;
        let mut all: Vec<(_, Batch<'_, Ray>)> = Vec::new();
        for (name, tracer) in &ours {
            all.push((
                *name,
                Box::new(|rays, distances| {
                    let hits = &mut *hits.lock().unwrap_or_else(PoisonError::into_inner);
                    pool.install(|| tracer.trace_into(rays, *query, hits));
                    distances.iter_mut().zip(hits).for_each(|(distance, hit)| *distance = hit.t);
                }),
            ));
        }
        let alone = |ray: &Ray| ours[0].1.hit(ray, *query).map_or(f32::INFINITY, |hit| hit.t);
        all.push(("boxwood-single", one_by_one(alone)));
        for (name, built) in &embrees {
            all.push((name, one_by_one(move |ray| built.distance(ray, any_hit))));
        }
        if let Some((_, high)) = embrees.last() {
            let packets = Packets::all().into_iter().map(|how| -> Batch<'_, Ray> {
                Box::new(move |rays, distances| {
                    high.packet_distances(how, rays, any_hit, distances)
                })
            });
            all.push(("embree-packets", fastest(packets.collect(), rays)?));
        }
        let trees = candidates.iter().map(|tree| -> Batch<'_, Ray> {
            Box::new(move |rays, distances| tree.distances(rays, any_hit, distances))
        });
        all.push(("obvhs", fastest(trees.collect(), rays)?));
        all.push(("parry", one_by_one(|ray| parry.distance(ray, any_hit))));
        let tolerance = if any_hit { f32::MAX } else { 1e-4 * diagonal };
        measure_batches(&all, rays, tolerance, |contender, rate| {
            table.add(&scene.name, name, contender, rate)
        })?;
    }
    Ok(())
}

/// Shapes that start clear of the scene, a little way along a bounce ray, and move up to ten radii in
/// any direction. The radius is from a thousandth to a hundredth of the diagonal, and a capsule is upright.
fn casts(
    run: &Run,
    scene: &Scene,
    [best, balanced]: &[Blob<'_>; 2],
    bounce: &[Ray],
    table: &mut Table,
) -> Result<()> {
    let ours = prepared(best, balanced)?;
    let diagonal = rays::diagonal(balanced)?;
    // parry's tolerances are absolute, so it gets the scene in units that make the shapes a person's size.
    let scale = 100.0 / diagonal;
    let parry = Parry::new(balanced)?.scaled(scale);
    for (name, height) in
        [("sphere-cast", 0.0), ("capsule-cast", 3.0)].into_iter().filter(|each| run.wants(each.0))
    {
        let rng = &mut fastrand::Rng::with_seed(4);
        let cast_from = |ray: &Ray| {
            let radius = diagonal * 1e-3 * 10f32.powf(rng.f32());
            let center = Vec3::from(ray.at(radius * (1.0 + height + 4.0 * rng.f32())));
            let half = Vec3::Y * radius * height / 2.0;
            let motion = in_cube(rng).normalize_or(Vec3::X) * radius * 10.0 * rng.f32();
            (Capsule::new(center - half, center + half, radius), motion.to_array())
        };
        let mut queries = Vec::from_iter(bounce.iter().step_by(RAYS_PER_CAST).map(cast_from));
        queries.retain(|&(capsule, _)| ours[0].1.deepest_overlap(capsule).is_none());
        let mut all: Vec<Contender<'_, (Capsule, [f32; 3])>> = Vec::new();
        for (name, tracer) in &ours {
            all.push((
                name,
                Box::new(|&(capsule, motion)| {
                    tracer.capsule_cast(capsule, motion).map_or(1.0, |contact| contact.t)
                }),
            ));
        }
        all.push((
            "parry",
            Box::new(|&(Capsule { ends, radius }, motion)| {
                let [a, b, motion] = [ends[0], ends[1], motion].map(|own| Vec3::from(own) * scale);
                parry.cast(Capsule::new(a, b, radius * scale), motion.into()).min(1.0)
            }),
        ));
        // Beside a large triangle, parry stops up to a few hundredths of the radius short of it.
        measure(&all, &queries, 0.1, |contender, rate| {
            table.add(&scene.name, name, contender, rate)
        })?;
    }
    Ok(())
}

/// The one of a peer's ways that is fastest on a sample of these rays.
fn fastest<'a>(all: Vec<Batch<'a, Ray>>, rays: &[Ray]) -> Result<Batch<'a, Ray>> {
    let sample = Vec::from_iter(rays.chunks(256).step_by(64).flatten().copied());
    let mut distances = vec![0.0; sample.len()];
    let times = interleaved(all.len(), 3, |index| {
        seconds(|| {
            all[index](&sample, &mut distances);
            Ok(())
        })
    })?;
    let fastest = all.into_iter().zip(times).min_by(|a, b| a.1.total_cmp(&b.1));
    Ok(fastest.context("the peer has no way to trace")?.0)
}

fn one_by_one<'a, Q>(answer: impl Fn(&Q) -> f32 + 'a) -> Batch<'a, Q> {
    Box::new(move |queries, answers| {
        answers.iter_mut().zip(queries).for_each(|(to, query)| *to = answer(query))
    })
}

/// Checks each contender's answers against the first's, and reports millions of queries a second.
pub(super) fn measure<Q>(
    contenders: &[Contender<'_, Q>],
    queries: &[Q],
    tolerance: f32,
    report: impl FnMut(&'static str, f64),
) -> Result<()> {
    let batches =
        Vec::from_iter(contenders.iter().map(|(name, answer)| (*name, one_by_one(answer))));
    measure_batches(&batches, queries, tolerance, report)
}

fn measure_batches<Q>(
    contenders: &[(&'static str, Batch<'_, Q>)],
    queries: &[Q],
    tolerance: f32,
    mut report: impl FnMut(&'static str, f64),
) -> Result<()> {
    let mut results = vec![(0.0, vec![0.0; queries.len()]); contenders.len()];
    for (turn, queries) in queries.chunks(QUERIES_PER_TURN).enumerate() {
        for ((_, answer), (time, answers)) in contenders.iter().zip(&mut results) {
            *time += seconds(|| {
                answer(queries, &mut answers[turn * QUERIES_PER_TURN..]);
                Ok(())
            })?;
        }
    }
    for ((name, _), (time, answers)) in contenders.iter().zip(&results) {
        let agree = |(a, b): &(&f32, &f32)| a == b || (*a - *b).abs() <= tolerance;
        let differ = queries.len() - answers.iter().zip(&results[0].1).filter(agree).count();
        // Not every peer is watertight.
        ensure!(differ <= 1 + queries.len() / 500, "{name} disagrees on {differ} queries");
        report(name, queries.len() as f64 / time / 1e6);
    }
    Ok(())
}

/// `CpuTracer::trace_into` on all cores, and on one.
fn batch(
    run: &Run,
    scene: &Scene,
    tracer: &CpuTracer<'_>,
    workloads: &[Workload; 3],
    table: &mut Table,
) -> Result<()> {
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    for Workload { name, rays, query } in &workloads[..2] {
        let mut hits = Vec::new();
        let mut trace = || {
            seconds(|| {
                tracer.trace_into(rays, *query, &mut hits);
                Ok(())
            })
        };
        let shared = interleaved(1, run.rounds(5), |_| trace())?[0];
        let alone = one_thread.install(trace)?;
        for (contender, time) in [("boxwood", shared), ("one-thread", alone)] {
            table.add(&scene.name, name, contender, rays.len() as f64 / time / 1e6);
        }
    }
    Ok(())
}
