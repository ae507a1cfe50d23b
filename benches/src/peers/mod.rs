//! Other people's tracers and builders, each with its best settings.

pub mod driver;
pub mod embree;
pub mod obvhs;
pub mod parry;

use boxwood::Aabb;

/// The SAH cost and the depth of a binary BVH.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// The SAH cost, as `Tree::sah_cost` computes it.
    pub cost: f64,
    /// The depth of its deepest leaf.
    pub depth: u32,
}

impl Shape {
    /// Measures any binary tree. `open` gives a node's box, and its children or a leaf's count.
    fn of<N: Copy>(root: N, open: &impl Fn(N) -> (Aabb, Result<[N; 2], u32>)) -> Self {
        let mut shape = Self { cost: 0.0, depth: 0 };
        let mut pending = vec![(root, 0)];
        while let Some((node, depth)) = pending.pop() {
            let (bounds, below) = open(node);
            // A spatial split can leave an empty box.
            let area = if bounds.is_valid() { bounds.area() } else { 0.0 };
            shape.cost += area * f64::from(below.err().unwrap_or(1));
            shape.depth = shape.depth.max(depth);
            pending.extend(below.into_iter().flatten().map(|child| (child, depth + 1)));
        }
        Self { cost: shape.cost / open(root).0.area(), ..shape }
    }
}
