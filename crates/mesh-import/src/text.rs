//! The lexer that OBJ, MTL, ASCII PLY and ASCII STL share. It reads words and numbers, line by line.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

use crate::error::{Fault, Place, Result, malformed, quote};

/// The text after its byte-order mark, with UTF-16 turned into UTF-8. Other bytes stay as they are,
/// so that names in a legacy encoding can still be told apart.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, [u8]> {
    match Encoding::for_bom(bytes) {
        Some((encoding, _)) if encoding != UTF_8 => {
            encoding.decode(bytes).0.into_owned().into_bytes().into()
        }
        mark => bytes[mark.map_or(0, |(_, length)| length)..].into(),
    }
}

/// A name as text. Bytes that are not UTF-8 become U+FFFD.
pub(crate) fn to_string(name: &[u8]) -> String {
    String::from_utf8_lossy(name).into_owned()
}

/// A cursor that stays on its line until told to leave it.
///
/// A line ends with LF, CRLF or CR, unless a `\` [continues](after_continuation) it. `#` starts a comment.
pub(crate) struct Lexer<'a> {
    text: &'a [u8],
    rest: &'a [u8],
}

impl<'a> Lexer<'a> {
    pub(crate) fn new(text: &'a [u8]) -> Self {
        Self { text, rest: text }
    }

    pub(crate) fn offset(&self) -> usize {
        self.text.len() - self.rest.len()
    }

    pub(crate) fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// The line of an offset. Lines are counted only for a message, which keeps the scan fast.
    pub(crate) fn line_at(&self, offset: usize) -> usize {
        let ends = memchr::memchr2_iter(b'\n', b'\r', &self.text[..offset]);
        1 + ends.filter(|&at| !self.text[at..].starts_with(b"\r\n")).count()
    }

    pub(crate) fn place(&self) -> Place {
        Place::Line(self.line_at(self.offset()))
    }

    /// Goes to the next word, over any empty lines and comments. False at the end of the text.
    #[inline]
    pub(crate) fn seek_word(&mut self) -> bool {
        while !self.has_word() {
            match self.rest {
                [] => return false,
                [b'#', ..] => self.skip_line(),
                [_, rest @ ..] => self.rest = rest,
            }
        }
        true
    }

    /// Goes to the next word of this line, if there is one.
    #[inline(always)]
    pub(crate) fn has_word(&mut self) -> bool {
        loop {
            match self.rest {
                [] | [b'\n' | b'\r' | b'#', ..] => return false,
                [byte, rest @ ..] if is_blank(*byte) => self.rest = rest,
                [b'\\', ..] => match after_continuation(self.rest) {
                    Some(rest) => self.rest = rest,
                    None => return true,
                },
                _ => return true,
            }
        }
    }

