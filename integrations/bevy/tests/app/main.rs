//! Headless Bevy apps. One binary, so that Bevy links once.

mod drawing;
#[allow(dead_code, reason = "its `main` opens a window")]
#[path = "../../examples/shadows.rs"]
mod example;
mod picking;
mod queries;

use bevy::camera::RenderTarget;
use bevy::log::{Level, LogPlugin};
use bevy::picking::pointer::{Location, PointerLocation};
use bevy::prelude::*;
use bevy::render::RenderPlugin;
use bevy::render::render_resource::TextureFormat;
use bevy::render::settings::WgpuSettings;
use bevy::time::TimeUpdateStrategy;
use boxwood_bevy::BvhScene;
use std::time::{Duration, Instant};

const SIZE: UVec2 = UVec2::new(480, 320);

/// An app whose clock stands still, and whose assets are Boxwood's conformance set. Picking needs its
/// primary window, which nothing opens.
fn headless<M>(has_gpu: bool, plugins: impl bevy::app::Plugins<M>) -> App {
    let mut settings = WgpuSettings::default();
    settings.backends = settings.backends.filter(|_| has_gpu);
    let render = RenderPlugin {
        render_creation: settings.into(),
        synchronous_pipeline_compilation: true,
        ..default()
    };
    let assets = AssetPlugin { file_path: "../../readers/conformance".into(), ..default() };
    let mut app = App::new();
    let defaults = DefaultPlugins.set(render).set(assets);
    let defaults =
        defaults.disable::<bevy::render::pipelined_rendering::PipelinedRenderingPlugin>();
    #[cfg(feature = "window")]
    let defaults = defaults.disable::<bevy::winit::WinitPlugin>();
    // A shader that fails shows only in the log.
    let log = LogPlugin { level: Level::WARN, ..default() };
    app.add_plugins(if has_gpu { defaults.set(log) } else { defaults.disable::<LogPlugin>() });
    app.add_plugins(plugins).insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
    app.finish();
    app.cleanup();
    app
}

fn update_until(app: &mut App, is_done: impl Fn(&World) -> bool) {
    let start = Instant::now();
    app.update();
    while !is_done(app.world()) {
        assert!(start.elapsed() < Duration::from_secs(300), "the app never got there");
        app.update();
    }
}

fn wait_for_trees(app: &mut App) {
    update_until(app, |world| world.get_resource::<BvhScene>().is_none_or(BvhScene::is_ready));
}

fn new_target(app: &mut App) -> RenderTarget {
    let image = Image::new_target_texture(SIZE.x, SIZE.y, TextureFormat::Rgba8UnormSrgb, None);
    app.world_mut().resource_mut::<Assets<Image>>().add(image).into()
}

fn location(target: &RenderTarget, position: Vec2) -> PointerLocation {
    PointerLocation::new(Location { target: target.normalize(None).unwrap(), position })
}

fn add_mesh(app: &mut App, mesh: impl Into<Mesh>) -> Handle<Mesh> {
    app.world_mut().resource_mut::<Assets<Mesh>>().add(mesh)
}
