//! Generated meshes.

use super::in_cube;
use boxwood::{Blob, Builder, Geometry, Ray, Settings};
use fastrand::Rng;
use glam::{BVec3, Quat, Vec2, Vec3};
use std::f32::consts::{PI, TAU};

#[derive(Clone, Debug, Default)]
pub(crate) struct Mesh {
    pub(crate) positions: Vec<[f32; 3]>,
    pub(crate) triangles: Vec<[u32; 3]>,
}

impl Mesh {
    pub(crate) fn of(triangles: impl IntoIterator<Item = [Vec3; 3]>) -> Self {
        let positions: Vec<_> = triangles.into_iter().flatten().map(Into::into).collect();
        let triangles =
            (0..positions.len() as u32 / 3).map(|i| [3 * i, 3 * i + 1, 3 * i + 2]).collect();
        Self { positions, triangles }
    }

    pub(crate) fn corners(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.triangles
            .iter()
            .map(|triangle| triangle.map(|vertex| self.positions[vertex as usize].into()))
    }

    pub(crate) fn moved(mut self, to: impl Fn(Vec3) -> Vec3) -> Self {
        self.positions.iter_mut().for_each(|position| *position = to((*position).into()).into());
        self
    }

    pub(crate) fn geometry(&self) -> Geometry<'_> {
        Geometry::indexed(&self.positions, &self.triangles).unwrap()
    }

    pub(crate) fn build(&self) -> Blob<'_> {
        self.build_with(Settings::default())
    }

    pub(crate) fn build_with(&self, settings: impl Into<Settings>) -> Blob<'_> {
        let blob = Builder::new(settings).build(self.geometry()).unwrap();
        blob.verify().unwrap();
        blob
    }

    /// Rays from around and within the mesh, aimed at or near its triangles. Some end early.
    pub(crate) fn rays(&self, rng: &mut Rng, count: usize) -> Vec<Ray> {
        let finite: Vec<_> =
            self.corners().filter(|corners| corners.iter().all(|v| v.is_finite())).collect();
        let ray = |rng: &mut Rng| {
            let [a, b, c] = finite[rng.usize(..finite.len())];
            let target = a + (b - a) * (rng.f32() - 0.2) + (c - a) * (rng.f32() - 0.2);
            let other = finite[rng.usize(..finite.len())][0];
            let reach = (b - a).abs().max((other - a).abs()).max_element();
            let mut direction = in_cube(rng) * reach;
            if rng.u8(..4) == 0 {
                direction[rng.usize(..3)] = 0.0;
            }
            let ray = Ray::new(target - direction, direction);
            if rng.u8(..4) == 0 { ray.within(rng.f32(), 2.0 * rng.f32()) } else { ray }
        };
        (0..count).map(|_| ray(rng)).collect()
    }
}

/// Unconnected triangles of many sizes in the cube from -1 to 1.
pub(crate) fn soup(rng: &mut Rng, count: usize) -> Mesh {
    Mesh::of((0..count).map(|_| {
        let centre = in_cube(rng);
        let size = 0.01 + 0.5 * rng.f32().powi(8);
        [(); 3].map(|()| centre + in_cube(rng) * size)
    }))
}

/// A soup in which many triangles are repeated, flat on an axis, collapsed or not finite.
pub(crate) fn dirty_soup(rng: &mut Rng, count: usize) -> Mesh {
    let clean: Vec<_> = soup(rng, count).corners().collect();
    Mesh::of(clean.iter().enumerate().map(|(index, &[a, b, c])| match rng.u8(..12) {
        _ if index == 0 => [a, b, c],
        0 => clean[0],
        1 => [a, a, a],
        2 => [a, b, a],
        3 => [a, a * 2.0, a * -0.5],
        4 => [a, b, c.with_y(f32::NAN)],
        5 => [a.with_x(f32::INFINITY), b, c],
        6 | 7 => [a, b, c].map(|corner| corner.with_z(-0.0)),
        _ => [a, b, c],
    }))
}

