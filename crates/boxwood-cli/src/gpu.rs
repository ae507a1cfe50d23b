//! Finds and opens wgpu's adapters.

use anyhow::{Context, Result, bail};
use pollster::block_on;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, OnceLock};
use wgpu::{Adapter, Backend, DeviceType};

pub(crate) const NO_ADAPTER: &str =
    "wgpu finds no adapter; install a GPU driver, or Mesa's software one (lavapipe)";

/// Every adapter, the most promising first. `WGPU_BACKEND` narrows the search.
pub(crate) fn adapters() -> Vec<Adapter> {
    let descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
    let backends = descriptor.backends;
    let mut adapters = block_on(wgpu::Instance::new(descriptor).enumerate_adapters(backends));
    adapters.sort_by_cached_key(|adapter| {
        let info = adapter.get_info();
        (rank_and_kind(info.device_type).0, info.backend == Backend::Gl)
    });
    adapters
}

pub(crate) fn is_hardware(adapter: &Adapter) -> bool {
    adapter.get_info().device_type != DeviceType::Cpu
}

pub(crate) fn describe(adapter: &Adapter) -> String {
    let info = adapter.get_info();
    let (backend, kind) = (info.backend.to_string(), rank_and_kind(info.device_type).1);
    let details = [&backend, kind, &info.driver_info];
    let details: Vec<_> = details.into_iter().filter(|detail| !detail.is_empty()).collect();
    format!("{} [{}]", info.name, details.join(", "))
}

fn rank_and_kind(device_type: DeviceType) -> (u8, &'static str) {
    match device_type {
        DeviceType::DiscreteGpu => (0, "discrete"),
        DeviceType::IntegratedGpu => (1, "integrated"),
        DeviceType::VirtualGpu => (2, "virtual"),
        DeviceType::Other => (3, ""),
        DeviceType::Cpu => (4, "software"),
    }
}

/// An open device, with all that its adapter's limits allow.
pub(crate) struct Gpu {
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    pub(crate) name: String,
    first_fault: Arc<OnceLock<String>>,
}

impl Gpu {
    pub(crate) fn open(adapter: &Adapter) -> Result<Self> {
        let name = describe(adapter);
        let descriptor =
            wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..Default::default() };
        let (device, queue) = block_on(adapter.request_device(&descriptor))
            .with_context(|| format!("cannot open {name}"))?;

        Ok(Self { first_fault: watch_for_faults(&device), device, queue, name })
    }

    /// Runs `work`, and fails if the device has. Left alone, wgpu panics or returns stale bytes.
    pub(crate) fn guard<T, E: Into<anyhow::Error>>(
        &self,
        work: impl FnOnce() -> Result<T, E>,
    ) -> Result<T> {
        let result = panic::catch_unwind(AssertUnwindSafe(work));
        if let Some(fault) = self.first_fault.get() {
            bail!("{}: {fault}", self.name);
        }
        result
            .unwrap_or_else(|panic| panic::resume_unwind(panic))
            .map_err(Into::into)
            .context(self.name.clone())
    }
}

fn watch_for_faults(device: &wgpu::Device) -> Arc<OnceLock<String>> {
    let first_fault = Arc::new(OnceLock::new());
    let [on_error, on_loss, on_panic] = std::array::from_fn(|_| first_fault.clone());
    device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
        _ = on_error.set(error.to_string().split_whitespace().collect::<Vec<_>>().join(" "));
    }));
    device.set_device_lost_callback(move |reason, message| {
        let detail = if message.is_empty() { format!("{reason:?}") } else { message };
        _ = on_loss.set(format!("the device was lost ({detail})"));
    });
    // Some of wgpu's calls panic on a lost device. `guard` reports the loss in their place.
    let report_panic = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        let in_wgpu = panic.location().is_some_and(|at| at.file().contains("wgpu"));
        if !(in_wgpu && on_panic.get().is_some()) {
            report_panic(panic);
        }
    }));
    first_fault
}
