//! Writes meshes, their BLASes and their placements end to end into a blob's sections.

use super::merge::StoredMesh;
use super::{Object, bounds, pivot, tlas};
use crate::progress::Progress;
use crate::tree::Bvh;
use crate::{Error, Settings};
use bvh_format::Affine;
use bvh_format::records::*;
use bvh_format::{Array, Blob, MeshView, is_hittable};
use bytemuck::Pod;

/// A blob under construction, which has no TLAS until [`Self::finish`].
#[derive(Default)]
pub(super) struct Assembler<'a> {
    pub(super) sections: Sections<'a>,
    /// For each mesh, the triangles that its tree leaves out.
    pub(super) unhittable: Vec<Vec<u32>>,
}

impl<'a> Assembler<'a> {
    /// Takes a finished blob's sections, and drops their TLAS. `unhittable` comes from
    /// [`unhittable_per_mesh`].
    pub(super) fn reopen(mut sections: Sections<'a>, unhittable: Vec<Vec<u32>>) -> Self {
        let top = std::mem::take(&mut sections.scene.top);
        if top.nodes.count > 0 {
            sections.nodes.to_mut().truncate(top.nodes.first as usize);
            sections.order.to_mut().truncate(top.order.first as usize);
        }
        Self { sections, unhittable }
    }

    /// Stores the next mesh with its BLAS.
    pub(super) fn add_mesh(
        &mut self,
        StoredMesh { geometry, parts, residuals, pivot }: StoredMesh<'a>,
        mut tree: Bvh,
    ) -> Result<(), Error> {
        let unhittable = std::mem::take(&mut tree.unhittable);
        let custom = geometry.boxes.is_some();
        let record = MeshRecord {
            primitives: geometry.len() as u32,
            unhittable: tree.collapsed.unwrap_or(unhittable.len() as u32),
            flags: u32::from(custom) * MeshRecord::CUSTOM
                + u32::from(tree.spatial_splits) * MeshRecord::SPLIT
                + u32::from(tree.collapsed.is_some()) * MeshRecord::DEFORMABLE,
            reserved: 0,
            tree: self.add_tree(tree)?,
            parts: append(&mut self.sections.parts, parts.into())?,
            triangles: append(&mut self.sections.triangles, geometry.triangles.into())?,
            positions: append(&mut self.sections.positions, geometry.positions.into())?,
        };
        self.sections.meshes.to_mut().push(record);
        self.sections.pivots.to_mut().push(pivot);
        self.sections.part_residuals.to_mut().extend(bytemuck::cast_slice(&residuals));
        self.unhittable.push(if custom { Vec::new() } else { unhittable });
        Ok(())
    }

    /// Stores a copy of a finished mesh with its BLAS, but not yet its parts. Arrays that the mesh has to
    /// itself are shared, and not copied, if it is the first.
    pub(super) fn add_finished(
        &mut self,
        blob: &Blob<'static>,
        mesh: MeshView<'_>,
    ) -> Result<(), Error> {
        let from = blob.sections();
        let to = &mut self.sections;
        let record = mesh.record();
        to.meshes.to_mut().push(MeshRecord {
            tree: TreeRecord {
                nodes: append_run(&mut to.nodes, &from.nodes, record.tree.nodes)?,
                order: append_run(&mut to.order, &from.order, record.tree.order)?,
                ..record.tree
            },
            triangles: append_run(&mut to.triangles, &from.triangles, record.triangles)?,
            positions: append_run(&mut to.positions, &from.positions, record.positions)?,
            ..*record
        });
        self.unhittable.push(unhittable_triangles(mesh, record));
        Ok(())
    }

    /// Drops every stored mesh from `count` on.
    pub(super) fn truncate(&mut self, count: usize) {
        let Sections { meshes, nodes, order, positions, triangles, .. } = &mut self.sections;
        let Some(&first) = meshes.get(count) else { return };
        truncate(nodes, first.tree.nodes.first);
        truncate(order, first.tree.order.first);
        truncate(positions, first.positions.first);
        truncate(triangles, first.triangles.first);
        truncate(meshes, count as u32);
        self.unhittable.truncate(count);
    }

    /// Places a stored mesh, with the mask and the opacity of `object`. `twin` is as in [`Sections::twins`].
    pub(super) fn place(
        &mut self,
        mesh: u32,
        instance: u32,
        to_world: Affine,
        object: &Object,
        twin: u32,
    ) {
        self.sections.twins.to_mut().extend(twin.to_le_bytes());
        let record = PlacementRecord::new(mesh, instance, to_world.rounded());
        let mask = object.mask;
        let flags = object.placement_flags();
        self.sections.placements.to_mut().push(PlacementRecord { mask, flags, ..record });
        self.sections.residuals.to_mut().push(to_world.residual().0[3]);
    }

    pub(super) fn set_transform(&mut self, placement: usize, to_world: Affine) {
        let Sections { placements, residuals, .. } = &mut self.sections;
        placements.to_mut()[placement].set_transform(to_world.rounded());
        residuals.to_mut().resize(placements.len(), [0.0; 3]);
        residuals.to_mut()[placement] = to_world.residual().0[3];
    }

