//! What a tracer queries: a blob, or a scene that changes. Every query reaches trees and triangles
//! through here, and so serves both.

use crate::live::CpuScene;
use crate::wide::{Bvh8, Node, WideBlas};
use bvh_format::dynamic::Contents;
use bvh_format::records::{PartRecord, PlacementRecord};
use bvh_format::solid::Solids;
use bvh_format::{Blob, MeshView};
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

#[derive(Clone)]
pub(crate) enum Scene<'a> {
    /// A blob, its BVH8 once the tracer is prepared, and its solids once an inside test has needed them.
    Baked(BlobRef<'a>, Option<Arc<Bvh8>>, Arc<OnceLock<Solids>>),
    /// Contents, and the trees that are up to date with them.
    Live(&'a Contents, &'a CpuScene),
}

/// A blob, borrowed or reference-counted.
#[derive(Clone)]
pub(crate) enum BlobRef<'a> {
    Borrowed(&'a Blob<'a>),
    Shared(Arc<Blob<'a>>),
}

impl<'a> Deref for BlobRef<'a> {
    type Target = Blob<'a>;

    #[inline(always)]
    fn deref(&self) -> &Blob<'a> {
        match self {
            Self::Borrowed(blob) => blob,
            Self::Shared(blob) => blob,
        }
    }
}

/// A placement, with its mesh.
#[derive(Clone, Copy)]
pub(crate) struct Placed<'a> {
    pub(crate) record: &'a PlacementRecord,
    pub(crate) mesh: MeshView<'a>,
}

/// Which objects a query sees.
#[derive(Clone, Copy)]
pub(crate) struct Selection<'a> {
    pub(crate) mask: u32,
    pub(crate) keep: Option<&'a Keep<dyn Fn(u32) -> bool + 'a>>,
}

/// The caller's test of an instance number.
pub(crate) struct Keep<F: ?Sized> {
    /// Whether the answer for a placement's first object holds for all that were merged with it.
    pub(crate) is_by_placement: bool,
    pub(crate) test: F,
}

impl From<u32> for Selection<'_> {
    #[inline(always)]
    fn from(mask: u32) -> Self {
        Self { mask, keep: None }
    }
}

/// A primitive's numbers as the caller knows them, and the flags of its placement and part.
#[derive(Default)]
pub(crate) struct ResolvedPrimitive {
    pub(crate) instance: u32,
    /// The primitive's index in the object's own mesh.
    pub(crate) number: u32,
    pub(crate) mirrored: bool,
    pub(crate) opaque: bool,
}

impl Scene<'_> {
    /// `None` for a placement that no TLAS holds, since its slot is free or its mesh is only on the GPU.
    #[inline(always)]
    pub(crate) fn placed(&self, placement: u32) -> Option<Placed<'_>> {
        match self {
            Self::Baked(blob, ..) => {
                let record = blob.sections().placements.get(placement as usize)?;
                Some(Placed { record, mesh: blob.mesh(record.mesh)? })
            }
            Self::Live(contents, _) => {
                let record = &contents.placement_in(placement)?.record;
                Some(Placed { record, mesh: contents.mesh_in(record.mesh)?.view()? })
            }
        }
    }

    /// As [`Self::placed`], and `None` also for a placement that `mask` hides.
    #[inline(always)]
    pub(crate) fn visible(&self, placement: u32, mask: u32) -> Option<Placed<'_>> {
        self.placed(placement).filter(|own| own.record.mask & mask != 0)
    }

    /// As [`Self::visible`], and `None` also for a lone object that the caller leaves out. Merged
    /// objects share a tree, so each of their primitives must pass [`Self::keeps`].
    #[inline(always)]
    pub(crate) fn selected(&self, placement: u32, selection: Selection<'_>) -> Option<Placed<'_>> {
        self.visible(placement, selection.mask).filter(|own| {
            let is_whole = |keep: &Keep<_>| keep.is_by_placement || own.mesh.parts().len() == 1;
            !selection.keep.is_some_and(is_whole) || self.keeps(selection, [placement, 0])
        })
    }

    #[inline(always)]
    pub(crate) fn keeps(&self, selection: Selection<'_>, [placement, primitive]: [u32; 2]) -> bool {
        selection
            .keep
            .is_none_or(|keep| (keep.test)(self.resolve_primitive(placement, primitive).instance))
    }

    /// A placement's record, and the part of its mesh that holds a primitive.
    #[inline(always)]
    pub(crate) fn part_of(
        &self,
        placement: u32,
        primitive: u32,
    ) -> Option<(&PlacementRecord, &PartRecord)> {
        let (record, parts) = match self {
            Self::Baked(..) => self.placed(placement).map(|own| (own.record, own.mesh.parts()))?,
            Self::Live(contents, _) => {
                let record = &contents.placement_in(placement)?.record;
                (record, contents.mesh_in(record.mesh)?.parts())
            }
        };
        let after = parts.partition_point(|part| part.primitives.first <= primitive);
        Some((record, parts.get(after.wrapping_sub(1))?))
    }

    #[inline(always)]
    pub(crate) fn resolve_primitive(&self, placement: u32, primitive: u32) -> ResolvedPrimitive {
        let resolve = |(placement, part): (&PlacementRecord, &PartRecord)| ResolvedPrimitive {
            instance: placement.instance.wrapping_add(part.instance),
            number: primitive - part.primitives.first,
            mirrored: part.flags & PartRecord::MIRRORED != 0,
            opaque: placement.flags & PlacementRecord::OPAQUE != 0
                || part.flags & PartRecord::OPAQUE != 0,
        };
        self.part_of(placement, primitive).map(resolve).unwrap_or_default()
    }

    #[inline(always)]
    pub(crate) fn is_prepared(&self) -> bool {
        !matches!(self, Self::Baked(_, None, _))
    }

    /// The repaired meshes, which the first call makes.
    #[inline]
    pub(crate) fn solids(&self) -> &Solids {
        match self {
            // A tracer's blob has its geometry, so this does not fail.
            Self::Baked(blob, _, solids) => {
                solids.get_or_init(|| Solids::new(blob).unwrap_or_default())
            }
            Self::Live(contents, live) => live.solids(contents),
        }
    }

    /// The nodes and the root of the TLAS as a BVH8, if the scene is prepared and has one.
    #[inline(always)]
    pub(crate) fn wide_tlas(&self) -> Option<(&[Node], u32)> {
        match self {
            Self::Baked(_, wide, _) => wide.as_ref()?.tlas(),
            Self::Live(_, live) => Some((live.top_level().nodes(), 0)),
        }
    }

    /// A mesh's BVH8. An unprepared scene has none, and nor has a mesh of custom primitives.
    #[inline(always)]
    pub(crate) fn wide_blas(&self, mesh: u32) -> Option<WideBlas<'_>> {
        match self {
            Self::Baked(_, wide, _) => wide.as_ref()?.blas(mesh),
            Self::Live(_, live) => live.bvh8(mesh)?.blas(0),
        }
    }
}
