//! The device that all contenders share, and timing with its timestamp queries.

use crate::peers::driver;
use crate::timing;
use anyhow::{Context, Result};
use bytemuck::Pod;
use pollster::block_on;
use std::time::{Duration, Instant};
use wgpu::util::DeviceExt;
use wgpu::{BufferUsages as Usage, Features};

const TIMESTAMPS: Features =
    Features::TIMESTAMP_QUERY.union(Features::TIMESTAMP_QUERY_INSIDE_ENCODERS);

const WARM_UP_PER_ROUND: Duration = Duration::from_millis(15);

/// The fastest adapter, opened with its own limits.
#[derive(Debug)]
pub struct Gpu {
    /// The device.
    pub device: wgpu::Device,
    /// Its queue.
    pub queue: wgpu::Queue,
    /// The adapter's name, backend and driver.
    pub name: String,
}

impl Gpu {
    /// Opens the device.
    pub fn new() -> Result<Self> {
        let instance =
            wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let power_preference = wgpu::PowerPreference::HighPerformance;
        let adapter = instance.request_adapter(&wgpu::RequestAdapterOptions {
            power_preference,
            ..Default::default()
        });
        let adapter = block_on(adapter).context("this suite needs a GPU")?;
        #[allow(unsafe_code, reason = "wgpu offers the `driver` contender no other way")]
        // SAFETY: only `driver` uses the experimental features, on valid geometry.
        let experimental_features = unsafe { wgpu::ExperimentalFeatures::enabled() };
        let (device, queue) = block_on(adapter.request_device(&wgpu::DeviceDescriptor {
            required_features: adapter.features()
                & (TIMESTAMPS | driver::FEATURES | Features::INDIRECT_FIRST_INSTANCE),
            required_limits: adapter.limits(),
            experimental_features,
            ..Default::default()
        }))?;
        let info = adapter.get_info();
        Ok(Self {
            device,
            queue,
            name: format!("{} ({}, {})", info.name, info.backend, info.driver_info),
        })
    }

    /// A buffer that holds `items`.
    pub fn upload(&self, items: &[impl Pod], usage: Usage) -> wgpu::Buffer {
        let contents = bytemuck::cast_slice(items);
        self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents,
            usage,
        })
    }

    /// A buffer of zeros.
    pub fn buffer(&self, size: usize, usage: Usage) -> wgpu::Buffer {
        let size = size as u64;
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    /// Submits what `record` records, and waits for it.
    pub fn run(&self, record: impl FnOnce(&mut wgpu::CommandEncoder) -> Result<()>) -> Result<()> {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        record(&mut encoder)?;
        self.queue.submit([encoder.finish()]);
        self.device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(())
    }

    /// Runs each of `count` contenders in turn, round after round, and returns their median
    /// seconds: by the GPU's own clock if it has one.
    pub fn interleaved(
        &self,
        count: usize,
        rounds: usize,
        mut record: impl FnMut(usize, &mut wgpu::CommandEncoder) -> Result<()>,
    ) -> Result<Vec<f64>> {
        // An idle GPU slows its clock several times over, and takes a while to raise it.
        let start = Instant::now();
        let warm_up = WARM_UP_PER_ROUND * rounds as u32;
        while start.elapsed() < warm_up {
            self.run(|encoder| (0..count).try_for_each(|index| record(index, encoder)))?;
        }
        if !self.device.features().contains(TIMESTAMPS) {
            let time = |index| timing::seconds(|| self.run(|encoder| record(index, encoder)));
            return timing::interleaved(count, rounds, time);
        }

        // Nothing is waited for until the end, so that the GPU stays busy.
        let ty = wgpu::QueryType::Timestamp;
        let stamp_count = 2 * (count * rounds) as u32;
        let stamps = wgpu::QuerySetDescriptor { label: None, ty, count: stamp_count };
        let stamps = self.device.create_query_set(&stamps);
        for round in 0..rounds {
            let mut encoder = self.device.create_command_encoder(&Default::default());
            for index in 0..count {
                let stamp = 2 * (index * rounds + round) as u32;
                encoder.write_timestamp(&stamps, stamp);
                record(index, &mut encoder)?;
                encoder.write_timestamp(&stamps, stamp + 1);
            }
            self.queue.submit([encoder.finish()]);
        }
        let resolved =
            self.buffer(8 * stamp_count as usize, Usage::QUERY_RESOLVE | Usage::COPY_SRC);
        self.run(|encoder| {
            encoder.resolve_query_set(&stamps, 0..stamp_count, &resolved, 0);
            Ok(())
        })?;
        let tick = f64::from(self.queue.get_timestamp_period()) * 1e-9;
        let seconds = |[from, to]: [u64; 2]| (to - from) as f64 * tick;
        let mut times: Vec<_> = self.download(&resolved)?.into_iter().map(seconds).collect();
        Ok(times.chunks_mut(rounds).map(timing::median).collect())
    }

    /// The contents of a buffer with the `COPY_SRC` usage.
    pub fn download<T: Pod>(&self, source: &wgpu::Buffer) -> Result<Vec<T>> {
        let copy = self.buffer(source.size() as usize, Usage::MAP_READ | Usage::COPY_DST);
        self.run(|encoder| {
            encoder.copy_buffer_to_buffer(source, 0, &copy, 0, None);
            // A failure shows below, where the range is asked for.
            encoder.map_buffer_on_submit(&copy, wgpu::MapMode::Read, .., drop);
            Ok(())
        })?;
        Ok(bytemuck::pod_collect_to_vec(&copy.get_mapped_range(..)?))
    }
}
