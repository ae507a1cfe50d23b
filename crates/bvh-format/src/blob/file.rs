//! Reads and writes `.bxw` files: the header, the table of sections, and the checksum.

use super::app_sections::is_reserved;
use crate::records::{AppSection, Sections};
use crate::{Blob, Error};
use alloc::borrow::Cow;
use alloc::vec::Vec;
use bytemuck::{Pod, Zeroable, bytes_of, cast_slice, pod_read_unaligned};

/// As in PNG, these bytes do not survive a transfer that treats the file as text.
const MAGIC: [u8; 8] = *b"\x89BXW\r\n\x1a\n";
/// The largest alignment that WebGPU may ask of a binding's offset.
const ALIGNMENT: usize = 256;
/// The checksum covers the bytes from this offset, just past its own field, to the end.
const CHECKED_FROM: usize = 16;
/// A reader that does not know a section with this flag must refuse the blob.
const REQUIRED: u32 = 1;
/// The sections that a reader can trace without.
const OPTIONAL: [&str; 4] = ["PIVT", "RESD", "PRSD", "DESC"];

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

impl<'a> Blob<'a> {
    /// Checks the bytes of a `.bxw` file and borrows them, with no copy.
    ///
    /// They must start at a multiple of 4 in memory, as a file that was read or mapped does.
    pub fn open(bytes: &'a [u8]) -> Result<Self, Error> {
        match bytes.is_empty() || bytes.as_ptr().cast::<u32>().is_aligned() {
            true => Self::read(bytes),
            false => Err(Error::Misaligned),
        }
    }

