//! The interface between a [`Recorder`](crate::Recorder) and a graphics API.

use crate::Error;
use alloc::vec::Vec;
use core::ops::Range;

/// The buffers and the range that a mesh is drawn from. Buffers are numbers in your own tables.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Mesh {
    pub(super) vertex_buffers: Vec<u32>,
    pub(super) index_buffer: Option<u32>,
    /// Indices, or vertices if there is no index buffer.
    pub(super) range: Range<u32>,
    pub(super) base_vertex: i32,
}

impl Mesh {
    /// A range of an index buffer. The vertex buffers fill the slots from 0.
    pub fn indexed(
        vertex_buffers: &[u32],
        index_buffer: u32,
        indices: Range<u32>,
        base_vertex: i32,
    ) -> Self {
        Self {
            index_buffer: Some(index_buffer),
            base_vertex,
            ..Self::unindexed(vertex_buffers, indices)
        }
    }

    /// A range of vertices.
    pub fn unindexed(vertex_buffers: &[u32], vertices: Range<u32>) -> Self {
        // A backward range is empty, but an encoder that subtracts its ends would overflow.
        let range = vertices.start..vertices.end.max(vertices.start);
        Self { vertex_buffers: vertex_buffers.into(), range, ..Self::default() }
    }

    #[inline]
    pub(super) fn shares_buffers(&self, other: &Self) -> bool {
        self.index_buffer == other.index_buffer && self.vertex_buffers == other.vertex_buffers
    }
}

/// A bind group. There will be no other kinds, so an [`Encoder`] can match them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Group {
    /// What all draws of the pass share, such as the camera.
    Frame,
    /// A material.
    Material(u32),
    /// The objects' data, at this dynamic offset.
    Object(u32),
    /// The objects' data with the table of [`Recorder::instances`](crate::Recorder::instances).
    Instances,
}

/// A render pass of some graphics API, with the tables that map a draw's numbers to that API's objects.
///
/// A method that is given a number outside its table returns [`Error::NotInTable`].
pub trait Encoder {
    /// Sets a pipeline. It comes before the groups that are set for it.
    fn set_pipeline(&mut self, pipeline: u32) -> Result<(), Error>;

    /// Sets a bind group. The groups of one draw come by rising slot.
    fn set_group(&mut self, slot: u32, group: Group) -> Result<(), Error>;

    /// Sets one vertex buffer.
    fn set_vertex_buffer(&mut self, slot: u32, buffer: u32) -> Result<(), Error>;

    /// Sets the index buffer.
    fn set_index_buffer(&mut self, buffer: u32) -> Result<(), Error>;

    /// Sets the state that [`Draw::custom`](crate::Draw::custom) stands for.
    fn set_custom(&mut self, _custom: u32) {}

    /// Draws a range of vertices.
    fn draw(&mut self, vertices: Range<u32>, instances: Range<u32>);

    /// Draws a range of indices.
    fn draw_indexed(&mut self, indices: Range<u32>, base_vertex: i32, instances: Range<u32>);

    /// Draws `count` commands, from `offset` bytes into [`Recorder::commands`](crate::Recorder::commands).
    ///
    /// Returns false, having done nothing, if the encoder has no indirect multi-draw, or none with
    /// a first instance. The recorder then makes the draws one by one.
    fn multi_draw(&mut self, _indexed: bool, _offset: u64, _count: u32) -> bool {
        false
    }
}
