//! The example's pixels: what is in shadow is what the CPU says is, as the scene changes.

use crate::example::{SUN, Spinning, example};
use crate::{SIZE, add_mesh, headless, location, new_target, update_until, wait_for_trees};
use bevy::asset::uuid_handle;
use bevy::camera::RenderTarget;
use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::pbr::{ExtendedMaterial, MaterialExtension};
use bevy::picking::pointer::PointerId;
use bevy::prelude::*;
use bevy::render::render_resource::AsBindGroup;
use bevy::render::view::screenshot::{Screenshot, ScreenshotCaptured};
use bevy::shader::ShaderRef;
use boxwood_bevy::boxwood::{Ray, RayQuery};
use boxwood_bevy::{BoxwoodMaterialPlugin, BoxwoodPlugin, BvhScene, RayMask, Traced, traced};

#[derive(Resource)]
struct Picture(Vec<u8>);

/// Also writes the picture to `target/tmp`.
fn draw(app: &mut App, target: &RenderTarget, name: &str) -> Vec<[u8; 4]> {
    wait_for_trees(app);
    (0..3).for_each(|_| app.update());
    let keep = |shot: On<ScreenshotCaptured>, mut commands: Commands| {
        commands.insert_resource(Picture(shot.image.data.clone().unwrap()))
    };
    app.world_mut().spawn(Screenshot(target.clone())).observe(keep);
    update_until(app, World::contains_resource::<Picture>);
    let Picture(bytes) = app.world_mut().remove_resource().unwrap();
    let file =
        std::fs::File::create(format!("{}/{name}.png", env!("CARGO_TARGET_TMPDIR"))).unwrap();
    let mut encoder = png::Encoder::new(file, SIZE.x, SIZE.y);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header().unwrap().write_image_data(&bytes).unwrap();
    bytes.as_chunks().0.to_vec()
}

/// Checks the floor's pixels against rays on the CPU, and returns how many are in shadow. `ignored` cast none.
fn check_floor(app: &mut App, camera: Entity, pixels: &[[u8; 4]], ignored: &[Entity]) -> usize {
    let world = app.world();
    let scene = world.resource::<BvhScene>();
    let tracer = scene.tracer().unwrap();
    let casters = tracer.among(|instance| !ignored.contains(&scene.entity(instance).unwrap()));
    let lens = world.get::<Camera>(camera).unwrap();
    let [mut lit, mut shaded, mut wrong] = [0; 3];
    for (index, pixel) in (0..).zip(pixels).step_by(7) {
        let at = UVec2::new(index % SIZE.x, index / SIZE.x).as_vec2() + 0.5;
        let ray = lens.viewport_to_world(world.get(camera).unwrap(), at).unwrap();
        let point = tracer
            .closest_hit(&Ray::new(ray.origin, *ray.direction))
            .map(|hit| ray.get_point(hit.t));
        if let Some(point) = point.filter(|point| point.y.abs() < 1e-4) {
            let is_shaded =
                casters.hit(&Ray::new(point.with_y(0.002), SUN), RayQuery::ANY).is_some();
            *if is_shaded { &mut shaded } else { &mut lit } += 1;
            // Skylight alone has less red than this, and sunlight alone has more.
            wrong += usize::from(is_shaded != (pixel[0] < 145));
        }
    }
    assert!(lit > 3000 && shaded > 300 && wrong < 10, "{lit} lit, {shaded} shaded, {wrong} wrong");
    shaded
}

