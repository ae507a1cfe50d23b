//! Finds the points inside a triangle without looking at them all.

use super::{Point, turn};

/// A k-d tree in one array: the middle of a slice is the root of that slice.
pub(super) struct PointTree(Vec<Node>);

struct Node {
    index: usize,
    point: Point,
    /// The least and greatest coordinates in this node's subtree.
    bounds: [Point; 2],
}

impl PointTree {
    pub(super) fn new(points: &[Point], chosen: impl Iterator<Item = usize>) -> Self {
        let node = |index| Node { index, point: points[index], bounds: [points[index]; 2] };
        let mut nodes: Vec<Node> = chosen.map(node).collect();
        arrange(&mut nodes);
        Self(nodes)
    }

    /// Whether `test` holds for the index of any point in or on an anticlockwise triangle.
    /// Each node visited costs a step, and the answer is yes once they run out.
    pub(super) fn any_within(
        &self,
        triangle: [Point; 3],
        test: &impl Fn(usize) -> bool,
        steps: &mut usize,
    ) -> bool {
        search(&self.0, &Region { triangle, bounds: bounds(triangle.into_iter()) }, test, steps)
    }
}

fn arrange(nodes: &mut [Node]) {
    if nodes.len() < 2 {
        return;
    }
    let bounds @ [min, max] = bounds(nodes.iter().map(|node| node.point));
    let axis = usize::from(max[1] - min[1] > max[0] - min[0]);
    let (low, root, high) = nodes
        .select_nth_unstable_by(nodes.len() / 2, |a, b| a.point[axis].total_cmp(&b.point[axis]));
    root.bounds = bounds;
    arrange(low);
    arrange(high);
}

fn search(
    nodes: &[Node],
    region: &Region,
    test: &impl Fn(usize) -> bool,
    steps: &mut usize,
) -> bool {
    let middle = nodes.len() / 2;
    let Some(root) = nodes.get(middle) else { return false };
    if *steps == 0 {
        return true;
    }
    *steps -= 1;
    region.meets(root.bounds)
        && (region.meets([root.point; 2]) && test(root.index)
            || search(&nodes[..middle], region, test, steps)
            || search(&nodes[middle + 1..], region, test, steps))
}

struct Region {
    triangle: [Point; 3],
    bounds: [Point; 2],
}

impl Region {
    fn meets(&self, [min, max]: [Point; 2]) -> bool {
        let ([a, b, c], [low, high]) = (self.triangle, self.bounds);
        let reaches_left_of = |from: Point, to: Point| {
            let x = if to[1] > from[1] { min[0] } else { max[0] };
            let y = if to[0] > from[0] { max[1] } else { min[1] };
            turn(from, to, [x, y]) >= 0.0
        };
        (0..2).all(|axis| min[axis] <= high[axis] && low[axis] <= max[axis])
            && reaches_left_of(a, b)
            && reaches_left_of(b, c)
            && reaches_left_of(c, a)
    }
}

fn bounds(points: impl Iterator<Item = Point>) -> [Point; 2] {
    points.fold([[f64::INFINITY; 2], [f64::NEG_INFINITY; 2]], |[min, max], [x, y]| {
        [[min[0].min(x), min[1].min(y)], [max[0].max(x), max[1].max(y)]]
    })
}
