//! Rays, points and their answers as NumPy files, a batch at a time.

mod header;
mod rows;
mod stream;
mod writer;

pub(crate) use rows::{BATCH, RowReader, Shape};
pub(crate) use stream::stream;
pub(crate) use writer::ArrayWriter;
