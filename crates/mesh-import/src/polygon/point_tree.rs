//! Finds the points inside a triangle without looking at them all.

use glam::DVec2;

use super::turn;

/// A k-d tree in one array: the middle of a slice is the root of that slice.
pub(super) struct PointTree(Vec<Node>);

struct Node {
    index: usize,
    point: DVec2,
    /// The least and greatest coordinates in this node's subtree.
    bounds: [DVec2; 2],
}

impl PointTree {
    pub(super) fn new(points: &[DVec2], chosen: impl Iterator<Item = usize>) -> Self {
        let node = |index| Node { index, point: points[index], bounds: [points[index]; 2] };
        let mut nodes: Vec<Node> = chosen.map(node).collect();
        arrange(&mut nodes);
        Self(nodes)
    }

    /// Whether `test` holds for the index of any point in or on an anticlockwise triangle.
    /// Each node visited costs a step, and the answer is yes once they run out.
    pub(super) fn any_within(
        &self,
        triangle: [DVec2; 3],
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
    let size = max - min;
    let axis = usize::from(size.y > size.x);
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
    triangle: [DVec2; 3],
    bounds: [DVec2; 2],
}

impl Region {
    fn meets(&self, [min, max]: [DVec2; 2]) -> bool {
        let ([a, b, c], [low, high]) = (self.triangle, self.bounds);
        let reaches_left_of = |from: DVec2, to: DVec2| {
            let x = if to.y > from.y { min.x } else { max.x };
            let y = if to.x > from.x { max.y } else { min.y };
            turn(from, to, DVec2::new(x, y)) >= 0.0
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
