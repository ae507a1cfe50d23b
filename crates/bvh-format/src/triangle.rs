//! An exact test for degenerate triangles, which no ray can hit. The ray-triangle test is in `bvh-query`.

/// Whether the corners are finite and span an area. The answer is exact at any scale.
///
/// Builders leave other triangles out of the tree, since rounding would give them a false area.
#[inline]
pub fn is_hittable(corners: [[f32; 3]; 3]) -> bool {
    corners.as_flattened().iter().fold(true, |finite, value| finite & value.is_finite())
        && [(0, 1), (1, 2), (2, 0)].into_iter().any(|(x, y)| {
            spans_area(corners.map(|corner| (f64::from(corner[x]), f64::from(corner[y]))))
        })
}

/// Whether three 2D points, whose coordinates came from `f32`, are not collinear. A rounded
/// determinant decides if it is clearly not zero, and an exact one otherwise.
#[inline]
fn spans_area([a, b, c]: [(f64, f64); 3]) -> bool {
    let left = (b.0 - a.0) * (c.1 - a.1);
    let right = (b.1 - a.1) * (c.0 - a.0);
    let size = left.abs() + right.abs();
    if (left - right).abs() > 4.0 * f64::EPSILON * size {
        return true;
    }
    // The product of two `f32` is exact in `f64`.
    size > 0.0
        && !sums_to_zero([a.0 * b.1, -a.1 * b.0, b.0 * c.1, -b.1 * c.0, c.0 * a.1, -c.1 * a.0])
}

/// Whether the exact sum is zero. Shewchuk's Grow-Expansion (1997) turns the terms into parts that
/// cannot cancel each other, so the sum is zero only if every part is.
#[cold]
fn sums_to_zero(mut parts: [f64; 6]) -> bool {
    for next in 1..parts.len() {
        for part in 0..next {
            let a = parts[next];
            let b = parts[part];
            let sum = a + b;
            let b_rounded = sum - a;
            parts[part] = (a - (sum - b_rounded)) + (b - b_rounded);
            parts[next] = sum;
        }
    }
    parts == [0.0; 6]
}

#[cfg(test)]
mod tests {
    use super::is_hittable;

    #[test]
    fn area_is_judged_exactly() {
        let on_line = |s: f32| [s, 2.0 * s, -4.0 * s];
        assert!(!is_hittable([on_line(1e-20), on_line(0.3), on_line(7e19)]));
        assert!(!is_hittable([[1.0; 3], [1.0; 3], [2.0, 0.0, 5.0]]));
        // Off the line by far less than `f64` keeps of a difference.
        assert!(is_hittable([[1e-30, 0.0, 0.0], on_line(1.0), on_line(3.0)]));
        assert!(is_hittable([[0.0; 3], [1e-40, 0.0, 0.0], [0.0, 1e-40, 0.0]]));
    }

    #[test]
    fn non_finite_corners_are_unhittable() {
        for bad in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
            assert!(!is_hittable([[0.0, 0.0, bad], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]));
        }
    }
}
