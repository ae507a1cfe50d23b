//! The body of an ASCII PLY file. Holding it to one record a line shows where a value is missing,
//! which would otherwise shift all the others.

use super::header::Scalar;
use super::records::Body;
use crate::error::{Place, Result};
use crate::text::Lexer;

impl Body for Lexer<'_> {
    fn start_record(&mut self) -> bool {
        self.seek_word()
    }

    fn end_record(&mut self) -> Result<()> {
        self.end_line()
    }

    fn value(&mut self, _: Scalar) -> Result<f64> {
        self.number()
    }

    /// Exporters write NaN for the normal of a vertex that has no faces around it.
    fn attribute(&mut self, _: Scalar) -> Result<f64> {
        self.number().or_else(|fault| self.take_windows_nan().then_some(f64::NAN).ok_or(fault))
    }

    fn skip(&mut self, _: Scalar, count: usize) -> Result<()> {
        for _ in 0..count {
            if self.word().is_empty() {
                return Err(self.expected("a number"));
            }
        }
        Ok(())
    }

    fn place(&self) -> Place {
        Lexer::place(self)
    }

    fn unread(&mut self) -> usize {
        self.seek_word();
        self.rest().len()
    }
}
