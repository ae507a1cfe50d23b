//! The body of an ASCII PLY file. Requiring one record a line shows where a value is missing,
//! which would otherwise shift all the others.

use super::header::Scalar;
use super::records::Body;
use crate::Warning;
use crate::error::{Place, Result};
use crate::text::Lexer;

pub(super) struct Ascii<'a> {
    lexer: Lexer<'a>,
    /// How many lines go on after their record, and the offset of the first.
    surplus: Option<(usize, usize)>,
}

impl<'a> Ascii<'a> {
    pub(super) fn new(lexer: Lexer<'a>) -> Self {
        Self { lexer, surplus: None }
    }
}

impl Body for Ascii<'_> {
    fn start_record(&mut self) -> bool {
        self.lexer.seek_word()
    }

    fn end_record(&mut self) {
        if self.lexer.has_word() {
            self.surplus.get_or_insert((0, self.lexer.offset())).0 += 1;
            self.lexer.skip_statement();
        }
    }

    fn value(&mut self, _: Scalar) -> Result<f64> {
        self.lexer.number()
    }

    fn skip(&mut self, _: Scalar, count: usize) -> Result<()> {
        for _ in 0..count {
            if self.lexer.word().is_empty() {
                return Err(self.lexer.expected("a number"));
            }
            // The `#` of `1.#IND` starts no comment.
            if self.lexer.take_byte(b'#') {
                self.lexer.finish_word();
            }
        }
        Ok(())
    }

    fn place(&self) -> Place {
        self.lexer.place()
    }

    fn unread(&mut self) -> usize {
        self.lexer.seek_word();
        self.lexer.rest().len()
    }

    fn warning(&self) -> Option<Warning> {
        let (count, offset) = self.surplus?;
        Some(Warning::SurplusValues { count, line: self.lexer.line_at(offset) })
    }
}
