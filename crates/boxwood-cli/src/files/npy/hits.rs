//! Writes hits as an array of records.

use super::Shape;
use boxwood::Hit;
use npyz::{DType, Field, Order, WriteOptions, WriterBuilder};
use std::io::{self, Write};

/// The fields of a [`Hit`], as it lies in memory.
const FIELDS: [(&str, &str); 5] =
    [("t", "<f4"), ("u", "<f4"), ("v", "<f4"), ("triangle", "<u4"), ("instance", "<u4")];

pub(crate) struct HitWriter<W>(W);

impl<W: Write> HitWriter<W> {
    /// Writes the header of an array with one hit for each ray.
    pub(crate) fn new(writer: W, shape: &Shape) -> io::Result<Self> {
        let fields = FIELDS.map(|(name, code)| Field {
            name: name.into(),
            dtype: DType::Plain(code.parse().expect("it is one of NumPy's types")),
        });
        let header = WriteOptions::new_header_only().dtype(DType::Record(fields.into()));
        let order = if shape.is_fortran { Order::Fortran } else { Order::C };
        header.order(order).shape(&shape.sides).writer(writer).write_header_only().map(Self)
    }

    pub(crate) fn write(&mut self, hits: &[Hit]) -> io::Result<()> {
        self.0.write_all(bytemuck::cast_slice(hits))
    }
}
