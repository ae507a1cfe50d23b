//! Joins the WGSL files that a kernel and a scene need.

use crate::prefix::{add_prefix, is_identifier};
use crate::{Error, Kernel};
use alloc::format;
use alloc::string::String;
use bvh_format::gpu::{Shape, Storage};

/// The words of workgroup memory that every WebGPU device has.
const WORKGROUP_WORDS: u32 = 4096;

/// A kernel set up for one shape of scene. Equal values give equal text, and can share pipelines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shader {
    kernel: Kernel,
    shape: Shape,
    group: u32,
    first_binding: u32,
    /// Whether the scene's bindings end with the driver's TLAS, and whether rays go through it.
    binds_tlas: bool,
    hardware_rays: bool,
    lanes: u32,
    filter: bool,
    intersector: bool,
    count: bool,
}

impl Shader {
    /// Sets `kernel` up for a scene, given its [`Packed::shape`](bvh_format::gpu::Packed::shape).
    pub fn new(kernel: Kernel, shape: Shape) -> Result<Self, Error> {
        if shape.layout != kernel.layout() {
            return Err(Error::Layout(kernel));
        }
        // Deep stacks in workgroup memory leave room for only half the lanes.
        let is_deep = kernel == Kernel::Workgroup && shape.stack_size > WORKGROUP_WORDS / 64;
        Ok(Self {
            kernel,
            shape,
            group: 0,
            first_binding: 0,
            binds_tlas: false,
            hardware_rays: false,
            lanes: if is_deep { 32 } else { 64 },
            filter: false,
            intersector: shape.has_custom,
            count: false,
        })
    }

    /// Puts the scene's bindings in this bind group, not in group 0.
    #[must_use]
    pub fn with_group(self, group: u32) -> Self {
        Self { group, ..self }
    }

    /// Numbers the scene's bindings from this one, not from 0, so that it can share a group with your own.
    #[must_use]
    pub fn with_first_binding(self, first_binding: u32) -> Self {
        Self { first_binding, ..self }
    }

    /// Traces through wgpu's ray queries, and a TLAS that is bound after the storage buffers. `hardware.wgsl`
    /// says how that must be built. It has no effect but on the `wide` kernel and a scene of triangles.
    #[must_use]
    pub fn with_hardware_rays(self) -> Self {
        let is_served = self.kernel == Kernel::Wide && !self.shape.has_custom;
        Self { binds_tlas: is_served, hardware_rays: is_served, ..self }
    }

    /// Traces with the kernel again, for a scene that keeps an unused TLAS among its bindings.
    #[must_use]
    pub fn with_idle_tlas(self) -> Self {
        Self { binds_tlas: true, hardware_rays: false, ..self }
    }

    /// Whether rays go through the driver's ray queries. With counters they do not.
    pub fn uses_hardware_rays(&self) -> bool {
        self.hardware_rays && !self.count
    }

    /// The number of bindings that the scene takes in its group.
    pub fn binding_count(&self) -> u32 {
        1 + self.shape.storage.buffer_count() + u32::from(self.binds_tlas)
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
    /// [`Self::batch`] then writes a [`RayCost`](crate::batch::RayCost) for each ray, and no hit.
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
        if self.kernel == Kernel::Workgroup {
            self.shape.stack_size.saturating_mul(4 * self.lanes)
        } else {
            0
        }
    }

    /// Whether the scene has custom primitives, so that your WGSL must define `bxw_intersect`.
    pub fn needs_intersector(&self) -> bool {
        self.shape.has_custom
    }

    /// The scene's bindings and the functions that query it, to put before your own WGSL. Without
    /// [`Self::directives`], it may also come after.
    pub fn library(&self) -> String {
        String::from(self.directives()) + wgsl!("interface/types") + &self.declarations()
    }

