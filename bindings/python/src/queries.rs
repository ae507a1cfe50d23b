//! Answers batches of rays, points and shapes. The inputs are converted a chunk at a time, so only the results
//! take memory in proportion to the batch.

use crate::arrays::{Records, Rows};
use crate::device::Kind;
use crate::failure::Result;
use crate::scene::{Scene, State};
use crate::surfaces::{NOWHERE, Surfaces};
use crate::threads::{CHUNK, Threads, run};
use boxwood::cpu::Capsule;
use boxwood::{
    AutoTracer, CpuTracer, Face, Hit, PointQuery, Ray, RayQuery, Sphere, World, WorldRay,
};
use bytemuck::{Pod, Zeroable};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use rayon::prelude::*;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::io::Write;
use std::sync::{Mutex, PoisonError};

/// The queries that go to the GPU at a time.
const GPU_CHUNK: usize = 1 << 20;

/// Where a tracer's coordinates count from, and where the scene is.
struct Frame {
    origin: [f64; 3],
    scene: Sphere,
}

impl Frame {
    fn new(world: &World, origin: [f64; 3]) -> Self {
        Self { origin, scene: world.sphere() }
    }

    fn local(&self, point: [f64; 3]) -> [f32; 3] {
        [0, 1, 2].map(|k| (point[k] - self.origin[k]) as f32)
    }
}

fn add_steps(hits: &mut [Hit], steps: &[f64]) {
    hits.iter_mut().zip(steps).for_each(|(hit, step)| hit.t = (f64::from(hit.t) + step) as f32);
}

/// Arrays of queries that the CPU or the GPU can answer, each with a [`Hit`].
trait Batch: Sync {
    type Query: Pod + Send + Sync;

