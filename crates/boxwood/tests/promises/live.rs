//! A scene that changes, on the CPU and the GPU at once: random edits against brute force, and long runs.

use crate::dynamic::{try_update, upload};
use crate::proximity::distance;
use crate::refit::deformable;
use crate::support::in_cube;
use crate::support::meshes::{self, Mesh};
use crate::support::oracle::{self, Oracle, Triangle};
use crate::support::scenes::{self, Scene};
use crate::support::tracers::dynamic_scene;
use boxwood::build::{Merge, Object};
use boxwood::format::dynamic::Error;
use boxwood::format::gpu::dynamic::Planner;
use boxwood::gpu::dynamic::{Change, Indices, Room, Vertices};
use boxwood::{
    Builder, Contents, CpuScene, CpuTracer, DynamicScene, MeshId, Quality, Ray, RayQuery, Transform,
};
use fastrand::Rng;
use glam::{Affine3A, Vec3};
use pollster::block_on;
use std::collections::BTreeMap;

const MASK: u32 = 1;

/// What an asset should hold.
#[derive(Clone)]
struct Asset {
    /// Its triangles on the CPU, and on the GPU, where they may have been refitted or built since.
    triangles: [Vec<Triangle>; 2],
    /// For an asset of one mesh, that mesh at rest.
    rest: Option<Mesh>,
    is_reserved: bool,
}

/// A scene under test, beside a plain record of what it should hold.
struct Game {
    rng: Rng,
    gpu: DynamicScene,
    cpu: CpuScene,
    assets: BTreeMap<MeshId, Asset>,
    removed: Vec<MeshId>,
    objects: BTreeMap<u32, (MeshId, Transform, u32)>,
}

impl Game {
    fn add_asset(&mut self) {
        let Self { rng, gpu, assets, .. } = self;
        let contents = gpu.objects_mut();
        let size = rng.usize(1..200);
        let mesh = if rng.bool() {
            meshes::soup(rng, size)
        } else {
            meshes::ball(rng, 3 + size as u32 / 20, 0.2)
        };
        let (id, triangles, rest, is_reserved) = match rng.u8(..4) {
            0 => {
                let scene = Scene::random(rng, 5);
                let merge = [Merge::All, Merge::Unrepeated, Merge::None][rng.usize(..3)];
                (
                    contents.add_mesh(&scene.build(Quality::Best, merge)),
                    scene.triangles(MASK),
                    None,
                    false,
                )
            }
            1 => (
                contents.reserve(mesh.positions.len() as u32, mesh.triangles.len() as u32),
                vec![],
                Some(mesh),
                true,
            ),
            _ => (
                contents.add_mesh(&mesh.build_with(deformable(Quality::Fast))),
                oracle::triangles(&mesh),
                Some(mesh.clone()),
                false,
            ),
        };
        assets.insert(
            id.unwrap(),
            Asset { triangles: [triangles.clone(), triangles], rest, is_reserved },
        );
    }

    /// Moves an asset's vertices, through the contents or on the GPU alone.
    fn deform(&mut self, id: MeshId) {
        let asset = self.assets.get_mut(&id).unwrap();
        let Some(rest) = &asset.rest else { return };
        let shift = in_cube(&mut self.rng);
        let mesh = rest.clone().moved(|at| at * (1.0 + 0.5 * shift) + shift);
        asset.triangles[1] = oracle::triangles(&mesh);
        if !asset.is_reserved && self.rng.bool() {
            self.gpu.objects_mut().refit(id, &mesh.positions).unwrap();
            asset.triangles[0] = oracle::triangles(&mesh);
            return;
        }
        let [positions, indices] = [upload(&mesh.positions), upload(&mesh.triangles)];
        let vertices = Vertices::packed(&positions, mesh.positions.len() as u32);
        let change = match asset.is_reserved {
            true => Change::Build(id, vertices, Indices::packed(&indices)),
            false => Change::Refit(id, vertices),
        };
        try_update(&mut self.gpu, &[change]).unwrap();
    }

