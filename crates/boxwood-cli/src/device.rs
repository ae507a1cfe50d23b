//! One tracer over the GPU and the CPU, and the flags that choose between them.

use crate::console;
use crate::gpu::{self, Gpu};
use crate::text::counted;
use anyhow::{Context, Result};
use boxwood::format::Work;
use boxwood::gpu::Choice;
use boxwood::{Blob, CpuTracer, Hit, Kernel, Ray, RayQuery};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use pollster::block_on;
use std::fmt;

#[derive(clap::Args)]
pub(crate) struct DeviceArgs {
    /// Where to trace
    #[arg(long, value_enum, default_value_t = Place::Auto)]
    device: Place,
    /// How the GPU walks the tree [default: wide]
    #[arg(long, value_name = "NAME", value_parser = kernel_parser())]
    kernel: Option<Kernel>,
    /// Have the GPU sort rays by origin and direction first; `bench` tells if that pays
    #[arg(long)]
    group_rays: bool,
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
        if self.device == Place::Cpu
            && let Some(flag) = self.gpu_flag()
        {
            return Err(console::usage_error(&format!(
                "{flag} is for a GPU, and not for --device cpu"
            )));
        }
        Ok(())
    }

    /// A flag that was given, and that only a GPU heeds.
    fn gpu_flag(&self) -> Option<&'static str> {
        self.kernel.map(|_| "--kernel").or(self.group_rays.then_some("--group-rays"))
    }

    /// Readies `blob` on the chosen device, and says which that is.
    pub(crate) fn tracer<'a>(&self, blob: &'a Blob<'a>) -> Result<Tracer<'a>> {
        let mut choice = Choice::default();
        (choice.kernel, choice.group_rays) = (self.kernel.unwrap_or_default(), self.group_rays);
        let tracer = match self.device {
            Place::Cpu => Tracer::Cpu(CpuTracer::new(blob)?.prepared()),
            Place::Gpu => {
                Tracer::on_gpu(gpu::adapters().first().context(gpu::NO_ADAPTER)?, blob, choice)?
            }
            Place::Auto => {
                let adapter = gpu::adapters().into_iter().find(gpu::is_hardware);
                let adapter = adapter.context("no hardware GPU was found");
                match adapter.and_then(|adapter| Tracer::on_gpu(&adapter, blob, choice)) {
                    Ok(tracer) => tracer,
                    Err(reason) => self.fall_back(blob, &reason)?,
                }
            }
        };
        console::note(format!("tracing on {tracer}"));
        Ok(tracer)
    }

    fn fall_back<'a>(&self, blob: &'a Blob<'a>, reason: &anyhow::Error) -> Result<Tracer<'a>> {
        console::note(format!("{reason:#}"));
        if let Some(flag) = self.gpu_flag() {
            console::warning(format!(
                "{flag} has no effect on the CPU; --device gpu insists on a GPU"
            ));
        }
        Ok(Tracer::Cpu(CpuTracer::new(blob)?.prepared()))
    }
}

/// A blob that is ready for rays.
pub(crate) enum Tracer<'a> {
    Cpu(CpuTracer<'a>),
    Gpu { gpu: Gpu, tracer: Box<boxwood::Tracer>, choice: Choice },
}

impl Tracer<'_> {
    fn on_gpu(adapter: &wgpu::Adapter, blob: &Blob<'_>, choice: Choice) -> Result<Self> {
        let gpu = Gpu::open(adapter)?;
        let upload = || boxwood::Tracer::with_options(&gpu.device, &gpu.queue, blob, choice);
        Ok(Self::Gpu { tracer: Box::new(gpu.guard(upload).map_err(advise)?), gpu, choice })
    }

    pub(crate) fn trace(&self, rays: &[Ray], query: RayQuery) -> Result<Vec<Hit>> {
        match self {
            Self::Cpu(tracer) => Ok(tracer.trace(rays, query)),
            Self::Gpu { gpu, tracer, .. } => {
                gpu.guard(|| block_on(tracer.trace(rays, query))).map_err(advise)
            }
        }
    }

    /// What it costs to find each ray's closest hit.
    pub(crate) fn work(&self, rays: &[Ray]) -> Result<Vec<Work>> {
        let query = RayQuery::CLOSEST;
        match self {
            Self::Cpu(tracer) => Ok(tracer.work(rays, query)),
            Self::Gpu { gpu, tracer, .. } => {
                gpu.guard(|| block_on(tracer.work(rays, query))).map_err(advise)
            }
        }
    }
}

fn advise(error: anyhow::Error) -> anyhow::Error {
    anyhow::anyhow!("{error:#}; --device cpu needs no GPU")
}

impl fmt::Display for Tracer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu(_) => {
                write!(f, "the CPU, {}", counted(rayon::current_num_threads() as u64, "thread"))
            }
            Self::Gpu { gpu, choice, .. } => write!(f, "the GPU, {}, {choice} kernel", gpu.name),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use boxwood::{Builder, Geometry};

    #[test]
    fn a_lost_device_is_an_error_and_no_panic() -> Result<()> {
        let corners = [[-1.0, -1.0, 2.0], [1.0, -1.0, 2.0], [0.0, 1.0, 2.0]];
        let blob = Builder::default().build(Geometry::unindexed(&corners)?)?;
        let tracer =
            DeviceArgs { device: Place::Gpu, kernel: None, group_rays: false }.tracer(&blob)?;
        let rays = [Ray::new([0.0; 3], [0.0, 0.0, 1.0])];
        assert!(tracer.trace(&rays, RayQuery::CLOSEST)?[0].is_hit());

        let Tracer::Gpu { gpu, .. } = &tracer else { panic!("it is not on a GPU") };
        gpu.device.destroy();
        // A real loss is announced at once, and this one only in a poll.
        gpu.device.poll(wgpu::PollType::wait_indefinitely())?;
        let error = tracer.trace(&rays, RayQuery::CLOSEST).unwrap_err();
        assert!(format!("{error:#}").contains("lost"), "{error:#}");
        Ok(())
    }
}
