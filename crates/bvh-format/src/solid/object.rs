//! Repairs one object: which of its triangles count, which way each faces, and the caps that close it.

use super::edges::{Edges, NO_FACE};
use super::orient::Orientation;
use super::{Cap, FaceFlags, SolidNode, Topology, caps, tree, weld};
use crate::parallel::Threads;
use crate::records::PartRecord;
use crate::vector::corners_of;
use crate::{MeshView, is_hittable};
use alloc::borrow::Cow;
use alloc::vec;
use alloc::vec::Vec;

pub(super) struct RepairedObject {
    /// For each triangle, its [`FaceFlags`] with a seam level of 0 or 1.
    flags: Vec<u8>,
    /// The width of its seams, or 0 if it has none.
    pub(super) seam_width: f32,
    pub(super) caps: Vec<Cap>,
    pub(super) nodes: Vec<SolidNode>,
    pub(super) topology: Topology,
}

impl RepairedObject {
    pub(super) fn new(mesh: MeshView<'_>, part: &PartRecord, threads: Threads) -> Self {
        let (positions, faces) = welded(mesh, part, threads);
        let threads = threads.only_if(faces.len() >= super::PARALLEL_FROM);
        let corners = |face: usize| corners_of(&positions, faces[face]);
        let mut edges = Edges::new(&faces, positions.len(), threads);

        // A ray must keep clear of the triangles at a seam, since it could slip between them. A
        // triangle without area makes one too: it closes the surface, but is in no tree.
        let mut at_seam = vec![false; positions.len()];
        if mesh.record().unhittable > 0 {
            let is_flat = |face: usize| faces[face] != NO_FACE && !is_hittable(corners(face));
            for (face, _) in
                faces.iter().zip(threads.tabulate(faces.len(), is_flat)).filter(|own| own.1)
            {
                face.iter().for_each(|&vertex| at_seam[vertex as usize] = true);
            }
        }
        // The coordinates were rounded where the object's file had them, and again where a merge put them.
        let origins = [part.transform.0[3], mesh.pivot().map(|value| -value)];
        let may_have_seams = !edges.loose.is_empty() || at_seam.contains(&true);
        let hairline = if may_have_seams { weld::hairline_width(&positions, origins) } else { 0.0 };
        let shut_edges =
            weld::shut_seams(&mut edges.loose, &positions, hairline, &mut at_seam, threads);

        let Orientation { signs, mut boundary, repeat_count } =
            Orientation::new(&faces, &positions, edges, threads);
        let is_mirrored = part.flags & PartRecord::MIRRORED != 0;
        if is_mirrored {
            boundary.iter_mut().for_each(|edge| edge.reverse());
        }
        let holes = caps::close(&boundary, &positions, hairline, &mut at_seam, threads);
        let topology = Topology {
            open_objects: u64::from(holes.edge_count > 0),
            open_edges: holes.edge_count,
            seam_edges: shut_edges + boundary.len() as u64 - holes.edge_count,
            repeated_faces: repeat_count as u64,
            flipped_faces: signs.iter().filter(|&&sign| sign < 0).count() as u64,
        };

        let has_seams = at_seam.contains(&true);
        let closed = if holes.edge_count == 0 { FaceFlags::CLOSED } else { 0 };
        let flags = threads.tabulate(faces.len(), |face| {
            if signs[face] == 0 {
                return 0;
            }
            let is_at_seam =
                has_seams && faces[face].iter().any(|&vertex| at_seam[vertex as usize]);
            let turn = if (signs[face] < 0) != is_mirrored { FaceFlags::FLIPPED } else { 0 };
            FaceFlags::COUNTS | closed | turn | u8::from(is_at_seam) << FaceFlags::SEAM_SHIFT
        });
        let (nodes, caps) = tree::over_caps(&holes.caps, &positions, threads);
        Self { flags, seam_width: if has_seams { hairline } else { 0.0 }, caps, nodes, topology }
    }

    /// Each triangle's flags, in a mesh whose widest seam is `widest`.
    pub(super) fn face_flags(&self, widest: f32) -> impl Iterator<Item = FaceFlags> {
        let halvings = ((widest / self.seam_width) as u32).clamp(1, 1 << 30).ilog2() as u8;
        self.flags.iter().map(move |&flags| {
            FaceFlags(
                flags + (((flags >> FaceFlags::SEAM_SHIFT) * halvings) << FaceFlags::SEAM_SHIFT),
            )
        })
    }
}

/// An object's vertices, and its faces with equal vertices joined. A face with a corner that is
/// repeated or not finite is [`NO_FACE`].
fn welded<'a>(
    mesh: MeshView<'a>,
    part: &PartRecord,
    threads: Threads,
) -> (Cow<'a, [[f32; 3]]>, Vec<[u32; 3]>) {
    let triangles = &mesh.triangles()[part.primitives.range()];
    let threads = threads.only_if(triangles.len() >= super::PARALLEL_FROM);
    let corners = triangles.as_flattened();
    let (first, end) = corners
        .iter()
        .fold((u32::MAX, 0), |(first, end), &vertex| (first.min(vertex), end.max(vertex + 1)));
    // An object that uses few of the vertices in its range gets a copy of them, so that it costs no more.
    let is_sparse = end.saturating_sub(first) as usize > corners.len();
    let positions: Cow<'_, [_]> = match is_sparse {
        true => corners.iter().map(|&vertex| mesh.positions()[vertex as usize]).collect(),
        false => mesh.positions()[first.min(end) as usize..end as usize].into(),
    };
    let joined = weld::first_equal(&positions, threads);
    let faces = threads.tabulate(triangles.len(), |face| {
        let index = |corner: usize| match is_sparse {
            true => 3 * face + corner,
            false => (triangles[face][corner] - first) as usize,
        };
        let [a, b, c] = [joined[index(0)], joined[index(1)], joined[index(2)]];
        let is_face = a != b && b != c && c != a && a.max(b).max(c) != weld::NOT_FINITE;
        if is_face { [a, b, c] } else { NO_FACE }
    });
    (positions, faces)
}
