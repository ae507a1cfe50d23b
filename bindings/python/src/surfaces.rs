//! Gives hits their points and normals. That costs about as much as the hit, so it waits until Python asks.

use crate::arrays::{Records, Rows};
use crate::threads::{CHUNK, run};
use boxwood::{Contents, Hit};
use pyo3::prelude::*;
use std::sync::Arc;

/// The answer for a miss.
pub(crate) const NOWHERE: [f64; 3] = [f64::NAN; 3];

/// A scene as it was when some hits were found. It shares the meshes' memory.
#[pyclass(frozen, module = "boxwood._native")]
#[derive(Clone)]
pub(crate) struct Surfaces(pub(crate) Arc<Contents>);

#[pymethods]
impl Surfaces {
    fn points(
        &self,
        py: Python<'_>,
        hits: Records<Hit>,
        mut out: Records<[f64; 3]>,
    ) -> PyResult<()> {
        for_each(py, &hits, &mut out, None, |hit, _| Some(self.0.to_world(self.0.position(hit)?)))
    }

    fn normals(
        &self,
        py: Python<'_>,
        hits: Records<Hit>,
        mut out: Records<[f64; 3]>,
    ) -> PyResult<()> {
        for_each(py, &hits, &mut out, None, |hit, _| Some(self.0.normal(hit)?.map(f64::from)))
    }

    fn spawn_origins(
        &self,
        py: Python<'_>,
        hits: Records<Hit>,
        directions: Rows<3>,
        mut out: Records<[f64; 3]>,
    ) -> PyResult<()> {
        for_each(py, &hits, &mut out, Some(&directions), |hit, direction| {
            Some(self.0.to_world(self.0.spawn_origin(hit, direction.map(|value| value as f32))?))
        })
    }
}

/// Answers each hit, given its row of `inputs` if there are any.
fn for_each(
    py: Python<'_>,
    hits: &Records<Hit>,
    out: &mut Records<[f64; 3]>,
    inputs: Option<&Rows<3>>,
    answer: impl Fn(&Hit, [f64; 3]) -> Option<[f64; 3]> + Sync,
) -> PyResult<()> {
    let hits = hits.as_slice();
    let out = out.as_mut_slice();
    run(py, out.len() <= CHUNK, |threads| {
        threads.fill(out, |(), first, chunk| {
            inputs.inspect(|inputs| inputs.read(first, chunk, |to, row| *to = row));
            for (to, hit) in chunk.iter_mut().zip(&hits[first..]) {
                *to = answer(hit, *to).unwrap_or(NOWHERE);
            }
        });
        Ok(())
    })
}
