//! What an inside test costs on one thread, how that grows with the scene, and what preparing for it costs.

use super::Run;
use crate::generated::{self, in_cube};
use crate::report::{Report, Table};
use crate::scenes::{Scene, geometry};
use crate::timing::{interleaved, seconds};
use anyhow::{Context, Result, ensure};
use boxwood::format::solid::Solids;
use boxwood::import::{Mesh, Object};
use boxwood::{Aabb, Blob, Builder, CpuTracer, Quality, Ray};
use fastrand::Rng;
use glam::{DVec3, Vec3};

/// The copies of a scene in `inside-x10`.
const COPIES: usize = 10;

pub(super) fn run(run: &Run, report: &mut Report) -> Result<()> {
    let mut tests = Table::new("inside", "ns");
    let mut preparations = Table::new("inside-prepare", "ms");
    let closed = closed_scene(run);
    for scene in run.scenes.iter().chain([&closed]) {
        if run.wants("inside") {
            time_tests(run, scene, scene.name == closed.name, &mut tests)
                .with_context(|| scene.name.clone())?;
        }
        if run.wants("prepare") {
            time_preparation(run, scene, &mut preparations)?;
        }
    }
    tests.print("x inside", |_| ("inside", "boxwood"));
    preparations.print("x balanced", |workload| (workload, "balanced"));
    report.add(tests);
    report.add(preparations);
    Ok(())
}

/// A closed mesh, since most real scenes are open.
fn closed_scene(run: &Run) -> Scene {
    let mut source = boxwood::Scene::default();
    source.meshes = vec![generated::boulder(if run.quick { 20 } else { 660 })];
    source.objects = vec![Object::new(0)];
    Scene { name: "closed".into(), source, camera: run.scenes[0].camera }
}

fn time_tests(run: &Run, scene: &Scene, is_closed: bool, table: &mut Table) -> Result<()> {
    let blob = scene.flattened(Quality::Balanced)?;
    let Aabb { min, max } = blob.bounds().context("the scene is empty")?;
    let size = Vec3::from(max) - Vec3::from(min);
    let rng = &mut Rng::with_seed(6);
    let in_box = |_| Ray::new(Vec3::from(min) + size * (in_cube(rng) + 1.0) / 2.0, in_cube(rng));
    let rays = Vec::from_iter((0..if run.quick { 200 } else { 30_000 }).map(in_box));

    let cpu = CpuTracer::new(&blob)?.prepared();
    ensure!(!is_closed || cpu.topology().is_closed(), "the mesh is not closed");
    let mut time = |workload: &str, answer: &dyn Fn(usize, &Ray) -> bool| {
        let count =
            || Ok(rays.iter().enumerate().filter(|&(index, ray)| answer(index, ray)).count());
        let median = interleaved(1, run.rounds(3), |_| seconds(count))?[0];
        table.add(&scene.name, workload, "boxwood", 1e9 * median / rays.len() as f64);
        anyhow::Ok(())
    };
    time("ray", &|_, ray| cpu.closest_hit(ray).is_some())?;
    time("inside", &|_, ray| cpu.is_inside(ray.origin))?;

    let finer =
        larger(scene, |source| source.meshes.iter_mut().for_each(|mesh| *mesh = subdivided(mesh)))?;
    let cpu = CpuTracer::shared(finer)?.prepared();
    time("inside-finer", &|_, ray| cpu.is_inside(ray.origin))?;
    drop(cpu);

    let step =
        |copy: usize| size * 1.05 * Vec3::new((copy % COPIES / 2) as f32, 0.0, (copy % 2) as f32);
    let repeated = larger(scene, |source| {
        let copies = (0..COPIES)
            .flat_map(|copy| source.objects.iter().map(move |object| moved(object, step(copy))));
        source.objects = copies.collect();
    })?;
    let cpu = CpuTracer::shared(repeated)?.prepared();
    time("inside-x10", &|index, ray| cpu.is_inside(Vec3::from(ray.origin) + step(index)))
}

/// A changed copy of a scene, flattened.
fn larger(scene: &Scene, change: impl FnOnce(&mut boxwood::Scene)) -> Result<Blob<'static>> {
    let mut source = scene.source.clone();
    change(&mut source);
    Scene { name: String::new(), source, camera: scene.camera }.flattened(Quality::Balanced)
}

fn moved(object: &Object, offset: Vec3) -> Object {
    let mut moved = Object::new(object.mesh);
    moved.transform = object.transform;
    moved.transform[3] = (Vec3::from(object.transform[3]) + offset).into();
    moved
}

/// The same surface, with each triangle cut into nine.
fn subdivided(mesh: &Mesh) -> Mesh {
    const THIRDS: [[u8; 2]; 10] =
        [[0, 0], [1, 0], [2, 0], [3, 0], [0, 1], [1, 1], [2, 1], [0, 2], [1, 2], [0, 3]];
    const PIECES: [[u32; 3]; 9] = [
        [0, 1, 4],
        [1, 5, 4],
        [1, 2, 5],
        [2, 6, 5],
        [2, 3, 6],
        [4, 5, 7],
        [5, 8, 7],
        [5, 6, 8],
        [7, 8, 9],
    ];
    let positions = mesh.triangles.iter().flat_map(|triangle| {
        let [a, b, c] =
            triangle.map(|vertex| DVec3::from(mesh.positions[vertex as usize].map(f64::from)));
        THIRDS
            .map(|own| own.map(f64::from))
            .map(|[u, v]| ((a * (3.0 - u - v) + b * u + c * v) / 3.0).as_vec3().into())
    });
    let triangles = (0..mesh.triangles.len() as u32)
        .flat_map(|at| PIECES.map(|piece| piece.map(|k| 10 * at + k)));
    Mesh::new(positions.collect(), triangles.collect())
}

fn time_preparation(run: &Run, scene: &Scene, table: &mut Table) -> Result<()> {
    let blob = scene.flattened(Quality::Balanced)?;
    let time = |index: usize| match index {
        0 => seconds(|| Ok(Solids::new(&blob)?)),
        _ => seconds(|| Ok(Builder::new(Quality::Balanced).build(geometry(&blob)?)?)),
    };
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let shared = interleaved(2, run.rounds(7), time)?;
    let alone = one_thread.install(|| interleaved(2, run.rounds(3), time))?;
    for (workload, times) in [("prepare", shared), ("prepare-1t", alone)] {
        for (contender, time) in ["boxwood", "balanced"].into_iter().zip(times) {
            table.add(&scene.name, workload, contender, 1e3 * time);
        }
    }
    Ok(())
}
