//! Objects that are scaled flat. Such a transform has no usable inverse to take a ray into the
//! mesh's space. So the flattening is applied to a copy of the mesh, and the rest of the transform
//! places the copy.

use bvh_format::Affine;
use bvh_format::Transform;
use std::array::from_fn;

/// Factors a transform that [flattens](Transform::flattens) into one to apply to the vertices, and
/// one for the placement.
pub(super) fn split(transform: Affine) -> (Affine, Affine) {
    along_one_axis(transform).unwrap_or_else(|| {
        let [x, y, z, translation] = transform.0;
        let mut placement = Affine::from(Transform::IDENTITY);
        placement.0[3] = translation;
        (Affine([x, y, z, [0.0; 3]]), placement)
    })
}

/// Tries a factoring that scales the mesh along one of its own axes, by 0 or a power of two. Such a
/// scale rounds nothing, and objects with different rotations can share the copy.
fn along_one_axis(mut transform: Affine) -> Option<(Affine, Affine)> {
    let length = |column: [f64; 3]| column.iter().fold(0.0, |most, value| value.abs().max(most));
    let lengths = transform.0.map(length);
    let thin = (0..3).min_by(|&a, &b| lengths[a].total_cmp(&lengths[b]))?;
    let [a, b] = [1, 2].map(|step| transform.0[(thin + step) % 3]);
    let thickness = length(a).min(length(b));
    let power_of_two =
        f64::from_bits((lengths[thin] / thickness).to_bits() & f64::INFINITY.to_bits());
    let scale = if power_of_two < f32::MIN_POSITIVE.into() { 0.0 } else { power_of_two };

    let normal = from_fn(|k| a[(k + 1) % 3] * b[(k + 2) % 3] - a[(k + 2) % 3] * b[(k + 1) % 3]);
    transform.0[thin] = match scale > 0.0 {
        true => transform.0[thin].map(|value| value / scale),
        false => normal.map(|value| value * (thickness / length(normal))),
    };
    let mut inner = Transform::IDENTITY;
    inner.0[thin][thin] = scale as f32;
    let outer = transform.rounded();
    (!outer.flattens() && !outer.is_singular()).then_some((inner.into(), transform))
}
