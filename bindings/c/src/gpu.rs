//! The WGSL and the buffers of the `wide` kernel, for any WebGPU.

use crate::scene::boxwood_scene;
use crate::status::{bad_argument, boxwood_status, c_string, guard, output, required};
use boxwood::format::gpu::{Layout, Limits, Packer};
use boxwood::shaders::{Kernel, Shader};
use std::ffi::{CString, c_char, c_void};

/// How a scene is packed for a GPU. All zeros is the default.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct boxwood_gpu_options {
    /// The bind group that the scene takes.
    pub group: u32,
    /// The storage buffers that it may take, from 2. With 0 that is 6, which leaves two of WebGPU's usual eight.
    pub storage_buffers: u32,
    /// The device's largest storage binding, or 0 for WebGPU's usual 128 MiB.
    pub binding_bytes: u64,
    /// Whether the WGSL has inside tests and signed distances.
    pub solids: bool,
    /// Whether the WGSL asks your `fn bxw_filter(hit: BxwHit) -> bool` about each hit.
    pub filter: bool,
}

/// The contents of a buffer.
#[repr(C)]
pub struct boxwood_buffer {
    /// Its bytes.
    pub data: *const c_void,
    /// Their number, which is a multiple of 4.
    pub size: usize,
}

/// A scene as a GPU needs it. Do not store it: the bytes change with the kernels.
#[repr(C)]
pub struct boxwood_gpu_scene {
    /// The bindings, and functions such as `bxw_closest_hit`, to put before your own WGSL.
    pub wgsl: *const c_char,
    /// One for each binding, from 0. The first is a uniform buffer, and the others are read-only storage.
    pub buffers: *const boxwood_buffer,
    /// Their number.
    pub buffer_count: usize,
    /// The point of the world that the shader's coordinates count from. It is 0 unless the scene is far away.
    pub origin: [f64; 3],
}

/// What the caller sees, and then what its pointers lead to.
#[repr(C)]
struct Owner(boxwood_gpu_scene, CString, Vec<boxwood_buffer>, Vec<Vec<u8>>);

/// Packs the scene as it now is. `options` may be NULL. The result does not need the scene.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn boxwood_gpu_pack(
    scene: Option<&boxwood_scene>,
    options: Option<&boxwood_gpu_options>,
    packed: *mut *mut boxwood_gpu_scene,
) -> boxwood_status {
    guard(|| {
        // SAFETY: the header's rules for pointers.
        let packed = unsafe { output("packed", packed, 1)? }[0].write(std::ptr::null_mut());
        let blob = boxwood::recenter(required("scene", scene)?.world.blob()?)?;
        let options = options.copied().unwrap_or_default();
        let mut limits = Limits::default();
        if options.storage_buffers == 1 {
            return Err(bad_argument("a scene needs at least 2 storage buffers"));
        }
        if options.storage_buffers != 0 {
            limits.storage_buffers = options.storage_buffers;
        }
        if options.binding_bytes != 0 {
            limits.binding_bytes = options.binding_bytes;
        }
        let packer = match options.solids {
            true => Packer::with_solids(&blob, limits)?,
            false => Packer::new(&blob, Layout::Wide, limits)?,
        };
        let shader = Shader::new(Kernel::Wide, packer.shape())?.with_group(options.group);
        let wgsl = c_string(&if options.filter { shader.with_filter() } else { shader }.library());

        let mut contents = vec![packer.uniform().to_vec()];
        contents.extend(packer.buffer_sizes().into_iter().map(|size| vec![0; size as usize]));
        packer.write(contents[1..].iter_mut().map(Vec::as_mut_slice).collect())?;
        let buffers = contents
            .iter()
            .map(|bytes| boxwood_buffer { data: bytes.as_ptr().cast(), size: bytes.len() });
        let buffers = Vec::from_iter(buffers);
        let seen = boxwood_gpu_scene {
            wgsl: wgsl.as_ptr(),
            buffers: buffers.as_ptr(),
            buffer_count: buffers.len(),
            origin: blob.origin(),
        };
        *packed = Box::into_raw(Box::new(Owner(seen, wgsl, buffers, contents))).cast();
        Ok(())
    })
}

/// Frees what boxwood_gpu_pack gave. NULL is allowed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn boxwood_gpu_free(packed: *mut boxwood_gpu_scene) {
    if !packed.is_null() {
        // SAFETY: it is the first field of an `Owner` that `boxwood_gpu_pack` boxed, and the caller gives it up.
        drop(unsafe { Box::from_raw(packed.cast::<Owner>()) });
    }
}
