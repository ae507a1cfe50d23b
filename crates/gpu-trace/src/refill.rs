//! Decides which batches have their idle lanes refilled. `batch_refilled.wgsl` explains the method.

use crate::resources::is_software;
use crate::scene::Scene;
use crate::{Kernel, Tracer};

/// Enough workgroups to fill the largest GPUs. On a smaller one, the last find no rays left.
pub(crate) const WORKGROUPS: u64 = 3072;
/// With fewer rays than this, a large GPU loses more in waiting for the last ones than it gains.
const DEFAULT_THRESHOLD: u64 = 1_000_000;

pub(crate) fn default_threshold(device: &wgpu::Device) -> u64 {
    if is_software(device) { u64::MAX } else { DEFAULT_THRESHOLD }
}

impl Tracer {
    /// A tracer for the same upload, which refills idle lanes in batches of at least this many closest-hit
    /// rays, if they are scattered. The hits are the same either way.
    ///
    /// The default is a million, or never on a software adapter. Refilling takes a second pipeline, so `u64::MAX`
    /// saves its compilation in a program that traces little.
    #[must_use]
    pub fn with_refill_threshold(&self, rays: u64) -> Self {
        Self { refill_threshold: rays, ..self.clone() }
    }

    /// Whether `count` closest-hit rays go through the refilling passes. With hooks they do not, since a hook
    /// may count on its private variables starting anew for each ray.
    pub(crate) fn refills(&self, scene: &Scene, count: u64) -> bool {
        // All but one of the scene's buffers are storage buffers. So are the rays, the hits and the counter.
        let needed = scene.bindings.buffers.len() as u32 - 1 + 3;
        count >= self.refill_threshold
            && self.options.kernel == Kernel::Wide
            && !scene.shader.uses_hardware_rays()
            && !self.options.group_rays
            && self.pipelines.hooks.is_empty()
            && needed <= self.device.limits().max_storage_buffers_per_shader_stage
    }
}
