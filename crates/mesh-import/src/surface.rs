//! Shading data at a hit: its material, and its normal and UV by barycentric interpolation.

use glam::{DMat3, DVec3, Vec2};

use crate::precision::{narrow, widen};
use crate::transform::{self, normal_matrix};
use crate::{Group, Material, Mesh, Object, Scene};

/// What a scene holds at one point of one triangle.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Surface<'a> {
    /// The object, with its name, transform and source node.
    pub object: &'a Object,
    /// The glTF primitive, OBJ group or STL solid.
    pub group: &'a Group,
    /// The group's material.
    pub material: Option<&'a Material>,
    /// The interpolated normal in the world, of unit length. Where the file has none it is the
    /// geometric normal of the front face. It is zero only where no ray can hit.
    pub normal: [f32; 3],
    /// The interpolated texture coordinates, or zeros where the file has none.
    pub uv: [f32; 2],
}

impl Scene {
    /// The surface at a hit, whose barycentric coordinates `u` and `v` weigh the second and third
    /// corner. `None` if the scene has no such triangle, as for a miss.
    pub fn surface(&self, instance: u32, triangle: u32, u: f32, v: f32) -> Option<Surface<'_>> {
        let triangle = triangle as usize;
        let object = self.objects.get(instance as usize)?;
        let mesh = self.meshes.get(object.mesh)?;
        let vertices = *mesh.triangles.get(triangle)?;
        let group =
            mesh.groups.get(mesh.groups.partition_point(|it| it.triangles.end <= triangle))?;

        let weights = DVec3::new(1.0 - f64::from(u) - f64::from(v), u.into(), v.into());
        let [a, b, c] = mesh.normals_of(triangle, vertices);
        let smooth = DMat3::from_cols(a, b, c) * weights;
        let matrix = normal_matrix(transform::from_f32(object.transform));
        let to_world = |normal: DVec3| (matrix * normal).try_normalize();
        let normal = to_world(smooth).or_else(|| to_world(mesh.face_normal(vertices)));
        let [a, b, c] = mesh.uvs_of(triangle, vertices).map(|uv| Vec2::from(uv).as_dvec2());
        let uv = a * weights.x + b * weights.y + c * weights.z;
        Some(Surface {
            object,
            group,
            material: group.material.and_then(|material| self.materials.get(material)),
            normal: narrow(normal.unwrap_or_default()),
            uv: uv.as_vec2().to_array(),
        })
    }
}

impl Mesh {
    /// For each triangle, the unit normals at its corners in the mesh's space, ready to upload.
    /// A corner that has none gets the triangle's geometric normal.
    pub fn corner_normals(&self) -> impl ExactSizeIterator<Item = [[f32; 3]; 3]> {
        let triangles = self.triangles.iter().enumerate();
        triangles.map(|(triangle, &vertices)| self.normals_of(triangle, vertices).map(narrow))
    }

    /// For each triangle, the texture coordinates at its corners, ready to upload. A corner that
    /// has none gets zeros.
    pub fn corner_uvs(&self) -> impl ExactSizeIterator<Item = [[f32; 2]; 3]> {
        let triangles = self.triangles.iter().enumerate();
        triangles.map(|(triangle, &vertices)| self.uvs_of(triangle, vertices))
    }

    fn normals_of(&self, triangle: usize, vertices: [u32; 3]) -> [DVec3; 3] {
        let given = self.normals.as_ref().map(|normals| normals.corners(triangle, vertices));
        let or_flat =
            |normal| widen(normal).try_normalize().unwrap_or_else(|| self.face_normal(vertices));
        given.map_or_else(|| [self.face_normal(vertices); 3], |given| given.map(or_flat))
    }

    fn uvs_of(&self, triangle: usize, vertices: [u32; 3]) -> [[f32; 2]; 3] {
        self.uvs.as_ref().map(|uvs| uvs.corners(triangle, vertices)).unwrap_or_default()
    }

    fn face_normal(&self, vertices: [u32; 3]) -> DVec3 {
        let position = |vertex| self.positions.get(vertex as usize).copied().unwrap_or_default();
        let [a, b, c] = vertices.map(position).map(widen);
        (b - a).cross(c - a).normalize_or_zero()
    }
}

impl Object {
    /// The matrix that takes the mesh's normals to the world, by columns. Normalize its results.
    pub fn normal_transform(&self) -> [[f32; 3]; 3] {
        normal_matrix(transform::from_f32(self.transform)).as_mat3().to_cols_array_2d()
    }
}
