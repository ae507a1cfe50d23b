//! Keeps wgpu's panics on a lost device off the terminal.

use boxwood::Gpu;
use std::panic;

/// Some of wgpu's calls panic once the device is lost. [`Gpu::guard`] catches the panic and reports
/// the loss, so the panic's own message would only be noise.
pub(crate) fn hide_after_device_loss(gpu: &Gpu) {
    let gpu = gpu.clone();
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        let in_wgpu = panic.location().is_some_and(|at| at.file().contains("wgpu"));
        if !in_wgpu || gpu.check().is_ok() {
            report(panic);
        }
    }));
}
