//! [`Array`]: the items of one section, wherever they are kept.

use alloc::borrow::Cow;
use alloc::sync::Arc;
use alloc::vec::Vec;
use bytemuck::Pod;
use bytes::Bytes;
use core::ops::{Deref, Range};

/// A copy-on-write slice, like `Cow<[T]>`. Besides borrowing or owning its items, it can share
/// them with other arrays, as the sections of [`Blob::open_owned`](crate::Blob::open_owned) share their file.
/// A clone copies nothing.
#[derive(Clone)]
pub struct Array<'a, T>(Items<'a, T>);

#[derive(Clone)]
enum Items<'a, T> {
    Borrowed(&'a [T]),
    Owned(Arc<Vec<T>>),
    /// Aligned for `T`, and a whole number of them.
    Shared(Bytes),
}

impl<'a> Array<'a, u8> {
    /// Takes over whatever holds some bytes, and keeps it until the last array that shares it is gone.
    pub fn from_owner(owner: impl AsRef<[u8]> + Send + 'static) -> Self {
        Self(Items::Shared(Bytes::from_owner(owner)))
    }

    /// A range of the bytes as an array of `T`. It is a copy only if the range is misaligned, or
    /// this array owns a `Vec`.
    ///
    /// # Panics
    ///
    /// As slicing does, if the range is out of bounds.
    pub fn section<T: Pod>(&self, range: Range<usize>) -> Array<'a, T> {
        let is_castable = bytemuck::try_cast_slice::<u8, T>(&self[range.clone()]).is_ok();
        Array(match &self.0 {
            Items::Borrowed(bytes) if is_castable => {
                Items::Borrowed(bytemuck::cast_slice(&bytes[range]))
            }
            Items::Shared(bytes) if is_castable && !range.is_empty() => {
                Items::Shared(bytes.slice(range))
            }
            _ => Items::Owned(Arc::new(bytemuck::pod_collect_to_vec(&self[range]))),
        })
    }
}

impl<T: Pod> Array<'_, T> {
    /// The items, to be changed. Borrowed or shared ones are copied first.
    pub fn to_mut(&mut self) -> &mut Vec<T> {
        if !matches!(self.0, Items::Owned(_)) {
            self.0 = Items::Owned(Arc::new(self.to_vec()));
        }
        let Items::Owned(items) = &mut self.0 else { unreachable!("the items were just copied") };
        Arc::make_mut(items)
    }

    /// Copies the items if they are borrowed.
    pub fn into_owned(self) -> Array<'static, T> {
        Array(match self.0 {
            Items::Borrowed(items) => Items::Owned(Arc::new(items.to_vec())),
            Items::Owned(items) => Items::Owned(items),
            Items::Shared(bytes) => Items::Shared(bytes),
        })
    }
}

impl<T: Pod> Deref for Array<'_, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match &self.0 {
            Items::Borrowed(items) => items,
            Items::Owned(items) => items,
            Items::Shared(bytes) => bytemuck::try_cast_slice(bytes).unwrap_or_default(),
        }
    }
}

impl<T> Default for Array<'_, T> {
    fn default() -> Self {
        Self(Items::Borrowed(&[]))
    }
}

impl<T> From<Vec<T>> for Array<'_, T> {
    fn from(items: Vec<T>) -> Self {
        Self(Items::Owned(Arc::new(items)))
    }
}

impl<T> FromIterator<T> for Array<'_, T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}

impl<'a, T> From<&'a [T]> for Array<'a, T> {
    fn from(items: &'a [T]) -> Self {
        Self(Items::Borrowed(items))
    }
}

impl<'a, T: Clone> From<Cow<'a, [T]>> for Array<'a, T> {
    fn from(items: Cow<'a, [T]>) -> Self {
        match items {
            Cow::Borrowed(items) => items.into(),
            Cow::Owned(items) => items.into(),
        }
    }
}

impl<T: Pod + PartialEq> PartialEq for Array<'_, T> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<T: Pod + PartialEq> PartialEq<Vec<T>> for Array<'_, T> {
    fn eq(&self, other: &Vec<T>) -> bool {
        **self == **other
    }
}

impl<T: Pod + Eq> Eq for Array<'_, T> {}

impl<T: Pod + core::fmt::Debug> core::fmt::Debug for Array<'_, T> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        (**self).fmt(f)
    }
}
