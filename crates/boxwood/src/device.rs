//! Finds and opens a wgpu device, for programs that have none of their own.

use crate::Error;
use crate::wgpu::{self, Adapter, Backend, DeviceType};
use pollster::block_on;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, OnceLock};

/// An open device, with all the limits that its adapter allows.
///
/// wgpu's default on an error is to panic. This device keeps its first error instead, so run your
/// work in [`Self::guard`], or call [`Self::check`] before you trust a result.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Gpu {
    /// The device.
    pub device: wgpu::Device,
    /// Its queue.
    pub queue: wgpu::Queue,
    /// The adapter, as [`Self::describe`] gives it.
    pub name: String,
    first_fault: Arc<OnceLock<String>>,
}

impl Gpu {
    /// Every adapter, the most promising first. The `WGPU_BACKEND` variable narrows the search.
    pub fn adapters() -> Vec<Adapter> {
        let descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
        let backends = descriptor.backends;
        let mut adapters = block_on(wgpu::Instance::new(descriptor).enumerate_adapters(backends));
        adapters.sort_by_cached_key(|adapter| {
            let info = adapter.get_info();
            (rank_and_kind(info.device_type).0, info.backend == Backend::Gl)
        });
        adapters
    }

    /// An adapter's name, with its backend, its kind and its driver.
    pub fn describe(adapter: &Adapter) -> String {
        let info = adapter.get_info();
        let backend = info.backend.to_string();
        let details = [&backend, rank_and_kind(info.device_type).1, &info.driver_info];
        let details: Vec<_> = details.into_iter().filter(|detail| !detail.is_empty()).collect();
        format!("{} [{}]", info.name, details.join(", "))
    }

    /// Opens the first of [`Self::adapters`], which may be a software one.
    pub fn open_best() -> Result<Self, Error> {
        Self::open(Self::adapters().first().ok_or(Error::NoAdapter)?)
    }

    /// Opens the first of [`Self::adapters`] that is not a software one.
    pub fn open_hardware() -> Result<Self, Error> {
        let is_hardware = |adapter: &&Adapter| adapter.get_info().device_type != DeviceType::Cpu;
        Self::open(Self::adapters().iter().find(is_hardware).ok_or(Error::NoHardwareGpu)?)
    }

    /// Opens this adapter.
    pub fn open(adapter: &Adapter) -> Result<Self, Error> {
        Self::open_with(adapter, Default::default())
    }

    /// Opens this adapter with the features of `descriptor`, such as ray queries. The limits are the adapter's.
    pub fn open_with(
        adapter: &Adapter,
        descriptor: wgpu::DeviceDescriptor<'_>,
    ) -> Result<Self, Error> {
        let name = Self::describe(adapter);
        let descriptor = wgpu::DeviceDescriptor { required_limits: adapter.limits(), ..descriptor };
        match block_on(adapter.request_device(&descriptor)) {
            Ok((device, queue)) => {
                Ok(Self { first_fault: watch_for_faults(&device), device, queue, name })
            }
            Err(cause) => Err(Error::Device { adapter: name, cause: cause.into() }),
        }
    }

    /// Fails if the device has been lost, or has reported an error that no error scope caught.
    pub fn check(&self) -> Result<(), Error> {
        self.first_fault.get().map_or(Ok(()), |fault| Err(self.error(fault.clone())))
    }

    /// Runs `work`, and then [`Self::check`]. It also catches the panics of wgpu's calls on a lost
    /// device, and reports the loss in their place.
    pub fn guard<T, E: From<Error>>(&self, work: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        let result = panic::catch_unwind(AssertUnwindSafe(work));
        self.check()?;
        result.unwrap_or_else(|panic| panic::resume_unwind(panic))
    }

    /// As [`Self::guard`], for calls of a [`Tracer`](crate::Tracer). Their errors gain the adapter's name.
    pub fn run<T>(&self, work: impl FnOnce() -> Result<T, gpu_trace::Error>) -> Result<T, Error> {
        self.guard(|| work().map_err(|cause| self.error(cause)))
    }

    fn error(&self, cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
        Error::Device { adapter: self.name.clone(), cause: cause.into() }
    }
}

/// A device type's place in the order of preference, and its name.
fn rank_and_kind(device_type: DeviceType) -> (u8, &'static str) {
    match device_type {
        DeviceType::DiscreteGpu => (0, "discrete"),
        DeviceType::IntegratedGpu => (1, "integrated"),
        DeviceType::VirtualGpu => (2, "virtual"),
        DeviceType::Other => (3, ""),
        DeviceType::Cpu => (4, "software"),
    }
}

/// Sets the device's handlers to keep its first error or its loss, and returns where they keep it.
fn watch_for_faults(device: &wgpu::Device) -> Arc<OnceLock<String>> {
    let first_fault = Arc::new(OnceLock::new());
    let on_error = first_fault.clone();
    device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
        _ = on_error.set(error.to_string().split_whitespace().collect::<Vec<_>>().join(" "));
    }));
    let on_loss = first_fault.clone();
    device.set_device_lost_callback(move |reason, message| {
        let detail = if message.is_empty() { format!("{reason:?}") } else { message };
        _ = on_loss.set(format!("the device was lost ({detail})"));
    });
    first_fault
}
