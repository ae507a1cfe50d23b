//! glTF accessors: typed arrays in buffer views, which may be interleaved, quantized or sparse.

use super::buffers::Buffers;
use super::document::{JsonUint, Sparse};
use super::in_element;
use crate::error::{Result, malformed, quote};

/// An accessor that has been checked to fit its buffer views. Nothing is copied until it is read.
pub(super) struct AccessorData<'a> {
    index: usize,
    pub(super) count: usize,
    component: ComponentType,
    normalized: bool,
    /// `None` if the accessor has no buffer view, so that its elements are zeros.
    elements: Option<Elements<'a>>,
    /// The indices and the values of a sparse accessor's replacements.
    sparse: Option<[Elements<'a>; 2]>,
}

/// Elements of one size at a fixed stride.
#[derive(Clone, Copy)]
struct Elements<'a> {
    bytes: &'a [u8],
    count: usize,
    size: usize,
    stride: usize,
}

impl<'a> Elements<'a> {
    fn get(self, index: usize) -> &'a [u8] {
        &self.bytes[index * self.stride..][..self.size]
    }

    fn iter(self) -> impl Iterator<Item = &'a [u8]> {
        (0..self.count).map(move |index| self.get(index))
    }
}

impl AccessorData<'_> {
    /// All the elements, or those with the ascending indices in `subset`. The accessor must have been
    /// opened with `N` components.
    pub(super) fn vectors<const N: usize>(&self, subset: Option<&[u32]>) -> Result<Vec<[f64; N]>> {
        let component = self.component;
        let size = self.component.size();
        let number = |bytes: &[u8]| component.number(bytes, self.normalized);
        self.decode(subset, [0.0; N], |bytes| std::array::from_fn(|at| number(&bytes[at * size..])))
    }

    pub(super) fn indices(&self) -> Result<Vec<u32>> {
        self.component.index_size().map_err(in_element("accessors", self.index))?;
        self.decode(None, 0, unsigned)
    }

    fn decode<T: Clone>(
        &self,
        subset: Option<&[u32]>,
        zero: T,
        decode: impl Fn(&[u8]) -> T,
    ) -> Result<Vec<T>> {
        let mut values: Vec<T> = match (self.elements, subset) {
            (Some(all), None) => all.iter().map(&decode).collect(),
            (Some(all), Some(subset)) => {
                subset.iter().map(|&index| decode(all.get(index as usize))).collect()
            }
            (None, _) => vec![zero; subset.map_or(self.count, <[u32]>::len)],
        };
        let Some([indices, replacements]) = self.sparse else { return Ok(values) };
        for (index, value) in indices.iter().map(unsigned).zip(replacements.iter()) {
            if index as usize >= self.count {
                let message = format!("sparse index {index} is not below count {}", self.count);
                return Err(in_element("accessors", self.index)(malformed(message)));
            }
            if let Ok(slot) = subset.map_or(Ok(index as usize), |it| it.binary_search(&index)) {
                values[slot] = decode(value);
            }
        }
        Ok(values)
    }
}

impl Buffers<'_> {
    /// Opens an accessor of `components` numbers an element.
    pub(super) fn open_accessor(
        &self,
        index: JsonUint,
        components: usize,
    ) -> Result<AccessorData<'_>> {
        let accessor = index.find(&self.document.accessors, "accessors")?;
        let open = || {
            let shape = match components {
                16 => "MAT4",
                _ => ["SCALAR", "VEC2", "VEC3", "VEC4"][components - 1],
            };
            if accessor.shape != shape {
                let found = quote(&accessor.shape);
                return Err(malformed(format!("expected type {shape}, but found {found}")));
            }
            let component = ComponentType::from_code(accessor.component_type)?;
            let count = accessor.count.0;
            let size = components * component.size();
            let in_view = |view| self.elements(view, accessor.byte_offset, count, size);
            Ok(AccessorData {
                index: index.0,
                count,
                component,
                normalized: accessor.normalized,
                elements: accessor.buffer_view.map(in_view).transpose()?,
                sparse: accessor.sparse.as_ref().map(|it| self.sparse(it, size)).transpose()?,
            })
        };
        open().map_err(in_element("accessors", index.0))
    }

    fn sparse(&self, sparse: &Sparse, size: usize) -> Result<[Elements<'_>; 2]> {
        let Sparse { count: JsonUint(count), indices, values } = sparse;
        let index_size = ComponentType::from_code(indices.component_type)?.index_size()?;
        let indices =
            self.elements(indices.buffer_view, indices.byte_offset, *count, index_size)?;
        let values = self.elements(values.buffer_view, values.byte_offset, *count, size)?;
        // Every read visits all the sparse entries, however few elements it takes.
        self.budget.spend(*count, 1)?;
        Ok([indices, values])
    }

    /// The bytes of each of `count` elements in a view.
    fn elements(
        &self,
        view: JsonUint,
        JsonUint(offset): JsonUint,
        count: usize,
        size: usize,
    ) -> Result<Elements<'_>> {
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
        Ok(Elements { bytes, count, size, stride })
    }
}

#[derive(Clone, Copy)]
enum ComponentType {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl ComponentType {
    fn from_code(JsonUint(code): JsonUint) -> Result<Self> {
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

    fn index_size(self) -> Result<usize> {
        match self {
            Self::U8 | Self::U16 | Self::U32 => Ok(self.size()),
            _ => Err(malformed("indices must have an unsigned integer `componentType`")),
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
