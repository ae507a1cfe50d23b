//! Submits work, waits for it, and reads the results back.

use crate::batch::{BatchQuery, RAY, RayResult};
use crate::resources::{buffer, with_error_scopes};
use crate::{Error, Tracer};
use bytemuck::Pod;
use futures_channel::oneshot;
use std::collections::VecDeque;
use std::ops::Range;
use web_time::{Duration, Instant};
use wgpu::BufferUsages as Usage;

/// The rays in one submission: enough to fill a large GPU, and too few for a small one to be
/// reset for taking too long.
const RAYS_IN_SUBMISSION: u64 = 1 << 18;
/// Two submissions are in flight, so that the GPU traces one while the other is copied.
const IN_FLIGHT: usize = 2;

/// A submitted batch whose results are still to be read.
struct PendingReadback {
    buffer: wgpu::Buffer,
    bytes: u64,
    submission: Option<wgpu::SubmissionIndex>,
    mapped: oneshot::Receiver<Result<(), wgpu::BufferAsyncError>>,
}

impl Tracer {
    pub(crate) fn rays_per_submission(&self) -> usize {
        (self.device.limits().max_buffer_size / RAY).min(RAYS_IN_SUBMISSION) as usize
    }

    /// Submits what `record` records, and waits until the GPU has done it. Returns how long that took.
    pub(crate) async fn run(
        &self,
        record: impl FnOnce(&mut wgpu::CommandEncoder) -> Result<(), Error>,
    ) -> Result<Duration, Error> {
        let (sender, done) = oneshot::channel();
        let submit = || {
            let mut encoder = self.device.create_command_encoder(&Default::default());
            record(&mut encoder)?;
            encoder.on_submitted_work_done(|| _ = sender.send(()));
            let commands = encoder.finish();
            Ok((Instant::now(), self.queue.submit([commands])))
        };
        let (start, submission) = with_error_scopes(&self.device, submit).await?;
        self.wait(submission)?;
        done.await.map_err(readback_error)?;
        Ok(start.elapsed())
    }

    /// The bytes in a range of a buffer with the `COPY_SRC` usage.
    pub(crate) async fn fetch(
        &self,
        source: &wgpu::Buffer,
        bytes: Range<u64>,
    ) -> Result<Vec<u8>, Error> {
        if bytes.is_empty() {
            return Ok(Vec::new());
        }
        let size = bytes.end - bytes.start;
        let (sender, mapped) = oneshot::channel();
        let submit = || {
            let copy =
                buffer(&self.device, "boxwood readback", size, Usage::MAP_READ | Usage::COPY_DST);
            let mut encoder = self.device.create_command_encoder(&Default::default());
            encoder.copy_buffer_to_buffer(source, bytes.start, &copy, 0, size);
            encoder.map_buffer_on_submit(&copy, wgpu::MapMode::Read, .., |result| {
                _ = sender.send(result)
            });
            Ok((self.queue.submit([encoder.finish()]), copy))
        };
        let (submission, copy) = with_error_scopes(&self.device, submit).await?;
        self.wait(submission)?;
        mapped.await.map_err(readback_error)?.map_err(readback_error)?;
        Ok(copy.get_mapped_range(..).map_err(readback_error)?.to_vec())
    }

    fn wait(&self, submission_index: Option<wgpu::SubmissionIndex>) -> Result<(), Error> {
        let until = wgpu::PollType::Wait { submission_index, timeout: None };
        match self.device.poll(until) {
            // A browser cannot wait, and calls back without being polled.
            Ok(_) | Err(wgpu::PollError::CantWait) => Ok(()),
            Err(cause) => Err(readback_error(cause)),
        }
    }

    /// Uploads rays or points, answers them and reads the results back, a submission at a time.
    pub(crate) async fn round_trip<T: RayResult>(
        &self,
        rays: &[impl Pod],
        query: BatchQuery,
    ) -> Result<Vec<T>, Error> {
        let step = rays.len().clamp(1, self.rays_per_submission());
        let make =
            |label, stride: u64, usage| buffer(&self.device, label, step as u64 * stride, usage);
        let make_both = || {
            let rays = make("boxwood rays", query.stride(), Usage::STORAGE | Usage::COPY_DST);
            Ok([rays, make("boxwood hits", T::BYTES, Usage::STORAGE | Usage::COPY_SRC)])
        };
        let [ray_buffer, hit_buffer] = with_error_scopes(&self.device, make_both).await?;

        let mut hits = Vec::with_capacity(rays.len());
        let mut pending = VecDeque::new();
        for rays in rays.chunks(step) {
            let buffer = match pending.len() >= IN_FLIGHT {
                true => self.collect_oldest(&mut pending, &mut hits).await?,
                false => None,
            };
            let submit = || {
                let buffer = buffer.unwrap_or_else(|| {
                    make("boxwood readback", T::BYTES, Usage::MAP_READ | Usage::COPY_DST)
                });
                let count = rays.len() as u64;
                let (sender, mapped) = oneshot::channel();
                self.queue.write_buffer(&ray_buffer, 0, bytemuck::cast_slice(rays));
                let mut encoder = self.device.create_command_encoder(&Default::default());
                self.record_batch::<T>(
                    &mut encoder,
                    ray_buffer.slice(..count * query.stride()),
                    hit_buffer.slice(..),
                    query,
                )?;
                encoder.copy_buffer_to_buffer(&hit_buffer, 0, &buffer, 0, count * T::BYTES);
                // No one listens if the caller has dropped the future.
                encoder.map_buffer_on_submit(
                    &buffer,
                    wgpu::MapMode::Read,
                    ..count * T::BYTES,
                    |result| _ = sender.send(result),
                );
                let submission = self.queue.submit([encoder.finish()]);
                Ok(PendingReadback { buffer, bytes: count * T::BYTES, submission, mapped })
            };
            pending.push_back(with_error_scopes(&self.device, submit).await?);
        }
        while self.collect_oldest(&mut pending, &mut hits).await?.is_some() {}
        Ok(hits)
    }

    /// Waits for the oldest pending batch, if there is one, appends its results, and returns its buffer for reuse.
    async fn collect_oldest<T: RayResult>(
        &self,
        pending: &mut VecDeque<PendingReadback>,
        hits: &mut Vec<T>,
    ) -> Result<Option<wgpu::Buffer>, Error> {
        let Some(PendingReadback { buffer, bytes, submission, mapped }) = pending.pop_front()
        else {
            return Ok(None);
        };
        self.wait(submission)?;
        mapped.await.map_err(readback_error)?.map_err(readback_error)?;
        let first_new = hits.len();
        hits.extend_from_slice(bytemuck::cast_slice(
            &buffer.get_mapped_range(..bytes).map_err(readback_error)?,
        ));
        buffer.unmap();
        if hits[first_new..].iter().any(T::is_cut_short) {
            return Err(Error::CutShort);
        }
        Ok(Some(buffer))
    }
}

fn readback_error(cause: impl ToString) -> Error {
    Error::Readback(cause.to_string())
}
