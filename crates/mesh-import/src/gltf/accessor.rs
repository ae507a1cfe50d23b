//! Typed arrays in buffer views: interleaved, quantized and sparse.

use super::buffers::Buffers;
use super::document::{Accessor, Whole};
use super::within;
use crate::error::{Result, malformed, quote};

impl Buffers<'_> {
    /// An accessor of `N` numbers an element.
    pub(super) fn vectors<const N: usize>(&self, index: Whole) -> Result<Vec<[f64; N]>> {
        let accessor = index.find(&self.document.accessors, "accessors")?;
        let vectors = Component::from_code(accessor.component_type).and_then(|component| {
            let number = |bytes: &[u8]| component.number(bytes, accessor.normalized);
            let size = component.size();
            let vector = |bytes: &[u8]| std::array::from_fn(|at| number(&bytes[at * size..]));
            self.decode(accessor, N, size, vector)
        });
        vectors.map_err(within("accessors", index.0))
    }

    pub(super) fn indices(&self, index: Whole) -> Result<Vec<u32>> {
        let accessor = index.find(&self.document.accessors, "accessors")?;
        let indices = Component::index_size(accessor.component_type)
            .and_then(|size| self.decode(accessor, 1, size, unsigned));
        indices.map_err(within("accessors", index.0))
    }

    fn decode<T: Clone>(
        &self,
        accessor: &Accessor,
        components: usize,
        component_size: usize,
        decode: impl Fn(&[u8]) -> T,
    ) -> Result<Vec<T>> {
        let shape = ["SCALAR", "VEC2", "VEC3", "VEC4"][components - 1];
        if accessor.shape != shape {
            let found = quote(&accessor.shape);
            return Err(malformed(format!("expected type {shape}, but found {found}")));
        }
        let (count, size) = (accessor.count.0, components * component_size);

        let mut replacements = Vec::new();
        if let Some(sparse) = &accessor.sparse {
            let (indices, values, count) = (&sparse.indices, &sparse.values, sparse.count.0);
            let index_size = Component::index_size(indices.component_type)?;
            let slots =
                self.elements(indices.buffer_view, indices.byte_offset, count, index_size)?;
            let values = self.elements(values.buffer_view, values.byte_offset, count, size)?;
            replacements.extend(slots.map(unsigned).zip(values.map(&decode)));
        }

        let mut values: Vec<T> = match accessor.buffer_view {
            Some(view) => {
                self.elements(view, accessor.byte_offset, count, size)?.map(&decode).collect()
            }
            // Zeros take no bytes, so the file's length stands in as a bound on their count.
            None if count <= self.file_length + replacements.len() => {
                vec![decode(&vec![0; size]); count]
            }
            None => return Err(malformed(format!("{count} elements have no `bufferView`"))),
        };
        for (slot, value) in replacements {
            let outside = || malformed(format!("sparse index {slot} is not below count {count}"));
            *values.get_mut(slot as usize).ok_or_else(outside)? = value;
        }
        Ok(values)
    }

    /// The bytes of each of `count` elements in a view.
    fn elements(
        &self,
        view: Whole,
        Whole(offset): Whole,
        count: usize,
        size: usize,
    ) -> Result<impl Iterator<Item = &[u8]>> {
        let (bytes, stride) = self.view(view)?;
        let stride = stride.unwrap_or(size);
        if stride < size {
            return Err(malformed(format!("elements of {size} bytes have a stride of {stride}")));
        }
        let bytes = bytes.get(offset..).unwrap_or_default();
        let held = bytes.len().checked_sub(size).map_or(0, |spare| spare / stride + 1);
        if count > held {
            let view = view.0;
            return Err(malformed(format!(
                "count is {count}, but bufferViews[{view}] holds {held}"
            )));
        }
        Ok((0..count).map(move |index| &bytes[index * stride..][..size]))
    }
}

#[derive(Clone, Copy)]
enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl Component {
    fn from_code(Whole(code): Whole) -> Result<Self> {
        Ok(match code {
            5120 => Self::I8,
            5121 => Self::U8,
            5122 => Self::I16,
            5123 => Self::U16,
            5125 => Self::U32,
            5126 => Self::F32,
            _ => return Err(malformed(format!("{code} is no `componentType`"))),
        })
    }

    fn index_size(code: Whole) -> Result<usize> {
        match Self::from_code(code)? {
            component @ (Self::U8 | Self::U16 | Self::U32) => Ok(component.size()),
            _ => Err(malformed(format!("indices cannot have `componentType` {}", code.0))),
        }
    }

    fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    fn number(self, bytes: &[u8], normalized: bool) -> f64 {
        let bits = unsigned(&bytes[..self.size()]);
        let (value, largest): (f64, f64) = match self {
            Self::I8 => ((bits as i8).into(), i8::MAX.into()),
            Self::U8 => (bits.into(), u8::MAX.into()),
            Self::I16 => ((bits as i16).into(), i16::MAX.into()),
            Self::U16 => (bits.into(), u16::MAX.into()),
            Self::U32 => (bits.into(), u32::MAX.into()),
            Self::F32 => return f32::from_bits(bits).into(),
        };
        if normalized { (value / largest).max(-1.0) } else { value }
    }
}

/// A little-endian number of up to four bytes.
fn unsigned(bytes: &[u8]) -> u32 {
    bytes.iter().rfold(0, |value, &byte| value << 8 | u32::from(byte))
}
