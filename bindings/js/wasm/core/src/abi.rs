//! How bytes, errors and progress cross to JavaScript, in both modules. `src/abi.js` is the other side.
//!
//! A message is a list of parts. Each has its length as a `u64`, and is padded to a multiple of 8 bytes.

use boxwood::build::Merge;
use boxwood::format::Error as Format;
use boxwood::{Builder, Error, Quality, Settings};
use std::cell::Cell;
use std::ops::ControlFlow;

/// A `BlobError`'s code, and its message.
pub(crate) struct Failure(pub(crate) &'static str, pub(crate) String);

pub(crate) type Result<T> = std::result::Result<T, Failure>;

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        let error = error.into();
        let format = match &error {
            Error::Blob(own) | Error::Dynamic(boxwood::format::dynamic::Error::Blob(own)) => {
                Some(own)
            }
            _ => None,
        };
        let code = match format {
            Some(Format::NotABlob) => "not-a-blob",
            Some(Format::Truncated { .. }) => "truncated",
            Some(Format::TooLong { .. }) => "too-long",
            Some(Format::NewerVersion(_)) => "newer-version",
            Some(Format::Checksum { .. }) => "checksum",
            Some(Format::UnknownSection(_)) => "unknown-section",
            Some(Format::Section { .. }) => "bad-section",
            Some(Format::Invalid { .. }) => "invalid",
            Some(Format::NoGeometry | Format::NoIntersector) => "untraceable",
            Some(Format::TooLarge { .. } | Format::OutOfMemory(_)) => "too-large",
            _ => "bad-input",
        };
        Self(code, error.to_string())
    }
}

#[derive(Default)]
pub(crate) struct Message(Vec<u64>);

impl Message {
    #[inline(never)]
    pub(crate) fn of(parts: &[&[u8]]) -> Box<Self> {
        let words = parts.iter().map(|part| 1 + part.len().div_ceil(8)).sum();
        let mut message = Box::new(Self(Vec::with_capacity(words)));
        parts.iter().for_each(|part| message.push(part.len()).copy_from_slice(part));
        message
    }

    /// Adds a part of zeros, to be filled.
    pub(crate) fn push(&mut self, length: usize) -> &mut [u8] {
        self.0.push(length as u64);
        let start = self.0.len();
        self.0.resize(start + length.div_ceil(8), 0);
        &mut bytemuck::cast_slice_mut(&mut self.0[start..])[..length]
    }

    pub(crate) fn parts(&self) -> Vec<&[u8]> {
        let mut rest = &self.0[..];
        let next = || {
            let (&length, words) = rest.split_first()?;
            let (part, later) = words.split_at(length.div_ceil(8) as usize);
            rest = later;
            Some(&bytemuck::cast_slice(part)[..length as usize])
        };
        std::iter::from_fn(next).collect()
    }
}

thread_local!(static FAILURE: Cell<Option<Failure>> = const { Cell::new(None) });

/// Runs a call's body. JavaScript gets null if it fails, and then asks for [`last_failure`].
pub(crate) fn attempt<T>(body: impl FnOnce() -> Result<T>) -> Option<T> {
    body().map_err(|failure| FAILURE.set(Some(failure))).ok()
}

#[unsafe(no_mangle)]
extern "C" fn last_failure() -> Box<Message> {
    let Failure(code, text) = FAILURE.take().unwrap_or(Failure("", String::new()));
    Message::of(&[code.as_bytes(), text.as_bytes()])
}

#[unsafe(no_mangle)]
extern "C" fn new_message(words: usize) -> Option<Box<Message>> {
    attempt(|| {
        let zeros =
            bytemuck::try_zeroed_vec(words).map_err(|()| Format::OutOfMemory(8 * words as u64))?;
        Ok(Box::new(Message(zeros)))
    })
}

#[unsafe(no_mangle)]
extern "C" fn message_start(message: &mut Message) -> *mut u64 {
    message.0.as_mut_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn message_words(message: &Message) -> usize {
    message.0.len()
}

#[unsafe(no_mangle)]
extern "C" fn free_message(_: Box<Message>) {}

#[link(wasm_import_module = "host")]
unsafe extern "C" {
    safe fn progress(fraction: f32);
}

/// A builder that reports to JavaScript. `quality` is from `qualityOf` there.
pub(crate) fn builder(quality: u8, merge: Merge) -> Builder<'static> {
    let mut settings =
        Settings::from([Quality::Fast, Quality::Balanced, Quality::Best][usize::from(quality)]);
    settings.merge = merge;
    Builder::new(settings).on_progress(|fraction| {
        progress(fraction);
        ControlFlow::Continue(())
    })
}
