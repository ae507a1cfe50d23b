//! Looks up the base colour of a hit's material.

use boxwood::import::Mesh;
use boxwood::{Hit, Scene};
use glam::Vec3;

/// The colour of triangles that have no material.
pub(crate) const CLAY: Vec3 = Vec3::new(0.66, 0.58, 0.49);

/// The colour of every triangle. The default is all [`CLAY`], for a blob, which has no materials.
#[derive(Default)]
pub(crate) struct Palette {
    mesh_of_object: Vec<usize>,
    runs_of_mesh: Vec<Vec<Run>>,
}

/// Consecutive triangles of one colour, from the previous run's `end` up to this `end`.
struct Run {
    end: usize,
    color: Vec3,
}

impl Palette {
    pub(crate) fn of(scene: &Scene) -> Self {
        let color = |material: usize| Vec3::from_slice(&scene.materials[material].base_color);
        let runs = |mesh: &Mesh| {
            let runs = mesh.groups.iter().map(|group| Run {
                end: group.triangles.end,
                color: group.material.map_or(CLAY, color).max(Vec3::ZERO).min(Vec3::ONE),
            });
            runs.collect()
        };
        Self {
            mesh_of_object: scene.objects.iter().map(|object| object.mesh).collect(),
            runs_of_mesh: scene.meshes.iter().map(runs).collect(),
        }
    }

    /// The hit's base colour, in linear RGB.
    pub(super) fn color(&self, hit: &Hit) -> Vec3 {
        let Some(&mesh) = self.mesh_of_object.get(hit.instance as usize) else { return CLAY };
        let runs = &self.runs_of_mesh[mesh];
        let run = runs.partition_point(|run| run.end <= hit.triangle as usize);
        runs.get(run).map_or(CLAY, |run| run.color)
    }
}
