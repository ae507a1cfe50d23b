//! Refitting, building and moving objects on the GPU.

use crate::buffers::buffer;
use crate::refit::{deformable, folded, pose};
use crate::support::meshes::{self, Mesh};
use crate::support::oracle::{self, Oracle};
use crate::support::scenes::{self, Scene};
use crate::support::tracers::GPU;
use crate::support::tracers::{ON_HARDWARE, dynamic_scene};
use boxwood::build::{Merge, Object};
use boxwood::format::gpu::dynamic::Error;
use boxwood::gpu::Hooks;
use boxwood::gpu::dynamic::{Change, Contents, IndexFormat, Indices, Vertices};
use boxwood::wgpu::{Buffer, BufferUsages as Usage};
use boxwood::{Blob, CpuTracer, DynamicScene, Quality, Ray, RayQuery, Refitter, Transform};
use bytemuck::{Pod, cast_slice};
use fastrand::Rng;
use glam::Vec3;
use pollster::block_on;

pub(crate) fn upload(items: &[impl Pod]) -> Buffer {
    buffer(&GPU.0, cast_slice(items), Usage::STORAGE | Usage::COPY_SRC)
}

pub(crate) fn try_update(
    scene: &mut DynamicScene,
    changes: &[Change<&Buffer>],
) -> Result<(), String> {
    let mut encoder = GPU.0.create_command_encoder(&Default::default());
    let recorded = scene.update(&mut encoder, changes);
    GPU.1.submit([encoder.finish()]);
    recorded.map_err(|error| error.to_string())
}

/// A scene of the mesh as built on the GPU, and its tree as read back and verified.
pub(crate) fn build_on_gpu(mesh: &Mesh, max_depth: u32) -> (DynamicScene, Blob<'static>) {
    let mut contents = Contents::new();
    contents.set_max_depth(max_depth);
    let id = contents.reserve(mesh.positions.len() as u32, mesh.triangles.len() as u32).unwrap();
    let mut scene = dynamic_scene(contents, 1).unwrap();
    scene.objects_mut().place(0, id, Transform::IDENTITY).unwrap();
    let positions = upload(&mesh.positions);
    let triangles = upload(&mesh.triangles);
    let vertices = Vertices::packed(&positions, mesh.positions.len() as u32);
    try_update(&mut scene, &[Change::Build(id, vertices, Indices::packed(&triangles))]).unwrap();
    let blob = block_on(scene.read_back(id, vertices)).unwrap();
    blob.verify().unwrap();
    assert!(blob.max_depth() <= max_depth);
    (scene, blob)
}

/// Returns the certain hits.
#[track_caller]
fn assert_traces(scene: &DynamicScene, triangles: &[oracle::Triangle], rays: &[Ray]) -> usize {
    let oracle = Oracle::new(triangles, rays, None);
    for query in [RayQuery::CLOSEST, RayQuery::ANY] {
        oracle.check("dynamic", &block_on(scene.tracer().trace(rays, query)).unwrap(), query);
    }
    oracle.certain_hits()
}

#[test]
fn built_trees_agree_with_brute_force_at_any_size_and_under_the_least_cap() {
    let rng = &mut Rng::with_seed(1);
    let soups = [0, 1, 2, 13, 257, 1025].map(|count| (meshes::soup(rng, count), 30));
    let ladder = meshes::ladder(rng, 1000);
    let star = meshes::star(rng, 1000);
    let odd = [
        (ladder, 10),
        (star, 12),
        (meshes::dirty_soup(rng, 900), 30),
        (meshes::ball(rng, 70, 0.2), 30),
    ];
    for (mesh, cap) in soups.into_iter().chain(odd) {
        let (scene, blob) = build_on_gpu(&mesh, cap);
        let rays = if mesh.triangles.is_empty() {
            vec![Ray::new([0.0; 3], [1.0; 3])]
        } else {
            mesh.rays(rng, 300)
        };
        let hits = assert_traces(&scene, &oracle::triangles(&mesh), &rays);
        assert!(hits > 20 || mesh.triangles.is_empty());
        assert_eq!(blob.sections().triangles, mesh.triangles);
        assert_eq!(
            (blob.bounds(), blob.unhittable_count()),
            (mesh.build().bounds(), mesh.build().unhittable_count())
        );
    }
}

