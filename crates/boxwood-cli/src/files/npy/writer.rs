//! Writes an array of floats, or of hits as records.

use super::Shape;
use boxwood::Hit;
use bytemuck::Pod;
use npyz::{DType, Field, Order, WriteOptions, WriterBuilder};
use std::io::{self, Write};
use std::marker::PhantomData;

pub(crate) struct ArrayWriter<T, W>(W, PhantomData<T>);

impl<W: Write> ArrayWriter<Hit, W> {
    /// Writes the header of an array of hits, whose `t` is called `first_field`.
    pub(crate) fn of_hits(writer: W, shape: &Shape, first_field: &str) -> io::Result<Self> {
        let fields = [
            (first_field, "<f4"),
            ("u", "<f4"),
            ("v", "<f4"),
            ("triangle", "<u4"),
            ("instance", "<u4"),
        ];
        let fields = fields.map(|(name, code)| Field { name: name.into(), dtype: plain(code) });
        Self::new(writer, shape, DType::Record(fields.into()))
    }
}

impl<W: Write> ArrayWriter<f32, W> {
    /// Writes the header of an array of floats.
    pub(crate) fn of_floats(writer: W, shape: &Shape) -> io::Result<Self> {
        Self::new(writer, shape, plain("<f4"))
    }
}

impl<T: Pod, W: Write> ArrayWriter<T, W> {
    fn new(writer: W, shape: &Shape, dtype: DType) -> io::Result<Self> {
        let order = if shape.is_fortran { Order::Fortran } else { Order::C };
        let header = WriteOptions::new_header_only().dtype(dtype).order(order).shape(&shape.sides);
        Ok(Self(header.writer(writer).write_header_only()?, PhantomData))
    }

    pub(super) fn write(&mut self, items: &[T]) -> io::Result<()> {
        self.0.write_all(bytemuck::cast_slice(items))
    }
}

fn plain(code: &str) -> DType {
    DType::Plain(code.parse().expect("it is one of NumPy's types"))
}
