//! Histograms of the depths and sizes of a blob's BVH leaves.

use boxwood::Blob;
use indicatif::HumanCount;

/// The characters in the longest bar.
const BAR: u64 = 40;

/// The leaves of every BLAS. A leaf's depth counts from the root of its own BLAS.
#[derive(Default)]
pub(crate) struct Leaves {
    pub(crate) by_depth: Histogram,
    pub(crate) by_size: Histogram,
}

impl Leaves {
    pub(crate) fn of(blob: &Blob<'_>) -> Self {
        let mut leaves = Self::default();
        for mesh in blob.meshes() {
            // In preorder, the next node is always the child that was stacked last.
            let mut depths = vec![0];
            for node in mesh.tree().nodes() {
                let depth = depths.pop().unwrap_or_default();
                if node.is_leaf() {
                    leaves.by_depth.add(depth);
                    leaves.by_size.add(node.count as usize);
                } else {
                    depths.extend([depth + 1; 2]);
                }
            }
        }
        leaves
    }
}

/// How often each small number occurs.
#[derive(Default)]
pub(crate) struct Histogram(Vec<u64>);

impl Histogram {
    fn add(&mut self, value: usize) {
        self.0.resize(self.0.len().max(value + 1), 0);
        self.0[value] += 1;
    }

    /// The counts, indexed by value.
    pub(crate) fn counts(&self) -> &[u64] {
        &self.0
    }

    /// A line for each number that occurs.
    pub(crate) fn bars(&self) -> impl Iterator<Item = String> {
        let most = self.0.iter().copied().max().unwrap_or(1);
        self.0.iter().enumerate().filter(|(_, count)| **count > 0).map(move |(value, &count)| {
            let bar = "#".repeat((count * BAR).div_ceil(most) as usize);
            format!("{value:>4} {:>13} {bar}", HumanCount(count).to_string())
        })
    }
}