#[test]
fn a_built_tree_is_nearly_as_good_as_a_balanced_one_and_does_not_leak() {
    let rng = &mut Rng::with_seed(2);
    let ball = meshes::ball(rng, 160, 0.02);
    let (scene, blob) = build_on_gpu(&ball, 30);
    assert!(
        blob.sah_cost() < 1.4 * ball.build().sah_cost(),
        "{} {}",
        blob.sah_cost(),
        ball.build().sah_cost()
    );
    let rays: Vec<_> =
        meshes::seams(&ball, rng).into_iter().map(|at| Ray::new(Vec3::ZERO, at)).collect();
    assert!(
        block_on(scene.tracer().trace(&rays, RayQuery::CLOSEST))
            .unwrap()
            .iter()
            .all(|hit| hit.is_hit())
    );
}

#[test]
fn bad_indices_and_a_million_identical_triangles_hide_nothing() {
    let rng = &mut Rng::with_seed(3);
    let mut mesh = meshes::ball(rng, 12, 0.2);
    let rays = mesh.rays(rng, 400);
    let mut expected = oracle::triangles(&mesh);
    for (number, bad) in
        (0..mesh.triangles.len()).step_by(5).zip([u32::MAX, 1 << 20].iter().cycle())
    {
        mesh.triangles[number][number % 3] = *bad;
    }
    expected.retain(|triangle| triangle.number % 5 != 0);
    let far = mesh.positions.len() as u32;
    mesh.positions.extend([[1e4, 0.0, 0.0], [1e4, 1e-2, 0.0], [1e4, 0.0, 1e-2]]);
    mesh.triangles.extend(vec![[far, far + 1, far + 2]; 1_000_000]);
    assert!(assert_traces(&build_on_gpu(&mesh, 30).0, &expected, &rays) > 100);
}

#[test]
fn copies_refit_in_a_batch_for_a_hundred_frames() {
    let rng = &mut Rng::with_seed(4);
    let rest = meshes::ball(rng, 14, 0.1);
    let start = folded(&rest);
    let count = rest.positions.len() as u32;
    let mut contents = Contents::new();
    let baked = contents.add_mesh(&start.build_with(deformable(Quality::Best))).unwrap();
    let built = contents.reserve(count, rest.triangles.len() as u32).unwrap();
    let ids = [baked, contents.copy(baked).unwrap(), built, contents.copy(baked).unwrap()];
    let mut dynamic = dynamic_scene(contents, 4).unwrap();
    let objects: Vec<_> = (0..4).map(|mesh| Object::new(mesh, scenes::transform(rng))).collect();
    for (number, object) in (0..).zip(&objects) {
        dynamic.objects_mut().place(number, ids[object.mesh], object.transform).unwrap();
    }
    let short: Vec<u16> = [9]
        .into_iter()
        .chain(rest.triangles.iter().flatten().map(|&at| at as u16))
        .chain([0; 3])
        .collect();
    let positions = upload(&start.positions);
    let short = upload(&short);
    let indices = Indices::new(&short, 2, IndexFormat::Uint16);
    try_update(&mut dynamic, &[Change::Build(built, Vertices::packed(&positions, count), indices)])
        .unwrap();

    let mut scene = Scene { meshes: (0..4).map(|_| folded(&rest)).collect(), objects };
    assert!(assert_traces(&dynamic, &scene.triangles(u32::MAX), &scene.rays(rng, 500)) > 100);
    for frame in 1..=100 {
        scene.meshes = (0..4).map(|copy| pose(&rest, frame + 7 * copy)).collect();
        // Three copies are interleaved in one buffer, and the last has its own.
        let woven: Vec<_> =
            (0..3 * count as usize).map(|at| scene.meshes[at % 3].positions[at / 3]).collect();
        let woven = upload(&woven);
        let own = upload(&scene.meshes[3].positions);
        let vertices = |copy: usize| match copy {
            3 => Vertices::packed(&own, count),
            _ => Vertices::strided(&woven, 12 * copy as u64, 36, count),
        };
        try_update(
            &mut dynamic,
            &[0, 1, 2, 3].map(|copy| Change::Refit(ids[copy], vertices(copy))),
        )
        .unwrap();
        if frame % 50 == 0 {
            assert!(
                assert_traces(&dynamic, &scene.triangles(u32::MAX), &scene.rays(rng, 500)) > 100
            );
            let blob = block_on(dynamic.read_back(built, vertices(2))).unwrap();
            blob.verify().unwrap();
            assert_eq!(blob.bounds(), scene.meshes[2].build().bounds());
        }
    }
}

