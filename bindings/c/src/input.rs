//! Reads the caller's strided meshes and matrices.

use crate::status::{Result, bad_argument, input, required};
use std::ffi::c_void;

/// A coordinate is a `float`.
pub const BOXWOOD_FLOAT: u32 = 0;
/// A coordinate is a `double`.
pub const BOXWOOD_DOUBLE: u32 = 1;
/// An index is a `uint32_t`.
pub const BOXWOOD_UINT32: u32 = 0;
/// An index is a `uint16_t`.
pub const BOXWOOD_UINT16: u32 = 2;

/// The most vertices or triangles in a mesh.
const MAX_COUNT: usize = 1 << 30;

/// Positions, which may lie within larger vertices.
#[repr(C)]
pub struct boxwood_vertices {
    /// The first position's x, which y and z follow.
    pub data: *const c_void,
    /// The number of vertices.
    pub count: usize,
    /// The bytes from one vertex to the next, or 0 if the positions are packed.
    pub stride: usize,
    /// BOXWOOD_FLOAT or BOXWOOD_DOUBLE.
    pub format: u32,
}

/// Three indices for each triangle. From the front, its corners run anticlockwise.
#[repr(C)]
pub struct boxwood_triangles {
    /// The first index, or NULL if each three vertices are a triangle.
    pub data: *const c_void,
    /// The number of triangles. With no indices it may be 0, for all the vertices.
    pub count: usize,
    /// The bytes from one triangle to the next, or 0 if they are packed.
    pub stride: usize,
    /// BOXWOOD_UINT32 or BOXWOOD_UINT16.
    pub format: u32,
}

/// A triangle mesh.
#[repr(C)]
pub struct boxwood_mesh {
    /// Its vertices.
    pub vertices: boxwood_vertices,
    /// Its triangles.
    pub triangles: boxwood_triangles,
}

/// A mesh, placed in the world.
#[repr(C)]
pub struct boxwood_object {
    /// An index into the meshes.
    pub mesh: usize,
    /// 16 doubles, column by column as in OpenGL and glTF, from the mesh to the world. NULL leaves it unmoved.
    pub transform: *const f64,
}

impl boxwood_vertices {
    /// # Safety
    ///
    /// The fields must describe memory that can be read.
    pub(crate) unsafe fn read(&self) -> Result<Vec<[f64; 3]>> {
        let Self { data, count, stride, format } = *self;
        // SAFETY: the caller's promise.
        unsafe {
            match format {
                BOXWOOD_FLOAT => gather::<f32, _>("vertices", data, count, stride),
                BOXWOOD_DOUBLE => gather::<f64, _>("vertices", data, count, stride),
                _ => Err(bad_argument(
                    "the vertices' format must be BOXWOOD_FLOAT or BOXWOOD_DOUBLE",
                )),
            }
        }
    }
}

impl boxwood_triangles {
    /// # Safety
    ///
    /// The fields must describe memory that can be read.
    pub(crate) unsafe fn read(&self, vertex_count: usize) -> Result<Vec<[u32; 3]>> {
        let Self { data, count, stride, format } = *self;
        if data.is_null() {
            let whole = vertex_count / 3;
            return match vertex_count.is_multiple_of(3) && (count == 0 || count == whole) {
                true => Ok((0..whole as u32).map(|at| [0, 1, 2].map(|k| 3 * at + k)).collect()),
                false => Err(bad_argument(format!(
                    "with no indices, {vertex_count} vertices are not three for each of {} triangles",
                    if count == 0 { whole + 1 } else { count }
                ))),
            };
        }
        // SAFETY: the caller's promise.
        unsafe {
            match format {
                BOXWOOD_UINT32 => gather::<u32, _>("triangles", data, count, stride),
                BOXWOOD_UINT16 => gather::<u16, _>("triangles", data, count, stride),
                _ => Err(bad_argument(
                    "the triangles' format must be BOXWOOD_UINT32 or BOXWOOD_UINT16",
                )),
            }
        }
    }
}

/// Reads three `T` from every `stride` bytes, at any alignment. The bytes between them are not touched.
unsafe fn gather<T: Copy + Into<U>, U>(
    name: &str,
    data: *const c_void,
    count: usize,
    stride: usize,
) -> Result<Vec<[U; 3]>> {
    let size = size_of::<[T; 3]>();
    let stride = if stride == 0 { size } else { stride };
    if stride < size {
        return Err(bad_argument(format!(
            "the stride of the {name} is {stride} bytes, and each takes {size}"
        )));
    }
    if count > MAX_COUNT
        || count.checked_mul(stride).is_none_or(|bytes| bytes > isize::MAX as usize)
    {
        return Err(bad_argument(format!("{count} {name}, {stride} bytes apart, are too many")));
    }
    required(name, (count == 0 || !data.is_null()).then_some(()))?;
    // SAFETY: the caller promises that each item can be read.
    let item =
        |index: usize| unsafe { data.byte_add(index * stride).cast::<[T; 3]>().read_unaligned() };
    Ok((0..count).map(|index| item(index).map(Into::into)).collect())
}

/// The axes and the translation of a matrix, or of the identity if that is null.
///
/// # Safety
///
/// Any other pointer must lead to 16 doubles.
pub(crate) unsafe fn columns(matrix: *const f64) -> Result<[[f64; 3]; 4]> {
    if matrix.is_null() {
        return Ok(boxwood::Affine::from(boxwood::Transform::IDENTITY).0);
    }
    // SAFETY: the caller's promise.
    let matrix = unsafe { input("transform", matrix, 16)? };
    let last_row = [3, 7, 11, 15].map(|at| matrix[at]);
    let is_affine = last_row
        .iter()
        .zip([0.0, 0.0, 0.0, 1.0])
        .all(|(given, usual)| (given - usual).abs() <= 1e-6);
    match is_affine && matrix.iter().all(|value| value.is_finite()) {
        true => Ok([0, 4, 8, 12].map(|at| [0, 1, 2].map(|k| matrix[at + k]))),
        false => Err(bad_argument(
            "a transform must be finite, and go column by column: items 3, 7, 11 and 15 are 0, 0, 0 and 1",
        )),
    }
}
