//! Why a call is refused.

use crate::{Field, Handle, View};

/// Why a call is refused. A list is left as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its variant and fields mean")]
pub enum Error {
    #[error("{field} {value} does not fit the {bits} bits that its layout gives it")]
    TooLarge { field: Field, value: u32, bits: u32 },
    #[error("the layout's fields take {bits} bits, and its key has {key_bits}")]
    TooWide { bits: u32, key_bits: u32 },
    #[error("the layout gives {field} {bits} bits, and a field takes from 1 to 32")]
    FieldWidth { field: Field, bits: u32 },
    #[error("the layout has {0} twice")]
    RepeatedField(Field),
    #[error("the depth of object {object} is NaN")]
    NanDepth { object: u32 },
    #[error("{0:?} is stale: its object was removed")]
    StaleHandle(Handle),
    #[error("{handle:?} has no draw in {view:?}")]
    NotInView { handle: Handle, view: View },
    #[error("there is no {table} {index}: the table has {length}")]
    NotInTable { table: &'static str, index: u32, length: usize },
    #[error(
        "object {object} times the stride of {stride} bytes is past the largest dynamic offset"
    )]
    OffsetTooLarge { object: u32, stride: u32 },
    #[error("a draw needs two groups in slot {slot}: give each its own slot in the settings")]
    SharedSlot { slot: u32 },
    #[error(
        "there is no {group} group for slot {slot}: add one to the tables, or set its slot to `None`"
    )]
    MissingGroup { group: &'static str, slot: u32 },
    #[error("the limit of {} draws is reached", crate::pass::MAX_DRAWS)]
    TooManyDraws,
}

/// `entries[index]`, or an error that names the `table`.
#[inline]
pub(crate) fn entry<'a, T>(
    table: &'static str,
    entries: &'a [T],
    index: u32,
) -> Result<&'a T, Error> {
    entries.get(index as usize).ok_or(Error::NotInTable { table, index, length: entries.len() })
}