#[test]
fn objects_are_moved_added_removed_and_masked_under_their_numbers() {
    let rng = &mut Rng::with_seed(5);
    for merge in [Merge::None, Merge::Unrepeated] {
        let mut scene = Scene::random(rng, 40);
        let mut contents = Contents::new();
        contents.add_scene(&scene.build(Quality::Best, merge), 0).unwrap();
        let mut dynamic = dynamic_scene(contents, 300).unwrap();
        let sharers = |mesh| scene.objects.iter().filter(|other| other.mesh == mesh).count();
        let free: Vec<_> = (0..40).filter(|&at| sharers(scene.objects[at].mesh) > 1).collect();
        let ids: Vec<_> = free
            .iter()
            .map(|&at| (scene.objects[at].mesh, dynamic.objects().mesh(at as u32).unwrap()))
            .collect();
        for round in 0..4 {
            try_update(&mut dynamic, &[]).unwrap();
            let rays = scene.rays(rng, 300);
            assert!(assert_traces(&dynamic, &scene.triangles(u32::MAX), &rays) > 100);
            if merge == Merge::None {
                crate::own_shader::assert_positions(dynamic.tracer(), &rays);
            }
            scene.objects.resize(
                40 + 100 * round.min(2) + 100,
                Object::new(0, Transform::IDENTITY).with_mask(0),
            );
            for at in free.iter().copied().chain(40..scene.objects.len()) {
                let objects = dynamic.objects_mut();
                let (mesh, id) = ids[rng.usize(..ids.len())];
                let number = at as u32;
                let object = &mut scene.objects[at];
                *object = Object::new(mesh, scenes::transform(rng));
                objects.place(number, id, Transform::IDENTITY).unwrap();
                if at % 17 == 0 {
                    object.transform = Transform([[f32::NAN; 3]; 4]);
                }
                objects.set_transform(number, object.transform).unwrap();
                match rng.u8(..4) {
                    0 => objects.remove(number).map(|()| object.mask = 0),
                    1 => objects.set_mask(number, 0).map(|()| object.mask = 0),
                    _ => Ok(()),
                }
                .unwrap();
            }
        }
    }
}

#[test]
fn a_split_tree_is_refitted_on_the_gpu() {
    let rng = &mut Rng::with_seed(9);
    let (rest, blob) = crate::refit::split_mesh(rng);
    let mut contents = Contents::new();
    let id = contents.add_mesh(&blob).unwrap();
    let mut dynamic = dynamic_scene(contents, 1).unwrap();
    let object = Object::new(0, scenes::transform(rng));
    dynamic.objects_mut().place(0, id, object.transform).unwrap();
    let scene = Scene { meshes: vec![pose(&rest, 40)], objects: vec![object] };
    let positions = upload(&scene.meshes[0].positions);
    let vertices = Vertices::packed(&positions, rest.positions.len() as u32);
    let generation = dynamic.generation();
    try_update(&mut dynamic, &[Change::Refit(id, vertices)]).unwrap();
    assert_eq!(dynamic.generation(), generation + u64::from(*ON_HARDWARE));
    assert!(assert_traces(&dynamic, &scene.triangles(u32::MAX), &scene.rays(rng, 500)) > 100);
}

#[test]
fn a_split_tree_refitted_on_the_gpu_costs_about_as_much_as_a_balanced_one() {
    let rng = &mut Rng::with_seed(10);
    let (rest, split) = crate::refit::split_mesh(rng);
    let positions = upload(&rest.positions);
    let rays = rest.rays(rng, 500);
    let [split, balanced] = [&split, &rest.build_with(Quality::Balanced)].map(|blob| {
        let mut contents = Contents::new();
        let id = contents.add_scene(blob, 0).unwrap()[0];
        let mut dynamic = dynamic_scene(contents, 1).unwrap();
        let vertices = Vertices::packed(&positions, rest.positions.len() as u32);
        try_update(&mut dynamic, &[Change::Refit(id, vertices)]).unwrap();
        let work = block_on(dynamic.tracer().work(&rays, RayQuery::CLOSEST)).unwrap();
        work.iter().map(|work| work.triangles).sum::<u32>()
    });
    assert!(2 * split < 3 * balanced, "{split} against {balanced}");
}