#[test]
fn the_example_draws_the_shadows_of_a_scene_that_changes_and_marks_what_is_picked() {
    let mut app = headless(true, example);
    let target = new_target(&mut app);
    app.update();
    let world = app.world_mut();
    let camera = world.query_filtered::<Entity, With<Camera>>().single(world).unwrap();
    let ring = world.query_filtered::<Entity, With<Spinning>>().single(world).unwrap();
    world.entity_mut(camera).insert((target.clone(), Msaa::Off));
    app.update();
    let lens = app.world().get::<Camera>(camera).unwrap();
    let on_ball = lens
        .world_to_viewport(app.world().get(camera).unwrap(), Vec3::new(-2.4, 0.9, 1.8))
        .unwrap();
    let world = app.world_mut();
    let mouse = world.query_filtered::<Entity, With<PointerId>>().single(world).unwrap();
    world.entity_mut(mouse).insert(location(&target, on_ball));
    let is_orange = |pixels: &[[u8; 4]]| {
        let [red, _, blue, _] = pixels[(on_ball.y as u32 * SIZE.x + on_ball.x as u32) as usize];
        red / 3 > blue
    };

    let pixels = draw(&mut app, &target, "shadows");
    let at_first = check_floor(&mut app, camera, &pixels, &[]);
    assert!(is_orange(&pixels));

    // The GPU's buffers must grow for this ball. It has no material, and is out of sight.
    app.world_mut().entity_mut(mouse).insert(location(&target, Vec2::ONE));
    app.world_mut().get_mut::<Transform>(ring).unwrap().translation.x = 2.0;
    let mesh = add_mesh(&mut app, Sphere::new(1.5).mesh().uv(160, 120));
    let cloud = app
        .world_mut()
        .spawn((Mesh3d(mesh), Transform::from_translation(Vec3::new(1.0, 0.0, 3.0) + 15.0 * SUN)))
        .id();
    let pixels = draw(&mut app, &target, "grown");
    assert!(check_floor(&mut app, camera, &pixels, &[]) > at_first + 500 && !is_orange(&pixels));

    app.world_mut().entity_mut(cloud).insert(Visibility::Hidden);
    app.world_mut().entity_mut(ring).insert(RayMask(0));
    let pixels = draw(&mut app, &target, "hidden");
    assert!(check_floor(&mut app, camera, &pixels, &[cloud, ring]) < at_first);
}

const SUNLIT: Handle<Shader> = uuid_handle!("0d1f4f0a-7a6e-4b53-8c55-1e6a3b9f2c11");
const FILTER: &str = "import boxwood::trace::{BxwHit, bxw_position};
    fn bxw_filter(hit: BxwHit) -> bool { return bxw_position(hit).z < 0.0; }";

#[derive(Asset, TypePath, AsBindGroup, Clone)]
struct Sunlit {}

impl MaterialExtension for Sunlit {
    fn fragment_shader() -> ShaderRef {
        SUNLIT.into()
    }
}

#[test]
fn the_readmes_shader_extends_the_standard_material_and_takes_a_filter() {
    type Own = Traced<ExtendedMaterial<StandardMaterial, Sunlit>>;
    let tracing = BoxwoodMaterialPlugin { filter: Some(FILTER.into()) };
    let mut app =
        headless(true, (BoxwoodPlugin::default(), tracing, MaterialPlugin::<Own>::default()));
    let target = new_target(&mut app);
    let [floor, roof] =
        [4.0, 1.0].map(|reach| add_mesh(&mut app, Plane3d::new(Vec3::Y, Vec2::splat(reach))));
    let world = app.world_mut();
    let source =
        include_str!("../../README.md").split("```wgsl").nth(1).unwrap().split("```").next();
    let mut shaders = world.resource_mut::<Assets<Shader>>();
    shaders.insert(&SUNLIT, Shader::from_wesl(source.unwrap(), "sunlit.wesl")).unwrap();
    let material =
        traced(ExtendedMaterial { base: StandardMaterial::default(), extension: Sunlit {} });
    let material = world.resource_mut::<Assets<Own>>().add(material);
    world.spawn((Mesh3d(floor), MeshMaterial3d(material)));
    // This roof's shadow is centred on the origin, and the filter leaves the half of it with z below -0.5.
    world.spawn((Mesh3d(roof), Transform::from_xyz(1.0, 2.0, 0.5)));
    let view = Transform::from_xyz(0.0, 6.0, 0.0).looking_at(Vec3::ZERO, Vec3::NEG_Z);
    let camera = world.spawn((Camera3d::default(), Tonemapping::Linear, target.clone(), view)).id();

    let pixels = draw(&mut app, &target, "filtered");
    let world = app.world();
    let is_lit = |z: f32| {
        let lens = world.get::<Camera>(camera).unwrap();
        let at =
            lens.world_to_viewport(world.get(camera).unwrap(), z * Vec3::Z).unwrap().as_uvec2();
        pixels[(at.y * SIZE.x + at.x) as usize][0] > 200
    };
    assert_eq!([-1.5, -0.75, 0.5].map(is_lit), [true, false, true]);
}
