//! The flags that choose between the GPU and the CPU.

use super::{HardwareRaysArg, warn_of_fallback};
use crate::terminal::text::counted;
use crate::terminal::{console, panics};
use anyhow::Result;
use boxwood::gpu::{Choice, Options};
use boxwood::{AutoTracer, Blob, Kernel, Processor, TraceOptions};
use clap::builder::{PossibleValuesParser, TypedValueParser};

#[derive(clap::Args)]
pub(crate) struct DeviceArgs {
    #[command(flatten)]
    place: PlaceArg,
    /// How the GPU traverses the BVH [default: wide]
    #[arg(long, value_name = "NAME", value_parser = kernel_parser())]
    kernel: Option<Kernel>,
    /// Have the GPU sort rays by origin and direction first; `bench` tells if that pays
    #[arg(long)]
    group_rays: bool,
    #[command(flatten)]
    driver: HardwareRaysArg,
}

#[derive(clap::Args)]
pub(crate) struct PlaceArg {
    /// Where to run
    #[arg(long, value_enum, default_value_t = Place::Auto)]
    device: Place,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Place {
    /// A hardware GPU, or else the CPU
    Auto,
    /// Any wgpu adapter, a software one too
    Gpu,
    /// Every core of the processor
    Cpu,
}

pub(crate) fn kernel_parser() -> impl TypedValueParser<Value = Kernel> {
    let names = Kernel::ALL.iter().map(|kernel| kernel.name());
    PossibleValuesParser::new(names).try_map(|name| name.parse::<Kernel>())
}

impl DeviceArgs {
    pub(crate) fn check(&self) -> Result<()> {
        if self.place.device == Place::Cpu
            && let Some(flag) = self.gpu_flag()
        {
            return Err(console::usage_error(&format!(
                "{flag} is for a GPU, and not for --device cpu"
            )));
        }
        Ok(())
    }

    pub(crate) fn wants_hardware_rays(&self) -> bool {
        self.driver.hardware_rays
    }

    /// A flag that was given, and that only a GPU heeds.
    fn gpu_flag(&self) -> Option<&'static str> {
        let flags = [
            (self.kernel.is_some(), "--kernel"),
            (self.group_rays, "--group-rays"),
            (self.driver.hardware_rays, "--hardware-rays"),
        ];
        flags.into_iter().find_map(|(is_given, flag)| is_given.then_some(flag))
    }

    /// Readies `blob` on the chosen device, and says which that is.
    pub(crate) fn tracer<'a>(&self, blob: Blob<'a>) -> Result<AutoTracer<'a>> {
        let mut options = self.place.options(self.choice().into());
        if self.driver.hardware_rays {
            options.processor = Processor::Gpu;
            options.device = Some(self.driver.open_best()?);
            options.gpu.hardware_rays = true;
        }
        let tracer = open(blob, options)?;
        tracer.gpu_tracer().inspect(|tracer| warn_of_fallback(tracer));
        if let Some(flag) = tracer.fallback_reason().and(self.gpu_flag()) {
            console::warning(format!(
                "{flag} has no effect on the CPU; --device gpu insists on a GPU"
            ));
        }
        console::note(format!("tracing on {}", self.describe(&tracer)));
        Ok(tracer)
    }

    /// Where `tracer` runs, in words.
    pub(crate) fn describe(&self, tracer: &AutoTracer<'_>) -> String {
        let kernel = tracer.gpu_tracer().map(|own| match own.uses_hardware_rays() {
            true => ", hardware rays".into(),
            false => format!(", {} kernel", self.choice()),
        });
        processor_name(tracer) + &kernel.unwrap_or_default()
    }

    fn choice(&self) -> Choice {
        let mut choice = Choice::default();
        choice.kernel = self.kernel.unwrap_or_default();
        choice.group_rays = self.group_rays;
        choice
    }
}

impl PlaceArg {
    /// Readies `blob` for point queries on the chosen device, and says which that is.
    pub(crate) fn point_tracer<'a>(&self, blob: Blob<'a>, signed: bool) -> Result<AutoTracer<'a>> {
        let mut options = Options::default();
        options.solids = signed;
        let tracer = open(blob, self.options(options))?;
        console::note(format!("measuring on {}", processor_name(&tracer)));
        Ok(tracer)
    }

    fn options(&self, gpu: Options) -> TraceOptions {
        let mut options = TraceOptions::from(match self.device {
            Place::Auto => Processor::Auto,
            Place::Gpu => Processor::Gpu,
            Place::Cpu => Processor::Cpu,
        });
        options.gpu = gpu;
        options
    }
}

fn open(blob: Blob<'_>, options: TraceOptions) -> Result<AutoTracer<'_>> {
    let tracer = AutoTracer::with_options(blob, options)?;
    tracer.fallback_reason().inspect(|reason| console::note(reason));
    tracer.gpu().inspect(|gpu| panics::hide_after_device_loss(gpu));
    Ok(tracer)
}

fn processor_name(tracer: &AutoTracer<'_>) -> String {
    match tracer.gpu() {
        Some(gpu) => format!("the GPU, {}", gpu.name),
        None => format!("the CPU, {}", counted(rayon::current_num_threads() as u64, "thread")),
    }
}

/// Adds to a GPU's failure the flag that avoids it.
pub(crate) fn advise_cpu(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref() {
        Some(boxwood::Error::Device { .. }) => {
            anyhow::anyhow!("{error:#}; --device cpu needs no GPU")
        }
        _ => error,
    }
}
