//! The compact form of a `.bxw` file, which loses nothing. `docs/format.md` gives its bytes.
//!
//! | File | Job |
//! |---|---|
//! | this one | cuts the four large sections into blocks, which all cores pack or unpack |
//! | `streams` | turns a block's numbers into differences, and those into deflate streams |
//! | `nodes` | stores a tree's shape, and only those box planes that a refit would not give |

mod nodes;
mod streams;

use super::container::{self, Section};
use super::file::{all_sections, read_sections};
use crate::records::Sections;
use crate::{Array, Error, Node, Pages, parallel};
use alloc::vec::Vec;
use bytemuck::{Pod, Zeroable, bytes_of, cast_slice, cast_slice_mut};
use nodes::Predictor;
use streams::{Reader, Writer};

pub(super) const TAG: [u8; 4] = *b"CMPT";
/// A compact file unpacks to at most this many times its own size.
const MAX_EXPANSION: u64 = 256;
/// A block has this many nodes, slots, vertices or triangles. The last of each kind may have fewer.
const BLOCK: usize = 1 << 15;
/// The same for the bytes of all other sections.
const REST_BLOCK: usize = 1 << 18;

/// The rest is at least this long for each of its sections, so that its table is no larger in memory.
const REST_BYTES_PER_SECTION: usize = 256;
/// The sections that the rest leaves out.
const PACKED_APART: [&[u8; 4]; 4] = [b"NODE", b"ORDR", b"POSN", b"TRIS"];

/// The start of the section: how much there is of everything.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Counts {
    /// The bytes of the *rest*: a plain file with every section but the four below.
    rest: u64,
    nodes: u64,
    slots: u64,
    vertices: u64,
    triangles: u64,
}

impl Counts {
    /// The bytes of the four large sections.
    fn section_sizes(&self) -> [u64; 4] {
        let items = [(self.nodes, 32), (self.slots, 4), (self.vertices, 12), (self.triangles, 12)];
        items.map(|(count, size)| count.saturating_mul(size))
    }

    fn block_count(&self) -> u64 {
        let items = [self.nodes, self.nodes, self.slots, self.vertices, self.triangles];
        self.rest.div_ceil(REST_BLOCK as u64)
            + items.iter().map(|count| count.div_ceil(BLOCK as u64)).sum::<u64>()
    }

    /// The least size of a file that may hold this much.
    fn least_file_size(&self) -> u64 {
        self.section_sizes()
            .into_iter()
            .fold(self.rest, u64::saturating_add)
            .div_ceil(MAX_EXPANSION)
    }
}

fn damaged(problem: &'static str) -> Error {
    Error::Section { tag: TAG, problem }
}

