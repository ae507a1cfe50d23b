//! The optional `DESC` section: the objects' names and the build's settings.

use crate::{Blob, Error};
use alloc::vec::Vec;
use bincode::config::legacy as fixed_width;
use bincode::serde::{borrow_decode_from_slice, encode_to_vec};

/// What a blob says about itself. Tracing does not need it.
///
/// bincode is positional, so these two fields are all that there will ever be.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Description<'a> {
    /// The objects' names, in the order of [`Blob::instances`], or none.
    pub names: Vec<&'a str>,
    /// How the blob was built, as keys and values.
    pub settings: Vec<(&'a str, &'a str)>,
}

impl Blob<'_> {
    /// Decodes the names and settings. They are empty if none were stored.
    pub fn description(&self) -> Result<Description<'_>, Error> {
        let bytes = &*self.sections.description;
        if bytes.is_empty() {
            return Ok(Description::default());
        }
        // Strings are borrowed, so a corrupt length cannot cause a huge allocation.
        match borrow_decode_from_slice(bytes, fixed_width()) {
            Ok(((names, settings), used)) if used == bytes.len() => {
                Ok(Description { names, settings })
            }
            _ => Err(Error::Section { tag: *b"DESC", problem: "does not hold names and settings" }),
        }
    }

    /// Replaces the names and settings.
    #[must_use]
    pub fn with_description(mut self, description: &Description<'_>) -> Self {
        let fields = (&description.names, &description.settings);
        let bytes = encode_to_vec(fields, fixed_width()).expect("strings always encode");
        self.sections.description = bytes.into();
        self
    }
}
