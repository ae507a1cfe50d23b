//! STL, binary and ASCII. The format has no indices, so identical corners are welded into vertices.

use foldhash::HashMap;

use crate::builder::{MeshBuilder, warn};
use crate::error::{Place, Result, malformed};
use crate::linked::LinkedFiles;
use crate::text::{self, Lexer};
use crate::{Options, Scene, Warning};

/// 80 free bytes, then the count of facets.
const HEADER_BYTES: usize = 84;
/// A normal, three corners and two spare bytes.
const FACET_BYTES: usize = 50;

pub(crate) fn read(bytes: &[u8], linked: &LinkedFiles<'_>, options: &Options) -> Result<Scene> {
    let mut welder = Welder { mesh: MeshBuilder::new(options), indices: HashMap::default() };
    let mut warnings = Vec::new();
    if is_binary(bytes) {
        let unread = read_binary(bytes, &mut welder)?;
        warn(&mut warnings, Warning::TrailingBytes, unread);
    } else {
        let text = text::decode(bytes);
        let mut lexer = Lexer::new(&text);
        read_solids(&mut lexer, &mut welder).map_err(|fault| fault.at(lexer.place()))?;
    }
    welder.mesh.into_scene(linked.budget, warnings)
}

/// Many binary files start with `solid` too, so that word tells nothing. But either their length
/// fits their count, or the count or the first facet has a zero byte, which no text holds.
fn is_binary(bytes: &[u8]) -> bool {
    let exact = |(count, body): (u64, &[u8])| count * FACET_BYTES as u64 == body.len() as u64;
    split_header(bytes).is_some_and(exact)
        || text::decode(&bytes[..bytes.len().min(HEADER_BYTES + FACET_BYTES)]).contains(&0)
}

fn split_header(bytes: &[u8]) -> Option<(u64, &[u8])> {
    let (header, body) = bytes.split_first_chunk::<HEADER_BYTES>()?;
    Some((u32::from_le_bytes(*header.last_chunk()?).into(), body))
}

/// Returns how many bytes follow the last facet.
fn read_binary(bytes: &[u8], welder: &mut Welder) -> Result<usize> {
    let (count, body) = split_header(bytes)
        .ok_or_else(|| malformed("the file ends inside its header").at(Place::Byte(bytes.len())))?;
    let (facets, _) = body.as_chunks::<FACET_BYTES>();
    let available = facets.len() as u64;
    if count > available || (count == 0 && available > 0) {
        let message =
            format!("the header counts {count} triangles, but the file holds {available}");
        return Err(malformed(message).at(Place::Byte(HEADER_BYTES - 4)));
    }
    let facets = &facets[..count as usize];
    welder.mesh.reserve_triangles(facets.len());
    // A closed mesh has half as many vertices as triangles.
    welder.indices.reserve(facets.len() / 2);
    for facet in facets {
        let (floats, _) = facet.as_chunks::<4>();
        let corner =
            |at| [at, at + 1, at + 2].map(|at: usize| f32::from_le_bytes(floats[at]).into());
        let triangle = [3, 6, 9].map(|at| welder.index(corner(at)));
        welder.mesh.add_triangle(triangle);
    }
    Ok(body.len() - facets.len() * FACET_BYTES)
}

fn read_solids(lexer: &mut Lexer<'_>, welder: &mut Welder) -> Result<()> {
    let mut corners = Vec::new();
    loop {
        expect(lexer, "solid")?;
        welder.mesh.start_group(text::to_string(&lexer.name()), None);
        while !(take(lexer, "endsolid") || take(lexer, "end") && lexer.take("solid")) {
            if !take(lexer, "facet") {
                return Err(lexer.expected("`facet` or `endsolid`"));
            }
            read_facet(lexer, welder, &mut corners)?;
        }
        lexer.skip_line();
        if !lexer.seek_word() {
            return Ok(());
        }
    }
}

fn read_facet(lexer: &mut Lexer<'_>, welder: &mut Welder, corners: &mut Vec<u32>) -> Result<()> {
    // The normal is not parsed: that of a degenerate facet is spelt in many ways.
    while !take(lexer, "outer") {
        if lexer.rest().is_empty() || lexer.take("vertex") {
            return Err(malformed("the facet has no `outer loop`"));
        }
        lexer.word();
    }
    expect(lexer, "loop")?;
    corners.clear();
    while take(lexer, "vertex") {
        corners.push(welder.index(lexer.point()?));
    }
    if corners.len() < 3 {
        return Err(lexer.expected("`vertex`"));
    }
    welder.mesh.add_polygon(corners);
    expect(lexer, "endloop")?;
    expect(lexer, "endfacet")
}

/// Takes the next word, on whichever line, if it is `keyword`.
fn take(lexer: &mut Lexer<'_>, keyword: &str) -> bool {
    lexer.seek_word() && lexer.take(keyword)
}

fn expect(lexer: &mut Lexer<'_>, keyword: &str) -> Result<()> {
    if take(lexer, keyword) { Ok(()) } else { Err(lexer.expected(&format!("`{keyword}`"))) }
}

/// Makes one vertex of all the corners that have the same bits.
struct Welder {
    mesh: MeshBuilder,
    indices: HashMap<[u64; 3], u32>,
}

impl Welder {
    fn index(&mut self, position: [f64; 3]) -> u32 {
        *self.indices.entry(position.map(f64::to_bits)).or_insert_with(|| {
            self.mesh.positions.push(position);
            (self.mesh.positions.len() - 1) as u32
        })
    }
}
