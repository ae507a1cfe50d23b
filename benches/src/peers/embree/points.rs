//! Closest points with Embree, which walks its tree and leaves the distance to a triangle to its user.

use super::api::{PointArguments, PointContext, PointQuery};
use super::{Mesh, Scene};
use glam::Vec3A;

impl Scene<'_> {
    /// The distance to the closest point of `mesh`, which the scene was built from.
    pub fn closest(&self, mesh: &Mesh<'_>, point: [f32; 3]) -> f32 {
        unsafe extern "C" fn shrink(arguments: &PointArguments) -> bool {
            // SAFETY: these are the query and the mesh that `closest` passed, which outlive the call.
            let (query, mesh) =
                unsafe { (&mut *arguments.query, &*arguments.user.cast::<Mesh<'_>>()) };
            let corner = |vertex: u32| {
                Vec3A::from(mesh.positions[vertex as usize]) - Vec3A::from(query.point)
            };
            let distance =
                closest_to_origin(mesh.triangles[arguments.primitive as usize].map(corner))
                    .length();
            let is_nearer = distance < query.radius;
            query.radius = query.radius.min(distance);
            is_nearer
        }
        let mut query = PointQuery { point, time: 0.0, radius: f32::INFINITY };
        let mesh = std::ptr::from_ref(mesh).cast_mut().cast();
        // SAFETY: the scene is committed, the context's stack is empty, and the callback only reads the mesh.
        unsafe {
            (self.api.point_query)(self.scene, &mut query, &mut PointContext([0; _]), shrink, mesh)
        };
        query.radius
    }
}

/// By Voronoi regions, in `f32` (Ericson, *Real-Time Collision Detection*, 2005), as Embree's manual suggests.
fn closest_to_origin([a, b, c]: [Vec3A; 3]) -> Vec3A {
    let ab = b - a;
    let ac = c - a;
    let [[a_ab, a_ac], [b_ab, b_ac], [c_ab, c_ac]] =
        [a, b, c].map(|corner| [-corner.dot(ab), -corner.dot(ac)]);
    let weights = [b_ab * c_ac - c_ab * b_ac, c_ab * a_ac - a_ab * c_ac, a_ab * b_ac - b_ab * a_ac];
    let between =
        |from: Vec3A, to: Vec3A, past: f32, before: f32| from.lerp(to, past / (past + before));
    if a_ab <= 0.0 && a_ac <= 0.0 {
        a
    } else if b_ab >= 0.0 && b_ac <= b_ab {
        b
    } else if c_ac >= 0.0 && c_ab <= c_ac {
        c
    } else if weights[2] <= 0.0 && a_ab >= 0.0 && b_ab <= 0.0 {
        between(a, b, a_ab, -b_ab)
    } else if weights[1] <= 0.0 && a_ac >= 0.0 && c_ac <= 0.0 {
        between(a, c, a_ac, -c_ac)
    } else if weights[0] <= 0.0 && b_ac >= b_ab && c_ab >= c_ac {
        between(b, c, b_ac - b_ab, c_ab - c_ac)
    } else {
        a + (ab * weights[1] + ac * weights[2]) / (weights[0] + weights[1] + weights[2])
    }
}
