//! Opens and saves `.bxw` files: which section holds which of a blob's arrays.

use super::app_sections::is_reserved;
use super::compact;
use super::container::{self, Located, Section};
use crate::records::{AppSection, Sections};
use crate::{Array, Blob, Error};
use alloc::vec::Vec;
use bytemuck::{Pod, bytes_of, cast_slice, pod_read_unaligned};
use core::ops::Range;

/// The sections that a reader can trace without.
const OPTIONAL: [&str; 5] = ["PIVT", "RESD", "PRSD", "TWIN", "DESC"];

impl<'a> Blob<'a> {
    /// Checks the bytes of a `.bxw` file and borrows them, with no copy. A compact file is unpacked.
    ///
    /// A plain one must start at a multiple of 4 in memory, as a file that was read or mapped does.
    pub fn open(bytes: &'a [u8]) -> Result<Self, Error> {
        let is_aligned = bytes.is_empty() || bytes.as_ptr().cast::<u32>().is_aligned();
        match is_aligned || Self::is_compact(bytes) {
            true => Self::read(&bytes.into()),
            false => Err(Error::Misaligned),
        }
    }

    /// As [`Self::open`], but the blob takes over whatever holds the bytes, such as a `Vec<u8>`, a
    /// memory map or `include_bytes!`. So it borrows nothing, and its clones share the bytes.
    ///
    /// Nothing is copied, unless the bytes do not start at a multiple of 4.
    pub fn open_owned(bytes: impl AsRef<[u8]> + Send + 'static) -> Result<Blob<'static>, Error> {
        Blob::read(&Array::from_owner(bytes))
    }

    /// As [`Self::open`], for bytes at any address that cannot be kept. They are copied.
    pub fn open_copy(bytes: &[u8]) -> Result<Blob<'static>, Error> {
        Blob::read(&bytes.into()).map(Blob::into_owned)
    }

    /// Whether a file's bytes start like a compact blob's. Only opening them checks the rest.
    pub fn is_compact(bytes: &[u8]) -> bool {
        container::starts_with_required(bytes, compact::TAG)
    }

    fn read(file: &Array<'a, u8>) -> Result<Self, Error> {
        let (version, table) = container::read(file, usize::MAX)?;
        let sections = match &table[..] {
            [Section { tag: compact::TAG, is_required: true, body }] => {
                compact::unpack(&file[body.clone()], file.len())?
            }
            _ => read_sections(file, table)?,
        };
        Ok(Self { version, ..Self::new(sections)? })
    }

    /// The tag and bytes of each of Boxwood's own sections that is not empty, in the order they are written.
    pub fn section_bytes(&self) -> impl Iterator<Item = (&'static str, &[u8])> {
        own_sections(&self.sections)
    }

    /// The bytes of a plain `.bxw` file, which opens with no copy.
    pub fn to_bytes(&self) -> Vec<u8> {
        container::write(&all_sections(&self.sections), 0)
    }

    /// The bytes of a compact `.bxw` file, which is about a tenth of the size. Nothing is lost:
    /// it opens as a blob with the same [`Self::to_bytes`]. It is smallest with the geometry, from which
    /// the boxes are predicted.
    pub fn to_compact_bytes(&self) -> Vec<u8> {
        compact::pack(&self.sections)
    }

    /// Writes a plain `.bxw` file, which [appears whole or not at all](crate::AtomicFile).
    #[cfg(feature = "std")]
    pub fn save(&self, path: impl AsRef<std::path::Path>) -> std::io::Result<()> {
        write_file(path.as_ref(), || self.to_bytes())
    }

    /// As [`Self::save`], for a [compact](Self::to_compact_bytes) file.
    #[cfg(feature = "std")]
    pub fn save_compact(&self, path: impl AsRef<std::path::Path>) -> std::io::Result<()> {
        write_file(path.as_ref(), || self.to_compact_bytes())
    }
}

/// Makes the bytes only once the path is known to be good.
#[cfg(feature = "std")]
fn write_file(path: &std::path::Path, bytes: impl FnOnce() -> Vec<u8>) -> std::io::Result<()> {
    let mut file = crate::AtomicFile::create(path)?;
    std::io::Write::write_all(&mut file, &bytes())?;
    file.finish()
}

/// The arrays of a plain file, not yet validated.
pub(super) fn read_sections<'a>(
    file: &Array<'a, u8>,
    table: Vec<Located>,
) -> Result<Sections<'a>, Error> {
    let mut sections = Sections::default();
    let mut seen = Vec::new();
    for Section { tag, is_required, body } in table {
        let broken = |problem| Error::Section { tag, problem };
        match &tag {
            b"SCEN" => sections.scene = record(tag, &file[body])?,
            b"ORIG" => sections.origin = record(tag, &file[body])?,
            b"NODE" => sections.nodes = items(tag, file, body)?,
            b"ORDR" => sections.order = items(tag, file, body)?,
            b"POSN" => sections.positions = items(tag, file, body)?,
            b"TRIS" => sections.triangles = items(tag, file, body)?,
            b"MESH" => sections.meshes = items(tag, file, body)?,
            b"PART" => sections.parts = items(tag, file, body)?,
            b"PLAC" => sections.placements = items(tag, file, body)?,
            b"INST" => sections.instances = items(tag, file, body)?,
            b"PIVT" => sections.pivots = items(tag, file, body)?,
            b"RESD" => sections.residuals = items(tag, file, body)?,
            // A reader that does not know these two sections accepts duplicates of them, so this one must too.
            b"PRSD" if !is_required => {
                sections.part_residuals = file.section(body);
                continue;
            }
            b"TWIN" if !is_required => {
                sections.twins = file.section(body);
                continue;
            }
            b"DESC" => sections.description = file.section(body),
            &compact::TAG if is_required => return Err(broken("must be the only one of its file")),
            _ if is_required => return Err(Error::UnknownSection(tag)),
            // Drop a later release's optional section: after an edit, it might not match the scene.
            _ if is_reserved(tag) => continue,
            _ => {
                sections.app_sections.push(AppSection { tag, bytes: file.section(body) });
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
    Ok(sections)
}

fn own_sections<'s>(sections: &'s Sections<'_>) -> impl Iterator<Item = (&'static str, &'s [u8])> {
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
        ("TWIN", &*sections.twins),
        ("DESC", &*sections.description),
    ];
    all.into_iter().filter(|(_, body)| !body.is_empty())
}

/// The sections of a plain file: Boxwood's own, and then the applications'.
pub(super) fn all_sections<'s>(sections: &'s Sections<'_>) -> Vec<Section<&'s [u8]>> {
    let own = own_sections(sections).map(|(tag, body)| {
        let is_required = !OPTIONAL.contains(&tag);
        Section { tag: pod_read_unaligned(tag.as_bytes()), is_required, body }
    });
    let others = sections.app_sections.iter();
    let others =
        others.map(|each| Section { tag: each.tag, is_required: false, body: &*each.bytes });
    own.chain(others).collect()
}

fn record<T: Pod>(tag: [u8; 4], body: &[u8]) -> Result<T, Error> {
    bytemuck::try_pod_read_unaligned(body)
        .or(Err(Error::Section { tag, problem: "is not one record" }))
}

fn items<'a, T: Pod>(
    tag: [u8; 4],
    file: &Array<'a, u8>,
    body: Range<usize>,
) -> Result<Array<'a, T>, Error> {
    match body.len().is_multiple_of(size_of::<T>()) {
        true => Ok(file.section(body)),
        false => Err(Error::Section { tag, problem: "is not a whole number of records" }),
    }
}
