//! The files that commands read and write.

pub(crate) mod file_type;
pub(crate) mod input;
pub(crate) mod npy;
pub(crate) mod output;
