//! The header of a `.npy` file.
//!
//! The header is a Python dict literal of three plain values. It is parsed here because npyz
//! allocates whatever length a file claims, up to 4 GB, and multiplies the shape with no check for
//! overflow.

use anyhow::{Context, Result, bail};
use std::io::Read;

const MAGIC: &[u8] = b"\x93NUMPY";
const ZIP_MAGIC: &[u8] = b"PK";
/// The longest header that NumPy itself reads.
const MAX_HEADER_BYTES: u64 = 10_000;
const NOT_AN_ARRAY: &str = "header: not an array as `numpy.save` writes it";

pub(super) struct Header {
    /// The header's length in bytes, which is the offset of the array's data.
    pub(super) length: u64,
    /// The type, such as `<f4`, unless the array is one of records.
    pub(super) descr: Option<String>,
    pub(super) fortran_order: bool,
    pub(super) shape: Vec<u64>,
}

impl Header {
    /// Reads up to the array's first byte.
    pub(super) fn read(file: &mut impl Read) -> Result<Self> {
        let mut start = Vec::new();
        file.take(8).read_to_end(&mut start)?;
        let width = match start.strip_prefix(MAGIC) {
            Some([1, 0]) => 2,
            Some([2 | 3, 0]) => 4,
            _ if start.starts_with(ZIP_MAGIC) => bail!(
                "header: this is an .npz archive, as `numpy.savez` writes; \
                 save the array alone, with `numpy.save`"
            ),
            _ => bail!(NOT_AN_ARRAY),
        };
        let mut length = 8;
        let mut next = |count: u64| {
            let mut bytes = Vec::new();
            length += file.take(count).read_to_end(&mut bytes)? as u64;
            if bytes.len() as u64 != count {
                bail!("byte {length}: the header is cut short");
            }
            Ok(bytes)
        };
        let size = next(width)?.iter().rfold(0, |size, &byte| size << 8 | u64::from(byte));
        if size > MAX_HEADER_BYTES {
            bail!("header: it has {size} bytes, and may have {MAX_HEADER_BYTES}");
        }
        let text = next(size)?;
        Self::parse(&String::from_utf8_lossy(&text), length).context(NOT_AN_ARRAY)
    }

    fn parse(text: &str, length: u64) -> Option<Self> {
        let text: String = text.replace('"', "'").split_whitespace().collect();
        let after = |key| Some(text.split_once(&format!("'{key}':"))?.1);
        let descr = after("descr")?.strip_prefix('\'').and_then(|rest| rest.split_once('\''));
        let fortran_order = match after("fortran_order")?.split([',', '}']).next()? {
            "True" => true,
            "False" => false,
            _ => return None,
        };
        let (sides, _) = after("shape")?.strip_prefix('(')?.split_once(')')?;
        // Python 2 ended long numbers in L.
        let sides = sides.split_terminator(',').map(|side| side.trim_end_matches('L').parse().ok());
        let descr = descr.map(|(name, _)| name.into());
        let shape = sides.collect::<Option<_>>()?;
        Some(Self { length, descr, fortran_order, shape })
    }
}
