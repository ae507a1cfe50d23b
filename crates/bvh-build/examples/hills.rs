//! Builds a field of hills at each quality, and saves the last as `hills.bxw`.
//!
//! Run it with `--release`. On so even a grid `Best` gains little; it pays where sizes are mixed.

use bvh_build::{Builder, Geometry, Quality};
use std::time::Instant;

const SIDE: u32 = 100;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let point = |index: u32| {
        let x = (index % SIDE) as f32;
        let z = (index / SIDE) as f32;
        [x, 9.0 * (x / 20.0).sin() * (z / 30.0).cos(), z]
    };
    let positions: Vec<_> = (0..SIDE * SIDE).map(point).collect();
    let cells = (0..SIDE * (SIDE - 1)).filter(|corner| corner % SIDE != SIDE - 1);
    let cell_triangles = |at| [[at, at + SIDE, at + 1], [at + 1, at + SIDE, at + SIDE + 1]];
    let triangles: Vec<_> = cells.flat_map(cell_triangles).collect();
    let hills = Geometry::indexed(&positions, &triangles)?;

    for quality in [Quality::Fast, Quality::Balanced, Quality::Best] {
        let start = Instant::now();
        let blob = Builder::new(quality).build(hills.clone())?;
        println!("{quality:?} took {:.0?}, and costs {:.1}", start.elapsed(), blob.sah_cost());
        if quality == Quality::Best {
            blob.save("hills.bxw")?;
        }
    }
    Ok(())
}
