//! The window, and what the pointer does in it.

use super::gpu::Gpu;
use super::overlay::Overlay;
use super::renderer::{FrameInput, Renderer, check_size};
use super::world::Pick;
use super::{Controls, FrameStats, Orbit, World, panel};
use crate::commands::args::HardwareRaysArg;
use crate::render::Size;
use anyhow::{Context, Result, anyhow, bail};
use egui::PointerButton;
use glam::{UVec2, Vec2};
use std::sync::Arc;
use std::time::Instant;
use wgpu::CurrentSurfaceTexture as Acquired;
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

/// How far one notch of the mouse wheel scrolls, in egui's points.
const NOTCH: f32 = 40.0;

/// Runs until the window is closed. The scene is loaded only once there is a display to show it on.
pub(crate) fn in_window(
    load: impl FnOnce() -> Result<(World, Orbit)>,
    controls: Controls,
    size: Size,
) -> Result<()> {
    let no_display =
        |_| anyhow!("no window can be opened, as there is no display; --screenshot needs none");
    let events = EventLoop::new().map_err(no_display)?;
    let (world, orbit) = load()?;
    let next_frame = FrameInput { orbit, controls, time: 0.0, picked: None };
    let state = State {
        world,
        next_frame,
        pick: None,
        stats: FrameStats::default(),
        clock: Instant::now(),
    };
    let mut app = App { state, size, screen: None, result: Ok(()) };
    events.run_app(&mut app)?;
    app.result
}

struct App {
    state: State,
    size: Size,
    screen: Option<(Gpu, Screen)>,
    result: Result<()>,
}

struct State {
    world: World,
    next_frame: FrameInput,
    pick: Option<Pick>,
    stats: FrameStats,
    /// When the last frame began.
    clock: Instant,
}

struct Screen {
    window: Arc<Window>,
    surface: wgpu::Surface<'static>,
    /// A width of 0 makes the next redraw configure the surface.
    config: wgpu::SurfaceConfiguration,
    input: egui_winit::State,
    renderer: Renderer,
    overlay: Overlay,
}

impl App {
    fn stop_on_error(&mut self, events: &ActiveEventLoop, result: Result<()>) {
        if result.is_err() {
            self.result = result;
            self.screen = None;
            events.exit();
        }
    }
}

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        let driver = self.state.next_frame.controls.driver;
        let opened = Screen::open(events, self.size, driver, &mut self.state.world)
            .map(|screen| self.screen = Some(screen));
        self.stop_on_error(events, opened);
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some((gpu, screen)) = &mut self.screen else { return };
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => events.exit(),
            WindowEvent::RedrawRequested => {
                let drawn = gpu.guard(|| screen.redraw(gpu, &mut self.state));
                self.stop_on_error(events, drawn);
            }
            _ => {
                _ = screen.input.on_window_event(&screen.window, &event);
                screen.window.request_redraw();
            }
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.screen = None;
    }
}

impl Screen {
    fn open(
        events: &ActiveEventLoop,
        size: Size,
        driver: HardwareRaysArg,
        world: &mut World,
    ) -> Result<(Gpu, Self)> {
        let size = winit::dpi::PhysicalSize::new(size.width, size.height);
        let window = Arc::new(events.create_window(
            Window::default_attributes().with_title("Boxwood").with_inner_size(size),
        )?);
        let display = Box::new(events.owned_display_handle());
        let instance = wgpu::Instance::new(
            wgpu::InstanceDescriptor::new_with_display_handle_from_env(display),
        );
        let surface = instance.create_surface(window.clone()).context(boxwood::Error::NoAdapter)?;
        let adapter = pollster::block_on(instance.request_adapter(&wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            compatible_surface: Some(&surface),
            ..Default::default()
        }));
        let adapter = adapter.context(boxwood::Error::NoAdapter)?;
        let gpu = Gpu::new(driver.open(&adapter)?);

