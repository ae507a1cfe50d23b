//! A primitive's vertex attributes, from accessors or Draco data, morphed and skinned.

use glam::DVec3;

use super::buffers::Buffers;
use super::document::{JsonUint, Primitive};
use super::draco::DecodedMesh;
use super::in_element;
use super::pose::{Joints, Pose};
use crate::error::{Result, malformed};
use crate::transform::normal_matrix;

pub(super) struct Vertices<'a> {
    pub(super) buffers: &'a Buffers<'a>,
    pub(super) primitive: &'a Primitive,
    pub(super) pose: &'a Pose,
    pub(super) draco: Option<DecodedMesh<'a>>,
    /// How many vertices the primitive has.
    pub(super) count: usize,
    /// The ascending indices of the vertices to read, unless that is all of them.
    pub(super) subset: Option<Vec<u32>>,
}

impl Vertices<'_> {
    /// An attribute with its morph targets added, if the primitive has it.
    pub(super) fn morphed<const N: usize>(&self, name: &str) -> Result<Option<Vec<[f64; N]>>> {
        let Some(mut values) = self.attribute::<N>(name)? else { return Ok(None) };
        for (accessor, weight) in self.pose.morphs(self.primitive, name) {
            let offsets = self.accessor::<N>(accessor)?;
            for (value, offset) in values.as_flattened_mut().iter_mut().zip(offsets.as_flattened())
            {
                *value += weight * offset;
            }
        }
        Ok(Some(values))
    }

    /// Applies linear blend skinning to positions and normals.
    pub(super) fn skin(
        &self,
        joints: &Joints,
        positions: &mut [[f64; 3]],
        mut normals: Option<&mut [[f64; 3]]>,
    ) -> Result<()> {
        let mut sets = Vec::new();
        while let Some(indices) = self.attribute::<4>(&format!("JOINTS_{}", sets.len()))?
            && let Some(weights) = self.attribute::<4>(&format!("WEIGHTS_{}", sets.len()))?
        {
            sets.push((indices, weights));
        }
        // The identity or a mirror in x, and so its own inverse.
        let from_world = self.pose.skinned_to_world();
        for (vertex, position) in positions.iter_mut().enumerate() {
            let influences = sets
                .iter()
                .flat_map(|(indices, weights)| indices[vertex].into_iter().zip(weights[vertex]));
            let transform = from_world * joints.blend(influences)?;
            *position = transform.transform_point3(DVec3::from(*position)).into();
            if let Some(normals) = &mut normals {
                normals[vertex] = (normal_matrix(transform) * DVec3::from(normals[vertex])).into();
            }
        }
        Ok(())
    }

    fn attribute<const N: usize>(&self, name: &str) -> Result<Option<Vec<[f64; N]>>> {
        let Some(&accessor) = self.primitive.attributes.get(name) else { return Ok(None) };
        let normalized = accessor.find(&self.buffers.document.accessors, "accessors")?.normalized;
        match &self.draco {
            Some(draco) if draco.has(name) || name == "POSITION" => draco.vectors(name, normalized),
            _ => self.accessor(accessor),
        }
        .map(Some)
    }

    fn accessor<const N: usize>(&self, index: JsonUint) -> Result<Vec<[f64; N]>> {
        let array = self.buffers.open_accessor(index, N)?;
        if array.count != self.count {
            let message = format!("count is {}, but POSITION has {}", array.count, self.count);
            return Err(in_element("accessors", index.0)(malformed(message)));
        }
        array.vectors(self.subset.as_deref())
    }
}
