//! The reference for hits: every ray against every triangle in `f64`, with error bounds that say
//! where an `f32` tracer may round either way.

use super::meshes::Mesh;
use super::tracers::trace_all;
use boxwood::{Blob, Face, Hit, Ray, RayQuery};
use glam::{DVec3, Vec3};

/// A triangle in the world.
#[derive(Clone, Copy)]
pub(crate) struct Triangle {
    pub(crate) instance: u32,
    pub(crate) number: u32,
    /// Anticlockwise from the front, unless `mirrored`.
    pub(crate) corners: [DVec3; 3],
    pub(crate) mirrored: bool,
    /// How far storing and transforming may have moved a corner.
    pub(crate) slack: f64,
}

/// A triangle that a ray hits, or passes within rounding of.
#[derive(Debug)]
struct Candidate {
    instance: u32,
    number: u32,
    t: f64,
    t_error: f64,
    uv: [f64; 2],
    uv_error: f64,
    /// Whether the ray hits by more than the error bounds, so that every tracer must see the hit.
    certain: bool,
}

/// The candidate hits of each ray.
pub(crate) struct Oracle(Vec<Vec<Candidate>>);

impl Oracle {
    pub(crate) fn new(triangles: &[Triangle], rays: &[Ray], cull: Option<Face>) -> Self {
        Self(
            rays.iter()
                .map(|ray| {
                    triangles.iter().filter_map(|triangle| intersect(ray, triangle, cull)).collect()
                })
                .collect(),
        )
    }

    pub(crate) fn certain_hits(&self) -> usize {
        self.0.iter().filter(|candidates| candidates.iter().any(|c| c.certain)).count()
    }

    /// Asserts that `hits` is sorted, has each certain hit once, and has only candidates.
    #[track_caller]
    pub(crate) fn check_all(&self, context: &str, ray: usize, hits: &[Hit]) {
        let candidates = &self.0[ray];
        let context = format!("{context}: ray {ray} gave {hits:?}");
        let count = |c: &Candidate| {
            hits.iter().filter(|hit| (hit.instance, hit.triangle) == (c.instance, c.number)).count()
        };
        assert!(hits.is_sorted_by_key(|hit| hit.t), "{context}");
        assert!(
            candidates.iter().all(|c| (usize::from(c.certain)..=1).contains(&count(c))),
            "{context}"
        );
        assert_eq!(candidates.iter().map(count).sum::<usize>(), hits.len(), "{context}");
    }

    #[track_caller]
    pub(crate) fn check(&self, context: &str, hits: &[Hit], query: RayQuery) {
        assert_eq!(hits.len(), self.0.len());
        for (ray, (hit, candidates)) in hits.iter().zip(&self.0).enumerate() {
            let matches_hit = |c: &Candidate| {
                let uv_off =
                    (f64::from(hit.u) - c.uv[0]).abs().max((f64::from(hit.v) - c.uv[1]).abs());
                let off = (f64::from(hit.t) - c.t).abs() > c.t_error || uv_off > c.uv_error;
                (c.instance, c.number) == (hit.instance, hit.triangle) && !off
            };
            let real = *hit == Hit::MISS || candidates.iter().any(matches_hit);
            let is_nearer = |c: &Candidate| c.certain && c.t + c.t_error < f64::from(hit.t);
            let lost = !(query.any_hit && hit.is_hit()) && candidates.iter().any(is_nearer);
            assert!(
                real && !lost,
                "{context}, {query:?}: ray {ray} gave {hit:?} among {candidates:#?}"
            );
        }
    }
}

/// The triangles that can be hit, as instance 0.
pub(crate) fn triangles(mesh: &Mesh) -> Vec<Triangle> {
    let all = (0..).zip(mesh.corners()).map(|(number, corners)| {
        let corners = corners.map(Vec3::as_dvec3);
        Triangle { instance: 0, number, corners, mirrored: false, slack: 0.0 }
    });
    all.filter(|Triangle { corners: [a, b, c], .. }| (b - a).cross(c - a).length().is_normal())
        .collect()
}

/// Compares closest hit and any hit on every tracer with brute force. Returns the number of rays
/// that have a certain hit.
#[track_caller]
pub(crate) fn assert_agree(
    context: &str,
    blob: &Blob<'_>,
    triangles: &[Triangle],
    rays: &[Ray],
) -> usize {
    let oracle = Oracle::new(triangles, rays, None);
    for query in [RayQuery::CLOSEST, RayQuery::ANY] {
        for (name, hits) in trace_all(blob, rays, query) {
            oracle.check(&format!("{context}, {name}"), &hits, query);
        }
    }
    oracle.certain_hits()
}

/// A ray-triangle test by edge functions, with error bounds on `t` and the barycentrics.
fn intersect(ray: &Ray, triangle: &Triangle, cull: Option<Face>) -> Option<Candidate> {
    let origin = Vec3::from(ray.origin).as_dvec3();
    let direction = Vec3::from(ray.direction).as_dvec3();
    let unit = direction.try_normalize()?;
    let corners = triangle.corners.map(|corner| corner - origin);
    // Project along the ray, so that the ray becomes the origin.
    let projected = corners.map(|corner| corner.reject_from_normalized(unit));
    let position_error =
        1e-6 * corners.iter().map(|corner| corner.length()).fold(0.0, f64::max) + triangle.slack;
    let outside = |sign: f64| {
        (0..3).any(|axis| projected.iter().all(|corner| sign * corner[axis] > position_error))
    };
    if outside(1.0) || outside(-1.0) {
        return None;
    }

    let edges = [(1, 2), (2, 0), (0, 1)].map(|(from, to)| (projected[from], projected[to]));
    let areas = edges.map(|(from, to)| from.cross(to).dot(unit));
    let total: f64 = areas.iter().sum();
    let weights = areas.map(|area| area / total);
    let uv_error = 2.0
        * position_error
        * edges.iter().map(|(from, to)| from.distance(*to)).fold(0.0, f64::max)
        / total.abs();
    let edge_on = uv_error >= 1.0 || uv_error.is_nan();
    let depths = corners.map(|corner| corner.dot(unit) / direction.length());
    let t: f64 = (0..3).map(|k| weights[k] * depths[k]).sum();
    let spread = (depths[1] - depths[0]).abs() + (depths[2] - depths[0]).abs();
    let t_error = uv_error * spread + position_error / direction.length();

    let t_min = f64::from(ray.t_min.max(0.0));
    let t_max = f64::from(ray.t_max);
    let within = |sign: f64| {
        weights.iter().all(|&weight| weight >= sign * uv_error)
            && t >= t_min + sign * t_error
            && t <= t_max - sign * t_error
    };
    let face = if (total < 0.0) != triangle.mirrored { Face::Front } else { Face::Back };
    let instance = triangle.instance;
    let number = triangle.number;
    let uv = [weights[1], weights[2]];
    (edge_on || within(-1.0) && cull != Some(face)).then(|| Candidate {
        instance,
        number,
        t,
        t_error,
        uv,
        uv_error,
        certain: !edge_on && within(1.0),
    })
}