/// The bytes of a compact file.
pub(super) fn pack(sections: &Sections<'_>) -> Vec<u8> {
    let mut rest = all_sections(sections);
    rest.retain(|section| !PACKED_APART.contains(&&section.tag));
    let rest = container::write(&rest, rest.len() * REST_BYTES_PER_SECTION);
    let counts = Counts {
        rest: rest.len() as u64,
        nodes: sections.nodes.len() as u64,
        slots: sections.order.len() as u64,
        vertices: sections.positions.len() as u64,
        triangles: sections.triangles.len() as u64,
    };
    let shape: Vec<_> = sections.nodes.iter().map(|node| node.count as u8).collect();
    let predictor = Predictor::new(sections, &shape, BLOCK);

    enum Block<'a> {
        Bytes(&'a [u8]),
        Columns(&'a [u32], usize),
        Nodes(usize, &'a [Node]),
    }
    let blocks = (rest.chunks(REST_BLOCK).chain(shape.chunks(BLOCK)).map(Block::Bytes))
        .chain(sections.order.chunks(BLOCK).map(|slots| Block::Columns(slots, 1)))
        .chain(sections.positions.chunks(BLOCK).map(|points| Block::Columns(cast_slice(points), 3)))
        .chain(sections.triangles.chunks(BLOCK).map(|run| Block::Columns(cast_slice(run), 1)))
        .chain(sections.nodes.chunks(BLOCK).enumerate().map(|(at, run)| Block::Nodes(at, run)));
    let packed = parallel::map(blocks, |block| {
        let mut writer = Writer::default();
        match block {
            Block::Bytes(bytes) => writer.bytes(bytes),
            Block::Columns(words, columns) => writer.differences(words, columns),
            Block::Nodes(index, nodes) => predictor.pack(index, nodes, &mut writer),
        }
        writer.finish()
    });
    let mut body = bytes_of(&counts).to_vec();
    packed.iter().for_each(|block| body.extend_from_slice(block));
    // Padding keeps even the most regular scene within what a reader will unpack.
    let section = Section { tag: TAG, is_required: true, body: &body[..] };
    container::write(&[section], counts.least_file_size() as usize)
}

/// The arrays of a compact file's section, not yet validated.
pub(super) fn unpack(body: &[u8], file_size: usize) -> Result<Sections<'static>, Error> {
    let (counts, mut blocks) =
        body.split_at_checked(size_of::<Counts>()).ok_or(streams::CUT_SHORT)?;
    let counts: Counts = bytemuck::pod_read_unaligned(counts);
    if counts.least_file_size() > file_size as u64 {
        return Err(damaged("claims to unpack to more than 256 times the size of its file"));
    }
    let found = (0..counts.block_count()).map(|_| streams::next_block(&mut blocks));
    let mut found = found.collect::<Result<Vec<_>, _>>()?.into_iter();
    if !blocks.is_empty() {
        return Err(damaged("has bytes after its last block"));
    }
    let is_large = counts.nodes + counts.vertices + counts.triangles > BLOCK as u64;
    let sizes = counts.section_sizes();
    let mut rest = Pages::zeroed(counts.rest)?;
    let mut shape = Pages::zeroed(counts.nodes)?;
    let mut nodes = Pages::zeroed(sizes[0])?;
    let mut geometry = Pages::zeroed(sizes[1..].iter().sum())?;
    let positions_start = sizes[1] as usize;
    let triangles_start = positions_start + sizes[2] as usize;

    enum Block<'a> {
        Bytes(&'a mut [u8]),
        Columns(&'a mut [u32], usize),
    }
    let (order, others) =
        cast_slice_mut::<u8, u32>(&mut geometry).split_at_mut(positions_start / 4);
    let (positions, triangles) = others.split_at_mut(sizes[2] as usize / 4);
    let jobs = (rest.chunks_mut(REST_BLOCK).chain(shape.chunks_mut(BLOCK)).map(Block::Bytes))
        .chain(order.chunks_mut(BLOCK).map(|slots| Block::Columns(slots, 1)))
        .chain(positions.chunks_mut(3 * BLOCK).map(|points| Block::Columns(points, 3)))
        .chain(triangles.chunks_mut(3 * BLOCK).map(|run| Block::Columns(run, 1)));
    for_each_block(is_large, jobs.zip(&mut found), |block, reader| match block {
        Block::Bytes(bytes) => reader.bytes(bytes),
        Block::Columns(words, columns) => reader.differences(words, columns),
    })?;

    let mut sections = read_rest(&Array::from_owner(rest))?;
    let geometry = Array::from_owner(geometry);
    sections.order = geometry.section(0..positions_start);
    sections.positions = geometry.section(positions_start..triangles_start);
    sections.triangles = geometry.section(triangles_start..geometry.len());

    let predictor = Predictor::new(&sections, &shape, BLOCK);
    predictor.check()?;
    let jobs = cast_slice_mut::<u8, Node>(&mut nodes).chunks_mut(BLOCK).enumerate();
    for_each_block(is_large, jobs.zip(found), |(index, nodes), reader| {
        predictor.unpack(index, nodes, reader)
    })?;
    let nodes = Array::from_owner(nodes);
    sections.nodes = nodes.section(0..nodes.len());
    Ok(sections)
}

fn read_rest(rest: &Array<'static, u8>) -> Result<Sections<'static>, Error> {
    let not_plain = damaged("does not start with a plain file of the other sections");
    let (_, table) =
        container::read(rest, rest.len() / REST_BYTES_PER_SECTION).or(Err(not_plain.clone()))?;
    if table.iter().any(|section| PACKED_APART.contains(&&section.tag)) {
        return Err(not_plain);
    }
    read_sections(rest, table)
}

/// Unpacks blocks on all cores. Each job is a destination, and the packed bytes that fill it.
fn for_each_block<'a, B: Send>(
    is_large: bool,
    jobs: impl Iterator<Item = (B, &'a [u8])>,
    unpack: impl Fn(B, &mut Reader<'_>) -> Result<(), Error> + Sync,
) -> Result<(), Error> {
    let results = parallel::map_if_large(is_large, jobs, |scratch, (block, bytes)| {
        let mut reader = Reader::new(bytes, scratch);
        unpack(block, &mut reader).and_then(|()| reader.finish())
    });
    results.into_iter().collect()
}
