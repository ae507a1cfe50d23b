//! BVH builds: their time and peak memory, and the tree's SAH cost and depth.

use super::Run;
use crate::peers::embree::{self, Embree};
use crate::peers::{Shape, obvhs};
use crate::report::{Report, Table};
use crate::scenes::geometry;
use crate::timing::{interleaved, seconds};
use crate::{generated, memory};
use anyhow::Result;
use boxwood::{Blob, Builder, CpuTracer, Geometry, Quality};
use rayon::ThreadPool;

const PRESETS: [(&str, Quality); 3] =
    [("fast", Quality::Fast), ("balanced", Quality::Balanced), ("best", Quality::Best)];
const CONTENDERS: [&str; 4] = ["boxwood", "obvhs", "embree", "embree-binary"];

pub(super) fn run(run: &Run, report: &mut Report) -> Result<()> {
    let [mut times, mut peaks, mut costs, mut depths] = [
        ("build", "ms"),
        ("build-memory", "bytes/triangle"),
        ("build-cost", "SAH"),
        ("build-depth", "levels"),
    ]
    .map(|(suite, unit)| Table::new(suite, unit));
    let cores = rayon::current_num_threads();
    println!("\nbuild, on {cores} threads and on one");
    for (suffix, threads) in [("", cores), ("-1t", 1)] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        let embree =
            Embree::new(threads).inspect_err(|error| println!("embree: missing ({error})")).ok();
        let contenders = &CONTENDERS[..if embree.is_some() { 4 } else { 2 }];
        for scene in &run.scenes {
            let flat = scene.flattened(Quality::Fast)?;
            let input = Input {
                flat: &flat,
                pool: &pool,
                embree: embree.as_ref(),
                mesh: embree::Mesh::new(&flat),
                triangles: obvhs::triangles(&flat),
            };
            if suffix.is_empty() && run.wants("ready") {
                let contenders = &["boxwood", "embree"][..1 + usize::from(embree.is_some())];
                let time = |index: usize| input.ready(contenders[index]);
                for (contender, median) in
                    contenders.iter().zip(interleaved(contenders.len(), run.rounds(7), time)?)
                {
                    times.add(&scene.name, "ready", contender, median * 1e3);
                }
            }
            for (preset, quality) in PRESETS {
                let workload = format!("{preset}{suffix}");
                if !run.wants(&workload) {
                    continue;
                }
                let rounds = run.rounds(if suffix.is_empty() { 7 } else { 3 });
                let medians = interleaved(contenders.len(), rounds, |index| {
                    Ok(input.build(contenders[index], quality)?.0)
                })?;
                for (contender, median) in contenders.iter().zip(medians) {
                    times.add(&scene.name, &workload, contender, median * 1e3);
                    if suffix.is_empty() {
                        let (built, peak) = memory::peak(|| input.build(contender, quality));
                        peaks.add(
                            &scene.name,
                            preset,
                            contender,
                            peak as f64 / flat.triangle_count() as f64,
                        );
                        if let Some(Shape { cost, depth }) = built?.1 {
                            costs.add(&scene.name, preset, contender, cost);
                            depths.add(&scene.name, preset, contender, depth.into());
                        }
                    }
                }
            }
        }
    }
    for (table, base) in
        [(times, "embree"), (peaks, "embree"), (costs, "embree-binary"), (depths, "embree-binary")]
    {
        let base = if table.contenders().contains(&base) { base } else { "obvhs" };
        table.print(&format!("x {base}"), |workload| (workload, base));
        report.add(table);
    }
    if run.wants("scaling") { scaling(run, report) } else { Ok(()) }
}

/// One mesh, in each contender's input format.
struct Input<'a> {
    flat: &'a Blob<'a>,
    pool: &'a ThreadPool,
    embree: Option<&'a Embree>,
    mesh: embree::Mesh<'a>,
    triangles: Vec<::obvhs::triangle::Triangle>,
}

impl Input<'_> {
    /// The seconds from triangles to something that traces at full speed.
    fn ready(&self, contender: &str) -> Result<f64> {
        if contender == "embree" {
            return Ok(self.build(contender, Quality::Balanced)?.0);
        }
        let build = || Builder::default().build(geometry(self.flat)?).map_err(anyhow::Error::from);
        self.pool.install(|| seconds(|| Ok(CpuTracer::shared(build()?)?.prepared())))
    }

    /// The seconds that a build takes, and the BVH's cost and depth if the contender exposes it.
    fn build(&self, contender: &str, quality: Quality) -> Result<(f64, Option<Shape>)> {
        let flat = self.flat;
        let triangles = &self.triangles;
        match (contender, self.embree) {
            ("embree", Some(embree)) => {
                Ok((seconds(|| embree.scene(&self.mesh, quality, false))?, None))
            }
            ("embree-binary", Some(embree)) => embree
                .binary_tree(&self.mesh, quality, self.pool)
                .map(|(time, shape)| (time, Some(shape))),
            ("obvhs", _) => {
                let mut tree = None;
                let time = self.pool.install(|| {
                    seconds(|| Ok(tree.insert(obvhs::binary_tree(triangles, quality))))
                })?;
                Ok((time, tree.as_ref().map(obvhs::shape)))
            }
            _ => {
                let mut blob = None;
                let time = self.pool.install(|| {
                    seconds(|| Ok(blob.insert(Builder::new(quality).build(geometry(flat)?)?)))
                })?;
                Ok((
                    time,
                    blob.map(|blob| Shape { cost: blob.sah_cost(), depth: blob.max_depth() }),
                ))
            }
        }
    }
}

/// Times `balanced` on ten times the triangles, and on identical, zero-area and NaN triangles.
fn scaling(run: &Run, report: &mut Report) -> Result<()> {
    let [small, large] = if run.quick { [20, 63] } else { [707, 2236] }.map(generated::boulder);
    let repeated = |corners: [[f32; 3]; 3]| {
        boxwood::import::Mesh::new(corners.into(), vec![[0, 1, 2]; small.triangles.len()])
    };
    let degenerate =
        [[1.0, 0.0, 0.0], [2.0; 3], [f32::NAN; 3]].map(|last| repeated([[0.0; 3], [1.0; 3], last]));
    let meshes = [
        ("ordinary", &small),
        ("ten-times", &large),
        ("identical", &degenerate[0]),
        ("zero-area", &degenerate[1]),
        ("nan", &degenerate[2]),
    ];
    let build = |index: usize| {
        seconds(|| {
            Ok(Builder::default().build(Geometry::indexed(
                &meshes[index].1.positions,
                &meshes[index].1.triangles,
            )?)?)
        })
    };
    let mut table = Table::new("build-scaling", "ms");
    for ((workload, _), median) in
        meshes.iter().zip(interleaved(meshes.len(), run.rounds(3), build)?)
    {
        table.add(&small.triangles.len().to_string(), workload, "boxwood", median * 1e3);
    }
    table.print("x ordinary", |_| ("ordinary", "boxwood"));
    report.add(table);
    Ok(())
}
