//! Choices made when a scene is uploaded.

use boxwood_shaders::Kernel;
use std::fmt;

/// How a [`Tracer`](crate::Tracer) is set up.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The way to traverse the BVH.
    pub kernel: Kernel,
    /// Whether passes first sort their rays by origin and direction. Hits keep the caller's order.
    /// It pays only for rays in no order; [`Tracer::tune`](crate::Tracer::tune) tells.
    pub group_rays: bool,
    /// The storage buffers that the scene must leave for your own shader or hooks, besides two for
    /// rays and hits. It matters only to a scene too large for two.
    pub spare_storage_buffers: u32,
    /// Whether the meshes are also repaired and uploaded as solids, which signed distances and inside tests
    /// need. It takes about as long as a `balanced` build, at most. Only the `wide` kernel reads them.
    pub solids: bool,
    /// Whether rays go through the driver's own BVH and its ray-tracing cores, on a device that was opened with
    /// `Features::EXPERIMENTAL_RAY_QUERY` and the adapter's limits. Where they cannot, the kernel traces them, and
    /// [`Tracer::hardware_fallback`](crate::Tracer::hardware_fallback) says why.
    pub hardware_rays: bool,
}

impl From<Kernel> for Options {
    fn from(kernel: Kernel) -> Self {
        Self { kernel, ..Self::default() }
    }
}

impl Options {
    /// These options, with [`Self::hardware_rays`] set.
    #[must_use]
    pub fn with_hardware_rays(self) -> Self {
        Self { hardware_rays: true, ..self }
    }

    /// These options, with the kernel and the grouping of a choice.
    #[must_use]
    pub fn with_choice(self, Choice { kernel, group_rays }: Choice) -> Self {
        Self { kernel, group_rays, ..self }
    }
}

impl From<Choice> for Options {
    fn from(choice: Choice) -> Self {
        Self::default().with_choice(choice)
    }
}

/// The options that affect only speed. To store one, print it and later parse it: `wide+grouped`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Choice {
    /// As in [`Options::kernel`].
    pub kernel: Kernel,
    /// As in [`Options::group_rays`].
    pub group_rays: bool,
}

const GROUPED: &str = "+grouped";

impl Choice {
    /// Every choice, the default first.
    pub fn all() -> impl Iterator<Item = Self> {
        let both = |&kernel| [false, true].map(|group_rays| Self { kernel, group_rays });
        Kernel::ALL.iter().flat_map(both)
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&[self.kernel.name(), if self.group_rays { GROUPED } else { "" }].concat())
    }
}

impl std::str::FromStr for Choice {
    type Err = crate::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let kernel = text.strip_suffix(GROUPED);
        Ok(Self { kernel: kernel.unwrap_or(text).parse()?, group_rays: kernel.is_some() })
    }
}
