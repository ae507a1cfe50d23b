//! Prints a `.bxw` file as seen from above, with darker letters for higher ground.

use bvh_query::{Aabb, Blob, CpuTracer, Ray};

const SHADES: &[u8] = b".:-=+*#%@";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("name a .bxw file")?;
    let bytes = std::fs::read(path)?;
    let blob = Blob::open(&bytes)?;
    let Aabb { min, max } = blob.bounds().ok_or("the scene is empty")?;
    let cpu = CpuTracer::new(&blob)?;

    let across = |axis: usize, steps: u8| {
        let size = (max[axis] - min[axis]) / f32::from(steps);
        (0..steps).map(move |step| min[axis] + (f32::from(step) + 0.5) * size)
    };
    for z in across(2, 24) {
        let shade = |x| match cpu.closest_hit(&Ray::new([x, max[1], z], [0.0, -1.0, 0.0])) {
            Some(hit) => {
                let height = 1.0 - hit.t / (max[1] - min[1]);
                char::from(SHADES[(height * (SHADES.len() - 1) as f32).round() as usize])
            }
            None => ' ',
        };
        println!("{}", across(0, 72).map(shade).collect::<String>());
    }
    Ok(())
}