    /// The next word of this line, or an empty one.
    #[inline]
    pub(crate) fn word(&mut self) -> &'a [u8] {
        self.has_word();
        self.finish_word()
    }

    /// Whether the word under the cursor goes on.
    #[inline]
    pub(crate) fn in_word(&self) -> bool {
        !ends_word(self.rest)
    }

    /// Takes `byte` if it is under the cursor.
    #[inline]
    pub(crate) fn take_byte(&mut self, byte: u8) -> bool {
        self.rest.strip_prefix(&[byte]).map(|rest| self.rest = rest).is_some()
    }

    /// What is left of the word under the cursor.
    #[inline]
    pub(crate) fn finish_word(&mut self) -> &'a [u8] {
        let start = self.rest;
        while self.in_word() {
            self.rest = &self.rest[1..];
        }
        &start[..start.len() - self.rest.len()]
    }

    /// The rest of the line as a name. It may hold spaces, and a `#` in a word, as in `#ff0000`,
    /// or before a digit, as in the `Material #25` of 3ds Max.
    pub(crate) fn name(&mut self) -> Vec<u8> {
        let mut name = Vec::new();
        self.has_word();
        loop {
            let is_empty = |line| matches!(skip_blanks(line), [] | [b'\n' | b'\r' | b'#', ..]);
            let next_line = after_continuation(self.rest).filter(|&line| !is_empty(line));
            match (self.rest, next_line) {
                ([] | [b'\n' | b'\r', ..], _) => break,
                ([b'#', rest @ ..], _) if starts_comment(name.last(), rest.first()) => break,
                (_, Some(next_line)) => self.rest = next_line,
                ([byte, rest @ ..], None) => {
                    name.push(*byte);
                    self.rest = rest;
                }
            }
        }
        name.truncate(name.iter().rposition(|&byte| !is_blank(byte)).map_or(0, |last| last + 1));
        name
    }

    #[inline]
    pub(crate) fn number(&mut self) -> Result<f64> {
        self.has_word();
        if let Ok((number, length)) = fast_float2::parse_partial(self.rest) {
            let rest = &self.rest[length..];
            // `1.#INF` is not 1 and a comment.
            if ends_word(rest) && !self.rest[length - 1..].starts_with(b".#") {
                self.rest = rest;
                return Ok(number);
            }
        }
        self.windows_non_finite()
    }

    /// Infinity or NaN as Windows programs print them, such as `1.#INF`, `-1.#IND` and `-nan(ind)`.
    #[cold]
    fn windows_non_finite(&mut self) -> Result<f64> {
        let word = self.rest.split(u8::is_ascii_whitespace).next().unwrap_or_default();
        let (sign, unsigned) = word.strip_prefix(b"-").map_or((1.0, word), |rest| (-1.0, rest));
        let number = match unsigned {
            [b'1', b'.', b'#', b'I', b'N', b'F', ..] => sign * f64::INFINITY,
            [b'1', b'.', b'#', b'A'..=b'Z', ..] | [b'n', b'a', b'n', b'(', .., b')'] => f64::NAN,
            _ => return Err(self.expected("a number")),
        };
        self.rest = &self.rest[word.len()..];
        Ok(number)
    }

    #[inline]
    pub(crate) fn point(&mut self) -> Result<[f64; 3]> {
        Ok([self.number()?, self.number()?, self.number()?])
    }

    /// A whole number that ends its word, or that `separator` follows.
    #[inline]
    pub(crate) fn integer(&mut self, separator: Option<u8>) -> Result<i64> {
        self.has_word();
        let (sign, digits) = match self.rest {
            [b'-', digits @ ..] => (-1, digits),
            [b'+', digits @ ..] | digits => (1, digits),
        };
        let mut value = 0_i64;
        let mut rest = digits;
        while let [digit @ b'0'..=b'9', after @ ..] = rest {
            value = value.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
            rest = after;
        }
        let fits = (1..=18).contains(&(digits.len() - rest.len()));
        if fits && (rest.first() == separator.as_ref() || ends_word(rest)) {
            self.rest = rest;
            return Ok(sign * value);
        }
        Err(self.expected("a whole number"))
    }

    /// Goes to the end of the line, whatever it holds and whether or not it is continued.
    #[inline]
    pub(crate) fn skip_line(&mut self) {
        let length = memchr::memchr2(b'\n', b'\r', self.rest).unwrap_or(self.rest.len());
        self.rest = &self.rest[length..];
    }

    /// Goes to the end of the line and of those that continue it.
    #[inline]
    pub(crate) fn skip_statement(&mut self) {
        while let Some(length) = memchr::memchr3(b'\n', b'\r', b'\\', self.rest) {
            let (skipped, rest) = self.rest.split_at(length);
            self.rest = rest;
            if rest[0] != b'\\' || skipped.contains(&b'#') {
                return self.skip_line();
            }
            self.rest = after_continuation(rest).unwrap_or(&rest[1..]);
        }
        self.rest = &[];
    }

    #[inline]
    pub(crate) fn end_line(&mut self) -> Result<()> {
        if self.has_word() { Err(self.expected("the end of the line")) } else { Ok(()) }
    }

    /// An "expected `what`, but found ..." fault that quotes the word under the cursor.
    #[cold]
    pub(crate) fn expected(&self, what: &str) -> Fault {
        let found = match self.rest.split(u8::is_ascii_whitespace).next().unwrap_or_default() {
            [] if self.rest.is_empty() => "the end of the file".to_owned(),
            [] | [b'#', ..] => "the end of the line".to_owned(),
            word => quote(word),
        };
        malformed(format!("expected {what}, but found {found}"))
    }

    /// Takes the next word if it is `keyword`, in any letter case.
    #[inline]
    pub(crate) fn take(&mut self, keyword: &str) -> bool {
        self.has_word();
        let Some((word, rest)) = self.rest.split_at_checked(keyword.len()) else { return false };
        let found = word.eq_ignore_ascii_case(keyword.as_bytes()) && ends_word(rest);
        if found {
            self.rest = rest;
        }
        found
    }
}

