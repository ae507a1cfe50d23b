//! Keeps the driver's structures up to date with a [`Contents`].

use super::blas::{self, Built};
use super::{HardwareFallback, check, instance, max_placements, new_tlas};
use bvh_format::MeshView;
use bvh_format::dynamic::{Contents, Version};

#[derive(Debug)]
pub(crate) struct Follower {
    seen: Version,
    /// Beside the slots of the contents' meshes: each one's pose, and its BLAS.
    meshes: Vec<Option<(u64, Option<Built>)>>,
    tlas: wgpu::Tlas,
    /// The same TLAS, to be bound. It was cloned while it was empty, since a clone keeps its instances' BLASes alive.
    pub(crate) bindable: wgpu::Tlas,
}

impl Follower {
    /// Submits the build of an empty TLAS, with room for `spare` more placements than `contents` has.
    pub(crate) fn new(
        (device, queue): (&wgpu::Device, &wgpu::Queue),
        contents: &Contents,
        spare: u32,
    ) -> Result<Self, HardwareFallback> {
        let meshes = (0..contents.mesh_slots()).filter_map(|slot| contents.mesh_in(slot)?.view());
        check(device, &Vec::from_iter(meshes), contents.placement_slots())?;
        let room = contents.placement_slots().saturating_add(spare).min(max_placements(device));
        let tlas = new_tlas(device, room);
        let mut encoder = device.create_command_encoder(&Default::default());
        encoder.build_acceleration_structures([], [&tlas]);
        queue.submit([encoder.finish()]);
        Ok(Self { seen: Version::default(), meshes: Vec::new(), bindable: tlas.clone(), tlas })
    }

    /// Whether the driver can serve `contents` as they now are.
    pub(crate) fn check(
        &self,
        device: &wgpu::Device,
        contents: &Contents,
    ) -> Result<(), HardwareFallback> {
        let changed = contents.changes_since(self.seen).meshes;
        let meshes = self.outdated(contents, &changed).map(|(_, _, view)| view);
        check(device, &Vec::from_iter(meshes), contents.placement_slots())
    }

    /// Records the builds of new and refitted meshes, and of the TLAS. If it has outgrown that, it makes another.
    pub(crate) fn update(
        &mut self,
        (device, queue): (&wgpu::Device, &wgpu::Queue),
        encoder: &mut wgpu::CommandEncoder,
        contents: &Contents,
    ) {
        if self.seen == contents.version() {
            return;
        }
        let changes = contents.changes_since(std::mem::replace(&mut self.seen, contents.version()));
        let outdated = Vec::from_iter(self.outdated(contents, &changes.meshes));
        self.meshes.resize_with(contents.mesh_slots() as usize, || None);
        for &slot in &changes.meshes {
            if let Some(mesh) = self.meshes.get_mut(slot as usize) {
                mesh.take_if(|(pose, _)| {
                    Some(*pose) != contents.mesh_in(slot).map(|own| own.pose())
                });
            }
        }
        if !outdated.is_empty() {
            let views = Vec::from_iter(outdated.iter().map(|(_, _, view)| *view));
            for (&(slot, pose, _), built) in
                outdated.iter().zip(blas::build(device, queue, encoder, &views))
            {
                self.meshes[slot as usize] = Some((pose, built));
            }
        }

        let count = contents.placement_slots();
        let is_outgrown = count as usize > self.tlas.get().len();
        if is_outgrown {
            self.tlas = new_tlas(device, (count + count / 2).min(max_placements(device)));
            self.bindable = self.tlas.clone();
        }
        // A refitted mesh has a new BLAS, though its placements have not changed.
        let slots = match is_outgrown || !outdated.is_empty() {
            true => Vec::from_iter(0..self.tlas.get().len() as u32),
            false => changes.placements,
        };
        for slot in slots {
            if let Some(own) = self.tlas.get_mut_single(slot as usize) {
                *own = contents.placement_in(slot).and_then(|placement| {
                    let (_, built) = self.meshes[placement.record.mesh as usize].as_ref()?;
                    instance(slot, &placement.record, built.as_ref())
                });
            }
        }
        encoder.build_acceleration_structures([], [&self.tlas]);
    }

    /// Empties the TLAS, which stays bound, so that the meshes' memory is freed.
    pub(crate) fn retire(mut self, encoder: &mut wgpu::CommandEncoder) {
        let count = self.tlas.get().len();
        self.tlas[0..count].fill(None);
        encoder.build_acceleration_structures([], [&self.tlas]);
    }

    /// The slot, the pose and the triangles of each mesh in `slots` that needs a new BLAS.
    fn outdated<'a>(
        &self,
        contents: &'a Contents,
        slots: &[u32],
    ) -> impl Iterator<Item = (u32, u64, MeshView<'a>)> {
        slots.iter().filter_map(move |&slot| {
            let mesh = contents.mesh_in(slot)?;
            let built = self.meshes.get(slot as usize).and_then(|own| Some(own.as_ref()?.0));
            Some((slot, mesh.pose(), mesh.view().filter(|_| built != Some(mesh.pose()))?))
        })
    }
}