    fn edit(&mut self) {
        let Some(&id) = self.rng.choice(self.assets.keys()) else { return self.add_asset() };
        let number = 10 * self.rng.u32(..24);
        let transform = scenes::transform(&mut self.rng);
        let mask = [0, 2, 3, u32::MAX][self.rng.usize(..4)];
        let is_placed = self.objects.contains_key(&number);
        let object = self.objects.entry(number);
        let contents = self.gpu.objects_mut();
        match self.rng.u8(..14) {
            0 | 1 => self.add_asset(),
            2 | 3 => self.deform(id),
            4 => {
                assert_eq!(contents.set_transform(number, transform).is_ok(), is_placed);
                object.and_modify(|object| object.1 = transform);
            }
            5 => {
                assert_eq!(contents.set_mask(number, mask).is_ok(), is_placed);
                object.and_modify(|object| object.2 = mask);
            }
            6 => {
                assert_eq!(contents.set_mesh(number, id).is_ok(), is_placed);
                object.and_modify(|object| object.0 = id);
            }
            7 => {
                assert_eq!(contents.remove(number).is_ok(), self.objects.remove(&number).is_some())
            }
            8 => {
                for (&number, _) in self.objects.iter().filter(|(_, object)| object.0 == id) {
                    assert!(matches!(contents.remove_mesh(id), Err(Error::StillPlaced(_))));
                    contents.remove(number).unwrap();
                }
                contents.remove_mesh(id).unwrap();
                self.objects.retain(|_, object| object.0 != id);
                self.assets.remove(&id);
                self.removed.push(id);
            }
            9 => {
                let mut copy = self.assets[&id].clone();
                copy.triangles[1] = copy.triangles[0].clone();
                self.assets.insert(contents.copy(id).unwrap(), copy);
            }
            _ => {
                contents.place(number, id, transform).unwrap();
                self.objects.insert(number, (id, transform, u32::MAX));
            }
        }
    }

    fn try_bad_calls(&mut self, number: u32) {
        let contents = self.gpu.objects_mut();
        let before = contents.version();
        if let Some(&stale) = self.rng.choice(&self.removed) {
            assert_eq!(contents.place(number, stale, Transform::IDENTITY), Err(Error::NoMesh));
            assert_eq!(contents.remove_mesh(stale), Err(Error::NoMesh));
            assert_eq!(contents.refit(stale, &[]), Err(Error::NoMesh));
            assert_eq!(contents.copy(stale), Err(Error::NoMesh));
            assert!(contents.set_mesh(number, stale).is_err());
        }
        if let Some(&id) = self.rng.choice(self.assets.keys()) {
            assert!(contents.refit(id, &[[0.0; 3]]).is_err());
            assert!(contents.place(u32::MAX, id, Transform::IDENTITY).is_err());
        }
        assert_eq!(contents.version(), before);
    }

    /// The triangles that rays should see on the CPU (0) or the GPU (1).
    fn triangles(&self, side: usize) -> Vec<Triangle> {
        let mut all = Vec::new();
        for (number, (id, transform, _)) in
            self.objects.iter().filter(|(_, object)| object.2 & MASK != 0)
        {
            let affine = Affine3A::from_cols_array_2d(&transform.0).as_daffine3();
            all.extend(self.assets[id].triangles[side].iter().map(|own| Triangle {
                instance: number + own.instance,
                corners: own.corners.map(|corner| affine.transform_point3(corner)),
                slack: 4e-5,
                ..*own
            }));
        }
        all
    }

