//! A 2D k-d tree, with which ear clipping finds the corners inside a triangle without testing them all.

use glam::DVec2;

use super::orient2d;

/// An implicit tree in one array: the middle of a slice is the root of that slice.
pub(super) struct KdTree(Vec<Node>);

struct Node {
    index: usize,
    point: DVec2,
    /// The least and greatest coordinates in this node's subtree.
    bounds: [DVec2; 2],
}

impl KdTree {
    pub(super) fn new(points: &[DVec2], chosen: impl Iterator<Item = usize>) -> Self {
        let node = |index| Node { index, point: points[index], bounds: [points[index]; 2] };
        let mut nodes: Vec<Node> = chosen.map(node).collect();
        build(&mut nodes);
        Self(nodes)
    }

    /// Whether `test` holds for the index of any point in or on an anticlockwise triangle.
    /// Each node visited costs a step, and the result is `true` once `steps` runs out.
    pub(super) fn any_within(
        &self,
        triangle: [DVec2; 3],
        test: &impl Fn(usize) -> bool,
        steps: &mut usize,
    ) -> bool {
        search(
            &self.0,
            &TriangleQuery { triangle, bounds: bounds(triangle.into_iter()) },
            test,
            steps,
        )
    }
}

fn build(nodes: &mut [Node]) {
    if nodes.len() < 2 {
        return;
    }
    let bounds @ [min, max] = bounds(nodes.iter().map(|node| node.point));
    let size = max - min;
    let axis = usize::from(size.y > size.x);
    let (low, root, high) = nodes
        .select_nth_unstable_by(nodes.len() / 2, |a, b| a.point[axis].total_cmp(&b.point[axis]));
    root.bounds = bounds;
    build(low);
    build(high);
}

fn search(
    nodes: &[Node],
    query: &TriangleQuery,
    test: &impl Fn(usize) -> bool,
    steps: &mut usize,
) -> bool {
    let middle = nodes.len() / 2;
    let Some(root) = nodes.get(middle) else { return false };
    if *steps == 0 {
        return true;
    }
    *steps -= 1;
    query.overlaps(root.bounds)
        && (query.overlaps([root.point; 2]) && test(root.index)
            || search(&nodes[..middle], query, test, steps)
            || search(&nodes[middle + 1..], query, test, steps))
}

struct TriangleQuery {
    triangle: [DVec2; 3],
    bounds: [DVec2; 2],
}

impl TriangleQuery {
    /// A separating axis test of the triangle against a box.
    fn overlaps(&self, [min, max]: [DVec2; 2]) -> bool {
        let [a, b, c] = self.triangle;
        let [low, high] = self.bounds;
        let reaches_left_of = |from: DVec2, to: DVec2| {
            let x = if to.y > from.y { min.x } else { max.x };
            let y = if to.x > from.x { max.y } else { min.y };
            orient2d(from, to, DVec2::new(x, y)) >= 0.0
        };
        min.cmple(high).all()
            && low.cmple(max).all()
            && reaches_left_of(a, b)
            && reaches_left_of(b, c)
            && reaches_left_of(c, a)
    }
}

fn bounds(points: impl Iterator<Item = DVec2>) -> [DVec2; 2] {
    points.fold([DVec2::INFINITY, DVec2::NEG_INFINITY], |[min, max], point| {
        [min.min(point), max.max(point)]
    })
}
