//! Turns errors into Python's exceptions.

use boxwood::Error;
use boxwood::import::Cause;
use pyo3::exceptions::{PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use std::io;
use std::path::Path;

pub(crate) type Result<T> = std::result::Result<T, Failure>;

/// An exception that is yet to be raised. Making one needs no GIL.
pub(crate) struct Failure(pub(crate) PyErr);

impl Failure {
    pub(crate) fn value(message: impl ToString) -> Self {
        Self(PyValueError::new_err(message.to_string()))
    }

    pub(crate) fn runtime(message: impl ToString) -> Self {
        Self(PyRuntimeError::new_err(message.to_string()))
    }

    /// The subclass of `OSError` that suits `cause`, such as `FileNotFoundError`.
    fn file(path: &Path, cause: &io::Error) -> Self {
        match cause.raw_os_error().filter(|_| cfg!(unix)) {
            Some(code) => {
                let text = cause.to_string().replace(&format!(" (os error {code})"), "");
                Self(PyOSError::new_err((code, text, path.as_os_str().to_owned())))
            }
            None => {
                Self(io::Error::new(cause.kind(), format!("{}: {cause}", path.display())).into())
            }
        }
    }
}

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        let error = error.into();
        match &error {
            Error::File { path, cause } => match &**cause {
                Error::Io(cause) => Self::file(path, cause),
                _ => Self::value(error),
            },
            Error::Import(import) => match &import.cause {
                Cause::Io(cause) => Self(io::Error::new(cause.kind(), error.to_string()).into()),
                _ => Self::value(error),
            },
            Error::Gpu(_) | Error::Device { .. } | Error::NoAdapter => Self::runtime(error),
            _ => Self::value(error),
        }
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}