    /// The `enable` line that the library starts with, if it needs one. WGSL takes those only at the top of a module.
    pub fn directives(&self) -> &'static str {
        if self.uses_hardware_rays() { "enable wgpu_ray_query; " } else { "" }
    }

    /// A whole module: your WGSL, and then the library. Yours may start with directives, and keeps its line numbers.
    pub fn link(&self, own: &str) -> String {
        format!("{}{own}\n{}{}", self.directives(), wgsl!("interface/types"), self.declarations())
    }

    /// The library as a WESL module, which imports any `bxw_filter` and `bxw_intersect` from your module at
    /// `hooks`, such as `package::main`.
    pub fn wesl_module(&self, hooks: &str) -> Result<String, Error> {
        if !hooks.split("::").all(is_identifier) {
            return Err(Error::BadName(hooks.into()));
        }
        let names = [(self.filter, "bxw_filter"), (self.intersector, "bxw_intersect")];
        let imported = names.into_iter().filter(|(is_own, _)| *is_own);
        let imports = imported.map(|(_, name)| format!("import {hooks}::{name};\n"));
        Ok(String::from_iter(imports) + &self.library())
    }

    /// The library of a further scene, to put in a module that has another's [`Self::library`]. With the prefix
    /// `props_`, its functions are `props_bxw_closest_hit` and so on, and its filter is `props_bxw_filter`.
    /// Rays, hits, flags and `bxw_is_hit` keep their names. It leaves out [`Self::directives`].
    pub fn prefixed_library(&self, prefix: &str) -> Result<String, Error> {
        match is_identifier(prefix) {
            true => Ok(add_prefix(&self.declarations(), prefix)),
            false => Err(Error::BadName(prefix.into())),
        }
    }

    /// All of the library that belongs to one scene.
    fn declarations(&self) -> String {
        let shape = self.shape;
        let numbers = [
            ("BXW_GROUP", self.group),
            ("BXW_BINDING", self.first_binding),
            (
                "BXW_TLAS_BINDING",
                self.first_binding.saturating_add(1 + shape.storage.buffer_count()),
            ),
            ("BXW_STACK", shape.stack_size),
            ("BXW_LANES", self.lanes),
        ];
        let switches = [
            ("BXW_INSTANCED", shape.is_instanced),
            ("BXW_INDEXED", shape.is_indexed),
            ("BXW_CUSTOM", shape.has_custom),
            ("BXW_UNHITTABLE", shape.has_unhittable),
            ("BXW_FILTER", self.filter),
            ("BXW_COUNT", self.count),
            ("BXW_HARDWARE", self.uses_hardware_rays()),
        ];
        let mut text = String::new();
        text.extend(numbers.map(|(name, value)| format!("const {name} = {value}u;\n")));
        text.extend(switches.map(|(name, value)| format!("const {name} = {value};\n")));
        text += wgsl!("interface/api", "interface/surface", "interface/spawn");
        text += wgsl!("geometry/rounding", "geometry/ray", "geometry/instance", "geometry/box");
        text += wgsl!("geometry/triangle", "geometry/triangle_precise", "geometry/hits");
        text += wgsl!("storage/contract", "storage/unpack", "storage/records");
        text += match shape.storage {
            Storage::TwoBuffers => wgsl!("storage/two_buffers"),
            Storage::FourPages => wgsl!("storage/pages", "storage/pages_4"),
            Storage::SixPages => wgsl!("storage/pages", "storage/pages_6"),
        };
        text += match self.kernel {
            Kernel::Wide => wgsl!("kernels/wide", "kernels/wide_leaves", "kernels/stack_private"),
            Kernel::Ordered => wgsl!("kernels/binary", "kernels/ordered", "kernels/stack_private"),
            Kernel::Workgroup => {
                wgsl!("kernels/binary", "kernels/ordered", "kernels/stack_workgroup")
            }
            Kernel::Stackless => wgsl!("kernels/binary", "kernels/stackless"),
        };
        if self.kernel == Kernel::Wide {
            text += match self.uses_hardware_rays() {
                true => wgsl!("kernels/hardware"),
                false => wgsl!("kernels/wide_rays"),
            };
            text += wgsl!("interface/points", "points/closest", "points/triangle_distance");
        }
        if shape.has_solids {
            text += wgsl!("interface/solids", "points/contract", "points/inside");
            text += wgsl!("points/crossings", "points/solid_angle");
        }
        text += if self.filter { "" } else { wgsl!("interface/no_filter") };
        text += if self.intersector { "" } else { wgsl!("interface/no_custom") };
        text
    }

    /// The library, with the entry points `bxw_closest_hits` and `bxw_any_hits`, which trace a
    /// buffer of rays. The [`batch`](crate::batch) module describes their bindings.
    pub fn batch(&self) -> String {
        self.batch_with("")
    }

    /// As [`Self::batch`], [linked](Self::link) with the WGSL of your hooks.
    pub fn batch_with(&self, hooks: &str) -> String {
        let store = match self.count {
            true => wgsl!("passes/store_counters"),
            false => wgsl!("passes/store_hits"),
        };
        self.link(hooks) + wgsl!("passes/batch_common", "passes/batch") + store
    }

    /// The library, with the entry point `bxw_distances` for a buffer of points, and for a scene with its
    /// solids `bxw_signed_distances`. They call no hooks. Only the `wide` kernel has point queries.
    pub fn point_batch(&self) -> Result<String, Error> {
        if self.kernel != Kernel::Wide {
            return Err(Error::NoPointQueries(self.kernel));
        }
        let library =
            Self { filter: false, intersector: false, hardware_rays: false, ..*self }.library();
        let signed = if self.shape.has_solids { wgsl!("passes/signed_distances") } else { "" };
        Ok(library + wgsl!("passes/batch_common", "passes/distances", "passes/store_hits") + signed)
    }
}
