//! The PLY header, which declares the encoding, the elements and their properties.

use crate::Warning;
use crate::error::{Place, Result, malformed};
use crate::text::{self, Lexer};

pub(super) struct Header {
    pub(super) encoding: Encoding,
    pub(super) elements: Vec<Element>,
    /// A warning about the lines that were skipped, such as comments without their keyword.
    pub(super) stray_lines: Option<Warning>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Encoding {
    Ascii,
    LittleEndian,
    BigEndian,
}

/// A table of `count` records.
pub(super) struct Element {
    pub(super) name: String,
    pub(super) count: usize,
    pub(super) properties: Vec<Property>,
    /// The offset of the line that declares the element.
    pub(super) offset: usize,
}

pub(super) struct Property {
    pub(super) name: String,
    /// For a list, the type of the count that comes before its values.
    pub(super) length: Option<Scalar>,
    pub(super) value: Scalar,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

impl Scalar {
    pub(super) fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    fn read(lexer: &mut Lexer<'_>) -> Result<Self> {
        const NAMES: [(&str, &str, Scalar); 10] = [
            ("char", "int8", Scalar::I8),
            ("uchar", "uint8", Scalar::U8),
            ("short", "int16", Scalar::I16),
            ("ushort", "uint16", Scalar::U16),
            ("int", "int32", Scalar::I32),
            ("uint", "uint32", Scalar::U32),
            ("longlong", "int64", Scalar::I64),
            ("ulonglong", "uint64", Scalar::U64),
            ("float", "float32", Scalar::F32),
            ("double", "float64", Scalar::F64),
        ];
        let found = NAMES.iter().find(|(old, new, _)| lexer.take(old) || lexer.take(new));
        found.map(|entry| entry.2).ok_or_else(|| lexer.expected("a type such as `float`"))
    }
}

impl Header {
    /// Leaves the lexer at the end of the `end_header` line.
    pub(super) fn read(lexer: &mut Lexer<'_>) -> Result<Self> {
        if !(lexer.seek_word() && lexer.take("ply")) {
            return Err(lexer.expected("`ply` in ASCII or UTF-8").at(Place::Line(1)));
        }
        let mut encoding = None;
        let mut elements: Vec<Element> = Vec::new();
        let mut stray_lines = None;
        while !(lexer.seek_word() && lexer.take("end_header")) {
            if lexer.take("format") {
                encoding = Some(read_encoding(lexer)?);
            } else if lexer.take("element") {
                elements.push(read_element(lexer)?);
            } else if lexer.take("property") {
                let element = elements.last_mut();
                let element = element.ok_or_else(|| malformed("a property before any element"))?;
                element.properties.push(read_property(lexer)?);
            } else if !(lexer.take("comment") || lexer.take("obj_info")) {
                if may_be_layout(lexer.rest(), !elements.is_empty()) {
                    return Err(lexer.expected("`element`, `property`, `comment` or `end_header`"));
                }
                match &mut stray_lines {
                    Some(Warning::UnknownStatements { count, .. }) => *count += 1,
                    _ => {
                        let line = lexer.line_at(lexer.offset());
                        let keyword = text::to_string(lexer.word());
                        stray_lines = Some(Warning::UnknownStatements { count: 1, keyword, line });
                    }
                }
            }
            lexer.skip_line();
        }
        lexer.end_line()?;
        lexer.skip_line();
        let encoding = encoding.ok_or_else(|| malformed("the header has no `format` line"))?;
        Ok(Self { encoding, elements, stray_lines })
    }
}

/// Whether the unknown line that starts `text` is unsafe to skip as a comment. It may be a misspelt
/// property or element, or data after a header that lacks `end_header`.
fn may_be_layout(text: &[u8], follows_element: bool) -> bool {
    let mut line = Lexer::new(text);
    if text.is_empty() || follows_element && line.number().is_ok() {
        return true;
    }
    line.word();
    let is_property = line.take("list") || Scalar::read(&mut line).is_ok();
    line.word();
    follows_element && (is_property || line.integer(None).is_ok() && !line.has_word())
}

fn read_encoding(lexer: &mut Lexer<'_>) -> Result<Encoding> {
    if lexer.take("ascii") {
        Ok(Encoding::Ascii)
    } else if lexer.take("binary_little_endian") {
        Ok(Encoding::LittleEndian)
    } else if lexer.take("binary_big_endian") {
        Ok(Encoding::BigEndian)
    } else {
        Err(lexer.expected("`ascii`, `binary_little_endian` or `binary_big_endian`"))
    }
}

fn read_element(lexer: &mut Lexer<'_>) -> Result<Element> {
    let offset = lexer.offset();
    let name = read_name(lexer);
    let count = lexer.integer(None)?;
    let count = usize::try_from(count).map_err(|_| malformed(format!("{count} is no count")))?;
    lexer.end_line()?;
    Ok(Element { name, count, properties: Vec::new(), offset })
}

fn read_property(lexer: &mut Lexer<'_>) -> Result<Property> {
    let length = if lexer.take("list") { Some(Scalar::read(lexer)?) } else { None };
    let value = Scalar::read(lexer)?;
    Ok(Property { name: read_name(lexer), length, value })
}

fn read_name(lexer: &mut Lexer<'_>) -> String {
    String::from_utf8_lossy(lexer.word()).to_ascii_lowercase()
}
