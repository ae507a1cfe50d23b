//! A file for each command: its flags, and what it does with them.

pub(crate) mod args;
mod bake;
mod bench;
mod convert;
mod demo;
mod devices;
mod distance;
mod inspect;
mod render;
mod trace;
#[cfg(feature = "view")]
mod view;

/// Build a bounding volume hierarchy once, ship it as a file, and trace it on any GPU
#[derive(clap::Parser)]
#[command(name = "boxwood", version)]
pub(crate) enum Command {
    /// Build a mesh file into a blob
    Bake(bake::Bake),
    /// Make a blob compact, or plain again
    Convert(convert::Convert),
    /// Check a blob, and say what it holds
    Inspect(inspect::Inspect),
    /// Trace a NumPy array of rays through a blob
    Trace(trace::Trace),
    /// Find the distance to a blob from a NumPy array of points, or over a grid
    Distance(distance::Distance),
    /// Draw a picture of a blob or a mesh file
    Render(render::Render),
    /// Look around a mesh file in a window, with traced shadows
    #[cfg(feature = "view")]
    View(view::View),
    /// Time every kernel on a scene, with and without grouping rays
    Bench(bench::Bench),
    /// List the GPUs that wgpu finds; fail if there is none
    Devices,
    /// Grow a garden, bake it, and draw it
    Demo(demo::Demo),
}

impl Command {
    pub(crate) fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Bake(bake) => bake.run(),
            Self::Convert(convert) => convert.run(),
            Self::Inspect(inspect) => inspect.run(),
            Self::Trace(trace) => trace.run().map_err(args::advise_cpu),
            Self::Distance(distance) => distance.run().map_err(args::advise_cpu),
            Self::Render(render) => render.run().map_err(args::advise_cpu),
            #[cfg(feature = "view")]
            Self::View(view) => view.run(),
            Self::Bench(bench) => bench.run(),
            Self::Devices => devices::run(),
            Self::Demo(demo) => demo.run().map_err(args::advise_cpu),
        }
    }
}
