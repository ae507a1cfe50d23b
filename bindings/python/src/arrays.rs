//! Reads and writes NumPy's memory through the buffer protocol, with no copy of a whole array.

use crate::failure::{Failure, Result};
use bytemuck::Pod;
use pyo3::buffer::{ElementType, PyUntypedBuffer};
use pyo3::exceptions::{PyMemoryError, PyValueError};
use pyo3::prelude::*;
use std::marker::PhantomData;

/// An array of shape `(..., WIDTH)`, with any strides and any real type in the machine's byte order. Its rows are
/// numbered in C order.
pub(crate) struct Rows<const WIDTH: usize> {
    buffer: PyUntypedBuffer,
    element: ElementType,
    /// The length and the stride of each leading axis, the fastest first. Axes that run on evenly are joined.
    axes: Vec<(usize, isize)>,
    column_stride: isize,
    count: usize,
}

impl<const WIDTH: usize> FromPyObject<'_, '_> for Rows<WIDTH> {
    type Error = PyErr;

    fn extract(array: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let buffer = PyUntypedBuffer::get(&array)?;
        let element = ElementType::from_format(buffer.format());
        let is_real = match element {
            ElementType::Float { bytes } => bytes >= 4 && bytes == buffer.item_size(),
            ElementType::SignedInteger { bytes } | ElementType::UnsignedInteger { bytes } => {
                bytes == buffer.item_size()
            }
            _ => false,
        };
        let mut given = buffer.shape().iter().copied().zip(buffer.strides().iter().copied()).rev();
        let columns = given.next().filter(|&(length, _)| length == WIDTH);
        let (_, column_stride) = columns
            .filter(|_| is_real && buffer.suboffsets().is_none())
            .ok_or_else(|| PyValueError::new_err("an array has the wrong shape or type"))?;

        let mut axes = vec![(1, 0)];
        for (length, stride) in given.filter(|&(length, _)| length != 1) {
            match axes.last_mut() {
                Some(last) if last.0 == 1 => *last = (length, stride),
                Some(last) if last.1.checked_mul(last.0 as isize) == Some(stride) => {
                    last.0 *= length
                }
                _ => axes.push((length, stride)),
            }
        }
        let count = axes.iter().map(|axis| axis.0).product();
        Ok(Self { buffer, element, axes, column_stride, count })
    }
}

impl<const WIDTH: usize> Rows<WIDTH> {
    /// Calls `put` with each of `items` and its row, counting from row `first`.
    #[inline]
    pub(crate) fn read<T>(
        &self,
        first: usize,
        items: &mut [T],
        put: impl Fn(&mut T, [f64; WIDTH]),
    ) {
        assert!(first + items.len() <= self.count, "the arrays differ in length");
        macro_rules! read {
            ($number:ty) => {
                self.read_as(first, items, |item, row: [$number; WIDTH]| {
                    put(item, row.map(|value| value as f64))
                })
            };
        }
        match self.element {
            ElementType::Float { bytes: 4 } => read!(f32),
            ElementType::Float { .. } => read!(f64),
            ElementType::SignedInteger { bytes: 1 } => read!(i8),
            ElementType::SignedInteger { bytes: 2 } => read!(i16),
            ElementType::SignedInteger { bytes: 4 } => read!(i32),
            ElementType::SignedInteger { .. } => read!(i64),
            ElementType::UnsignedInteger { bytes: 1 } => read!(u8),
            ElementType::UnsignedInteger { bytes: 2 } => read!(u16),
            ElementType::UnsignedInteger { bytes: 4 } => read!(u32),
            _ => read!(u64),
        }
    }

    /// Every row.
    pub(crate) fn to_vec<T: Default + Copy>(
        &self,
        convert: impl Fn(f64) -> T,
    ) -> Result<Vec<[T; WIDTH]>> {
        let mut rows = Vec::new();
        rows.try_reserve_exact(self.count)
            .map_err(|cause| Failure(PyMemoryError::new_err(cause.to_string())))?;
        rows.resize(self.count, [T::default(); WIDTH]);
        self.read(0, &mut rows, |to, row| *to = row.map(&convert));
        Ok(rows)
    }

    #[inline]
    fn read_as<N: Pod, T>(
        &self,
        mut first: usize,
        mut items: &mut [T],
        put: impl Fn(&mut T, [N; WIDTH]),
    ) {
        let (run_length, stride) = self.axes[0];
        let start = self.buffer.buf_ptr().cast::<u8>().cast_const();
        while !items.is_empty() {
            let mut rest = first;
            let mut offset = 0;
            for &(length, stride) in &self.axes {
                offset += (rest % length) as isize * stride;
                rest /= length;
            }
            let (run, later) = items.split_at_mut(items.len().min(run_length - first % run_length));
            first += run.len();
            items = later;
            for item in run {
                let value = |column: usize| {
                    // SAFETY: `read` has checked that the row exists, and chose an `N` of the items' size. The buffer
                    // keeps the memory alive. As with NumPy's own calls, other threads must not write it meanwhile.
                    unsafe {
                        start
                            .offset(offset + column as isize * self.column_stride)
                            .cast::<N>()
                            .read_unaligned()
                    }
                };
                put(item, std::array::from_fn(value));
                offset += stride;
            }
        }
    }
}

/// A contiguous array of `T` that the Python half has made, and shows to no other code while it is in use here.
pub(crate) struct Records<T>(PyUntypedBuffer, PhantomData<T>);

impl<T: Pod> FromPyObject<'_, '_> for Records<T> {
    type Error = PyErr;

    fn extract(array: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let buffer = PyUntypedBuffer::get(&array)?;
        let is_whole =
            buffer.len_bytes() % size_of::<T>() == 0 && buffer.buf_ptr().cast::<T>().is_aligned();
        match is_whole && buffer.is_c_contiguous() && !buffer.readonly() {
            true => Ok(Self(buffer, PhantomData)),
            false => Err(PyValueError::new_err("an array of results has the wrong layout")),
        }
    }
}

impl<T: Pod> Records<T> {
    pub(crate) fn as_slice(&self) -> &[T] {
        // SAFETY: `extract` has checked the layout, and any bytes are a `T`.
        unsafe {
            std::slice::from_raw_parts(self.0.buf_ptr().cast(), self.0.len_bytes() / size_of::<T>())
        }
    }

    pub(crate) fn as_mut_slice(&mut self) -> &mut [T] {
        // SAFETY: as in `as_slice`. The array is writable, and nothing else refers to it yet.
        unsafe {
            std::slice::from_raw_parts_mut(
                self.0.buf_ptr().cast(),
                self.0.len_bytes() / size_of::<T>(),
            )
        }
    }
}
