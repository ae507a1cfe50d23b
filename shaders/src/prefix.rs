//! Renames a library's declarations, so that several scenes can be in one module.

use alloc::string::String;

/// What `interface/types.wgsl` declares.
const SHARED: [&str; 9] = [
    "BxwRay",
    "BxwHit",
    "BXW_FAR",
    "BXW_NONE",
    "BXW_ALL",
    "BXW_ANY_HIT",
    "BXW_CULL_BACK",
    "BXW_CULL_FRONT",
    "bxw_is_hit",
];

fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

pub(crate) fn is_identifier(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic()) && text.chars().all(is_in_word)
}

/// Puts `prefix` before each of the library's own names.
pub(crate) fn add_prefix(wgsl: &str, prefix: &str) -> String {
    let pieces = wgsl.split_inclusive(|letter| !is_in_word(letter)).flat_map(|piece| {
        let word = piece.trim_end_matches(|letter| !is_in_word(letter));
        let is_ours = ["bxw_", "Bxw", "BXW_"].iter().any(|start| word.starts_with(start));
        [if is_ours && !SHARED.contains(&word) { prefix } else { "" }, piece]
    });
    pieces.collect()
}
