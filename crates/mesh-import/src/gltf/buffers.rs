//! The bytes behind buffers and buffer views.

use std::cell::OnceCell;
use std::io;

use data_url::DataUrl;
use percent_encoding::percent_decode_str;

use super::document::{Buffer, Document, Whole};
use super::meshopt::Packed;
use super::within;
use crate::error::{Cause, Result, malformed, quote, unsupported};
use crate::linked::Linked;

/// Loads each buffer on first use, so one that holds only images or animations may be missing.
pub(super) struct Buffers<'a> {
    pub(super) document: &'a Document,
    /// The length of the glTF or GLB file itself.
    pub(super) file_length: usize,
    binary_chunk: Option<&'a [u8]>,
    linked: Linked<'a>,
    loaded: Vec<OnceCell<Vec<u8>>>,
    /// The bytes of each compressed view.
    unpacked: Vec<OnceCell<Vec<u8>>>,
}

impl<'a> Buffers<'a> {
    pub(super) fn new(
        document: &'a Document,
        binary_chunk: Option<&'a [u8]>,
        linked: Linked<'a>,
        file_length: usize,
    ) -> Self {
        let loaded = vec![OnceCell::new(); document.buffers.len()];
        let unpacked = vec![OnceCell::new(); document.buffer_views.len()];
        Self { document, file_length, binary_chunk, linked, loaded, unpacked }
    }

    /// A view's bytes, and its stride unless it is packed.
    pub(super) fn view(&self, index: Whole) -> Result<(&[u8], Option<usize>)> {
        let view = index.find(&self.document.buffer_views, "bufferViews")?;
        let bytes = match &view.extensions.meshopt {
            None => self.slice(view.buffer, view.byte_offset, view.byte_length),
            Some(packed) => self.unpack(packed, index.0),
        };
        let stride = Some(view.byte_stride.0).filter(|&stride| stride > 0);
        Ok((bytes.map_err(within("bufferViews", index.0))?, stride))
    }

    fn unpack(&self, packed: &Packed, view: usize) -> Result<&[u8]> {
        if let Some(bytes) = self.unpacked[view].get() {
            return Ok(bytes);
        }
        let source = self.slice(packed.buffer, packed.byte_offset, packed.byte_length)?;
        let bytes = packed.unpack(source)?;
        Ok(self.unpacked[view].get_or_init(|| bytes))
    }

    fn slice(&self, buffer: Whole, Whole(offset): Whole, Whole(length): Whole) -> Result<&[u8]> {
        let buffer = self.buffer(buffer)?;
        buffer.get(offset..).and_then(|rest| rest.get(..length)).ok_or_else(|| {
            let held = buffer.len();
            malformed(format!("{length} bytes at {offset} do not fit a buffer of {held}"))
        })
    }

    fn buffer(&self, index: Whole) -> Result<&[u8]> {
        let buffer = index.find(&self.document.buffers, "buffers")?;
        self.load(buffer, index.0).map_err(within("buffers", index.0))
    }

    fn load(&self, buffer: &Buffer, index: usize) -> Result<&[u8]> {
        let (length, loaded) = (buffer.byte_length.0, &self.loaded[index]);
        let bytes: &[u8] = match (loaded.get(), &buffer.uri, self.binary_chunk) {
            (Some(bytes), ..) => bytes,
            (None, Some(uri), _) => {
                let bytes = read_uri(uri, self.linked, length)?;
                loaded.get_or_init(|| bytes)
            }
            (None, None, Some(chunk)) if index == 0 => chunk,
            (None, None, _) => return Err(malformed("the buffer has no `uri` and no GLB chunk")),
        };
        let held = bytes.len();
        if held < length {
            return Err(malformed(format!("`byteLength` is {length}, but the data has {held}")));
        }
        Ok(bytes)
    }
}

fn read_uri(uri: &str, linked: Linked<'_>, limit: usize) -> Result<Vec<u8>> {
    if let Ok(data) = DataUrl::process(uri) {
        let decoded = data.decode_to_vec();
        return Ok(decoded.map_err(|_| malformed("the data URI is not valid base64"))?.0);
    }
    // A single letter before the colon is a Windows drive.
    if uri.split_once(':').is_some_and(|(scheme, _)| scheme.len() > 1 && !scheme.contains('/')) {
        let uri = quote(uri);
        return Err(unsupported(format!("{uri} is neither a data URI nor a local file's path")));
    }
    linked.read(&percent_decode_str(uri).decode_utf8_lossy(), limit).map_err(|error| {
        let message = format!("cannot read {}: {error}", quote(uri));
        Cause::Io(io::Error::new(error.kind(), message)).into()
    })
}