/// Space, tab, form feed, and the mark that DOS puts at the end of a file.
#[inline]
fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | 0x0c | 0x1a)
}

#[inline]
fn ends_word(rest: &[u8]) -> bool {
    match rest {
        [] | [b'\n' | b'\r' | b'#', ..] => true,
        [b'\\', ..] => after_continuation(rest).is_some(),
        [byte, ..] => is_blank(*byte),
    }
}

/// Whether a `#` between these bytes of a name ends it.
fn starts_comment(before: Option<&u8>, after: Option<&u8>) -> bool {
    match before {
        None => after.is_none_or(u8::is_ascii_whitespace),
        Some(&before) => is_blank(before) && !after.is_some_and(u8::is_ascii_digit),
    }
}

/// The next line, if `rest` starts with a `\` that joins it to this one.
///
/// A Windows path may end in a backslash byte, and so may a letter of Shift JIS, Big5 or GBK. So a line
/// that starts a statement of its own is never joined.
#[cold]
#[inline(never)]
fn after_continuation(rest: &[u8]) -> Option<&[u8]> {
    match skip_blanks(rest.strip_prefix(b"\\")?) {
        [b'\r', b'\n', next @ ..] | [b'\r' | b'\n', next @ ..] | next @ [] => {
            (!starts_statement(skip_blanks(next))).then_some(next)
        }
        _ => None,
    }
}

fn starts_statement(line: &[u8]) -> bool {
    const OBJ: &str = "v vt vn vp f fo l p g o s mg usemtl mtllib usemap maplib cstype deg curv \
                       curv2 surf parm trim hole end";
    const MTL: &str =
        "newmtl Ka Kd Ks Ke Ns Ni d Tr Tf illum sharpness Pr Pm Ps Pc Pcr aniso anisor";
    const PLY_AND_STL: &str = "element property comment end_header facet endsolid";
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    let word = line.split(u8::is_ascii_whitespace).next().unwrap_or_default();
    let mut keywords = [OBJ, MTL, PLY_AND_STL].into_iter().flat_map(|list| list.split(' '));
    word.first().is_some_and(u8::is_ascii_alphabetic)
        && (is_map_statement(line)
            || keywords.any(|keyword| word.eq_ignore_ascii_case(keyword.as_bytes())))
}

/// Whether `line` starts with one of MTL's statements that name an image.
pub(crate) fn is_map_statement(line: &[u8]) -> bool {
    let word = line.split(u8::is_ascii_whitespace).next().unwrap_or_default();
    let is = |keyword: &&str| word.eq_ignore_ascii_case(keyword.as_bytes());
    // A file called `map_1.png` on a continued line is not one.
    word.get(..4).is_some_and(|start| start.eq_ignore_ascii_case(b"map_")) && !word.contains(&b'.')
        || ["bump", "decal", "disp", "norm", "refl"].iter().any(is)
}

fn skip_blanks(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|&&byte| is_blank(byte)).count()..]
}
