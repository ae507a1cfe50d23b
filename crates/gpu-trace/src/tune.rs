//! Times every [`Choice`] on the caller's own scene and rays.

use crate::batch::{RAY, RayResult};
use crate::resources::buffer;
use crate::scene::Scene;
use crate::{Choice, Error, Options, Tracer};
use bvh_format::{Blob, Hit, Ray, RayQuery};
use std::ops::Range;
use web_time::{Duration, Instant};
use wgpu::{Buffer, BufferUsages as Usage};

/// A submission this long hides its own overhead. Shorter ones are doubled until they reach it.
const LONG_ENOUGH: Duration = Duration::from_millis(25);
const MAX_PASSES: u64 = 256;
/// An idle GPU slows its clock several times over, and takes most of this to raise it again.
const BUSY_FOR: Duration = Duration::from_millis(400);
/// A choice must beat an earlier, plainer one by this much. Less may be noise.
const MARGIN: f64 = 1.03;

/// The result of [`Tracer::tune`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Tuning {
    /// The fastest, to give to [`Tracer::with_options`].
    pub best: Choice,
    /// The rays a second of every choice, or why this device cannot use it on this scene.
    pub speeds: Vec<(Choice, Result<f64, Error>)>,
}

impl Tracer {
    /// Times each kernel on `blob`, with and without grouping, and with this tracer's hooks. Hardware rays are not timed.
    ///
    /// Give it a batch like those that you will trace, in size and in order. Rays past one
    /// dispatch, about four million, are not timed. It takes a few seconds, and meanwhile holds
    /// one more copy of the scene on the GPU. Its submissions start as short as those of
    /// [`Self::trace`], and grow only while they take a few milliseconds.
    pub async fn tune(
        &self,
        blob: &Blob<'_>,
        rays: &[Ray],
        query: RayQuery,
    ) -> Result<Tuning, Error> {
        let count = self.rays_per_dispatch().min(rays.len() as u64);
        if count == 0 {
            return Err(Error::Buffer {
                buffer: "ray",
                problem: "is empty, so nothing can be timed",
            });
        }
        let make = |stride, usage| buffer(&self.device, "boxwood tune", count * stride, usage);
        let buffers =
            [make(RAY, Usage::STORAGE | Usage::COPY_DST), make(Hit::BYTES, Usage::STORAGE)];
        self.queue.write_buffer(&buffers[0], 0, bytemuck::cast_slice(&rays[..count as usize]));

        let mut speeds = Vec::new();
        let mut uploaded = None;
        for choice @ Choice { kernel, group_rays } in Choice::all() {
            uploaded.take_if(|(held, _)| *held != kernel);
            let options = Options {
                kernel,
                group_rays: false,
                solids: false,
                hardware_rays: false,
                ..self.options.clone()
            };
            let (_, tracer) = uploaded.get_or_insert_with(|| {
                let scene = Scene::upload(&self.device, &self.queue, blob, &options);
                (kernel, scene.map(|scene| Self { scene, options, ..self.clone() }))
            });
            let seconds = match tracer.clone().and_then(|tracer| tracer.with_group_rays(group_rays))
            {
                Ok(tracer) => tracer.seconds(&rays[..count as usize], &buffers, query).await,
                Err(error) => Err(error),
            };
            speeds.push((choice, seconds.map(|seconds| count as f64 / seconds)));
        }
        let usable =
            speeds.iter().filter_map(|(choice, speed)| Some((*choice, speed.clone().ok()?)));
        match usable.reduce(|best, next| if next.1 > best.1 * MARGIN { next } else { best }) {
            Some((best, _)) => Ok(Tuning { best, speeds }),
            None => Err(speeds.swap_remove(0).1.expect_err("none is usable")),
        }
    }

    /// The time of one pass, by the host's clock, since timestamps are an optional feature.
    async fn seconds(
        &self,
        rays: &[Ray],
        buffers: &[Buffer; 2],
        query: RayQuery,
    ) -> Result<f64, Error> {
        // This also uploads and compiles, and shows that the choice gives answers at all.
        self.trace(rays, query).await?;
        let count = rays.len() as u64;
        // Slices of the buffers start at multiples of 64 rays.
        let mut batch =
            (self.rays_per_submission() as u64 / 64 * 64).clamp(64, count.next_multiple_of(64));
        let start = Instant::now();
        let mut fastest = f64::INFINITY;
        while fastest.is_infinite() || start.elapsed() < BUSY_FOR {
            // A submission is a part of the rays, or several passes over them all.
            let passes = (batch / count.next_multiple_of(64)).max(1);
            let mut total = Duration::ZERO;
            let mut longest = Duration::ZERO;
            for first in (0..count).step_by(batch as usize) {
                let time =
                    self.time(buffers, first..count.min(first + batch), query, passes).await?;
                total += time;
                longest = longest.max(time);
            }
            fastest = fastest.min(total.as_secs_f64() / passes as f64);
            if longest < LONG_ENOUGH && passes < MAX_PASSES {
                batch *= 2;
            }
        }
        Ok(fastest.max(1e-9))
    }

    async fn time(
        &self,
        [rays, hits]: &[Buffer; 2],
        range: Range<u64>,
        query: RayQuery,
        passes: u64,
    ) -> Result<Duration, Error> {
        let rays = rays.slice(range.start * RAY..range.end * RAY);
        let hits = hits.slice(range.start * Hit::BYTES..range.end * Hit::BYTES);
        self.run(|encoder| (0..passes).try_for_each(|_| self.record(encoder, rays, hits, query)))
            .await
    }
}