    /// Returns the number of certain hits.
    fn check(&mut self, context: &str) -> usize {
        try_update(&mut self.gpu, &[]).unwrap();
        let contents = self.gpu.objects();
        let listed = contents
            .iter()
            .map(|object| (object.number, (object.mesh, object.transform(), object.mask)));
        assert_eq!(BTreeMap::from_iter(listed), self.objects, "{context}");
        assert!(contents.meshes().eq(self.assets.keys().copied()));

        let triangles = [0, 1].map(|side| self.triangles(side));
        let corners = triangles[1].iter().map(|each| each.corners.map(|corner| corner.as_vec3()));
        let rays = Mesh::of(corners.chain([[Vec3::ZERO; 3]])).rays(&mut self.rng, 30);
        let oracles = triangles.each_ref().map(|own| Oracle::new(own, &rays, None));
        self.cpu.update(contents);
        let cpu = self.cpu.tracer(contents).unwrap().with_mask(MASK);
        let snapshot = Builder::default().snapshot(contents).unwrap();
        snapshot.verify().unwrap();
        for query in [RayQuery::CLOSEST, RayQuery::ANY].map(|query| query.with_mask(MASK)) {
            oracles[0].check(context, &cpu.trace(&rays, query), query);
            oracles[0].check(
                context,
                &CpuTracer::new(&snapshot).unwrap().trace(&rays, query),
                query,
            );
            oracles[1].check(
                context,
                &block_on(self.gpu.tracer().trace(&rays, query)).unwrap(),
                query,
            );
        }
        oracles[0].check_all(
            context,
            0,
            &cpu.all_hits(&rays[0], RayQuery::CLOSEST.with_mask(MASK)),
        );
        let point = in_cube(&mut self.rng) * 4.0;
        let least =
            triangles[0].iter().map(|each| distance(each, point.as_dvec3())).fold(1e3, f64::min);
        let found = cpu.closest_point(point).map_or(1e3, |near| near.distance.into());
        assert!((found - least).abs() < 1e-4, "{context}: {found} and {least}");
        oracles[1].certain_hits()
    }
}

#[test]
fn random_edits_agree_with_brute_force_after_every_step() {
    for (seed, room) in [
        (1, Room::default()),
        (2, Room::new(3, 100).with_fixed_shader()),
        (3, Room::new(200, 100_000)),
    ] {
        let gpu = dynamic_scene(Contents::new(), room).unwrap();
        let shader = gpu.tracer().shader();
        let (cpu, assets, removed, objects) = Default::default();
        let mut game = Game { rng: Rng::with_seed(seed), gpu, cpu, assets, removed, objects };
        let mut hits = 0;
        for step in 0..150 {
            let bind_group = game.gpu.tracer().bind_group().clone();
            let generation = game.gpu.generation();
            (0..=step % 3).for_each(|_| game.edit());
            game.try_bad_calls(10 * (step % 24));
            hits += game.check(&format!("seed {seed}, step {step}"));
            assert_eq!(
                *game.gpu.tracer().bind_group() == bind_group,
                game.gpu.generation() == generation
            );
            assert!(!room.fixed_shader || game.gpu.tracer().shader() == shader);
        }
        assert!(hits > 1000, "{hits}");
        let rays = Vec::from_iter(
            (0..500).map(|_| Ray::new(in_cube(&mut game.rng) * 4.0, in_cube(&mut game.rng))),
        );
        crate::own_shader::assert_positions(game.gpu.tracer(), &rays);
        assert!(game.gpu.generation() > 0 || room.triangles > 100);
    }
}

#[test]
fn ten_thousand_rounds_of_streaming_leave_memory_and_ray_cost_level() {
    let rng = &mut Rng::with_seed(4);
    let balls = Vec::from_iter((3..9).map(|rings| meshes::ball(rng, rings, 0.1)));
    let blobs = Vec::from_iter(balls.iter().map(Mesh::build));
    let rays = Vec::from_iter((0..2000).map(|_| Ray::new(in_cube(rng) * 10.0, in_cube(rng))));
    let (mut planner, _) = Planner::new(Contents::new(), 0, Default::default()).unwrap();
    let mut cpu = CpuScene::new();
    let mut costs = Vec::new();
    for round in 0..10_000 {
        let contents = planner.objects_mut();
        let number = round % 100;
        if let Some(old) = contents.mesh(number) {
            contents.remove(number).unwrap();
            contents.remove_mesh(old).unwrap();
        }
        let id = contents.add_mesh(&blobs[rng.usize(..blobs.len())]).unwrap();
        contents.place(number, id, Transform::translation((in_cube(rng) * 10.0).into())).unwrap();
        cpu.update(contents);
        if round % 1000 == 999 {
            let work = cpu.tracer(contents).unwrap().work(&rays, RayQuery::CLOSEST);
            costs.push(work.iter().map(|ray| ray.boxes).sum::<u32>());
            assert_eq!([contents.mesh_slots(), contents.placement_slots()], [100; 2]);
        }
        let plan = planner.plan::<()>(&[], |()| 0).unwrap();
        assert!(plan.rebinding.is_none() || round < 1000, "the buffers grew in round {round}");
    }
    assert!(costs.iter().all(|&cost| 4 * cost < 5 * costs[0]), "{costs:?}");
}

