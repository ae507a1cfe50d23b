//! Geometry that moves: refitting, building on the GPU, and moving objects.

use super::trace::{Contender, measure};
use super::{Run, live};
use crate::gpu::Gpu;
use crate::peers::driver::{self, Driver, DriverMesh};
use crate::peers::embree::Embree;
use crate::rays;
use crate::report::{Report, Table, figure};
use crate::scenes::{Scene, geometry};
use crate::timing::{interleaved, seconds};
use anyhow::{Context, Result};
use boxwood::build::Merge;
use boxwood::gpu::dynamic::{Change, Contents, Indices, Room, Vertices};
use boxwood::{Blob, Builder, DynamicScene, Quality, Refitter, Settings, Transform};
use wgpu::BufferUsages as Usage;

pub(super) fn run(run: &Run, report: &mut Report) -> Result<()> {
    let gpu = Gpu::new()?;
    println!("\ndynamic, on {}", gpu.name);
    let mut times = Table::new("dynamic", "ms").on(&gpu.name);
    let mut speeds = Table::new("dynamic-trace", "Mrays/s").on(&gpu.name);
    let mut live_speeds = Table::new("dynamic-cpu-trace", "Mrays/s");
    let embree = Embree::new(rayon::current_num_threads());
    let embree = embree.inspect_err(|error| println!("embree: missing ({error})")).ok();
    for scene in &run.scenes {
        let flat = scene.flattened(Quality::Balanced)?;
        let mut settings = Settings::default();
        settings.deformable = true;
        let deformable = Builder::new(settings).build(geometry(&flat)?)?;
        if run.wants("cpu") {
            on_cpu(run, scene, &deformable, &mut times)?;
        }
        if run.wants("gpu") {
            on_gpu(run, &gpu, scene, &deformable, [&mut times, &mut speeds])
                .with_context(|| scene.name.clone())?;
            move_objects(run, &gpu, scene, &mut times)?;
        }
        if run.wants("stream") {
            live::stream(run, &gpu, scene, &mut times)?;
        }
        if run.wants("cpu-move") {
            live::cpu_move(run, scene, &flat, embree.as_ref(), &mut times)?;
        }
        if run.wants("cpu-rays") {
            live::cpu_rays(run, scene, &flat, &mut live_speeds)?;
        }
    }
    times.print("x driver, embree, or cpu-build", |workload| match workload {
        "cpu-refit" => ("cpu-build", "boxwood"),
        "cpu-refit-1t" => ("cpu-build-1t", "boxwood"),
        "cpu-move" => (workload, "embree"),
        _ => (workload, "driver"),
    });
    live_speeds.print("x baked", |workload| (workload, "baked"));
    speeds.print("x driver", |workload| (workload, "driver"));
    println!(
        "\ntrees built on the GPU: {} x driver",
        figure(speeds.ratio_over_rays("boxwood", "driver"))
    );
    report.add(times);
    report.add(speeds);
    report.add(live_speeds);
    Ok(())
}

/// Times a refit and a build. Both times include producing a validated blob.
fn on_cpu(run: &Run, scene: &Scene, blob: &Blob<'_>, table: &mut Table) -> Result<()> {
    let mut refitter = Refitter::new(blob.clone())?;
    let positions = &blob.sections().positions;
    for (suffix, threads) in [("", rayon::current_num_threads()), ("-1t", 1)] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        let mut time = |index| match index {
            0 => seconds(|| Ok((refitter.refit(0, positions)?, refitter.blob().map(drop)?))),
            _ => seconds(|| Ok(Builder::default().build(geometry(blob)?)?)),
        };
        let rounds = run.rounds(if threads == 1 { 3 } else { 7 });
        let medians = pool.install(|| interleaved(2, rounds, &mut time))?;
        for (workload, median) in ["cpu-refit", "cpu-build"].iter().zip(medians) {
            table.add(&scene.name, &format!("{workload}{suffix}"), "boxwood", median * 1e3);
        }
    }
    Ok(())
}

