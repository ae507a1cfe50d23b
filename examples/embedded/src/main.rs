//! Traces the blob that `build.rs` baked, where it lies in the program's own bytes.

use boxwood::{Blob, CpuTracer, Ray};

/// `include_bytes!` promises no alignment. Without this, open the bytes with `Blob::open_copy`.
#[repr(align(4))]
struct Aligned<Bytes: ?Sized>(Bytes);

static PYRAMID: &Aligned<[u8]> =
    &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/pyramid.bxw")));

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let blob = Blob::open(&PYRAMID.0)?;
    let down = Ray::new([0.5, 10.0, 0.0], [0.0, -1.0, 0.0]);
    let hit = CpuTracer::new(&blob)?.closest_hit(&down).ok_or("the ray missed")?;
    println!("halfway to its edge, the pyramid is {:.2} high", down.at(hit.t)[1]);
    Ok(())
}
