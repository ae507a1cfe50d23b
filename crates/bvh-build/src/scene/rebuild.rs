//! The edits of a [`Contents`] that may need a new BLAS: parting merged objects, and giving one object new vertices.

use super::own_mesh::{OwnMesh, Part};
use super::pivot;
use crate::{Builder, Error, Geometry, Settings, parallel};
use bvh_format::dynamic::{Contents, Object};
use bvh_format::records::InstanceRecord;
use bvh_format::{Affine, Blob, Error as Format};

/// A refitted BLAS is built anew once it costs this many times what it did.
const MAX_DRIFT: f64 = 1.5;

/// One of the objects that were merged, with a BLAS of its own.
struct Parted {
    number: u32,
    blob: Blob<'static>,
    transform: Affine,
    mask: u32,
    is_opaque: bool,
}

impl Builder<'_> {
    /// If an object was merged with others, gives each of them a BLAS of its own, so that it can change alone.
    ///
    /// Their vertices are worked out from the merged ones, and so differ from the originals by a rounding. That
    /// fails if one of the objects was scaled flat, and then nothing changes.
    pub fn unmerge(&self, contents: &mut Contents, instance: u32) -> Result<(), Error> {
        let whole = object(contents, instance)?;
        if contents.is_single(instance) {
            return Ok(());
        }
        let is_member = |record: &InstanceRecord| {
            contents.get(record.number).is_some_and(|owner| owner.number == whole.number)
        };
        let members = parallel::map(contents.instances().filter(is_member), |record| {
            self.part(contents, record)?.ok_or(Error::Merged(instance))
        });
        let members = members.into_iter().collect::<Result<Vec<_>, _>>()?;

        contents.remove(whole.number)?;
        // The mesh stays if another object places it.
        _ = contents.remove_mesh(whole.mesh);
        for Parted { number, blob, transform, mask, is_opaque } in members {
            let mesh = contents.add_mesh(&blob)?;
            contents.place(number, mesh, transform)?;
            contents.set_mask(number, mask)?;
            contents.set_opaque(number, is_opaque)?;
        }
        Ok(())
    }

    /// Gives one object new vertices, in its mesh's own coordinates. Other objects keep theirs, even if they
    /// shared the mesh.
    ///
    /// The BLAS is refitted. Where that cannot be done, or would slow rays or lose detail, it is built anew.
    pub fn reshape(
        &self,
        contents: &mut Contents,
        instance: u32,
        positions: &[[f64; 3]],
    ) -> Result<(), Error> {
        self.unmerge(contents, instance)?;
        let mut mesh = object(contents, instance)?.mesh;
        let view = contents.mesh_in(contents.slot_of(mesh)?).and_then(|mesh| mesh.view());
        let view = view
            .filter(|view| !view.is_custom())
            .ok_or(Format::NoRefit("it has no vertices of its own"))?;
        if view.is_flattened() {
            return Err(Format::BakedFlat(instance).into());
        }
        let [expected, actual] =
            [view.positions().len(), positions.len()].map(|count| count as u64);
        if expected != actual {
            return Err(Format::VertexCount { expected, actual }.into());
        }

        let triangles = view.triangles().to_vec();
        let pivot = view.pivot().map(f64::from);
        let stored = Vec::from_iter(positions.iter().map(|at| [0, 1, 2].map(|k| at[k] - pivot[k])));
        let stays_near = pivot::of_mesh(&Geometry::precise(&stored, &triangles)?).is_none();
        if stays_near && view.check_refit().is_ok() {
            if contents.iter().filter(|other| other.mesh == mesh).count() > 1 {
                mesh = contents.copy(mesh)?;
                contents.set_mesh(instance, mesh)?;
            }
            if contents.refit_precise(mesh, positions)? <= MAX_DRIFT {
                return Ok(());
            }
        }
        let builder = Self::new(Settings { deformable: true, ..*self.settings() });
        let rebuilt =
            contents.add_mesh(&builder.build(Geometry::precise(positions, &triangles)?)?)?;
        let replaced = contents.set_mesh(instance, rebuilt);
        _ = contents.remove_mesh(if replaced.is_ok() { mesh } else { rebuilt });
        Ok(replaced?)
    }

    /// Builds one part of a merged mesh in its own coordinates, or returns `None` if those are lost.
    fn part(&self, contents: &Contents, record: InstanceRecord) -> Result<Option<Parted>, Error> {
        let Some(part) = Part::new(contents, record) else { return Ok(None) };
        let Some(OwnMesh { positions, triangles }) = part.mesh() else { return Ok(None) };
        let geometry = Geometry::precise(&positions, &triangles)?;
        Ok(Some(Parted {
            number: record.number,
            blob: Self::new(*self.settings()).build(geometry)?.into_owned(),
            transform: part.transform(),
            mask: part.placement.record.mask,
            is_opaque: part.is_opaque(),
        }))
    }
}

fn object(contents: &Contents, instance: u32) -> Result<Object, Error> {
    Ok(contents.get(instance).ok_or(Format::NoInstance(instance))?)
}
