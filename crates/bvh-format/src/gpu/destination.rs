//! Memory that a scene is written to, cut into pieces that different threads fill.

use alloc::vec::Vec;

/// Memory that can be written but need not be readable, such as a mapped upload buffer.
pub trait Destination: Send + Sized {
    /// Its size in bytes.
    fn size(&self) -> usize;

    /// Divides it into its first `middle` bytes, and the rest.
    fn split_at(self, middle: usize) -> (Self, Self);

    /// Copies `bytes`, which have its size, into it.
    fn write(self, bytes: &[u8]);
}

impl Destination for &mut [u8] {
    fn size(&self) -> usize {
        self.len()
    }

    fn split_at(self, middle: usize) -> (Self, Self) {
        self.split_at_mut(middle)
    }

    fn write(self, bytes: &[u8]) {
        self.copy_from_slice(bytes);
    }
}

/// Destinations laid end to end, and used up from the front. An array may cross from one buffer to
/// the next.
pub(super) struct Cursor<D> {
    first: Option<D>,
    /// Those after the first, from the last. Nearly every cursor has none, and so allocates nothing.
    later: Vec<D>,
}

impl<D: Destination> Cursor<D> {
    pub(super) fn new(destinations: impl IntoIterator<Item = D>) -> Self {
        let mut destinations = destinations.into_iter();
        let first = destinations.next();
        let mut later = Vec::from_iter(destinations);
        later.reverse();
        Self { first, later }
    }

    /// Cuts the next `bytes` off.
    pub(super) fn take(&mut self, mut bytes: usize) -> Self {
        Self::new(core::iter::from_fn(|| {
            let next = self.first.take_if(|_| bytes > 0)?;
            let size = next.size().min(bytes);
            let (front, rest) = next.split_at(size);
            self.first = if rest.size() > 0 { Some(rest) } else { self.later.pop() };
            bytes -= size;
            Some(front)
        }))
    }

    /// Writes `bytes`, and zeros to whatever is left after them.
    pub(super) fn fill(self, mut bytes: &[u8]) {
        for destination in self.first.into_iter().chain(self.later.into_iter().rev()) {
            let (now, later) = bytes.split_at(bytes.len().min(destination.size()));
            let (front, mut rest) = destination.split_at(now.len());
            front.write(now);
            bytes = later;
            while rest.size() > 0 {
                static ZEROS: [u8; 1024] = [0; 1024];
                let zeros = &ZEROS[..ZEROS.len().min(rest.size())];
                let (front, back) = rest.split_at(zeros.len());
                front.write(zeros);
                rest = back;
            }
        }
    }
}