        let config = surface
            .get_default_config(&adapter, 0, 0)
            .context("the adapter cannot draw to a window")?;
        let format = surface
            .get_capabilities(&adapter)
            .formats
            .into_iter()
            .find(|format| *format != format.remove_srgb_suffix());
        let format = format.context("the window has no sRGB format")?;
        let config = wgpu::SurfaceConfiguration {
            format,
            present_mode: wgpu::PresentMode::AutoVsync,
            ..config
        };
        let renderer = gpu.guard(|| anyhow::Ok(Renderer::new(&gpu, world, format)))?;
        let input = egui_winit::State::new(
            Default::default(),
            egui::ViewportId::ROOT,
            &window,
            None,
            None,
            None,
        );
        let overlay = Overlay::new(&gpu, format);
        Ok((gpu, Self { window, surface, config, input, renderer, overlay }))
    }

    /// A window that is hidden draws nothing, and asks for no frame until its next event.
    fn redraw(&mut self, gpu: &Gpu, state: &mut State) -> Result<()> {
        let size = UVec2::from(<[u32; 2]>::from(self.window.inner_size()));
        if size.min_element() == 0 || self.window.is_minimized() == Some(true) {
            return Ok(());
        }
        if size != UVec2::new(self.config.width, self.config.height) {
            check_size(gpu, size)?;
            [self.config.width, self.config.height] = size.into();
            self.surface.configure(&gpu.device, &self.config);
        }
        match self.surface.get_current_texture() {
            Acquired::Success(frame) | Acquired::Suboptimal(frame) => {
                self.draw(
                    gpu,
                    state,
                    size.as_vec2(),
                    &frame.texture.create_view(&Default::default()),
                )?;
                gpu.queue.present(frame);
            }
            Acquired::Occluded => return Ok(()),
            Acquired::Timeout | Acquired::Outdated => self.config.width = 0,
            Acquired::Lost | Acquired::Validation => bail!("the window's surface was lost"),
        }
        self.window.request_redraw();
        Ok(())
    }

    fn draw(
        &mut self,
        gpu: &Gpu,
        state: &mut State,
        size: Vec2,
        target: &wgpu::TextureView,
    ) -> Result<()> {
        let context = self.input.egui_ctx().clone();
        let mut click = None;
        let State { world, next_frame, pick, stats, clock } = state;
        let output = context.run(self.input.take_egui_input(&self.window), |context| {
            click = click.or(steer(context, &mut next_frame.orbit));
            panel::show(
                context,
                &mut next_frame.controls,
                stats,
                pick.as_ref(),
                world.is_animated(),
            );
        });
        if let Some(position) = click {
            *pick = world.pick(&next_frame.orbit.ray(position * output.pixels_per_point, size))?;
            next_frame.picked = pick.as_ref().map(|pick| pick.instance);
        }
        let passed = std::mem::replace(clock, Instant::now()).elapsed().as_secs_f32();
        next_frame.time += if next_frame.controls.moving { passed.min(0.25) } else { 0.0 };
        *stats = self.renderer.draw(gpu, world, next_frame, target)?;

        let shapes = context.tessellate(output.shapes, output.pixels_per_point);
        self.overlay.draw(gpu, shapes, output.textures_delta, output.pixels_per_point, target);
        self.input.handle_platform_output(&self.window, output.platform_output);
        Ok(())
    }
}

/// Moves the camera by what the pointer did outside the panel, and returns where it clicked.
fn steer(context: &egui::Context, orbit: &mut Orbit) -> Option<Vec2> {
    let behind = egui::CentralPanel::default().frame(egui::Frame::NONE);
    let scene = behind
        .show(context, |ui| {
            ui.allocate_response(ui.available_size(), egui::Sense::click_and_drag())
        })
        .inner;
    let drag = Vec2::new(scene.drag_delta().x, scene.drag_delta().y) / scene.rect.height().max(1.0);
    let (shift, wheel) = context.input(|input| (input.modifiers.shift, input.raw_scroll_delta.y));
    match scene.dragged_by(PointerButton::Primary) && !shift {
        true => orbit.turn(drag),
        false => orbit.pan(drag),
    }
    orbit.zoom(if scene.contains_pointer() { wheel / NOTCH } else { 0.0 });
    scene.interact_pointer_pos().filter(|_| scene.clicked()).map(|at| Vec2::new(at.x, at.y))
}
