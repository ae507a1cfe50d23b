//! The flags that several commands share.

mod camera;
mod device;
mod form;
mod hardware_rays;
mod import;

pub(super) use camera::{CameraArgs, direction};
#[cfg(feature = "view")]
pub(super) use device::kernel_parser;
pub(super) use device::{DeviceArgs, PlaceArg, advise_cpu};
pub(super) use form::FormArgs;
pub(crate) use hardware_rays::{HardwareRaysArg, warn_of_fallback};
pub(super) use import::ImportArgs;
