//! Wavefront OBJ.

mod attributes;
mod materials;
mod mtl;

use crate::budget::Budget;
use crate::builder::{MeshBuilder, NORMALS, UVS, warn_of_attribute};
use crate::error::{Fault, Place, Result, malformed, missing_vertex, quote};
use crate::linked::LinkedFiles;
use crate::text::{self, Lexer};
use crate::{Options, Scene, Warning};
use attributes::AttributeReader;
use materials::Materials;

pub(crate) fn read(bytes: &[u8], linked: &LinkedFiles<'_>, options: &Options) -> Result<Scene> {
    let text = text::decode(bytes);
    let mut reader = Reader { mesh: MeshBuilder::new(options), ..Reader::default() };
    let mut lexer = Lexer::new(&text);
    while lexer.seek_word() {
        reader.statement(&mut lexer, linked.budget).map_err(|fault| fault.at(lexer.place()))?;
    }
    let mut scene = reader.finish(&lexer, linked, options)?;
    if text.trim_ascii().is_empty() {
        scene.warnings.push(Warning::EmptyFile);
    }
    Ok(scene)
}

#[derive(Default)]
struct Reader<'a> {
    mesh: MeshBuilder,
    normals: AttributeReader<3>,
    uvs: AttributeReader<2>,
    materials: Materials,
    group: String,
    material: Option<usize>,
    corners: Vec<u32>,
    /// Vertex numbers that faces used before the vertex was defined, ascending, each with its byte offset.
    forward_references: Vec<(u32, usize)>,
    unknown_count: usize,
    /// The first unknown keyword, and its offset.
    first_unknown: Option<(&'a [u8], usize)>,
}

impl<'a> Reader<'a> {
    fn statement(&mut self, lexer: &mut Lexer<'a>, budget: &Budget) -> Result<()> {
        let word = lexer.word();
        // Joining files leaves their byte-order marks in the middle.
        match word.strip_prefix("\u{feff}".as_bytes()).unwrap_or(word) {
            b"" => return Ok(()),
            b"v" | b"V" => return self.vertex(lexer),
            b"f" | b"F" | b"fo" => return self.face(lexer),
            b"vt" => self.uvs.value(lexer, 1),
            b"vn" => self.normals.value(lexer, 3),
            b"vp" | b"s" | b"mg" => {}
            b"p" | b"l" => self.mesh.points_and_lines += 1,
            b"g" | b"o" => {
                self.group = text::to_string(&lexer.name());
                self.start_group(budget)?;
            }
            b"usemtl" => {
                self.material = self.materials.number(lexer.name());
                self.start_group(budget)?;
            }
            b"mtllib" => self.materials.add_library(&text::to_string(&lexer.name())),
            [b'/', b'/', ..] => lexer.skip_line(),
            keyword if is_keyword(keyword) => {
                self.unknown_count += 1;
                self.first_unknown.get_or_insert((keyword, lexer.offset()));
            }
            // This may be a damaged vertex, and skipping it would shift every later index.
            garbage => return Err(not_a_statement(garbage)),
        }
        lexer.skip_statement();
        Ok(())
    }

    fn start_group(&mut self, budget: &Budget) -> Result<()> {
        budget.spend(self.group.len(), 1)?;
        self.mesh.start_group(self.group.clone(), self.material);
        Ok(())
    }

    fn vertex(&mut self, lexer: &mut Lexer<'_>) -> Result<()> {
        self.mesh.positions.push(lexer.point()?);
        // A weight or a colour may follow.
        while lexer.has_word() {
            lexer.number()?;
        }
        Ok(())
    }

    fn face(&mut self, lexer: &mut Lexer<'_>) -> Result<()> {
        self.corners.clear();
        while lexer.has_word() {
            let number = lexer.integer(Some(b'/'))?;
            let vertex = self.resolve(number, lexer.offset())?;
            if lexer.rest().starts_with(b"/") {
                self.uvs.index(lexer, self.corners.len());
                self.normals.index(lexer, self.corners.len());
                lexer.finish_word();
            }
            self.corners.push(vertex);
        }
        let count = self.corners.len();
        self.uvs.end_face(self.mesh.triangle_count(), count);
        self.normals.end_face(self.mesh.triangle_count(), count);
        self.mesh.add_polygon(&self.corners);
        Ok(())
    }

    /// The index of the vertex with this number.
    fn resolve(&mut self, number: i64, offset: usize) -> Result<u32> {
        let count = self.mesh.positions.len();
        let Some(one_based) = one_based(number, count) else {
            return Err(malformed(match number {
                0 => "face uses vertex 0, but OBJ counts from 1".to_owned(),
                _ => format!("face uses vertex {number}, but {count} come before it"),
            }));
        };
        if one_based as usize > count
            && self.forward_references.last().is_none_or(|last| last.0 < one_based)
        {
            self.forward_references.push((one_based, offset));
        }
        Ok(one_based - 1)
    }

    fn finish(
        mut self,
        lexer: &Lexer<'_>,
        linked: &LinkedFiles<'_>,
        options: &Options,
    ) -> Result<Scene> {
        let vertices = self.mesh.positions.len();
        if let Some(&(number, offset)) =
            self.forward_references.iter().find(|at| at.0 as usize > vertices)
        {
            return Err(missing_vertex(number, vertices).at(Place::Line(lexer.line_at(offset))));
        }
        let mut warnings = Vec::new();
        if let Some((keyword, offset)) = self.first_unknown {
            let line = lexer.line_at(offset);
            // This is some other kind of text, not an empty mesh.
            if vertices == 0 {
                return Err(not_a_statement(keyword).at(Place::Line(line)));
            }
            let keyword = text::to_string(keyword);
            warnings.push(Warning::UnknownStatements { count: self.unknown_count, keyword, line });
        }
        let (normal_fault, uv_fault);
        (self.mesh.normals, normal_fault) = self.normals.finish();
        (self.mesh.uvs, uv_fault) = self.uvs.finish();
        for (what, fault) in [(NORMALS, normal_fault), (UVS, uv_fault)] {
            if let Some((fault, offset)) = fault {
                let fault = fault.at(Place::Line(lexer.line_at(offset)));
                warn_of_attribute(&mut warnings, what, &fault);
            }
        }
        let mut scene = self.mesh.into_scene(linked.budget, warnings)?;
        self.materials.load(linked, options, &mut scene)?;
        Ok(scene)
    }
}

/// Makes an OBJ index absolute and 1-based. A negative index counts back from the last of the `count` so far.
#[inline]
fn one_based(number: i64, count: usize) -> Option<u32> {
    let number = if number < 0 { count as i64 + number + 1 } else { number };
    u32::try_from(number).ok().filter(|&number| number > 0)
}

/// Whether a word may start a statement, as `curv2` and `c_interp` do. `v1` is a vertex that lost a space.
fn is_keyword(word: &[u8]) -> bool {
    let is_letter = |byte: &u8| byte.is_ascii_alphabetic() || *byte == b'_';
    let (start, rest) = word.split_at(word.len().min(3));
    start.iter().all(is_letter) && rest.iter().all(u8::is_ascii_graphic)
}

fn not_a_statement(keyword: &[u8]) -> Fault {
    malformed(format!("expected an OBJ statement, but found {}", quote(keyword)))
}
