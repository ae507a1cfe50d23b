//! Sections that an application keeps in a blob for itself.

use crate::records::AppSection;
use crate::{Blob, Error};
use alloc::borrow::Cow;

impl<'a> Blob<'a> {
    /// The tag and bytes of each of the applications' own sections, in the file's order.
    pub fn app_sections(&self) -> impl ExactSizeIterator<Item = (&[u8; 4], &[u8])> {
        self.sections.app_sections.iter().map(|section| (&section.tag, &*section.bytes))
    }

    /// The bytes of the first application section with this tag.
    pub fn app_section(&self, tag: &[u8; 4]) -> Option<&[u8]> {
        self.app_sections().find(|(own, _)| *own == tag).map(|(_, bytes)| bytes)
    }

    /// Adds a section of the application's own, in place of any with the same tag. Tags of four
    /// capital letters are Boxwood's, and are refused.
    pub fn with_app_section(
        self,
        tag: &[u8; 4],
        bytes: impl Into<Cow<'a, [u8]>>,
    ) -> Result<Self, Error> {
        check_tag(*tag)?;
        let mut blob = self.without_app_section(tag);
        blob.sections.app_sections.push(AppSection { tag: *tag, bytes: bytes.into().into() });
        Ok(blob)
    }

    /// Removes the application's sections with this tag.
    #[must_use]
    pub fn without_app_section(mut self, tag: &[u8; 4]) -> Self {
        self.sections.app_sections.retain(|section| section.tag != *tag);
        self
    }
}

pub(super) fn is_reserved(tag: [u8; 4]) -> bool {
    tag.iter().all(u8::is_ascii_uppercase)
}

pub(super) fn check_tag(tag: [u8; 4]) -> Result<(), Error> {
    let problem = "has a tag of four capital letters, which only Boxwood's own may have";
    if is_reserved(tag) { Err(Error::Section { tag, problem }) } else { Ok(()) }
}
