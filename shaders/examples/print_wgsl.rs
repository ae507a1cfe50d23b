//! Prints the WGSL that traces a `.bxw` file, bound at group 1.

use boxwood_shaders::{Kernel, Shader};
use bvh_format::Blob;
use bvh_format::gpu::{Layout, Limits, Packed};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("name a .bxw file")?;
    let bytes = std::fs::read(path)?;
    let blob = Blob::open(&bytes)?;
    let packed = Packed::new(&blob, Layout::Wide, Limits::default())?;
    print!("{}", Shader::new(Kernel::Wide, packed.shape())?.with_group(1).library());
    Ok(())
}
