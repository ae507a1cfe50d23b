//! Closest points and signed distances, for a batch of points.

use crate::{Error, Tracer};
use bvh_format::{Hit, PointQuery};
use wgpu::{BufferSlice, CommandEncoder};

impl Tracer {
    /// Records a pass that writes a [`Hit`] on the closest triangle for every point, as [`PointQuery`] describes.
    ///
    /// A point is three `f32`, with no padding. The buffers are as for [`Self::record`]. It needs the `wide`
    /// kernel, and a signed query needs [`Options::solids`](crate::Options::solids).
    pub fn record_distances(
        &self,
        encoder: &mut CommandEncoder,
        points: BufferSlice<'_>,
        hits: BufferSlice<'_>,
        query: PointQuery,
    ) -> Result<(), Error> {
        self.record_batch::<Hit>(encoder, points, hits, query.into())
    }

    /// Uploads any number of points, answers them as [`Self::record_distances`] does, and reads the hits
    /// back. It waits and fails as [`Self::trace`] does.
    pub async fn distances(
        &self,
        points: &[[f32; 3]],
        query: PointQuery,
    ) -> Result<Vec<Hit>, Error> {
        self.round_trip(points, query.into()).await
    }
}
