//! The body of a binary PLY file.

use super::header::Scalar;
use super::records::{Body, Content, Role, Table};
use crate::builder::MeshBuilder;
use crate::error::{Place, Result, malformed};

/// A one-byte count and three 32-bit indices.
const TRIANGLE_LIST_BYTES: usize = 13;

pub(super) struct Binary<'a, const BIG_ENDIAN: bool> {
    file_length: usize,
    rest: &'a [u8],
    /// The offset of the value or record that was read last.
    last: usize,
}

impl<'a, const BIG_ENDIAN: bool> Binary<'a, BIG_ENDIAN> {
    /// `body` is the tail of `file`.
    pub(super) fn new(file: &[u8], body: &'a [u8]) -> Self {
        Self { file_length: file.len(), rest: body, last: file.len() - body.len() }
    }

    fn take(&mut self, length: usize) -> Result<&'a [u8]> {
        self.last = self.file_length - self.rest.len();
        self.rest.split_off(..length).ok_or_else(|| malformed("the file ends inside a record"))
    }

    /// The first `N` bytes, least significant first.
    #[inline]
    fn little_endian<const N: usize>(bytes: &[u8]) -> [u8; N] {
        let mut value = [0; N];
        value.copy_from_slice(&bytes[..N]);
        if BIG_ENDIAN {
            value.reverse();
        }
        value
    }

    #[inline]
    fn decode(scalar: Scalar, bytes: &[u8]) -> f64 {
        match scalar {
            Scalar::I8 => bytes[0].cast_signed().into(),
            Scalar::U8 => bytes[0].into(),
            Scalar::I16 => i16::from_le_bytes(Self::little_endian(bytes)).into(),
            Scalar::U16 => u16::from_le_bytes(Self::little_endian(bytes)).into(),
            Scalar::I32 => i32::from_le_bytes(Self::little_endian(bytes)).into(),
            Scalar::U32 => u32::from_le_bytes(Self::little_endian(bytes)).into(),
            Scalar::I64 => i64::from_le_bytes(Self::little_endian(bytes)) as f64,
            Scalar::U64 => u64::from_le_bytes(Self::little_endian(bytes)) as f64,
            Scalar::F32 => f32::from_le_bytes(Self::little_endian(bytes)).into(),
            Scalar::F64 => f64::from_le_bytes(Self::little_endian(bytes)),
        }
    }
}

impl<const BIG_ENDIAN: bool> Body for Binary<'_, BIG_ENDIAN> {
    fn start_record(&mut self) -> bool {
        self.last = self.file_length - self.rest.len();
        !self.rest.is_empty()
    }

    fn value(&mut self, scalar: Scalar) -> Result<f64> {
        Ok(Self::decode(scalar, self.take(scalar.size())?))
    }

    fn skip(&mut self, scalar: Scalar, count: usize) -> Result<()> {
        self.take(scalar.size().saturating_mul(count)).map(drop)
    }

    fn place(&self) -> Place {
        Place::Byte(self.last)
    }

    fn unread(&mut self) -> usize {
        self.rest.trim_ascii().len()
    }

    fn read_bulk(
        &mut self,
        table: &Table<'_>,
        limit: usize,
        vertices: u32,
        mesh: &mut MeshBuilder,
    ) -> usize {
        let Some(layout) = RecordLayout::of(table) else { return 0 };
        let records = self.rest.chunks_exact(layout.stride).take(limit);
        let mut count = 0;
        if table.content == Content::Vertices {
            count = records.len();
            let read = |record: &[u8], (at, scalar)| Self::decode(scalar, &record[at..]);
            let [x, y, z] = layout.coordinates;
            let first = mesh.positions.len();
            if table.has_normals {
                let normal = |record| layout.normal.map(|part| read(record, part));
                mesh.normals.set_vertex_values(first, records.clone().map(normal));
            }
            if table.has_uvs {
                let uv = |record| layout.uv.map(|part| read(record, part));
                mesh.uvs.set_vertex_values(first, records.clone().map(uv));
            }
            if [x.1, y.1, z.1] == [Scalar::F32; 3] {
                let float = |bytes: &[u8]| f32::from_le_bytes(Self::little_endian(bytes));
                let position =
                    |it: &[u8]| [float(&it[x.0..]), float(&it[y.0..]), float(&it[z.0..])];
                mesh.positions.extend_f32(records.map(position));
            } else {
                records.for_each(|it| mesh.positions.push([read(it, x), read(it, y), read(it, z)]));
            }
        } else {
            // An index with the top bit set may be negative.
            let end = vertices.min(1 << 31);
            for record in records {
                let list = &record[layout.corners..][..TRIANGLE_LIST_BYTES];
                let index = |at: usize| u32::from_le_bytes(Self::little_endian(&list[at..]));
                let [a, b, c] = [index(1), index(5), index(9)];
                if list[0] != 3 || a.max(b).max(c) >= end {
                    break;
                }
                mesh.add_triangle([a, b, c]);
                count += 1;
            }
        }
        self.rest = &self.rest[count * layout.stride..];
        count
    }
}

/// Field offsets in a fixed-size record. Nearly all files have only such records: vertices with no
/// list, and triangles whose only list is a byte and three 32-bit indices.
struct RecordLayout {
    stride: usize,
    coordinates: [(usize, Scalar); 3],
    normal: [(usize, Scalar); 3],
    uv: [(usize, Scalar); 2],
    corners: usize,
}

impl RecordLayout {
    fn of(table: &Table<'_>) -> Option<Self> {
        let unset = (0, Scalar::F32);
        let mut layout = Self {
            stride: 0,
            coordinates: [unset; 3],
            normal: [unset; 3],
            uv: [unset; 2],
            corners: 0,
        };
        for &(role, property) in &table.columns {
            let field = (layout.stride, property.value);
            match role {
                Role::Coordinate(axis) => layout.coordinates[axis] = field,
                Role::Normal(axis) => layout.normal[axis] = field,
                Role::Uv(axis) => layout.uv[axis] = field,
                Role::Corners => layout.corners = layout.stride,
                Role::CornerUvs | Role::Unused => {}
            }
            layout.stride += match (role, property.length, property.value) {
                (Role::Corners, Some(Scalar::U8), Scalar::I32 | Scalar::U32) => TRIANGLE_LIST_BYTES,
                (_, None, scalar) => scalar.size(),
                (_, Some(_), _) => return None,
            };
        }
        matches!(table.content, Content::Vertices | Content::Faces).then_some(layout)
    }
}