#[test]
fn each_bad_change_is_refused_with_its_cause() {
    let soup = meshes::soup(&mut Rng::with_seed(6), 10);
    let mut contents = Contents::new();
    let [partial, plain] =
        [&folded(&soup), &soup].map(|mesh| contents.add_mesh(&mesh.build()).unwrap());
    let reserved = contents.reserve(30, 10).unwrap();
    let foreign = contents.clone().copy(plain).unwrap();
    let mut shallow = contents.clone();
    shallow.set_max_depth(9);
    assert!(shallow.reserve(3, 1000).unwrap_err().to_string().contains("from 10"));
    let mut huge = contents.clone();
    huge.reserve(3, 9_000_000).unwrap();
    assert!(dynamic_scene(huge, 1).unwrap_err().to_string().contains("limits allow"));

    let mut scene = dynamic_scene(contents, 1).unwrap();
    let positions = upload(&soup.positions);
    let short = upload(&[0u32; 29]);
    let drawn = buffer(&GPU.0, &[0; 360], Usage::VERTEX);
    let good = Vertices::packed(&positions, 30);
    for (changes, cause) in [
        (vec![Change::Refit(partial, good)], "triangles were left out"),
        (vec![Change::Refit(foreign, good)], "not one of this scene's"),
        (vec![Change::Refit(plain, good); 2], "changed twice"),
        (
            vec![Change::Refit(plain, Vertices::packed(&positions, 29))],
            "has 30 vertices, and was given 29",
        ),
        (
            vec![Change::Refit(plain, Vertices::strided(&positions, 4, 12, 30))],
            "has 360 bytes, and the mesh needs 364",
        ),
        (vec![Change::Refit(plain, Vertices::strided(&positions, 0, 10, 30))], "stride"),
        (vec![Change::Refit(plain, Vertices::packed(&drawn, 30))], "lacks the STORAGE usage"),
        (vec![Change::Build(plain, good, Indices::packed(&positions))], "only a reserved one"),
        (
            vec![Change::Build(reserved, good, Indices::packed(&short))],
            "index buffer has 116 bytes",
        ),
    ] {
        let error = try_update(&mut scene, &changes).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
    // A mesh that is refitted before it is built is still empty.
    scene.objects_mut().place(5, reserved, Transform::IDENTITY).unwrap();
    try_update(&mut scene, &[Change::Refit(reserved, good)]).unwrap();
    assert_eq!(assert_traces(&scene, &[], &soup.rays(&mut Rng::with_seed(7), 50)), 0);
    assert!(scene.objects_mut().remove(6).is_err());
}

#[test]
fn a_far_outlier_does_not_spoil_the_tree() {
    let rng = &mut Rng::with_seed(8);
    let mut mesh = meshes::ball(rng, 60, 0.02);
    rng.shuffle(&mut mesh.triangles);
    let rays = mesh.rays(rng, 200);
    let boxes = |mesh: &Mesh| -> u32 {
        let work =
            block_on(build_on_gpu(mesh, 30).0.tracer().work(&rays, RayQuery::CLOSEST)).unwrap();
        work.iter().map(|ray| ray.boxes).sum()
    };
    let alone = boxes(&mesh);
    let far = mesh.positions.len() as u32;
    mesh.positions.extend(Vec3::AXES.map(|axis| (axis + 1e6).to_array()));
    mesh.triangles.push([far, far + 1, far + 2]);
    assert!(boxes(&mesh) < 2 * alone, "{} and {alone}", boxes(&mesh));
}

#[test]
fn a_scene_can_be_added_twice_and_its_merged_objects_say_so() {
    let blob = Scene::random(&mut Rng::with_seed(9), 4).build(Quality::Fast, Merge::All);
    let mut contents = Contents::new();
    let [_, second] = [0, 100].map(|first| contents.add_scene(&blob, first).unwrap());
    let mut scene = dynamic_scene(contents, 0).unwrap();
    assert_eq!(scene.objects().mesh(100), Some(second[blob.instance(0).unwrap().mesh() as usize]));
    assert!(
        scene
            .objects_mut()
            .set_mask(102, 0)
            .unwrap_err()
            .to_string()
            .contains("part of object 100")
    );
    assert_eq!(try_update(&mut scene, &[]), Ok(()));
}

#[test]
fn opaque_objects_skip_the_filter_once_they_are_told_to() {
    let floor = meshes::terrain(&[-1.0, 1.0], &[-1.0, 1.0], || 0.0);
    let down = Ray::new([0.1, 1.0, 0.2], [0.0, -1.0, 0.0]);
    let (mut scene, blob) = build_on_gpu(&floor, 30);
    let never = Hooks::new().with_filter("fn bxw_filter(hit: BxwHit) -> bool { return false; }");
    let tracer = block_on(scene.tracer().with_hooks(never)).unwrap();
    let mut refitter = Refitter::new(blob).unwrap();
    for opaque in [true, false] {
        scene.objects_mut().set_opaque(0, opaque).unwrap();
        try_update(&mut scene, &[]).unwrap();
        assert_eq!(block_on(tracer.trace(&[down], RayQuery::CLOSEST)).unwrap()[0].is_hit(), opaque);

        refitter.set_opaque(0, opaque).unwrap();
        let cpu =
            CpuTracer::shared_with_intersector(refitter.blob().unwrap().clone(), |_, _, _| None);
        assert_eq!(cpu.unwrap().with_filter(|_| false).closest_hit(&down).is_some(), opaque);
    }
}

#[test]
fn an_object_that_was_baked_opaque_can_be_made_to_ask_the_filter() {
    let floor = meshes::terrain(&[-1.0, 1.0], &[-1.0, 1.0], || 0.0);
    let down = Ray::new([0.1, 1.0, 0.2], [0.0, -1.0, 0.0]);
    let opaque = Object::new(0, Transform::IDENTITY).with_opaque(true);
    let beside = Object::new(0, Transform::translation([5.0, 0.0, 0.0]));
    let merged = |objects: &[Object]| {
        Scene { meshes: vec![floor.clone()], objects: objects.into() }
            .build(Quality::Fast, Merge::All)
    };
    let dynamic = |blob: &Blob<'_>| {
        let mut contents = Contents::new();
        contents.add_scene(blob, 0).unwrap();
        dynamic_scene(contents, 0).unwrap()
    };

    let mut scene = dynamic(&merged(&[opaque]));
    let mut refitter = Refitter::new(merged(&[opaque])).unwrap();
    let never = Hooks::new().with_filter("fn bxw_filter(hit: BxwHit) -> bool { return false; }");
    let tracer = block_on(scene.tracer().with_hooks(never)).unwrap();
    for change in [None, Some(false), Some(true)] {
        if let Some(opaque) = change {
            scene.objects_mut().set_opaque(0, opaque).unwrap();
            refitter.set_opaque(0, opaque).unwrap();
        }
        try_update(&mut scene, &[]).unwrap();
        let on_gpu = block_on(tracer.trace(&[down], RayQuery::CLOSEST)).unwrap()[0];
        let cpu = CpuTracer::new(refitter.blob().unwrap()).unwrap().with_filter(|_| false);
        assert_eq!(
            [on_gpu.is_hit(), cpu.closest_hit(&down).is_some()],
            [change.unwrap_or(true); 2]
        );
    }

    let mixed = merged(&[opaque, beside]);
    assert_eq!(dynamic(&mixed).objects_mut().set_opaque(0, false), Err(Error::BakedOpaque(0)));
    assert!(Refitter::new(mixed).unwrap().set_opaque(0, false).is_err());
}

