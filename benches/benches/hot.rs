//! The hot functions, for comparing one commit with another: `cargo bench -p boxwood-benches`.

use boxwood::format::gpu::{Layout, Packed};
use boxwood::{Blob, Builder, CpuTracer, Geometry, Quality};
use boxwood_benches::scenes::Camera;
use boxwood_benches::{generated, rays};
use criterion::{Criterion, Throughput};
use glam::Vec3;

fn main() -> anyhow::Result<()> {
    let mut criterion = Criterion::default().configure_from_args();
    let mesh = generated::boulder(200);
    let geometry = Geometry::indexed(&mesh.positions, &mesh.triangles)?;
    let blob = Builder::default().build(geometry.clone())?;
    let bytes = blob.to_bytes();

    let mut group = criterion.benchmark_group("triangles");
    group.throughput(Throughput::Elements(blob.triangle_count())).sample_size(20);
    for quality in [Quality::Fast, Quality::Balanced, Quality::Best] {
        let builder = Builder::new(quality);
        group.bench_function(format!("build {quality:?}"), |b| {
            b.iter(|| builder.build(geometry.clone()))
        });
    }
    group.bench_function("write", |b| b.iter(|| blob.to_bytes()));
    group.bench_function("open", |b| b.iter(|| Blob::open(&bytes)));
    for layout in [Layout::Wide, Layout::Escape] {
        group.bench_function(format!("pack {layout:?}"), |b| {
            b.iter(|| Packed::new(&blob, layout, Default::default()))
        });
    }
    group.finish();

    let camera = Camera { eye: Vec3::splat(1.5), target: Vec3::ZERO, fov: 50.0 };
    let tracer = CpuTracer::new(&blob)?;
    let mut group = criterion.benchmark_group("rays");
    for workload in rays::workloads(&blob, camera, [128, 72])? {
        group.throughput(Throughput::Elements(workload.rays.len() as u64));
        let hits =
            || workload.rays.iter().filter_map(|ray| tracer.hit(ray, workload.query)).count();
        group.bench_function(workload.name, |b| b.iter(hits));
    }
    group.finish();
    criterion.final_summary();
    Ok(())
}