    /// Refuses more placements than a TLAS can hold under the depth cap.
    pub(super) fn check_fit(&self, settings: &Settings) -> Result<(), Error> {
        Settings { max_leaf: 1, ..*settings }.check_fit(self.sections.placements.len(), "object")
    }

    /// The steps of progress that [`Self::finish`] makes.
    pub(super) fn work(&self, settings: &Settings) -> usize {
        if self.sections.is_flat() { 0 } else { settings.work(self.sections.placements.len()) }
    }

    /// Adds the instance table, the scene's bounds and the TLAS, and validates the blob.
    pub(super) fn finish(
        mut self,
        settings: &Settings,
        progress: &Progress<'_>,
    ) -> Result<Blob<'a>, Error> {
        self.sections.instances = self.instances()?.into();
        self.sections.scene.bounds = bounds::of_scene(&self.sections, &self.unhittable);
        let top = if self.sections.is_flat() {
            Bvh::default()
        } else {
            tlas::build(&self.sections, settings, progress)?
        };
        self.sections.scene.top = self.add_tree(top)?;
        self.drop_unneeded_offsets();
        Ok(Blob::new(self.sections)?)
    }

    /// Empties the sections of pivots, residuals and twins that are all zero. Placements' residuals also
    /// go if the scene is not far from the origin.
    fn drop_unneeded_offsets(&mut self) {
        let is_far = self.sections.root_bounds().and_then(|root| pivot::of_box(&root)).is_some();
        let Sections { pivots, residuals, part_residuals, twins, .. } = &mut self.sections;
        for bytes in [part_residuals, twins] {
            if bytes.iter().all(|&byte| byte == 0) {
                *bytes = Array::default();
            }
        }
        let are_zero = |offsets: &[[f32; 3]]| offsets.iter().all(|offset| *offset == [0.0; 3]);
        if are_zero(pivots) {
            *pivots = Array::default();
        }
        if are_zero(residuals) || !is_far {
            *residuals = Array::default();
        }
    }

    fn add_tree(&mut self, tree: Bvh) -> Result<TreeRecord, Error> {
        let nodes = append(&mut self.sections.nodes, tree.nodes.into())?;
        let order = append(&mut self.sections.order, tree.order.into())?;
        Ok(TreeRecord { nodes, order, depth: tree.depth, max_leaf: tree.max_leaf })
    }

    /// The table from instance numbers to placements and parts, sorted by number.
    fn instances(&self) -> Result<Vec<InstanceRecord>, Error> {
        let Sections { meshes, parts, placements, .. } = &self.sections;
        let count = placements
            .iter()
            .map(|placed| u64::from(meshes[placed.mesh as usize].parts.count))
            .sum();
        Error::check_count("objects", count)?;
        let mut instances = Vec::with_capacity(count as usize);
        for (placement, record) in (0..).zip(placements.iter()) {
            instances.extend(meshes[record.mesh as usize].parts.range().map(|part| {
                let number = record.instance + parts[part].instance;
                InstanceRecord { number, placement, part: part as u32 }
            }));
        }
        instances.sort_by_key(|instance| instance.number);
        match instances.windows(2).find(|pair| pair[0].number == pair[1].number) {
            Some(pair) => Err(Error::RepeatedInstance(pair[0].number)),
            None => Ok(instances),
        }
    }
}

/// The triangles that each mesh's tree leaves out.
pub(super) fn unhittable_per_mesh(blob: &Blob<'_>) -> Vec<Vec<u32>> {
    let records = blob.meshes().zip(blob.sections().meshes.iter());
    records.map(|(mesh, record)| unhittable_triangles(mesh, record)).collect()
}

fn unhittable_triangles(mesh: MeshView<'_>, record: &MeshRecord) -> Vec<u32> {
    let positions = mesh.positions();
    let count = if mesh.is_deformable() { 0 } else { record.unhittable };
    let triangles = (0..).zip(mesh.triangles());
    let unhittable =
        triangles.filter(|(_, triangle)| !is_hittable(triangle.map(|at| positions[at as usize])));
    unhittable.map(|(number, _)| number).take(count as usize).collect()
}

/// Adds `items` to `section`, with no copy if the section was empty, and returns their range.
fn append<'a, T: Pod>(section: &mut Array<'a, T>, items: Array<'a, T>) -> Result<Span, Error> {
    let first = section.len() as u64;
    let count = items.len() as u64;
    let limit = u64::from(u32::MAX);
    if first + count > limit {
        return Err(Error::TooMany { what: "items in a section", count: first + count, limit });
    }
    match section.is_empty() {
        true => *section = items,
        false if items.is_empty() => {}
        false => section.to_mut().extend_from_slice(&items),
    }
    Ok(Span { first: first as u32, count: count as u32 })
}

/// As [`append`], for a run of another blob's array.
fn append_run<'a, T: Pod>(
    section: &mut Array<'a, T>,
    from: &Array<'static, T>,
    run: Span,
) -> Result<Span, Error> {
    let is_whole = run.count as usize == from.len();
    append(section, if is_whole { from.clone() } else { from[run.range()].to_vec().into() })
}

/// An array that is emptied lets go of what it shared, so that its other owner can change that in place.
fn truncate<T: Pod>(array: &mut Array<'_, T>, length: u32) {
    match length {
        0 => *array = Array::default(),
        _ => array.to_mut().truncate(length as usize),
    }
}