#[test]
fn a_placement_that_no_update_could_make_is_refused_and_changes_nothing() {
    let rng = &mut Rng::with_seed(11);
    let mut contents = Contents::new();
    let three = contents.add_mesh(&Scene::random(rng, 3).build(Quality::Fast, Merge::All)).unwrap();
    let one = contents.reserve(3, 1).unwrap();
    let mut scene = dynamic_scene(contents, 5).unwrap();
    for (number, mesh, outcome) in [
        (10, three, Ok(())),
        (11, one, Err(Error::RepeatedInstance(11))),
        (8, three, Err(Error::RepeatedInstance(10))),
        (u32::MAX - 2, three, Err(Error::InstanceOverflow(u32::MAX - 2))),
        (10, three, Ok(())),
        (10, one, Ok(())),
        (11, three, Ok(())),
        (10, three, Err(Error::RepeatedInstance(11))),
        (0, one, Ok(())),
        (20, three, Ok(())),
    ] {
        assert_eq!(
            scene.objects_mut().place(number, mesh, Transform::IDENTITY),
            outcome,
            "{number}"
        );
        assert_eq!(try_update(&mut scene, &[]), Ok(()));
    }
    assert_eq!([10, 11].map(|number| scene.objects().mesh(number)), [Some(one), Some(three)]);
    scene.objects_mut().remove(11).unwrap();
    assert_eq!(scene.objects_mut().place(12, three, Transform::IDENTITY), Ok(()));
}