    fn kind(&self) -> Kind;
    /// Converts the queries from number `first` on. Returns what to add to each one's `t`, or nothing if that is all 0.
    fn read(&self, first: usize, frame: &Frame, queries: &mut [Self::Query]) -> Vec<f64>;
    /// Answers up to [`CHUNK`] queries, on the calling thread.
    fn on_cpu(&self, tracer: &CpuTracer<'_>, queries: &[Self::Query], hits: &mut Vec<Hit>);
    fn on_gpu(&self, tracer: &AutoTracer<'_>, queries: &[Self::Query]) -> Result<Vec<Hit>>;
}

/// A batch of rays, as `Rays` in `_arrays.py` has it.
#[derive(FromPyObject)]
pub(crate) struct Rays {
    origins: Rows<3>,
    directions: Rows<3>,
    t_min: Rows<1>,
    t_max: Rows<1>,
    mask: u32,
    /// Which side to cull, if either.
    culls_front: Option<bool>,
    any_hit: bool,
}

impl Rays {
    fn query(&self) -> RayQuery {
        let mut query = if self.any_hit { RayQuery::ANY } else { RayQuery::CLOSEST };
        query.cull = self.culls_front.map(|front| if front { Face::Front } else { Face::Back });
        query.with_mask(self.mask)
    }

    #[cold]
    fn read_from_afar(&self, first: usize, frame: &Frame, rays: &mut [Ray]) -> Vec<f64> {
        let given = &mut vec![WorldRay::new([0.0; 3], [0.0; 3]); rays.len()];
        self.origins.read(first, given, |ray, row| ray.origin = row);
        self.directions.read(first, given, |ray, row| ray.direction = row);
        self.t_min.read(first, given, |ray, [t]| ray.t_min = t);
        self.t_max.read(first, given, |ray, [t]| ray.t_max = t);
        let steps = rays.iter_mut().zip(given).map(|(ray, given)| {
            let (near, step) = given.near(&frame.scene);
            *ray = near.relative_to(frame.origin);
            step
        });
        steps.collect()
    }
}

impl Batch for Rays {
    type Query = Ray;

    fn kind(&self) -> Kind {
        Kind::Ray
    }

    fn read(&self, first: usize, frame: &Frame, rays: &mut [Ray]) -> Vec<f64> {
        let is_any_far = Cell::new(false);
        self.origins.read(first, rays, |ray, row| {
            ray.origin = frame.local(row);
            is_any_far.set(is_any_far.get() | frame.scene.is_far_from(row));
        });
        if is_any_far.get() {
            return self.read_from_afar(first, frame, rays);
        }
        self.directions.read(first, rays, |ray, row| ray.direction = row.map(|value| value as f32));
        self.t_min.read(first, rays, |ray, [t]| ray.t_min = t as f32);
        self.t_max.read(first, rays, |ray, [t]| ray.t_max = t as f32);
        Vec::new()
    }

    fn on_cpu(&self, tracer: &CpuTracer<'_>, rays: &[Ray], hits: &mut Vec<Hit>) {
        tracer.trace_into(rays, self.query(), hits);
    }

    fn on_gpu(&self, tracer: &AutoTracer<'_>, rays: &[Ray]) -> Result<Vec<Hit>> {
        Ok(tracer.trace_local(rays, self.query())?)
    }
}

/// A batch of points, as `Points` in `_arrays.py` has it.
#[derive(FromPyObject)]
pub(crate) struct Points {
    points: Rows<3>,
    radii: Rows<1>,
    mask: u32,
    signed: bool,
}

impl Points {
    fn query(&self, radius: f32) -> PointQuery {
        let query = if self.signed { PointQuery::SIGNED } else { PointQuery::UNSIGNED };
        query.within(radius).with_mask(self.mask)
    }
}

impl Batch for Points {
    /// A point and its radius.
    type Query = [f32; 4];

    fn kind(&self) -> Kind {
        if self.signed { Kind::Sign } else { Kind::Distance }
    }

    fn read(&self, first: usize, frame: &Frame, points: &mut [[f32; 4]]) -> Vec<f64> {
        self.points.read(first, points, |to, row| to[..3].copy_from_slice(&frame.local(row)));
        self.radii.read(first, points, |to, [radius]| to[3] = radius as f32);
        Vec::new()
    }

    fn on_cpu(&self, tracer: &CpuTracer<'_>, points: &[[f32; 4]], hits: &mut Vec<Hit>) {
        hits.clear();
        hits.extend(
            points.iter().map(|&[x, y, z, radius]| tracer.distance([x, y, z], self.query(radius))),
        );
    }

    /// The GPU takes one radius for all, so it gets the largest.
    fn on_gpu(&self, tracer: &AutoTracer<'_>, points: &[[f32; 4]]) -> Result<Vec<Hit>> {
        let largest = points.par_iter().map(|point| point[3]).reduce(|| 0.0, f32::max);
        let places: Vec<_> = points.par_iter().map(|&[x, y, z, _]| [x, y, z]).collect();
        let mut hits = tracer.distances_local(&places, self.query(largest))?;
        hits.par_iter_mut().zip(points).for_each(|(hit, point)| {
            let is_within = hit.t.abs() <= point[3];
            if !is_within {
                *hit = Hit { t: f32::INFINITY.copysign(hit.t), ..Hit::MISS };
            }
        });
        Ok(hits)
    }
}

/// Fills `out` with what `keep` makes of each query's hit, on the GPU or on every core.
fn answer<B: Batch, T: Pod + Send>(
    threads: &Threads,
    State { world, offload, .. }: &State,
    batch: &B,
    out: &mut [T],
    keep: impl Fn(&Hit) -> T + Sync,
) -> Result<()> {
    let store = |out: &mut [T], hits: &[Hit]| {
        out.iter_mut().zip(hits).for_each(|(to, hit)| *to = keep(hit))
    };
    let was_answered = offload.attempt(threads, world, (batch.kind(), out.len()), |tracer| {
        let frame = &Frame::new(world, tracer.blob().origin());
        let mut queries = bytemuck::zeroed_vec(out.len().min(GPU_CHUNK));
        let chunks = out.chunks_mut(GPU_CHUNK).zip((0..).step_by(GPU_CHUNK));
        for (out, start) in chunks.take_while(|_| !threads.is_interrupted()) {
            let queries = &mut queries[..out.len()];
            let read = |(index, chunk)| batch.read(start + index * CHUNK, frame, chunk);
            let steps: Vec<_> = queries.par_chunks_mut(CHUNK).enumerate().map(read).collect();
            let mut hits = batch.on_gpu(tracer, queries)?;
            hits.chunks_mut(CHUNK).zip(steps).for_each(|(hits, steps)| add_steps(hits, &steps));
            threads.fill(out, |(), first, chunk| store(chunk, &hits[first..]));
        }
        Ok(())
    })?;
    if !was_answered {
        let tracer = world.tracer()?;
        let frame = &Frame::new(world, world.origin());
        threads.fill(out, |(queries, hits): &mut (Vec<_>, Vec<_>), first, chunk| {
            queries.resize(chunk.len(), Zeroable::zeroed());
            let steps = batch.read(first, frame, queries);
            batch.on_cpu(&tracer, queries, hits);
            add_steps(hits, &steps);
            store(chunk, hits);
        });
    }
    Ok(())
}

/// Runs `work` on a batch's results, without the GIL and with the scene held still.
fn query<T: Pod + Send, R: Send>(
    py: Python<'_>,
    scene: &Scene,
    mut out: Records<T>,
    work: impl FnOnce(&Threads, &State, &mut [T]) -> Result<R> + Send,
) -> PyResult<R> {
    let out = out.as_mut_slice();
    run(py, out.len() <= CHUNK, |threads| work(threads, &scene.read(), out))
}

#[pyfunction]
pub(crate) fn cast(
    py: Python<'_>,
    scene: &Scene,
    rays: Rays,
    out: Records<Hit>,
) -> PyResult<Surfaces> {
    query(py, scene, out, |threads, state, out| {
        answer(threads, state, &rays, out, |hit| *hit).map(|()| state.surfaces())
    })
}

#[pyfunction]
pub(crate) fn occluded(
    py: Python<'_>,
    scene: &Scene,
    rays: Rays,
    out: Records<u8>,
) -> PyResult<()> {
    query(py, scene, out, |threads, state, out| {
        answer(threads, state, &rays, out, |hit| hit.is_hit().into())
    })
}

#[pyfunction]
pub(crate) fn closest(
    py: Python<'_>,
    scene: &Scene,
    points: Points,
    out: Records<Hit>,
) -> PyResult<Surfaces> {
    query(py, scene, out, |threads, state, out| {
        answer(threads, state, &points, out, |hit| *hit).map(|()| state.surfaces())
    })
}

#[pyfunction]
pub(crate) fn signed_distance(
    py: Python<'_>,
    scene: &Scene,
    points: Points,
    out: Records<f64>,
) -> PyResult<()> {
    query(py, scene, out, |threads, state, out| {
        answer(threads, state, &points, out, |hit| hit.t.into())
    })
}

/// The points must be signed. With a radius of 0, a distance costs no more than its sign.
#[pyfunction]
pub(crate) fn contains(
    py: Python<'_>,
    scene: &Scene,
    points: Points,
    out: Records<u8>,
) -> PyResult<()> {
    query(py, scene, out, |threads, state, out| {
        answer(threads, state, &points, out, |hit| (hit.t < 0.0).into())
    })
}

/// Writes each ray's number of crossings, and returns the bytes of all their hits.
#[pyfunction]
pub(crate) fn cast_all<'py>(
    py: Python<'py>,
    scene: &Scene,
    rays: Rays,
    counts: Records<i64>,
) -> PyResult<(Bound<'py, PyByteArray>, Surfaces)> {
    let (chunks, surfaces) = query(py, scene, counts, |threads, state, counts| {
        state.offload.pass();
        let tracer = state.world.tracer()?;
        let frame = &Frame::new(&state.world, state.world.origin());
        let chunks = Mutex::new(BTreeMap::new());
        threads.fill(counts, |own: &mut Vec<Ray>, first, counts| {
            own.resize(counts.len(), Ray::zeroed());
            let mut steps = rays.read(first, frame, own).into_iter();
            let mut hits = Vec::new();
            for (count, ray) in counts.iter_mut().zip(own) {
                let mut crossings = tracer.all_hits(ray, rays.query());
                if let Some(step) = steps.next() {
                    let steps = vec![step; crossings.len()];
                    add_steps(&mut crossings, &steps);
                }
                *count = crossings.len() as i64;
                hits.extend(crossings);
            }
            chunks.lock().unwrap_or_else(PoisonError::into_inner).insert(first, hits);
        });
        Ok((chunks.into_inner().unwrap_or_else(PoisonError::into_inner), state.surfaces()))
    })?;
    let size = chunks.values().map(|hits| size_of_val(&hits[..])).sum();
    let bytes = PyByteArray::new_with(py, size, |mut bytes| {
        Ok(chunks
            .into_values()
            .try_for_each(|hits| bytes.write_all(bytemuck::cast_slice(&hits)))?)
    })?;
    Ok((bytes, surfaces))
}

/// `CONTACT` in `_results.py`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Contact {
    t: f64,
    point: [f64; 3],
    normal: [f64; 3],
    depth: f64,
    instance: i64,
    triangle: i64,
}

