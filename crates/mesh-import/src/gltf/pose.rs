//! Morph targets and linear blend skinning, in the static pose that the file's nodes and weights give.

use glam::{DAffine3, DMat4, DVec3};
use serde::Deserialize;

use super::buffers::Buffers;
use super::document::{JsonUint, Mesh, Primitive};
use super::hierarchy::Hierarchy;
use super::in_element;
use crate::error::{Result, malformed};

/// A mesh's morph weights and skin. Nodes with the same mesh and pose share one imported mesh.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Pose {
    /// Each morph target whose weight is not 0, with the bits of that weight.
    morphs: Vec<(usize, u64)>,
    pub(super) skin: Option<JsonUint>,
    /// Whether a skinned node's transform mirrors.
    pub(super) is_mirrored: bool,
}

impl Pose {
    pub(super) fn morphed(weights: &[f64]) -> Self {
        let active = weights.iter().enumerate().filter(|&(_, &weight)| weight != 0.0);
        let morphs = active.map(|(target, weight)| (target, weight.to_bits())).collect();
        Self { morphs, skin: None, is_mirrored: false }
    }

    /// How many of a primitive's morph targets have a weight.
    pub(super) fn morph_count(&self, primitive: &Primitive) -> usize {
        self.morphs.partition_point(|&(target, _)| target < primitive.targets.len())
    }

    /// The accessors that morph one attribute of a primitive, each with its weight.
    pub(super) fn morphs<'a>(
        &'a self,
        primitive: &'a Primitive,
        attribute: &'a str,
    ) -> impl Iterator<Item = (JsonUint, f64)> {
        let morphs = self.morphs.iter();
        let targets =
            morphs.map_while(|&(target, bits)| Some((primitive.targets.get(target)?, bits)));
        targets.filter_map(move |(it, bits)| Some((*it.get(attribute)?, f64::from_bits(bits))))
    }

    /// The transform of a skinned object. Joints take its vertices to the world, so glTF ignores
    /// its node's transform, except that one which mirrors still decides which faces are the front.
    /// Such a mesh is stored mirrored in x, and this transform mirrors it back.
    pub(super) fn skinned_to_world(&self) -> DAffine3 {
        let x = if self.is_mirrored { -1.0 } else { 1.0 };
        DAffine3::from_scale(DVec3::new(x, 1.0, 1.0))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Skin {
    joints: Vec<JsonUint>,
    inverse_bind_matrices: Option<JsonUint>,
}

/// For each joint of a skin, the transform from the mesh's bind pose to the world.
pub(super) struct Joints(Vec<DAffine3>);

impl Joints {
    pub(super) fn read(
        index: JsonUint,
        buffers: &Buffers<'_>,
        hierarchy: &mut Hierarchy<'_>,
    ) -> Result<Self> {
        let skin: Skin = buffers.document.skins.parse(index, "skins")?;
        let mut read = || {
            let joints = skin.joints.iter().map(|&joint| hierarchy.world_of(joint));
            let mut joints: Vec<_> = joints.collect::<Result<_>>()?;
            let Some(accessor) = skin.inverse_bind_matrices else { return Ok(Self(joints)) };
            let array = buffers.open_accessor(accessor, 16)?;
            if array.count < joints.len() {
                let joints = joints.len();
                let matrices = array.count;
                let message = format!("{joints} joints have {matrices} inverse bind matrices");
                return Err(malformed(message));
            }
            let needed: Vec<_> = (0..).take(joints.len()).collect();
            for (joint, matrix) in joints.iter_mut().zip(array.vectors(Some(&needed))?) {
                *joint *= DAffine3::from_mat4(DMat4::from_cols_array(&matrix));
            }
            Ok(Self(joints))
        };
        read().map_err(in_element("skins", index.0))
    }

    /// Whether all of a mesh's vertices have joints and weights.
    pub(super) fn can_skin(mesh: &Mesh) -> bool {
        mesh.primitives.iter().all(|primitive| {
            let has = |name| primitive.attributes.contains_key(name);
            !has("POSITION") || has("JOINTS_0") && has("WEIGHTS_0")
        })
    }

    /// Linear blend skinning: the mean of a vertex's joints, by their weights. As in viewers, the
    /// weights need not add up to 1, and a vertex with no weight follows its first joint.
    pub(super) fn blend(
        &self,
        influences: impl Iterator<Item = (f64, f64)> + Clone,
    ) -> Result<DAffine3> {
        let joint = |index: f64| JsonUint(index as usize).find(&self.0, "joints").copied();
        let total: f64 = influences.clone().map(|(_, weight)| weight).sum();
        if total == 0.0 {
            return joint(influences.map(|(index, _)| index).next().unwrap_or_default());
        }
        let mut sum = DAffine3::ZERO;
        for (index, weight) in influences.filter(|&(_, weight)| weight != 0.0) {
            let joint = joint(index)?;
            let share = weight / total;
            sum.matrix3 += joint.matrix3 * share;
            sum.translation += joint.translation * share;
        }
        Ok(sum)
    }
}
