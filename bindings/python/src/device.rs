//! Chooses between the CPU and the GPU for each batch.
//!
//! The choice comes from counts and not from a clock, so a program makes the same ones each time it runs.

use crate::failure::{Failure, Result};
use crate::threads::Threads;
use boxwood::{AutoTracer, Gpu, Processor, TraceOptions, World};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};

// Typical costs in seconds, from `benches/devices.py`.
/// Opening a device.
const OPENING: f64 = 0.7;
/// Uploading a scene and compiling its shader.
const UPLOADING: f64 = 0.5;
/// A round trip to the GPU, and each query's share in the copies.
const ROUND_TRIP: f64 = 0.5e-3;
const COPYING: f64 = 30e-9;

/// What a batch asks.
#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Ray,
    Distance,
    Sign,
}

impl Kind {
    /// The seconds that one query takes on one core.
    fn cost(self) -> f64 {
        match self {
            Self::Ray => 0.25e-6,
            Self::Distance => 2e-6,
            Self::Sign => 2.5e-6,
        }
    }
}

/// The process that first looked for a GPU. Its drivers do not work in a fork of it.
static OWNER: OnceLock<u32> = OnceLock::new();
/// Held while any GPU is in use, since OpenGL takes one thread at a time.
static IN_USE: Mutex<()> = Mutex::new(());
static HARDWARE: OnceLock<std::result::Result<Gpu, String>> = OnceLock::new();
static ANY_ADAPTER: OnceLock<std::result::Result<Gpu, String>> = OnceLock::new();

fn is_forked() -> bool {
    OWNER.get().is_some_and(|&owner| owner != std::process::id())
}

/// The device that all scenes share.
fn open(processor: Processor) -> Result<&'static Gpu> {
    OWNER.get_or_init(std::process::id);
    if is_forked() {
        return Err(Failure::runtime(
            "a GPU cannot be used after a fork; use device='auto', or start processes with 'spawn'",
        ));
    }
    let opened = match processor {
        Processor::Gpu => {
            ANY_ADAPTER.get_or_init(|| Gpu::open_best().map_err(|cause| cause.to_string()))
        }
        _ => HARDWARE.get_or_init(|| Gpu::open_hardware().map_err(|cause| cause.to_string())),
    };
    opened.as_ref().map_err(Failure::runtime)
}

/// One scene's use of the GPU.
pub(crate) struct Offload {
    processor: Processor,
    upload: Mutex<Upload>,
    was_used: AtomicBool,
}

#[derive(Default)]
struct Upload {
    tracer: Option<AutoTracer<'static>>,
    /// The seconds that the GPU would have saved so far. Once they would have paid for an upload, it is made.
    forgone: f64,
    has_failed: bool,
}

impl Drop for Upload {
    fn drop(&mut self) {
        if is_forked() {
            std::mem::forget(self.tracer.take());
        }
    }
}

impl Offload {
    pub(crate) fn new(device: &str) -> Result<Self> {
        let processor = match device {
            "auto" => Processor::Auto,
            "cpu" => Processor::Cpu,
            "gpu" => open(Processor::Gpu).map(|_| Processor::Gpu)?,
            _ => {
                return Err(Failure::value(format!(
                    "device is {device:?}, and must be 'auto', 'cpu' or 'gpu'"
                )));
            }
        };
        Ok(Self { processor, upload: Mutex::default(), was_used: AtomicBool::new(false) })
    }

    /// Drops the upload of a scene that has changed.
    pub(crate) fn forget(&mut self) {
        self.upload = Mutex::default();
    }

    /// Whether the last batch ran on the GPU.
    pub(crate) fn was_used(&self) -> bool {
        self.was_used.load(Relaxed)
    }

    /// Notes a batch that only the CPU can answer.
    pub(crate) fn pass(&self) {
        self.was_used.store(false, Relaxed);
    }

    /// Runs `batch` on the GPU, and returns true. Or returns false, if the CPU is to answer.
    pub(crate) fn attempt(
        &self,
        threads: &Threads,
        world: &World,
        (kind, count): (Kind, usize),
        batch: impl FnOnce(&AutoTracer<'static>) -> Result<()> + Send,
    ) -> Result<bool> {
        self.pass();
        let is_required = self.processor == Processor::Gpu;
        let saving = count as f64 * (kind.cost() / threads.count() as f64 - COPYING) - ROUND_TRIP;
        if is_required {
            open(self.processor)?;
        } else if self.processor == Processor::Cpu || saving <= 0.0 || is_forked() {
            return Ok(false);
        }

        let mut upload = self.upload.lock().unwrap_or_else(PoisonError::into_inner);
        upload.forgone += saving;
        let set_up = UPLOADING + if HARDWARE.get().is_some() { 0.0 } else { OPENING };
        if !is_required && (upload.has_failed || upload.tracer.is_none() && upload.forgone < set_up)
        {
            return Ok(false);
        }
        let done = open(self.processor).and_then(|gpu| {
            let _only_user = IN_USE.lock().unwrap_or_else(PoisonError::into_inner);
            let uploaded = &mut upload.tracer;
            threads.in_pool(|| {
                let mut options = TraceOptions::from(Processor::Gpu);
                options.device = Some(gpu.clone());
                let tracer = match uploaded {
                    Some(tracer) => tracer,
                    None => uploaded.insert(AutoTracer::with_options(world.blob()?, options)?),
                };
                batch(tracer)
            })
        });
        upload.has_failed = done.is_err();
        self.was_used.store(done.is_ok(), Relaxed);
        if is_required { done.map(|()| true) } else { Ok(done.is_ok()) }
    }
}
