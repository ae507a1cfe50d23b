//! The traversal kernels.

use crate::Error;
use bvh_format::gpu::Layout;

/// A way to traverse the BVH. All give the same hits, within rounding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kernel {
    /// A BVH4, with triangles in pairs: the fast path. It reads the wide layout.
    #[default]
    Wide,
    /// The nearer child first, with a local stack. It reads the binary layout: the blob as it is.
    Ordered,
    /// As `Ordered`, with the stack in workgroup memory, for GPUs where local arrays are slow.
    Workgroup,
    /// No stack, for GPUs short of registers. It reads the escape layout.
    Stackless,
}

impl Kernel {
    /// Every kernel.
    pub const ALL: &[Self] = &[Self::Wide, Self::Ordered, Self::Workgroup, Self::Stackless];

    /// The layout to pack a scene in for this kernel.
    pub fn layout(self) -> Layout {
        match self {
            Self::Wide => Layout::Wide,
            Self::Ordered | Self::Workgroup => Layout::Binary,
            Self::Stackless => Layout::Escape,
        }
    }

    /// Its name in lower case, which `parse` reads back.
    pub fn name(self) -> &'static str {
        match self {
            Self::Wide => "wide",
            Self::Ordered => "ordered",
            Self::Workgroup => "workgroup",
            Self::Stackless => "stackless",
        }
    }
}

impl core::fmt::Display for Kernel {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        f.pad(self.name())
    }
}

impl core::str::FromStr for Kernel {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let known = Self::ALL.iter().find(|kernel| kernel.name() == name);
        known.copied().ok_or_else(|| Error::UnknownKernel(name.into()))
    }
}
