//! The bytes behind buffers and buffer views.

use std::cell::OnceCell;
use std::rc::Rc;

use data_url::DataUrl;
use percent_encoding::percent_decode_str;

use super::document::{Buffer, Document, JsonUint};
use super::in_element;
use super::meshopt::Packed;
use crate::budget::Budget;
use crate::error::{Result, malformed, quote, unsupported};
use crate::linked::LinkedFiles;

/// Loads each buffer on first use, so one that holds only images or animations may be missing.
pub(super) struct Buffers<'a> {
    pub(super) document: &'a Document<'a>,
    pub(super) linked: &'a LinkedFiles<'a>,
    pub(super) budget: &'a Budget,
    binary_chunk: Option<&'a [u8]>,
    loaded: Vec<OnceCell<Rc<Vec<u8>>>>,
    /// The decoded bytes of each meshopt-compressed view.
    unpacked: Vec<OnceCell<Vec<u8>>>,
}

impl<'a> Buffers<'a> {
    pub(super) fn new(
        document: &'a Document<'a>,
        binary_chunk: Option<&'a [u8]>,
        linked: &'a LinkedFiles<'a>,
    ) -> Self {
        let uris = document.buffers.iter().filter_map(|buffer| buffer.uri.as_deref());
        uris.filter_map(local_path).for_each(|path| linked.record_link(&path));
        let loaded = vec![OnceCell::new(); document.buffers.len()];
        let unpacked = vec![OnceCell::new(); document.buffer_views.len()];
        Self { document, linked, budget: linked.budget, binary_chunk, loaded, unpacked }
    }

    /// A view's bytes, and its stride unless the elements are tightly packed.
    pub(super) fn view(&self, index: JsonUint) -> Result<(&[u8], Option<usize>)> {
        let view = index.find(&self.document.buffer_views, "bufferViews")?;
        let bytes = match &view.extensions.meshopt {
            None => self.slice(view.buffer, view.byte_offset, view.byte_length),
            Some(packed) => self.unpack(packed, index.0),
        };
        let stride = Some(view.byte_stride.0).filter(|&stride| stride > 0);
        Ok((bytes.map_err(in_element("bufferViews", index.0))?, stride))
    }

    fn unpack(&self, packed: &Packed, view: usize) -> Result<&[u8]> {
        if let Some(bytes) = self.unpacked[view].get() {
            return Ok(bytes);
        }
        let source = self.slice(packed.buffer, packed.byte_offset, packed.byte_length)?;
        let bytes = packed.unpack(source, self.budget)?;
        Ok(self.unpacked[view].get_or_init(|| bytes))
    }

    fn slice(
        &self,
        buffer: JsonUint,
        JsonUint(offset): JsonUint,
        JsonUint(length): JsonUint,
    ) -> Result<&[u8]> {
        let buffer = self.buffer(buffer)?;
        buffer.get(offset..).and_then(|rest| rest.get(..length)).ok_or_else(|| {
            let held = buffer.len();
            malformed(format!("{length} bytes at {offset} do not fit a buffer of {held}"))
        })
    }

    fn buffer(&self, index: JsonUint) -> Result<&[u8]> {
        let buffer = index.find(&self.document.buffers, "buffers")?;
        self.load(buffer, index.0).map_err(in_element("buffers", index.0))
    }

    fn load(&self, buffer: &Buffer, index: usize) -> Result<&[u8]> {
        let length = buffer.byte_length.0;
        let loaded = &self.loaded[index];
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

/// The bytes that a URI holds or links to. Any after the first `needed` may be left out.
pub(super) fn read_uri(uri: &str, linked: &LinkedFiles<'_>, needed: usize) -> Result<Rc<Vec<u8>>> {
    if let Some(path) = local_path(uri) {
        return linked.read(&path, needed);
    }
    let data = DataUrl::process(uri).map_err(|_| {
        unsupported(format!("{} is neither a data URI nor a local file's path", quote(uri)))
    })?;
    Ok(data.decode_to_vec().map_err(|_| malformed("the data URI is not valid base64"))?.0.into())
}

/// The path in a URI that has no scheme.
pub(super) fn local_path(uri: &str) -> Option<String> {
    // A single letter before the colon is a Windows drive.
    let is_scheme = |(scheme, _): (&str, &str)| scheme.len() > 1 && !scheme.contains('/');
    let has_scheme = uri.split_once(':').is_some_and(is_scheme);
    (!has_scheme).then(|| percent_decode_str(uri).decode_utf8_lossy().into_owned())
}
