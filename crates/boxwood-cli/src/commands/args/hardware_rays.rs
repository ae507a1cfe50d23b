//! The flag that asks for the driver's ray queries.

use crate::terminal::console;
use anyhow::{Result, ensure};
use boxwood::wgpu::{self, Features};
use boxwood::{Gpu, Tracer};

#[derive(Clone, Copy, clap::Args)]
pub(crate) struct HardwareRaysArg {
    /// Trace with the GPU's ray-tracing cores; an error if its driver has no ray queries
    #[arg(long, conflicts_with = "kernel")]
    pub(crate) hardware_rays: bool,
}

impl HardwareRaysArg {
    /// Opens the best adapter, with ray queries if they were asked for.
    pub(crate) fn open_best(self) -> Result<Gpu> {
        self.open(Gpu::adapters().first().ok_or(boxwood::Error::NoAdapter)?)
    }

    pub(crate) fn open(self, adapter: &wgpu::Adapter) -> Result<Gpu> {
        if !self.hardware_rays {
            return Ok(Gpu::open(adapter)?);
        }
        ensure!(
            adapter.features().contains(Features::EXPERIMENTAL_RAY_QUERY),
            "--hardware-rays needs ray queries, and {} has none",
            Gpu::describe(adapter)
        );
        #[allow(unsafe_code, reason = "wgpu offers ray queries in no other way")]
        // SAFETY: wgpu asks us to accept that the feature may have bugs, and the user has asked for it.
        let experimental_features = unsafe { wgpu::ExperimentalFeatures::enabled() };
        let required_features = Features::EXPERIMENTAL_RAY_QUERY;
        let descriptor = wgpu::DeviceDescriptor {
            required_features,
            experimental_features,
            ..Default::default()
        };
        Ok(Gpu::open_with(adapter, descriptor)?)
    }
}

/// Tells the user if hardware rays cannot serve the scene.
pub(crate) fn warn_of_fallback(tracer: &Tracer) {
    if let Some(why) = tracer.hardware_fallback() {
        console::warning(format!("--hardware-rays has no effect, since {why}"));
    }
}