#[test]
fn an_update_uploads_only_what_has_changed() {
    let rng = &mut Rng::with_seed(5);
    let mut scene = Scene::random(rng, 2000);
    scene.meshes.push(meshes::ball(rng, 100, 0.1));
    scene.objects.push(Object::new(scene.meshes.len() - 1, Transform::IDENTITY));
    let mut contents = Contents::new();
    contents.add_scene(&scene.build(Quality::Fast, Merge::None), 0).unwrap();
    let (mut planner, _) = Planner::new(contents, Room::new(1, 10), Default::default()).unwrap();
    let mut bytes_after = |edit: &dyn Fn(&mut Contents)| {
        edit(planner.objects_mut());
        let plan = planner.plan::<()>(&[], |()| 0).unwrap();
        assert_eq!(plan.bytes.is_empty(), plan.dispatches.is_empty());
        plan.bytes.len()
    };
    assert!(bytes_after(&|_| {}) > 0);
    assert_eq!(bytes_after(&|_| {}), 0);
    let moved = bytes_after(&|contents| contents.set_transform(0, Transform::IDENTITY).unwrap());
    let triangle = meshes::soup(rng, 1);
    let added = bytes_after(&|contents| {
        let id = contents.add_mesh(&triangle.build()).unwrap();
        contents.place(5000, id, Transform::IDENTITY).unwrap();
    });
    // The objects alone have over 200,000 bytes.
    assert!(moved < 20_000 && added < 40_000, "{moved} and {added}");
}

#[test]
fn a_tracer_of_a_scene_that_has_changed_is_refused() {
    let mut contents = Contents::new();
    let mut cpu = CpuScene::new();
    cpu.update(&contents);
    assert!(cpu.tracer(&contents).unwrap().closest_point([0.0; 3]).is_none());
    contents.reserve(3, 1).unwrap();
    assert_eq!(cpu.tracer(&contents).err(), Some(Error::NotUpdated));
}

#[test]
fn objects_placed_in_a_row_or_a_pile_are_all_found_at_a_low_cost() {
    let rng = &mut Rng::with_seed(6);
    let tile = meshes::terrain(&[0.0, 0.5], &[0.0, 0.5], || 0.0);
    for step in [Vec3::X, Vec3::NEG_Y] {
        let mut contents = Contents::new();
        let id = contents.add_mesh(&tile.build()).unwrap();
        for number in 1000..11_000 {
            contents
                .place(number, id, Transform::translation((in_cube(rng) * 50.0 - 60.0).into()))
                .unwrap();
        }
        let mut cpu = CpuScene::new();
        for number in 0..1000 {
            contents
                .place(number, id, Transform::translation((step * number as f32).into()))
                .unwrap();
            cpu.update(&contents);
        }
        let tracer = cpu.tracer(&contents).unwrap();
        for number in 0..1000 {
            let ray = Ray::new(step * number as f32 + Vec3::splat(0.2), Vec3::NEG_Y);
            assert_eq!(tracer.closest_hit(&ray).map(|hit| hit.instance), Some(number));
            assert!(tracer.work(&[ray], RayQuery::CLOSEST)[0].boxes < 400);
        }
    }
}

#[test]
fn small_and_merged_meshes_fit_the_room_that_was_asked_for() {
    let rng = &mut Rng::with_seed(7);
    let room = Room::new(1000, 2000).with_fixed_shader();
    let mut scene = dynamic_scene(Contents::new(), room).unwrap();
    for number in (0..1000).step_by(2) {
        let objects = (0..2).map(|mesh| Object::new(mesh, scenes::transform(rng))).collect();
        let pair = Scene { meshes: vec![meshes::soup(rng, 2), meshes::soup(rng, 2)], objects };
        let merge = if number % 4 == 0 { Merge::All } else { Merge::None };
        let id = scene.objects_mut().add_mesh(&pair.build(Quality::Fast, merge)).unwrap();
        scene.objects_mut().place(number, id, Transform::IDENTITY).unwrap();
        if number % 100 == 98 {
            try_update(&mut scene, &[]).unwrap();
        }
    }
    assert_eq!(scene.generation(), 0);
}
