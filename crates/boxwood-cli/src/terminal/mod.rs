//! The terminal: messages, progress bars, numbers for people, and Ctrl-C.

pub(crate) mod console;
pub(crate) mod histogram;
#[cfg(unix)]
pub(crate) mod interrupt;
pub(crate) mod panics;
pub(crate) mod progress;
pub(crate) mod text;
