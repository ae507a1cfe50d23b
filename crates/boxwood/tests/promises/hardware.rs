//! What is particular to hardware rays. `cargo xtask hardware-rays` also runs most other GPU tests through them.

use crate::dynamic::{try_update, upload};
use crate::support::meshes;
use crate::support::tracers::{GPU, ON_HARDWARE, dynamic_scene, kernels};
use boxwood::build::{Merge, Object};
use boxwood::gpu::dynamic::{Change, Room, Vertices};
use boxwood::gpu::{Error, HardwareFallback, Options};
use boxwood::{
    Builder, Contents, DynamicScene, Kernel, Ray, RayQuery, Settings, Tracer, Transform,
};
use pollster::block_on;

const DOWN: Ray =
    Ray { origin: [0.3, 9.0, 0.1], t_min: 0.0, direction: [0.0, -1.0, 0.0], t_max: f32::INFINITY };

fn floor() -> meshes::Mesh {
    meshes::terrain(&[-1.0, 1.0], &[-1.0, 1.0], || 0.0)
}

fn distance(tracer: &Tracer) -> f32 {
    block_on(tracer.trace(&[DOWN], RayQuery::CLOSEST)).unwrap()[0].t
}

#[test]
fn what_the_driver_cannot_serve_is_traced_by_the_kernel() {
    let floor = floor();
    let blob = floor.build();
    let options = Options::from(Kernel::Ordered).with_hardware_rays();
    let tracer = Tracer::with_options(&GPU.0, &GPU.1, &blob, options).unwrap();
    let why = if *ON_HARDWARE {
        HardwareFallback::Kernel(Kernel::Ordered)
    } else {
        HardwareFallback::NoRayQueries
    };
    assert_eq!((tracer.uses_hardware_rays(), tracer.hardware_fallback()), (false, Some(why)));
    assert_eq!(distance(&tracer), 9.0);

    let plain = Tracer::new(&GPU.0, &GPU.1, &blob).unwrap();
    assert_eq!((plain.uses_hardware_rays(), plain.hardware_fallback()), (false, None));
}

#[test]
fn every_bit_of_a_mask_counts() {
    let floor = floor();
    let objects = (0..32).map(|bit| {
        Object::new(0, Transform::translation([0.0, -(bit as f32), 0.0])).with_mask(1 << bit)
    });
    let mut settings = Settings::default();
    settings.merge = Merge::None;
    let blob =
        Builder::new(settings).build_scene(&[floor.geometry()], &Vec::from_iter(objects)).unwrap();
    let (_, tracer) = kernels(&blob).next().unwrap();
    for bit in 0..32 {
        for query in [RayQuery::CLOSEST, RayQuery::ANY] {
            let hit = block_on(tracer.trace(&[DOWN], query.with_mask(1 << bit))).unwrap()[0];
            assert_eq!((hit.instance, hit.t), (bit, 9.0 + bit as f32));
        }
    }
}

#[test]
fn a_dynamic_scene_keeps_hardware_rays_until_a_mesh_changes_on_the_gpu() {
    let floor = floor();
    let mut contents = Contents::new();
    let mesh = contents.add_mesh(&floor.build()).unwrap();
    let mut fixed = DynamicScene::with_hardware_rays(
        &GPU.0,
        &GPU.1,
        contents.clone(),
        Room::from(1).with_fixed_shader(),
    )
    .unwrap();
    let mut scene = dynamic_scene(contents, 0).unwrap();
    let follower = scene.tracer().clone();
    assert_eq!(distance(&follower), f32::INFINITY);
    for number in 0..6 {
        scene
            .objects_mut()
            .place(number, mesh, Transform::translation([0.0, number as f32, 0.0]))
            .unwrap();
        try_update(&mut scene, &[]).unwrap();
        assert_eq!(distance(&follower), 9.0 - number as f32);
    }
    scene.objects_mut().remove(5).unwrap();
    scene.objects_mut().refit(mesh, &floor.clone().moved(|at| at.with_y(0.5)).positions).unwrap();
    try_update(&mut scene, &[]).unwrap();
    assert_eq!((distance(&follower), follower.uses_hardware_rays()), (4.5, *ON_HARDWARE));
    assert!(block_on(follower.work(&[DOWN], RayQuery::CLOSEST)).unwrap()[0].triangles > 0);

    let vertices = upload(&floor.clone().moved(|at| at.with_y(2.0)).positions);
    let refit = [Change::Refit(mesh, Vertices::packed(&vertices, 4))];
    let generation = scene.generation();
    try_update(&mut scene, &refit).unwrap();
    assert_eq!((distance(&follower), follower.uses_hardware_rays()), (3.0, false));
    let why = ON_HARDWARE.then_some(HardwareFallback::ChangedOnGpu);
    assert_eq!(follower.hardware_fallback(), why);
    assert_eq!(scene.generation() > generation, *ON_HARDWARE);
    assert_eq!(
        try_update(&mut fixed, &refit).err(),
        why.map(|why| Error::HardwareFixed(why).to_string())
    );
}
