//! The `dynamic` suite's small edits to a large scene: streaming on the GPU, and moving on the CPU.

use super::Run;
use super::cpu::{Contender, measure};
use crate::generated::{boulder, in_cube};
use crate::gpu::Gpu;
use crate::peers::embree::{self, Embree, Instances};
use crate::rays;
use crate::report::Table;
use crate::scenes::Scene;
use crate::timing::{interleaved, seconds};
use anyhow::{Context, Result, ensure};
use boxwood::build::Merge;
use boxwood::gpu::dynamic::Room;
use boxwood::{
    Blob, Builder, Contents, CpuScene, CpuTracer, DynamicScene, Geometry, Quality, Ray, Settings,
    Transform,
};
use fastrand::Rng;
use glam::{Affine3A, Quat, Vec3};

/// The streamed mesh has 9,522 triangles.
const STREAMED_CELLS: u32 = 69;
const SMALL_OBJECTS: u32 = 10_000;

/// Times adding and placing a mesh, the update, and the wait for the GPU.
pub(super) fn stream(run: &Run, gpu: &Gpu, scene: &Scene, table: &mut Table) -> Result<()> {
    let streamed = baked_boulder(STREAMED_CELLS)?;
    let mut contents = Contents::new();
    contents.add_scene(&boxwood::bake(&scene.source, Quality::Balanced)?, 0)?;
    let room = Room::new(1, 2 * streamed.sections().triangles.len() as u32);
    let mut dynamic = DynamicScene::new(&gpu.device, &gpu.queue, contents, room)?;
    let number = scene.source.objects.len() as u32;
    let median = interleaved(1, run.rounds(51), |_| {
        gpu.run(|encoder| Ok(dynamic.update(encoder, &[])?))?;
        let time = seconds(|| {
            let mesh = dynamic.objects_mut().add_mesh(&streamed)?;
            dynamic.objects_mut().place(number, mesh, Transform::IDENTITY)?;
            gpu.run(|encoder| Ok(dynamic.update(encoder, &[])?))
        })?;
        let contents = dynamic.objects_mut();
        let mesh = contents.mesh(number).context("the object is gone")?;
        contents.remove(number)?;
        contents.remove_mesh(mesh)?;
        Ok(time)
    })?;
    table.add(&scene.name, "stream", "boxwood", median[0] * 1e3);
    Ok(())
}

/// Times moving one of many small objects to anywhere in the scene's box, and then one ray. A round
/// moves a quarter of them, so that its mean includes the top level's rebuilds.
pub(super) fn cpu_move(
    run: &Run,
    scene: &Scene,
    flat: &Blob<'_>,
    embree: Option<&Embree>,
    table: &mut Table,
) -> Result<()> {
    let count = if run.quick { 100 } else { SMALL_OBJECTS };
    let small = baked_boulder(4)?;
    let bounds = flat.bounds().context("the scene is empty")?;
    let [min, max] = [bounds.min, bounds.max].map(Vec3::from);
    let size = 1e-3 * min.distance(max);
    let anywhere = |rng: &mut Rng| {
        let place = min.midpoint(max) + in_cube(rng) * (max - min) / 2.0;
        Affine3A::from_scale_rotation_translation(Vec3::splat(size), Quat::IDENTITY, place)
            .to_cols_array_2d()
    };
    let rng = &mut Rng::with_seed(5);
    let starts = Vec::from_iter((0..count).map(|_| anywhere(rng)));

    let mut contents = Contents::new();
    let [small_id, flat_id] = [contents.add_mesh(&small)?, contents.add_mesh(flat)?];
    (0..).zip(&starts).try_for_each(|(number, &start)| contents.place(number, small_id, start))?;
    contents.place(count, flat_id, Transform::IDENTITY)?;
    let mut ours = CpuScene::new();
    ours.update(&contents);

    let meshes = [&small, flat].map(embree::Mesh::new);
    let built = embree
        .into_iter()
        .flat_map(|embree| meshes.iter().map(|mesh| embree.scene(mesh, Quality::Balanced, false)));
    let built = built.collect::<Result<Vec<_>>>()?;
    let theirs = embree.map(|embree| {
        let placed = starts.iter().map(|&start| (&built[0], start));
        Instances::new(embree, placed.chain([(&built[1], Transform::IDENTITY.0)]))
    });
    let mut theirs = theirs.transpose()?;

    // Embree builds its top level at each move, so fewer moves give its mean.
    let moves = [count / 4, count / 100];
    let medians = interleaved(1 + usize::from(theirs.is_some()), run.rounds(5), |contender| {
        let time = seconds(|| {
            (0..moves[contender]).try_for_each(|_| {
                let number = rng.u32(..count);
                let transform = anywhere(rng);
                let ray = Ray::new(
                    Vec3::from(transform[3]) + size * Vec3::new(0.3, 2.0, 0.2),
                    Vec3::NEG_Y,
                );
                let distance = match theirs.as_mut().filter(|_| contender == 1) {
                    Some(theirs) => {
                        theirs.set_transform(number, transform);
                        theirs.distance(&ray)
                    }
                    None => {
                        contents.set_transform(number, transform)?;
                        ours.update(&contents);
                        ours.tracer(&contents)?.closest_hit(&ray).map_or(f32::INFINITY, |hit| hit.t)
                    }
                };
                ensure!(distance < 2.0 * size, "a ray missed the object that moved");
                Ok(())
            })
        });
        Ok(time? / f64::from(moves[contender]))
    })?;
    for (contender, median) in ["boxwood", "embree"].into_iter().zip(medians) {
        table.add(&scene.name, "cpu-move", contender, median * 1e3);
    }
    Ok(())
}

/// Rays on one thread in a live scene, and in the blob with instances that it was made of.
pub(super) fn cpu_rays(run: &Run, scene: &Scene, flat: &Blob<'_>, table: &mut Table) -> Result<()> {
    let mut settings = Settings::default();
    settings.merge = Merge::None;
    let blob = boxwood::bake(&scene.source, settings)?;
    let mut contents = Contents::new();
    contents.add_scene(&blob, 0)?;
    let mut live = CpuScene::new();
    live.update(&contents);
    let tracers =
        [("baked", CpuTracer::new(&blob)?.prepared()), ("boxwood", live.tracer(&contents)?)];
    for workload in rays::workloads(flat, scene.camera, run.image_size().map(|side| side / 16 * 8))?
    {
        let mut all: Vec<Contender<'_, Ray>> = Vec::new();
        for (name, tracer) in &tracers {
            all.push((
                name,
                Box::new(|ray| tracer.hit(ray, workload.query).map_or(f32::INFINITY, |hit| hit.t)),
            ));
        }
        let tolerance = if workload.query.any_hit { f32::MAX } else { 0.0 };
        measure(&all, &workload.rays, tolerance, |contender, rate| {
            table.add(&scene.name, workload.name, contender, rate)
        })?;
    }
    Ok(())
}

fn baked_boulder(cells: u32) -> Result<Blob<'static>> {
    let mesh = boulder(cells);
    Ok(Builder::default().build(Geometry::indexed(&mesh.positions, &mesh.triangles)?)?.into_owned())
}
