//! The `vt` and `vn` statements, and the faces' indices into them.
//!
//! Exporters get these wrong far more often than the geometry, so a fault is only a warning.

use crate::attribute::{ABSENT, AttributeBuilder};
use crate::error::{Fault, Result, malformed};
use crate::text::Lexer;

#[derive(Default)]
pub(super) struct AttributeReader<const N: usize> {
    attribute: AttributeBuilder<N>,
    /// The indices in the face being read, up to the last corner that has one.
    corners: Vec<u32>,
    /// The highest 1-based index that a face uses, and its byte offset in the file.
    highest: (u32, usize),
    /// The first fault, and its byte offset in the file.
    fault: Option<(Fault, usize)>,
}

impl<const N: usize> AttributeReader<N> {
    /// Reads at least `required` numbers. A broken value becomes zeros, to keep later ones' indices.
    pub(super) fn value(&mut self, lexer: &mut Lexer<'_>, required: usize) {
        let mut value = [0.0; N];
        let read = value.iter_mut().enumerate().try_for_each(|(at, part)| {
            if at < required || lexer.has_word() {
                *part = lexer.number()? as f32;
            }
            Ok(())
        });
        self.attribute.values.push(if read.is_ok() { value } else { [0.0; N] });
        self.keep_first_fault(read, lexer);
    }

    /// Reads the `/` and the index that follow a corner's vertex, as far as they are there.
    #[inline]
    pub(super) fn index(&mut self, lexer: &mut Lexer<'_>, corner: usize) {
        if lexer.take_byte(b'/') && lexer.in_word() && !lexer.rest().starts_with(b"/") {
            let read = self.resolve(lexer).map(|index| {
                self.corners.resize(corner, ABSENT);
                self.corners.push(index);
            });
            self.keep_first_fault(read, lexer);
        }
    }

    /// Ends a face of `corners` corners, whose triangles start at `first`.
    #[inline]
    pub(super) fn end_face(&mut self, first: usize, corners: usize) {
        if !self.corners.is_empty() {
            self.corners.resize(corners, ABSENT);
            self.attribute.set_face_indices(first, &self.corners);
            self.corners.clear();
        }
    }

    /// The attribute, and the first fault with its offset.
    pub(super) fn finish(self) -> (AttributeBuilder<N>, Option<(Fault, usize)>) {
        let count = self.attribute.values.len();
        let (highest, offset) = self.highest;
        let missing = (highest as usize > count).then(|| (missing(highest.into(), count), offset));
        let is_used = !self.attribute.indices.is_empty();
        (if is_used { self.attribute } else { AttributeBuilder::default() }, self.fault.or(missing))
    }

    #[inline]
    fn resolve(&mut self, lexer: &mut Lexer<'_>) -> Result<u32> {
        let number = lexer.integer(Some(b'/'))?;
        let count = self.attribute.values.len();
        let one_based = super::one_based(number, count).ok_or_else(|| missing(number, count))?;
        if one_based > self.highest.0 {
            self.highest = (one_based, lexer.offset());
        }
        Ok(one_based - 1)
    }

    #[inline]
    fn keep_first_fault(&mut self, result: Result<()>, lexer: &Lexer<'_>) {
        if let Err(fault) = result {
            self.fault.get_or_insert((fault, lexer.offset()));
        }
    }
}

fn missing(number: i64, count: usize) -> Fault {
    malformed(format!("face uses number {number}, but the file has {count}"))
}
