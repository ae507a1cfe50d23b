//! Error codes and messages, and the checks of pointers.

use boxwood::Error;
use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// What became of a call.
#[derive(Clone, Copy)]
#[repr(C)]
pub enum boxwood_status {
    /// It worked.
    BOXWOOD_OK = 0,
    /// An argument is NULL, out of range, or does not suit the scene.
    BOXWOOD_BAD_ARGUMENT = 1,
    /// The bytes are not a valid blob of triangles.
    BOXWOOD_BAD_BLOB = 2,
    /// A file cannot be read or written.
    BOXWOOD_IO_ERROR = 3,
    /// The scene does not fit the GPU's limits.
    BOXWOOD_TOO_LARGE = 4,
    /// Boxwood failed inside, which is a bug.
    BOXWOOD_INTERNAL_ERROR = 5,
}
use boxwood_status::*;

pub(crate) struct Failure(pub(crate) boxwood_status, pub(crate) String);

pub(crate) type Result<T = ()> = std::result::Result<T, Failure>;

pub(crate) fn bad_argument(message: impl ToString) -> Failure {
    Failure(BOXWOOD_BAD_ARGUMENT, message.to_string())
}

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        let error = error.into();
        let status = match &error {
            Error::File { cause, .. } if matches!(**cause, Error::Io(_)) => BOXWOOD_IO_ERROR,
            Error::File { .. } => BOXWOOD_BAD_BLOB,
            Error::Blob(boxwood::format::Error::TooLarge { .. }) => BOXWOOD_TOO_LARGE,
            _ => BOXWOOD_BAD_ARGUMENT,
        };
        Self(status, error.to_string())
    }
}

thread_local!(static LAST_ERROR: RefCell<CString> = RefCell::default());

/// Why the last call that failed on this thread did so, as UTF-8. The text lasts until the next such failure.
#[unsafe(no_mangle)]
pub extern "C" fn boxwood_last_error() -> *const c_char {
    LAST_ERROR.try_with(|message| message.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// Runs the body of a call, and lets no panic out.
#[inline]
pub(crate) fn guard(body: impl FnOnce() -> Result) -> boxwood_status {
    let Failure(status, message) = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return BOXWOOD_OK,
        Ok(Err(failure)) => failure,
        Err(_) => Failure(BOXWOOD_INTERNAL_ERROR, "Boxwood failed inside, which is a bug".into()),
    };
    _ = LAST_ERROR.try_with(|last| last.replace(c_string(&message)));
    status
}

pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\u{fffd}")).unwrap_or_default()
}

#[inline]
pub(crate) fn required<T>(name: &str, pointer: Option<T>) -> Result<T> {
    pointer.ok_or_else(|| bad_argument(format!("`{name}` is NULL")))
}

#[inline]
fn check<T>(name: &str, items: *const T, count: usize) -> Result {
    required(name, (!items.is_null()).then_some(()))?;
    match items.is_aligned() && count <= isize::MAX as usize / size_of::<T>() {
        true => Ok(()),
        false => Err(bad_argument(format!("`{name}` is misaligned, or its count is too large"))),
    }
}

/// The caller's `count` items.
///
/// # Safety
///
/// Unless it is null, `items` must lead to that many, which nothing changes meanwhile.
#[inline]
pub(crate) unsafe fn input<'a, T>(name: &str, items: *const T, count: usize) -> Result<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    check(name, items, count)?;
    // SAFETY: the caller's promise, and the check above.
    Ok(unsafe { std::slice::from_raw_parts(items, count) })
}

/// The caller's room for `count` items.
///
/// # Safety
///
/// Unless it is null, `items` must lead to that much room, which nothing else uses meanwhile.
#[inline]
pub(crate) unsafe fn output<'a, T>(
    name: &str,
    items: *mut T,
    count: usize,
) -> Result<&'a mut [MaybeUninit<T>]> {
    if count == 0 {
        return Ok(&mut []);
    }
    check(name, items, count)?;
    // SAFETY: the caller's promise, and the check above.
    Ok(unsafe { std::slice::from_raw_parts_mut(items.cast(), count) })
}
