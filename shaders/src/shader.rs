//! Joins the WGSL files that a kernel and a scene need.

use crate::{Error, Kernel, VERSION};
use alloc::format;
use alloc::string::String;

macro_rules! wgsl {
    ($($name:literal),+) => { concat!($(include_str!(concat!("../wgsl/", $name, ".wgsl")), "\n"),+) };
}

/// The words of workgroup memory that every WebGPU device has.
const WORKGROUP_WORDS: u32 = 4096;

/// A kernel set up for one shape of scene. Equal values give equal text, and can share pipelines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shader {
    kernel: Kernel,
    stack: u32,
    buffers: u32,
    instanced: bool,
    indexed: bool,
    custom: bool,
    /// Whether the trees hold triangles that cannot be hit.
    dirty: bool,
    group: u32,
    lanes: u32,
    filter: bool,
    intersector: bool,
    count: bool,
}

impl Shader {
    /// Sets `kernel` up for a scene, given its `bvh_format::gpu::Packed::shape`.
    pub fn new(kernel: Kernel, shape: &[u32]) -> Result<Self, Error> {
        let &[VERSION, layout, stack, buffers, instanced, custom, indexed, dirty] = shape else {
            let other = shape.first().filter(|&&version| version != VERSION);
            return Err(other.map_or(Error::Layout(kernel), |&version| Error::Version(version)));
        };
        match (kernel, layout) {
            (Kernel::Wide, 0)
            | (Kernel::Ordered | Kernel::Workgroup, 1)
            | (Kernel::Stackless, 2) => {}
            _ => return Err(Error::Layout(kernel)),
        }
        let crowded = kernel == Kernel::Workgroup && stack > WORKGROUP_WORDS / 64;
        Ok(Self {
            kernel,
            stack,
            buffers,
            instanced: instanced != 0,
            indexed: indexed != 0,
            custom: custom != 0,
            dirty: dirty != 0,
            group: 0,
            lanes: if crowded { 32 } else { 64 },
            filter: false,
            intersector: custom != 0,
            count: false,
        })
    }

    /// Puts the scene's bindings in this bind group, not in group 0.
    #[must_use]
    pub fn with_group(self, group: u32) -> Self {
        Self { group, ..self }
    }

    /// Asks your `fn bxw_filter(hit: BxwHit) -> bool` whether each hit counts.
    #[must_use]
    pub fn with_filter(self) -> Self {
        Self { filter: true, ..self }
    }

    /// Says that your WGSL defines `bxw_intersect`, even if this scene has no need of it.
    #[must_use]
    pub fn with_intersector(self) -> Self {
        Self { intersector: true, ..self }
    }

    /// Counts each ray's tests, for `bxw_tests()`.
    ///
    /// [`Self::batch`] then writes four `u32` after each hit's `t`: the
    /// boxes and the triangles tested, the rounds of the kernel's loop, and the invocation's index.
    #[must_use]
    pub fn with_counters(self) -> Self {
        Self { count: true, ..self }
    }

    /// The invocations in a workgroup of [`Self::batch`]. With the `workgroup` kernel, your own
    /// workgroups may be no larger. It is `BXW_LANES` in WGSL.
    pub fn lanes(&self) -> u32 {
        self.lanes
    }

    /// The workgroup memory that the kernel takes, which only `workgroup` does.
    pub fn workgroup_bytes(&self) -> u32 {
        if self.kernel == Kernel::Workgroup { self.stack.saturating_mul(4 * self.lanes) } else { 0 }
    }

    /// Whether the scene has custom primitives, so that your WGSL must define `bxw_intersect`.
    pub fn needs_intersector(&self) -> bool {
        self.custom
    }

    /// The scene's bindings and the tracing functions, to put before or after your own WGSL.
    pub fn library(&self) -> String {
        let numbers = [("GROUP", self.group), ("STACK", self.stack), ("LANES", self.lanes)];
        let switches = [
            ("INSTANCED", self.instanced),
            ("INDEXED", self.indexed),
            ("CUSTOM", self.custom),
            ("DIRTY", self.dirty),
            ("FILTER", self.filter),
            ("COUNT", self.count),
        ];
        let mut text = String::new();
        text.extend(numbers.map(|(name, value)| format!("const BXW_{name} = {value}u;\n")));
        text.extend(switches.map(|(name, value)| format!("const BXW_{name} = {value};\n")));
        text += wgsl!("api", "rounding", "ray", "intersect", "crossing", "seams");
        text += wgsl!("scene", "surface", "spawn");
        text += match self.buffers {
            4 => wgsl!("pages", "pages_4"),
            6 => wgsl!("pages", "pages_6"),
            _ => wgsl!("storage"),
        };
        text += match self.kernel {
            Kernel::Wide => wgsl!("wide", "leaves", "stack_private"),
            Kernel::Ordered => wgsl!("binary", "ordered", "stack_private"),
            Kernel::Workgroup => wgsl!("binary", "ordered", "stack_workgroup"),
            Kernel::Stackless => wgsl!("binary", "stackless"),
        };
        text += if self.filter { "" } else { wgsl!("no_filter") };
        text += if self.intersector { "" } else { wgsl!("no_custom") };
        text
    }

    /// The library, with the entry points `bxw_closest_hits` and `bxw_any_hits`.
    ///
    /// The group after the scene's holds a uniform of two `u32` (the flags and the mask), the
    /// rays and the hits, at bindings 0, 1 and 2. Every bound ray is traced; one that the
    /// driver cuts short gets a `t` of NaN. If the flags will
    /// always be 0, overriding `bxw_may_cull` with false saves a little time. So does overriding
    /// `bxw_may_be_cut_short` with false, on any adapter but a software one.
    pub fn batch(&self) -> String {
        self.library() + wgsl!("batch")
    }
}
