//! Results go to standard output, and all else to standard error.
//!
//! These functions replace `println!`, which panics on a closed pipe, and would pass on escape
//! codes from the names in an input file.

use anyhow::{Context, Result};
use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

/// Prints results. A reader that has stopped listening, such as `head`, is no error.
pub(crate) fn print(text: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("standard output"),
    }
}

/// Prints labelled values, in two columns.
pub(crate) fn table(rows: &[(&str, String)]) -> Result<()> {
    let width = rows.iter().map(|(label, _)| label.len()).max().unwrap_or(0);
    rows.iter().try_for_each(|(label, value)| print(format!("{label:width$}  {}", escape(value))))
}

pub(crate) fn note(text: impl Display) {
    // There is nowhere left to report a failure.
    _ = writeln!(io::stderr(), "{}", escape(&text.to_string()));
}

pub(crate) fn warning(text: impl Display) {
    note(format!("warning: {text}"));
}

pub(crate) fn error(text: impl Display) {
    note(format!("error: {text}"));
}

/// An error in a combination of arguments. Like clap's own errors, it exits with status 2.
pub(crate) fn usage_error(text: &str) -> anyhow::Error {
    clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, format!("{text}\n")).into()
}

/// Escapes control characters and bidirectional overrides, which a terminal would act on.
fn escape(text: &str) -> String {
    let needs_escape =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars()
        .map(|c| if needs_escape(c) { c.escape_default().to_string() } else { c.into() })
        .collect()
}
