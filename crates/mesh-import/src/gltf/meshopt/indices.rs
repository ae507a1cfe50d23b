//! meshopt's two index codecs: one for triangle lists, and one for any other sequence.

use super::stream::{Stream, unzigzag};
use crate::error::{Result, malformed};

/// Each index is a difference from one of two earlier ones, which its lowest bit picks.
pub(super) fn sequence(source: &[u8], count: usize) -> Result<Vec<u32>> {
    let (mut stream, _) = Stream::open(source, 0xd)?;
    stream.take_tail(4)?;
    let mut indices = Vec::new();
    let mut baselines = [0_u32; 2];
    for _ in 0..count {
        let code = stream.varint()?;
        let baseline = &mut baselines[code as usize & 1];
        *baseline = baseline.wrapping_add(unzigzag(code >> 1));
        indices.push(*baseline);
    }
    stream.finish().map(|()| indices)
}

/// Each triangle has a code byte, which usually names an edge in the edge FIFO and a third vertex that
/// is new or in the vertex FIFO.
pub(super) fn triangles(source: &[u8], count: usize) -> Result<Vec<u32>> {
    if !count.is_multiple_of(3) {
        return Err(malformed(format!("{count} corners do not make whole triangles")));
    }
    let (mut stream, version) = Stream::open(source, 0xe)?;
    let table = stream.take_tail(16)?;
    let codes = stream.take(count / 3)?;
    let edges = Fifo::default();
    let vertices = Fifo::default();
    let mut decoder = Decoder { stream, version, edges, vertices, next: 0, last_explicit: 0 };
    let mut indices = Vec::with_capacity(count);
    for &code in codes {
        indices.extend(match nibbles(code) {
            [edge @ ..15, third] => decoder.triangle_on_edge(edge, third)?,
            [_, entry @ ..14] => {
                decoder.triangle_without_edge(Source::Next, table[usize::from(entry)])?
            }
            [_, first] => {
                let others = decoder.stream.byte()?;
                if others == 0 {
                    decoder.next = 0;
                }
                decoder.triangle_without_edge(
                    if first == 14 { Source::Next } else { Source::Explicit },
                    others,
                )?
            }
        });
    }
    decoder.stream.finish().map(|()| indices)
}

fn nibbles(byte: u8) -> [u8; 2] {
    [byte >> 4, byte & 15]
}

/// Where a corner's index comes from.
#[derive(Clone, Copy)]
enum Source {
    /// The lowest index that has not been used yet.
    Next,
    /// The entry of this age in the vertex FIFO.
    Recent(u8),
    /// This far from the last explicit index.
    Adjacent(i32),
    /// A difference from the last explicit index, in the stream.
    Explicit,
}

struct Decoder<'a> {
    stream: Stream<'a>,
    version: u8,
    edges: Fifo<[u32; 2]>,
    vertices: Fifo<u32>,
    /// The lowest index that has not been used yet.
    next: u32,
    last_explicit: u32,
}

impl Decoder<'_> {
    /// A triangle that shares a recent edge.
    fn triangle_on_edge(&mut self, edge: u8, third: u8) -> Result<[u32; 3]> {
        let source = match third {
            0 => Source::Next,
            13 if self.version > 0 => Source::Adjacent(-1),
            14 if self.version > 0 => Source::Adjacent(1),
            15 => Source::Explicit,
            age => Source::Recent(age),
        };
        let [a, b] = self.edges.get(edge);
        let c = self.index(source)?;
        self.remember(source, c);
        self.edges.push([c, b]);
        self.edges.push([a, c]);
        Ok([a, b, c])
    }

    /// A triangle that shares no recent edge.
    fn triangle_without_edge(&mut self, first: Source, others: u8) -> Result<[u32; 3]> {
        let [second, third] = nibbles(others).map(|code| match code {
            0 => Source::Next,
            15 => Source::Explicit,
            code => Source::Recent(code - 1),
        });
        let [a, b, c] = [self.index(first)?, self.index(second)?, self.index(third)?];
        for (source, index, edge) in [(first, a, [b, a]), (second, b, [c, b]), (third, c, [a, c])] {
            self.remember(source, index);
            self.edges.push(edge);
        }
        Ok([a, b, c])
    }

    fn index(&mut self, source: Source) -> Result<u32> {
        let difference = match source {
            Source::Recent(age) => return Ok(self.vertices.get(age)),
            Source::Next => {
                let following = self.next.wrapping_add(1);
                return Ok(std::mem::replace(&mut self.next, following));
            }
            Source::Adjacent(step) => step.cast_unsigned(),
            Source::Explicit => unzigzag(self.stream.varint()?),
        };
        self.last_explicit = self.last_explicit.wrapping_add(difference);
        Ok(self.last_explicit)
    }

    fn remember(&mut self, source: Source, index: u32) {
        if !matches!(source, Source::Recent(_)) {
            self.vertices.push(index);
        }
    }
}

/// A ring buffer of the last 16 items. The newest has age 0.
#[derive(Default)]
struct Fifo<T> {
    items: [T; 16],
    newest: usize,
}

impl<T: Copy> Fifo<T> {
    fn get(&self, age: u8) -> T {
        self.items[(self.newest + usize::from(age)) % 16]
    }

    fn push(&mut self, item: T) {
        self.newest = (self.newest + 15) % 16;
        self.items[self.newest] = item;
    }
}
