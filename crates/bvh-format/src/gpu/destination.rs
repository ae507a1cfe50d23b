//! Memory that a scene is written to, cut into pieces that different threads fill.

use alloc::collections::VecDeque;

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
pub(super) struct Cursor<D>(VecDeque<D>);

impl<D: Destination> Cursor<D> {
    pub(super) fn new(destinations: impl IntoIterator<Item = D>) -> Self {
        Self(destinations.into_iter().collect())
    }

    /// Cuts the next `bytes` off.
    pub(super) fn take(&mut self, mut bytes: usize) -> Self {
        let mut taken = VecDeque::new();
        while bytes > 0
            && let Some(mut next) = self.0.pop_front()
        {
            if next.size() > bytes {
                let (front, rest) = next.split_at(bytes);
                self.0.push_front(rest);
                next = front;
            }
            bytes -= next.size();
            taken.push_back(next);
        }
        Self(taken)
    }

    /// Writes `bytes`, and zeros to whatever is left after them.
    pub(super) fn fill(self, mut bytes: &[u8]) {
        for destination in self.0 {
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