/// A closed, bumpy ball about the origin with `2 * rings * rings` triangles, facing out.
pub(crate) fn ball(rng: &mut Rng, rings: u32, bumps: f32) -> Mesh {
    let mut positions = vec![[0.0, 1.0, 0.0], [0.0, -1.0, 0.0]];
    for ring in 1..=rings {
        for step in 0..rings {
            let down = PI * ring as f32 / (rings + 1) as f32;
            let round = TAU * step as f32 / rings as f32;
            let unit = Vec3::new(down.sin() * round.cos(), down.cos(), down.sin() * round.sin());
            positions.push((unit * (1.0 + bumps * rng.f32())).into());
        }
    }
    let at = |ring: u32, step: u32| 2 + ring * rings + step % rings;
    let mut triangles = Vec::new();
    for step in 0..rings {
        triangles.push([0, at(0, step + 1), at(0, step)]);
        triangles.push([1, at(rings - 1, step), at(rings - 1, step + 1)]);
        for ring in 1..rings {
            triangles.push([at(ring - 1, step), at(ring - 1, step + 1), at(ring, step)]);
            triangles.push([at(ring, step), at(ring - 1, step + 1), at(ring, step + 1)]);
        }
    }
    Mesh { positions, triangles }
}

/// A height map over the given lines in x and z.
pub(crate) fn terrain(xs: &[f32], zs: &[f32], mut height: impl FnMut() -> f32) -> Mesh {
    let positions = zs
        .iter()
        .flat_map(|&z| xs.iter().map(move |&x| (x, z)))
        .map(|(x, z)| [x, height(), z])
        .collect();
    let width = xs.len() as u32;
    let cells = (0..zs.len() as u32 - 1)
        .flat_map(|row| (0..width - 1).map(move |column| row * width + column));
    let triangles = cells
        .flat_map(|at| [[at, at + width, at + 1], [at + 1, at + width, at + width + 1]])
        .collect();
    Mesh { positions, triangles }
}

/// Thin triangles that grow geometrically, all over the origin: SAH peels off a few at each level.
pub(crate) fn ladder(rng: &mut Rng, count: usize) -> Mesh {
    Mesh::of((0..count).map(|step| {
        let size = 1e-10 * 1e20f32.powf(step as f32 / count as f32);
        let along = Vec3::AXES[step % 3] * if step % 6 < 3 { size } else { -size };
        [along, in_cube(rng) * size * 0.05, in_cube(rng) * size * 0.05]
    }))
}

/// Different triangles whose boxes are all centred on the origin, so no centroid split parts them.
pub(crate) fn star(rng: &mut Rng, count: usize) -> Mesh {
    Mesh::of((0..count).map(|_| {
        let tip = in_cube(rng);
        [tip, -tip, tip * in_cube(rng)]
    }))
}

/// A tube about the origin, 1 in radius and 20,000 long, and rays from its centre that hit its wall
/// at about `t` = 1.
pub(crate) fn thin_tube(rng: &mut Rng, rays: usize) -> (Mesh, Vec<Ray>) {
    let turn = Quat::from_scaled_axis(Vec3::new(0.4, 0.9, 0.3));
    let at = |side: u32, end: f32| {
        turn * Vec2::from_angle(TAU * (side % 32) as f32 / 32.0).extend(end * 1e4)
    };
    let walls = (0..32).flat_map(|side| {
        [
            [at(side, -1.0), at(side + 1, -1.0), at(side, 1.0)],
            [at(side + 1, -1.0), at(side + 1, 1.0), at(side, 1.0)],
        ]
    });
    let across = |_| turn * Vec2::from_angle(TAU * rng.f32()).extend(rng.f32() - 0.5);
    (
        Mesh::of(walls),
        (0..rays).map(across).map(|direction| Ray::new(Vec3::ZERO, direction)).collect(),
    )
}

/// The box between two corners, facing out. Its faces come in pairs of triangles: -x, +x, -y, and so on.
pub(crate) fn block(min: Vec3, max: Vec3) -> Mesh {
    let corner =
        |bits: u8| Vec3::select(BVec3::from([1, 2, 4].map(|bit| bits & bit != 0)), max, min);
    let faces =
        [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    let halves = faces.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]);
    Mesh::of(halves.map(|half| half.map(corner)))
}

/// The tetrahedron with these corners.
pub(crate) fn tetrahedron(corners: [Vec3; 4]) -> Mesh {
    let triangles = vec![[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]];
    Mesh { positions: corners.map(Into::into).into(), triangles }
}

/// Every vertex, and a point on every edge of a closed mesh.
pub(crate) fn seams(mesh: &Mesh, rng: &mut Rng) -> Vec<Vec3> {
    let at = |vertex: u32| Vec3::from(mesh.positions[vertex as usize]);
    let edges = mesh
        .triangles
        .iter()
        .flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)])
        .filter(|(a, b)| a < b);
    let on_edges = edges.map(|(a, b)| at(a).lerp(at(b), if rng.bool() { 0.5 } else { rng.f32() }));
    on_edges.chain(mesh.positions.iter().map(|&position| position.into())).collect()
}