fn on_gpu(
    run: &Run,
    gpu: &Gpu,
    scene: &Scene,
    blob: &Blob<'_>,
    [times, speeds]: [&mut Table; 2],
) -> Result<()> {
    let sections = blob.sections();
    let positions = gpu.upload(&sections.positions, Usage::STORAGE | Usage::COPY_SRC);
    let triangles = gpu.upload(&sections.triangles, Usage::STORAGE);
    let vertices = Vertices::packed(&positions, sections.positions.len() as u32);
    let mut baked = Contents::new();
    let mut reserved = Contents::new();
    let ids =
        [baked.add_mesh(blob)?, reserved.reserve(vertices.count, sections.triangles.len() as u32)?];
    let changes = [
        Change::Refit(ids[0], vertices),
        Change::Build(ids[1], vertices, Indices::packed(&triangles)),
    ];
    let mut ours = Vec::new();
    for (contents, id) in [baked, reserved].into_iter().zip(ids) {
        let mut dynamic = DynamicScene::new(&gpu.device, &gpu.queue, contents, 1)?;
        dynamic.objects_mut().place(0, id, Transform::IDENTITY)?;
        ours.push(dynamic);
    }
    let meshes = blob.meshes().filter(|_| gpu.device.features().contains(driver::FEATURES));
    let theirs = meshes.map(|mesh| DriverMesh::new(gpu, mesh)).collect::<Result<Vec<_>>>()?;
    let medians = gpu.interleaved(2 + theirs.len(), run.rounds(21), |index, encoder| {
        match index.checked_sub(2) {
            None => ours[index].update(encoder, &changes[index..=index])?,
            Some(index) => theirs[index].record(encoder),
        }
        Ok(())
    })?;
    // wgpu cannot ask the driver for a refit.
    let rows = [("refit", "boxwood"), ("build", "boxwood"), ("build", "driver")];
    for ((workload, contender), median) in rows.into_iter().zip(medians) {
        times.add(&scene.name, workload, contender, median * 1e3);
    }
    pollster::block_on(ours[1].read_back(ids[1], vertices))?.verify()?;

    let mut fixed = DynamicScene::new(
        &gpu.device,
        &gpu.queue,
        ours[0].objects().clone(),
        Room::default().with_fixed_shader(),
    )?;
    gpu.run(|encoder| Ok(fixed.update(encoder, &changes[..1])?))?;
    let tracers =
        [("boxwood", &ours[1]), ("boxwood-refitted", &ours[0]), ("boxwood-fixed-shader", &fixed)];
    let mut contenders =
        Vec::from(tracers.map(|(name, own)| (name, Contender::Boxwood(own.tracer().clone()))));
    contenders.extend(Driver::new(gpu, blob)?.map(|driver| ("driver", Contender::Driver(driver))));
    for workload in &rays::workloads(blob, scene.camera, run.image_size())?[..2] {
        for ((name, _), time) in
            contenders.iter().zip(measure(gpu, &contenders, blob, workload, run.rounds(21))?)
        {
            speeds.add(&scene.name, workload.name, name, workload.rays.len() as f64 / time / 1e6);
        }
    }
    Ok(())
}

/// Gives every object a new transform. `move` is the GPU's time, and `move-record` the CPU's.
fn move_objects(run: &Run, gpu: &Gpu, scene: &Scene, table: &mut Table) -> Result<()> {
    let mut settings = Settings::default();
    let mut contents = Contents::new();
    settings.merge = Merge::None;
    contents.add_scene(&boxwood::bake(&scene.source, settings)?, 0)?;
    let mut dynamic = DynamicScene::new(&gpu.device, &gpu.queue, contents, 0)?;
    let mut y_offset = 0.0;
    let mut frame = |encoder: &mut wgpu::CommandEncoder| {
        y_offset += 1e-4;
        for (number, object) in (0..).zip(&scene.source.objects) {
            let mut transform = object.transform;
            transform[3][1] += y_offset;
            dynamic.objects_mut().set_transform(number, transform)?;
        }
        Ok(dynamic.update(encoder, &[])?)
    };
    let on_gpu = gpu.interleaved(1, run.rounds(21), |_, encoder| frame(encoder))?;
    let on_cpu = interleaved(1, run.rounds(21), |_| {
        let time = seconds(|| {
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            frame(&mut encoder).map(|()| gpu.queue.submit([encoder.finish()]))
        });
        gpu.run(|_| Ok(())).and(time)
    })?;
    table.add(&scene.name, "move", "boxwood", on_gpu[0] * 1e3);
    table.add(&scene.name, "move-record", "boxwood", on_cpu[0] * 1e3);
    Ok(())
}
