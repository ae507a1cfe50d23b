//! Walks sorted draws, batches them into instanced draws and multi-draws, and issues those.

use super::state::State;
use super::{Batching, Counters, Encoder, Mesh, Settings};
use crate::error::entry;
use crate::pass::{MAX_DRAWS, make_room};
use crate::{Draw, Error};
use alloc::vec::Vec;
use core::ops::Range;

/// Consecutive draws of one mesh, which become one instanced draw.
#[derive(Clone, Debug)]
struct Run {
    mesh: u32,
    instances: Range<u32>,
}

/// Records draws, setting only what differs from the draw before.
///
/// Call [`Self::begin_frame`], then [`Self::record`] for each pass. With instancing, upload
/// [`Self::instances`] and [`Self::commands`] before the frame is submitted.
#[derive(Clone, Debug, Default)]
pub struct Recorder {
    /// The settings, which may be changed between calls.
    pub settings: Settings,
    state: State,
    counters: Counters,
    instances: Vec<u32>,
    commands: Vec<u32>,
    /// The runs that will be drawn with one state.
    runs: Vec<Run>,
}

impl Recorder {
    /// The most bytes that a draw adds to [`Self::commands`].
    pub const COMMAND_BYTES: u64 = 20;

    /// A recorder with these [`Settings`], or with the default ones and this [`Batching`].
    pub fn new(settings: impl Into<Settings>) -> Self {
        Self { settings: settings.into(), ..Self::default() }
    }

    /// Empties the instances, the commands and the counters, and forgets the state.
    pub fn begin_frame(&mut self) {
        self.instances.clear();
        self.commands.clear();
        self.counters = Counters::default();
        self.forget_state();
    }

    /// Records the draws of a pass, in the order given, into an encoder that has nothing set.
    ///
    /// On an error, some of the draws have been recorded.
    pub fn record<'d>(
        &mut self,
        encoder: &mut (impl Encoder + ?Sized),
        meshes: &[Mesh],
        draws: impl IntoIterator<Item = &'d Draw>,
    ) -> Result<(), Error> {
        self.forget_state();
        self.resume(encoder, meshes, draws)
    }

    /// Records more draws into the same encoder, relying on what was last set in it.
    ///
    /// Nothing merges across two calls, so you can set state of your own between them.
    pub fn resume<'d>(
        &mut self,
        encoder: &mut (impl Encoder + ?Sized),
        meshes: &[Mesh],
        draws: impl IntoIterator<Item = &'d Draw>,
    ) -> Result<(), Error> {
        self.state.use_slots(&self.settings);
        let mut draws = draws.into_iter().peekable();
        while let Some(first) = draws.next() {
            let mesh = entry("mesh", meshes, first.mesh)?;
            let batching = self.settings.batching;
            if batching == Batching::None {
                self.state.change(encoder, &self.settings, &mut self.counters, first, mesh, 1)?;
                draw_mesh(encoder, mesh, 0..1);
                self.counters.draws.add(true, 1);
                continue;
            }

            let is_same_batch = |next: &&Draw| {
                let shares_buffers =
                    || meshes.get(next.mesh as usize).is_some_and(|next| next.shares_buffers(mesh));
                (next.pipeline, next.material, next.custom)
                    == (first.pipeline, first.material, first.custom)
                    && (next.mesh == first.mesh
                        || batching == Batching::Indirect && shares_buffers())
            };
            let start = self.instances.len();
            self.runs.clear();
            self.add_instance(first)?;
            while let Some(next) = draws.next_if(is_same_batch) {
                self.add_instance(next)?;
            }
            let count = (self.instances.len() - start) as u32;
            self.state.change(encoder, &self.settings, &mut self.counters, first, mesh, count)?;
            self.draw_runs(encoder, meshes, count);
        }
        if self.settings.batching == Batching::Indirect {
            // The next frame's draws may merge less well, though there are no more of them.
            let draws = self.instances.capacity();
            make_room(&mut self.runs, draws);
            make_room(
                &mut self.commands,
                draws * (Self::COMMAND_BYTES as usize / size_of::<u32>()),
            );
        }
        Ok(())
    }

    /// Says that the encoder's state was lost, as it is by running a bundle, or that you changed it.
    pub fn forget_state(&mut self) {
        self.state.forget();
    }

    /// The object for each `instance_index` of this frame.
    pub fn instances(&self) -> &[u32] {
        &self.instances
    }

    /// The indirect commands of this frame, as WebGPU and Vulkan read them.
    pub fn commands(&self) -> &[u8] {
        bytemuck::cast_slice(&self.commands)
    }

    /// The calls of this frame.
    pub fn counters(&self) -> &Counters {
        &self.counters
    }

    #[inline]
    fn add_instance(&mut self, draw: &Draw) -> Result<(), Error> {
        if self.instances.len() == MAX_DRAWS {
            return Err(Error::TooManyDraws);
        }
        let instance = self.instances.len() as u32;
        self.instances.push(draw.object);
        match self.runs.last_mut() {
            Some(run) if run.mesh == draw.mesh => run.instances.end += 1,
            _ => self.runs.push(Run { mesh: draw.mesh, instances: instance..instance + 1 }),
        }
        Ok(())
    }

    /// Draws the runs, which hold `count` draws: with one call if the encoder can.
    fn draw_runs(&mut self, encoder: &mut (impl Encoder + ?Sized), meshes: &[Mesh], count: u32) {
        let runs = self.runs.iter().map(|run| (&meshes[run.mesh as usize], run.instances.clone()));
        let indexed = meshes[self.runs[0].mesh as usize].index_buffer.is_some();
        let offset = size_of_val(&self.commands[..]) as u64;
        if runs.len() == 1 || !encoder.multi_draw(indexed, offset, runs.len() as u32) {
            for (mesh, instances) in runs {
                self.counters.draws.add(true, instances.len() as u32);
                draw_mesh(encoder, mesh, instances);
            }
            return;
        }
        for (mesh, instances) in runs {
            self.commands.extend([
                mesh.range.len() as u32,
                instances.len() as u32,
                mesh.range.start,
            ]);
            self.commands.extend(indexed.then_some(mesh.base_vertex as u32));
            self.commands.push(instances.start);
        }
        self.counters.draws.add(true, count);
    }
}

#[inline]
fn draw_mesh(encoder: &mut (impl Encoder + ?Sized), mesh: &Mesh, instances: Range<u32>) {
    match mesh.index_buffer {
        Some(_) => encoder.draw_indexed(mesh.range.clone(), mesh.base_vertex, instances),
        None => encoder.draw(mesh.range.clone(), instances),
    }
}