    /// Checks the bytes of a `.bxw` file at any address, as from `include_bytes!`, and copies them.
    pub fn open_copy(bytes: &[u8]) -> Result<Blob<'static>, Error> {
        Blob::read(bytes).map(Blob::into_owned)
    }

    fn read(bytes: &'a [u8]) -> Result<Self, Error> {
        let header = read_header(bytes)?;
        let mut sections = Sections::default();
        let mut seen = Vec::new();
        for (SectionEntry { tag, flags, .. }, body) in read_table(bytes, header.sections)? {
            let broken = |problem| Error::Section { tag, problem };
            match &tag {
                b"SCEN" => sections.scene = record(tag, body)?,
                b"ORIG" => sections.origin = record(tag, body)?,
                b"NODE" => sections.nodes = items(tag, body)?,
                b"ORDR" => sections.order = items(tag, body)?,
                b"POSN" => sections.positions = items(tag, body)?,
                b"TRIS" => sections.triangles = items(tag, body)?,
                b"MESH" => sections.meshes = items(tag, body)?,
                b"PART" => sections.parts = items(tag, body)?,
                b"PLAC" => sections.placements = items(tag, body)?,
                b"INST" => sections.instances = items(tag, body)?,
                b"PIVT" => sections.pivots = items(tag, body)?,
                b"RESD" => sections.residuals = items(tag, body)?,
                // A reader that does not know this section accepts duplicates of it, so this one must too.
                b"PRSD" if flags & REQUIRED == 0 => {
                    sections.part_residuals = body.into();
                    continue;
                }
                b"DESC" => sections.description = body.into(),
                _ if flags & REQUIRED != 0 => return Err(Error::UnknownSection(tag)),
                // Drop a later release's optional section: after an edit, it might not match the scene.
                _ if is_reserved(tag) => continue,
                _ => {
                    sections.app_sections.push(AppSection { tag, bytes: body.into() });
                    continue;
                }
            }
            if seen.contains(&tag) {
                return Err(broken("appears twice"));
            }
            seen.push(tag);
        }
        if !seen.contains(b"SCEN") {
            return Err(Error::Section { tag: *b"SCEN", problem: "is missing" });
        }
        Ok(Self { version: header.version, ..Self::new(sections)? })
    }

    /// The tag and bytes of each of Boxwood's own sections that is not empty, in the order they are written.
    pub fn section_bytes(&self) -> impl Iterator<Item = (&'static str, &[u8])> {
        let sections = &self.sections;
        let all = [
            ("SCEN", bytes_of(&sections.scene)),
            ("NODE", cast_slice(&sections.nodes)),
            ("ORDR", cast_slice(&sections.order)),
            ("POSN", cast_slice(&sections.positions)),
            ("TRIS", cast_slice(&sections.triangles)),
            ("MESH", cast_slice(&sections.meshes)),
            ("PART", cast_slice(&sections.parts)),
            ("PLAC", cast_slice(&sections.placements)),
            ("INST", cast_slice(&sections.instances)),
            ("ORIG", if sections.origin == [0.0; 3] { &[] } else { bytes_of(&sections.origin) }),
            ("PIVT", cast_slice(&sections.pivots)),
            ("RESD", cast_slice(&sections.residuals)),
            ("PRSD", &*sections.part_residuals),
            ("DESC", &*sections.description),
        ];
        all.into_iter().filter(|(_, body)| !body.is_empty())
    }

    /// The bytes of a `.bxw` file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let own = self.section_bytes().map(|(tag, body)| {
            let flags = if OPTIONAL.contains(&tag) { 0 } else { REQUIRED };
            (pod_read_unaligned(tag.as_bytes()), flags, body)
        });
        let others = self.app_sections().map(|(&tag, body)| (tag, 0, body));
        let sections: Vec<_> = own.chain(others).collect();
        let count = sections.len();
        let mut length = size_of::<Header>() + count * size_of::<SectionEntry>();
        let mut table = Vec::new();
        for &(tag, flags, body) in &sections {
            let offset = length.next_multiple_of(ALIGNMENT);
            length = offset + body.len();
            table.push(SectionEntry {
                tag,
                flags,
                offset: offset as u64,
                length: body.len() as u64,
            });
        }
        // Padding the end as well lets the file be written to a GPU buffer whole.
        let length = length.next_multiple_of(ALIGNMENT);
        let header = Header {
            magic: MAGIC,
            version: Self::FORMAT_VERSION,
            checksum: 0,
            length: length as u64,
            sections: count as u64,
        };

        let mut bytes = Vec::with_capacity(length);
        bytes.extend_from_slice(bytes_of(&header));
        bytes.extend_from_slice(cast_slice(&table));
        for (entry, (.., body)) in table.iter().zip(sections) {
            bytes.resize(entry.offset as usize, 0);
            bytes.extend_from_slice(body);
        }
        bytes.resize(length, 0);
        let header = Header { checksum: crc32fast::hash(&bytes[CHECKED_FROM..]), ..header };
        bytes[..size_of::<Header>()].copy_from_slice(bytes_of(&header));
        bytes
    }

    /// Writes a `.bxw` file, which [appears whole or not at all](crate::AtomicFile).
    #[cfg(feature = "std")]
    pub fn save(&self, path: impl AsRef<std::path::Path>) -> std::io::Result<()> {
        let mut file = crate::AtomicFile::create(path)?;
        std::io::Write::write_all(&mut file, &self.to_bytes())?;
        file.finish()
    }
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
    crate::error::Item("byte", 8).equals("format version", header.version, Blob::FORMAT_VERSION)?;
    if actual < header.length {
        return Err(Error::Truncated { actual, needed: header.length });
    }
    if actual > header.length {
        return Err(Error::TooLong { actual, recorded: header.length });
    }
    match crc32fast::hash(&bytes[CHECKED_FROM..]) {
        actual if actual == header.checksum => Ok(header),
        actual => Err(Error::Checksum { actual, recorded: header.checksum }),
    }
}

/// Each entry of the table with its section's bytes.
fn read_table(bytes: &[u8], count: u64) -> Result<Vec<(SectionEntry, &[u8])>, Error> {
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
        Ok((entry, &bytes[entry.offset as usize..end as usize]))
    };
    table.map(pod_read_unaligned).map(section).collect()
}

fn record<T: Pod>(tag: [u8; 4], body: &[u8]) -> Result<T, Error> {
    bytemuck::try_pod_read_unaligned(body)
        .or(Err(Error::Section { tag, problem: "is not one record" }))
}

/// A section's array: borrowed if it is aligned, and copied if not.
fn items<T: Pod>(tag: [u8; 4], body: &[u8]) -> Result<Cow<'_, [T]>, Error> {
    if !body.len().is_multiple_of(size_of::<T>()) {
        return Err(Error::Section { tag, problem: "is not a whole number of records" });
    }
    let copy = |_| Cow::Owned(bytemuck::pod_collect_to_vec(body));
    Ok(bytemuck::try_cast_slice(body).map_or_else(copy, Cow::Borrowed))
}
