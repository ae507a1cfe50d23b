//! The frame of a `.bxw` file: the header, the table of sections, and the checksum.

use crate::error::Item;
use crate::{Blob, Error, parallel};
use alloc::vec::Vec;
use bytemuck::{Pod, Zeroable, bytes_of, cast_slice, pod_read_unaligned};
use core::ops::Range;

/// As in PNG, these bytes do not survive a transfer that treats the file as text.
const MAGIC: [u8; 8] = *b"\x89BXW\r\n\x1a\n";
/// The largest alignment that WebGPU may ask of a binding's offset.
const ALIGNMENT: usize = 256;
/// The checksum covers the bytes from this offset, just past its own field, to the end.
const CHECKED_FROM: usize = 16;
/// A reader that does not know a section with this flag must refuse the blob.
const REQUIRED: u32 = 1;
/// One thread takes the checksum of this many bytes at a time.
const BYTES_PER_JOB: usize = 1 << 19;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    magic: [u8; 8],
    version: u32,
    checksum: u32,
    length: u64,
    sections: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SectionEntry {
    tag: [u8; 4],
    flags: u32,
    offset: u64,
    length: u64,
}

/// A section of a file. Its `body` is its range when it is read, and its bytes when it is written.
pub(super) struct Section<B> {
    pub(super) tag: [u8; 4],
    pub(super) is_required: bool,
    pub(super) body: B,
}

/// A section, by where its body is in the file.
pub(super) type Located = Section<Range<usize>>;

/// Checks a file's frame, and returns its format version and its sections, of which it may have `most`.
pub(super) fn read(bytes: &[u8], most: usize) -> Result<(u32, Vec<Located>), Error> {
    let header = read_header(bytes)?;
    Item("byte", 24).below(
        "number of sections",
        header.sections.min(u32::MAX.into()) as u32,
        (most as u64).saturating_add(1),
    )?;
    Ok((header.version, read_table(bytes, header.sections)?))
}

/// Whether a file's first section has this tag and is required, with nothing else checked.
pub(super) fn starts_with_required(bytes: &[u8], tag: [u8; 4]) -> bool {
    let first = bytes.get(size_of::<Header>()..size_of::<Header>() + size_of::<SectionEntry>());
    let first = first.map(pod_read_unaligned::<SectionEntry>);
    bytes.starts_with(&MAGIC)
        && first.is_some_and(|first| first.tag == tag && first.flags & REQUIRED != 0)
}

/// The bytes of a file with these sections, padded to `least_length` or more.
pub(super) fn write(sections: &[Section<&[u8]>], least_length: usize) -> Vec<u8> {
    let mut length = size_of::<Header>() + sections.len() * size_of::<SectionEntry>();
    let mut table = Vec::new();
    for &Section { tag, is_required, body } in sections {
        let offset = length.next_multiple_of(ALIGNMENT);
        length = offset + body.len();
        let flags = if is_required { REQUIRED } else { 0 };
        table.push(SectionEntry { tag, flags, offset: offset as u64, length: body.len() as u64 });
    }
    // Padding the end as well lets the file be written to a GPU buffer whole.
    let length = length.max(least_length).next_multiple_of(ALIGNMENT);
    let header = Header {
        magic: MAGIC,
        version: Blob::FORMAT_VERSION,
        checksum: 0,
        length: length as u64,
        sections: sections.len() as u64,
    };

    let mut bytes = Vec::with_capacity(length);
    bytes.extend_from_slice(bytes_of(&header));
    bytes.extend_from_slice(cast_slice(&table));
    for (entry, section) in table.iter().zip(sections) {
        bytes.resize(entry.offset as usize, 0);
        bytes.extend_from_slice(section.body);
    }
    bytes.resize(length, 0);
    let header = Header { checksum: checksum(&bytes[CHECKED_FROM..]), ..header };
    bytes[..size_of::<Header>()].copy_from_slice(bytes_of(&header));
    bytes
}

/// The CRC-32 of `bytes`, on all cores.
fn checksum(bytes: &[u8]) -> u32 {
    let runs = parallel::map(bytes.chunks(BYTES_PER_JOB), |run| {
        let mut hasher = crc32fast::Hasher::new();
        hasher.update(run);
        hasher
    });
    let mut whole = crc32fast::Hasher::new();
    runs.iter().for_each(|run| whole.combine(run));
    whole.finalize()
}

fn read_header(bytes: &[u8]) -> Result<Header, Error> {
    if !bytes.iter().zip(&MAGIC).all(|(byte, magic)| byte == magic) {
        return Err(Error::NotABlob);
    }
    let actual = bytes.len() as u64;
    let header = bytes.get(..size_of::<Header>()).map(pod_read_unaligned::<Header>);
    let header = header.ok_or(Error::Truncated { actual, needed: size_of::<Header>() as u64 })?;
    if header.version > Blob::FORMAT_VERSION {
        return Err(Error::NewerVersion(header.version));
    }
    Item("byte", 8).equals("format version", header.version, Blob::FORMAT_VERSION)?;
    if actual < header.length {
        return Err(Error::Truncated { actual, needed: header.length });
    }
    if actual > header.length {
        return Err(Error::TooLong { actual, recorded: header.length });
    }
    match checksum(&bytes[CHECKED_FROM..]) {
        actual if actual == header.checksum => Ok(header),
        actual => Err(Error::Checksum { actual, recorded: header.checksum }),
    }
}

fn read_table(bytes: &[u8], count: u64) -> Result<Vec<Located>, Error> {
    let actual = bytes.len() as u64;
    let mut end = count.saturating_mul(size_of::<SectionEntry>() as u64);
    end = end.saturating_add(size_of::<Header>() as u64);
    if end > actual {
        return Err(Error::Truncated { actual, needed: end });
    }
    let table = bytes[size_of::<Header>()..end as usize].chunks_exact(size_of::<SectionEntry>());
    let section = |entry: SectionEntry| {
        let broken = |problem| Err(Error::Section { tag: entry.tag, problem });
        if !entry.offset.is_multiple_of(ALIGNMENT as u64) {
            return broken("does not start at a multiple of 256 bytes");
        }
        if entry.offset < end {
            return broken("overlaps what comes before it");
        }
        end = entry.offset.saturating_add(entry.length);
        if end > actual {
            return broken("runs past the end of the blob");
        }
        let is_required = entry.flags & REQUIRED != 0;
        Ok(Section { tag: entry.tag, is_required, body: entry.offset as usize..end as usize })
    };
    table.map(pod_read_unaligned).map(section).collect()
}
