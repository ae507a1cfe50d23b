//! The ways to walk a tree.

use crate::Error;

/// A way to walk the tree. All give the same hits, within rounding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kernel {
    /// Four children a node: the fast path. It reads the wide layout.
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
