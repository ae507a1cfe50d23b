//! The part of Embree 4's C interface that is measured, found at run time.

use anyhow::{Context, Result};
use libloading::Library;
use std::ffi::{c_char, c_void};
use std::sync::OnceLock;

pub(super) type Handle = *mut c_void;

/// `RTCBuildPrimitive`.
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
pub(super) struct Primitive {
    pub(super) min: [f32; 3],
    pub(super) geometry: u32,
    pub(super) max: [f32; 3],
    pub(super) number: u32,
}

/// `RTCBounds`.
#[repr(C, align(16))]
pub(super) struct Bounds(pub(super) [[f32; 4]; 2]);

/// `RTCRayHit`, with room to spare for a build with more levels of instances.
#[derive(Default)]
#[repr(C, align(16))]
pub(super) struct RayHit {
    pub(super) origin: [f32; 3],
    pub(super) t_min: f32,
    pub(super) direction: [f32; 3],
    pub(super) time: f32,
    pub(super) t_max: f32,
    pub(super) mask: u32,
    pub(super) rest: [u32; 18],
}

/// `RTCIntersectArguments` or `RTCOccludedArguments`, with no context and no callbacks.
#[repr(C)]
pub(super) struct RayArguments {
    pub(super) flags: u32,
    pub(super) features: u32,
    pub(super) rest: [usize; 4],
}

/// `RTCPointQuery`.
#[repr(C, align(16))]
pub(super) struct PointQuery {
    pub(super) point: [f32; 3],
    pub(super) time: f32,
    pub(super) radius: f32,
}

/// `RTCPointQueryContext` outside any instance, with room to spare for a build with more levels of them.
#[repr(C, align(16))]
pub(super) struct PointContext(pub(super) [u32; 160]);

/// The start of `RTCPointQueryFunctionArguments`.
#[repr(C)]
pub(super) struct PointArguments {
    pub(super) query: *mut PointQuery,
    pub(super) user: Handle,
    pub(super) primitive: u32,
}

/// `RTCBuildArguments`.
#[repr(C)]
pub(super) struct BuildArguments {
    pub(super) size: usize,
    pub(super) quality: u32,
    pub(super) flags: u32,
    pub(super) branching: u32,
    pub(super) max_depth: u32,
    pub(super) block: u32,
    pub(super) leaf_sizes: [u32; 2],
    pub(super) costs: [f32; 2],
    pub(super) bvh: Handle,
    pub(super) primitives: *mut Primitive,
    pub(super) count: usize,
    pub(super) capacity: usize,
    pub(super) create_node: unsafe extern "C" fn(Handle, u32, Handle) -> Handle,
    pub(super) set_children: unsafe extern "C" fn(Handle, *const [Handle; 2], u32, Handle),
    pub(super) set_bounds: unsafe extern "C" fn(Handle, *const [&Bounds; 2], u32, Handle),
    pub(super) create_leaf: unsafe extern "C" fn(Handle, *const Primitive, usize, Handle) -> Handle,
    pub(super) split: unsafe extern "C" fn(&Primitive, u32, f32, *mut Bounds, *mut Bounds, Handle),
    pub(super) progress: Handle,
    pub(super) user: Handle,
}

macro_rules! api {
    ($($field:ident = $symbol:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        pub(super) struct Api {
            $(pub(super) $field: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
        }

        fn find(library: &'static Library) -> Result<Api> {
            // SAFETY: each type is that of the function's declaration in Embree 4's headers.
            unsafe { Ok(Api { $($field: *library.get(stringify!($symbol).as_bytes())?,)* }) }
        }
    };
}

api! {
    new_device = rtcNewDevice(*const c_char) -> Handle;
    release_device = rtcReleaseDevice(Handle);
    device_error = rtcGetDeviceError(Handle) -> u32;
    monitor_memory = rtcSetDeviceMemoryMonitorFunction(Handle, extern "C" fn(Handle, isize, bool) -> bool, Handle);
    new_scene = rtcNewScene(Handle) -> Handle;
    set_scene_flags = rtcSetSceneFlags(Handle, u32);
    set_scene_quality = rtcSetSceneBuildQuality(Handle, u32);
    commit_scene = rtcCommitScene(Handle);
    release_scene = rtcReleaseScene(Handle);
    new_geometry = rtcNewGeometry(Handle, u32) -> Handle;
    share_buffer = rtcSetSharedGeometryBuffer(Handle, u32, u32, u32, *const c_void, usize, usize, usize);
    set_geometry_quality = rtcSetGeometryBuildQuality(Handle, u32);
    set_instanced_scene = rtcSetGeometryInstancedScene(Handle, Handle);
    set_transform = rtcSetGeometryTransform(Handle, u32, u32, &[[f32; 3]; 4]);
    geometry_of = rtcGetGeometry(Handle, u32) -> Handle;
    commit_geometry = rtcCommitGeometry(Handle);
    attach_geometry = rtcAttachGeometry(Handle, Handle) -> u32;
    release_geometry = rtcReleaseGeometry(Handle);
    intersect = rtcIntersect1(Handle, &mut RayHit, Handle);
    occluded = rtcOccluded1(Handle, &mut RayHit, Handle);
    intersect_8 = rtcIntersect8(*const i32, Handle, *mut f32, &RayArguments);
    occluded_8 = rtcOccluded8(*const i32, Handle, *mut f32, &RayArguments);
    intersect_16 = rtcIntersect16(*const i32, Handle, *mut f32, &RayArguments);
    occluded_16 = rtcOccluded16(*const i32, Handle, *mut f32, &RayArguments);
    point_query = rtcPointQuery(Handle, *mut PointQuery, *mut PointContext, unsafe extern "C" fn(&PointArguments) -> bool, Handle) -> bool;
    new_bvh = rtcNewBVH(Handle) -> Handle;
    build_bvh = rtcBuildBVH(&BuildArguments) -> Handle;
    allocate = rtcThreadLocalAlloc(Handle, usize, usize) -> Handle;
    release_bvh = rtcReleaseBVH(Handle);
}

/// The library that `EMBREE_LIBRARY` names, or the system's.
pub(super) fn api() -> Result<&'static Api, &'static anyhow::Error> {
    static API: OnceLock<Result<Api>> = OnceLock::new();
    let load = || {
        let name =
            std::env::var_os("EMBREE_LIBRARY").unwrap_or(libloading::library_filename("embree4"));
        // SAFETY: loading Embree runs only its own initialisers.
        let library = unsafe { Library::new(&name) }
            .with_context(|| format!("cannot load {}", name.display()))?;
        find(Box::leak(Box::new(library)))
    };
    API.get_or_init(load).as_ref()
}
