//! Stanford PLY: ASCII, and binary in both byte orders.

mod ascii;
mod binary;
mod header;
mod records;

use crate::budget::Budget;
use crate::builder::{MeshBuilder, check_vertex_count, warn};
use crate::error::{Place, Result, malformed, quote};
use crate::linked::LinkedFiles;
use crate::text::Lexer;
use crate::{Options, Scene, Warning};
use ascii::Ascii;
use binary::Binary;
use header::{Element, Encoding, Header, Property};
use records::{Body, Content, Role, Table};

pub(crate) fn read(file: &[u8], linked: &LinkedFiles<'_>, options: &Options) -> Result<Scene> {
    // The body may be binary, so the file cannot be decoded as text.
    let bytes = file.strip_prefix("\u{feff}".as_bytes()).unwrap_or(file);
    let mut lexer = Lexer::new(bytes);
    let header = Header::read(&mut lexer).map_err(|fault| fault.at(lexer.place()))?;
    let body = match header.encoding {
        Encoding::Ascii => lexer.rest(),
        _ => after_line_end(bytes, lexer.rest()),
    };
    let mut tables = plan(&header, body.len(), &lexer)?;
    prefer_corner_uvs(&mut tables);
    let budget = linked.budget;
    let warning = header.stray_lines.clone();
    let mut scene = match header.encoding {
        Encoding::Ascii => read_body(&tables, Ascii::new(lexer), budget, options),
        Encoding::LittleEndian => {
            read_body(&tables, Binary::<false>::new(file, body), budget, options)
        }
        Encoding::BigEndian => read_body(&tables, Binary::<true>::new(file, body), budget, options),
    }?;
    scene.warnings.extend(warning);
    Ok(scene)
}

/// Skips the header's last line end. Rhino ends header lines with a lone CR, and an LF after the last
/// one is then data.
fn after_line_end<'a>(bytes: &[u8], rest: &'a [u8]) -> &'a [u8] {
    let lone_cr = bytes.starts_with(b"ply\r") && !bytes.starts_with(b"ply\r\n");
    let length = if rest.starts_with(b"\r\n") && !lone_cr { 2 } else { 1 };
    rest.get(length..).unwrap_or_default()
}

/// Decides what each element is for, and refuses counts that `bytes_left` bytes cannot hold.
fn plan<'a>(
    header: &'a Header,
    mut bytes_left: usize,
    lexer: &Lexer<'_>,
) -> Result<Vec<Table<'a>>> {
    let least_size = |property: &Property| match header.encoding {
        Encoding::Ascii => 2,
        _ => property.length.unwrap_or(property.value).size(),
    };
    let mut table = |element: &'a Element| {
        let Element { name, count, properties, .. } = element;
        let size = count.checked_mul(properties.iter().map(least_size).sum());
        bytes_left = size.and_then(|size| bytes_left.checked_sub(size)).ok_or_else(|| {
            let name = quote(name);
            malformed(format!("the file is too short to hold {count} of element {name}"))
        })?;
        Table::new(element)
    };
    let line = |element: &Element| Place::Line(lexer.line_at(element.offset));
    let filled = header.elements.iter().filter(|element| element.count > 0);
    filled.map(|element| table(element).map_err(|fault| fault.at(line(element)))).collect()
}

/// Texture coordinates on faces can show seams, which those on vertices cannot.
fn prefer_corner_uvs(tables: &mut [Table<'_>]) {
    if tables.iter().flat_map(|table| &table.columns).any(|column| column.0 == Role::CornerUvs) {
        tables.iter_mut().for_each(|table| table.has_uvs = false);
    }
}

fn read_body(
    tables: &[Table<'_>],
    mut body: impl Body,
    budget: &Budget,
    options: &Options,
) -> Result<Scene> {
    let vertex_tables = tables.iter().filter(|table| table.content == Content::Vertices);
    let vertices = check_vertex_count(vertex_tables.map(|table| table.count).sum())?;
    if vertices == 0 && !tables.is_empty() {
        return Err(malformed("the file has data, but none in an element called `vertex`"));
    }
    let mut mesh = MeshBuilder::new(options);
    let mut warnings = Vec::new();
    for table in tables {
        let read = table.read(&mut body, vertices, &mut mesh, &mut warnings);
        read.map_err(|fault| fault.at(body.place()))?;
    }
    warn(&mut warnings, Warning::TrailingBytes, body.unread());
    warnings.extend(body.warning());
    mesh.into_scene(budget, warnings)
}
