//! The GLB container: a header, a chunk of JSON, and perhaps a chunk of binary data.

use crate::error::{Place, Result, malformed, unsupported};

pub(super) struct Chunks<'a> {
    pub(super) json: &'a [u8],
    pub(super) binary: Option<&'a [u8]>,
    /// How many bytes lie past the length that the header states.
    pub(super) trailing: usize,
}

pub(super) fn is_container(bytes: &[u8]) -> bool {
    bytes.starts_with(b"glTF")
}

pub(super) fn split(bytes: &[u8]) -> Result<Chunks<'_>> {
    let version = word(bytes, 4)?;
    if version != 2 {
        let message = format!("GLB version {version} is not supported, only 2");
        return Err(unsupported(message).at(Place::Byte(4)));
    }
    let length = word(bytes, 8)?;
    let (bytes, trailing) = bytes.split_at_checked(length).ok_or_else(|| {
        let message = format!("the header counts {length} bytes, but the file has {}", bytes.len());
        malformed(message).at(Place::Byte(8))
    })?;

    let mut json = None;
    let mut binary = None;
    let mut offset = 12;
    while offset < bytes.len() {
        let length = word(bytes, offset)?;
        let data = bytes.get(offset + 8..).and_then(|rest| rest.get(..length));
        let data = data.ok_or_else(|| {
            let message = format!("the file is too short to hold a chunk of {length} bytes");
            malformed(message).at(Place::Byte(offset))
        })?;
        match &bytes[offset + 4..offset + 8] {
            b"JSON" => json = json.or(Some(data)),
            b"BIN\0" => binary = binary.or(Some(data)),
            _ => {}
        }
        offset += 8 + length;
    }
    let json = json.ok_or_else(|| malformed("there is no JSON chunk").at(Place::Byte(12)))?;
    Ok(Chunks { json, binary, trailing: trailing.len() })
}

fn word(bytes: &[u8], offset: usize) -> Result<usize> {
    let word = bytes.get(offset..).and_then(<[u8]>::first_chunk);
    word.map(|&word| u32::from_le_bytes(word) as usize)
        .ok_or_else(|| malformed("the file ends inside a header").at(Place::Byte(offset)))
}