const NO_CONTACT: Contact = Contact {
    t: f64::INFINITY,
    point: NOWHERE,
    normal: NOWHERE,
    depth: 0.0,
    instance: -1,
    triangle: -1,
};

/// Casts capsules, given as their two ends, their radius and their motion.
#[pyfunction]
pub(crate) fn cast_shapes(
    py: Python<'_>,
    scene: &Scene,
    shapes: (Rows<3>, Rows<3>, Rows<1>, Rows<3>),
    mask: u32,
    out: Records<Contact>,
) -> PyResult<()> {
    let (starts, ends, radii, motions) = &shapes;
    query(py, scene, out, |threads, State { world, offload, .. }, out| {
        offload.pass();
        let tracer = world.tracer()?.with_mask(mask);
        let contents = world.contents();
        threads.fill(out, |casts: &mut Vec<(Capsule, [f32; 3])>, first, out| {
            casts.resize(out.len(), (Capsule::sphere([0.0; 3], 0.0), [0.0; 3]));
            starts.read(first, casts, |cast, row| cast.0.ends[0] = contents.to_local(row));
            ends.read(first, casts, |cast, row| cast.0.ends[1] = contents.to_local(row));
            radii.read(first, casts, |cast, [radius]| cast.0.radius = radius as f32);
            motions.read(first, casts, |cast, row| cast.1 = row.map(|value| value as f32));
            for (to, &(capsule, motion)) in out.iter_mut().zip(&*casts) {
                *to = tracer.capsule_cast(capsule, motion).map_or(NO_CONTACT, |contact| Contact {
                    t: contact.t.into(),
                    point: contents.to_world(contact.position),
                    normal: contact.normal.map(f64::from),
                    depth: contact.depth.into(),
                    instance: contact.instance.into(),
                    triangle: contact.triangle.into(),
                });
            }
        });
        Ok(())
    })
}
