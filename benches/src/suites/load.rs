//! Opening and uploading a saved blob, against building its BVH again; and the blob's size.

use super::Run;
use crate::gpu::Gpu;
use crate::report::{Report, Table};
use crate::scenes::geometry;
use crate::timing::{interleaved, seconds};
use anyhow::Result;
use boxwood::{Blob, Builder, Quality, Tracer};

pub(super) fn run(run: &Run, report: &mut Report) -> Result<()> {
    let gpu = Gpu::new().inspect_err(|error| println!("upload: missing ({error})")).ok();
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let mut times = Table::new("load", "ms");
    let mut sizes = Table::new("size", "bytes/triangle");
    for scene in &run.scenes {
        let bytes = scene.flattened(Quality::Balanced)?.to_bytes();
        let blob = Blob::open(&bytes)?;
        let mut copy = vec![1; bytes.len()];
        let workloads = &["open", "rebuild", "copy", "upload"][..3 + usize::from(gpu.is_some())];
        let medians =
            interleaved(workloads.len(), run.rounds(7), |index| match (workloads[index], &gpu) {
                ("open", _) => one_thread.install(|| seconds(|| Ok(Blob::open(&bytes)?))),
                ("rebuild", _) => one_thread
                    .install(|| seconds(|| Ok(Builder::default().build(geometry(&blob)?)?))),
                ("upload", Some(gpu)) => seconds(|| {
                    let tracer = Tracer::new(&gpu.device, &gpu.queue, &blob)?;
                    gpu.run(|_| Ok(())).map(|()| tracer)
                }),
                _ => seconds(|| {
                    copy.copy_from_slice(&bytes);
                    Ok(&copy)
                }),
            })?;
        for (workload, median) in workloads.iter().zip(medians) {
            times.add(&scene.name, workload, "boxwood", median * 1e3);
        }
        let instanced = boxwood::bake(&scene.source, Quality::Balanced)?.to_bytes();
        for (workload, bytes) in [("flattened", &bytes), ("instanced", &instanced)] {
            sizes.add(
                &scene.name,
                workload,
                "boxwood",
                bytes.len() as f64 / blob.triangle_count() as f64,
            );
        }
    }
    times.print("x rebuild", |_| ("rebuild", "boxwood"));
    sizes.print("x flattened", |_| ("flattened", "boxwood"));
    report.add(times);
    report.add(sizes);
    Ok(())
}
